#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/ErrorOr.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/body.h"

namespace tenure::verify {

inline constexpr std::string_view kChecker = "tenure-verify";

struct Verdict {
  enum class Kind : uint8_t {
    Proved,
    Outside,  ///< it has a construct that the theorem does not speak of
    // Refused by one of the three checks.
    Ownership,
    Variants,
    Views,
  };
  Kind kind = Kind::Proved;
  /// An index into `Encoding::functions`, or kNoId for the code that makes the globals.
  uint32_t function = kNoId;
  /// None if the fault lies with the function as a whole. The last position of a block is its exit.
  core::BlockId block = core::BlockId::None;
  uint32_t position = 0;
  std::string construct;
};

/// Beside this program, or else on the PATH.
llvm::ErrorOr<std::string> find_checker();

/// Gives a verdict on each program in the concatenated encodings, or says how the checker failed.
llvm::Expected<std::vector<Verdict>> run_checker(const std::string& checker, std::string_view encodings);

}  // namespace tenure::verify
