#pragma once

#include <string>
#include <vector>

#include "core/program.h"
#include "ownership/summary.h"

/// What the compiler has inferred of a function with a body, in the user's words.
namespace tenure::tools {

/// Phrases such as "changes `self.count`".
std::vector<std::string> describe_summary(const core::Program& program, const ownership::Summaries& summaries,
                                          core::FunctionId id);

}  // namespace tenure::tools
