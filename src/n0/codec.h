#pragma once

#include <optional>

#include "n0/program.h"

namespace tenure::n0 {

inline constexpr char kPrefixText[] = "NAUX:core-n0:semantic:v1";
/// With its zero byte.
inline constexpr std::string_view kPrefix{kPrefixText, sizeof kPrefixText};

/// The bytes that follow each OperandTag.
inline constexpr std::array<size_t, 5> kOperandSizes = {0, 1, 8, 8, 4};

/// Fills an empty program, or says why the bytes are none. Its memory grows only with the bytes that it has
/// read.
std::optional<Refusal> decode(std::string_view bytes, Program& program);

/// Gives back exactly the bytes that `decode` read.
std::string encode(const Program& program);

/// The SHA-256 of an encoding, in lower-case hexadecimal.
std::string hash_of(std::string_view bytes);

}  // namespace tenure::n0
