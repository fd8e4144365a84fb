#pragma once

#include <optional>

#include "n0/program.h"

namespace tenure::n0 {

/// Decodes `bytes` into an empty program and verifies it. Gives the refusals in the order of the stages that
/// found them, and only the first few of many; none if the program may run.
std::vector<Refusal> load(std::string_view bytes, std::optional<std::string_view> claimed_hash,
                          Program& program);

}  // namespace tenure::n0
