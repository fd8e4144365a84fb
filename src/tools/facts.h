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

struct DropPoint {
  Span span;
  std::string place;
};

/// Where named places are destroyed when nothing panics. Those at one span are in the order of their drops.
std::vector<DropPoint> drop_points(const core::Program& program, core::FunctionId id);

}  // namespace tenure::tools
