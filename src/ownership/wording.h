#pragma once

#include <string>

#include "ownership/summary.h"

namespace tenure::ownership {

/// The place that a path stands for in a function with a body, as the user would write it. An open path goes
/// by its closed part. Empty if it has no name, as in a temporary.
std::string describe_path(const core::Program& program, const Summaries& summaries,
                          const core::Function& function, PathId path);

/// In backticks; or "what `x` holds", where the views in a folded value are not told apart. Empty likewise.
std::string quote_path(const core::Program& program, const Summaries& summaries,
                       const core::Function& function, PathId path);

/// Like `describe_path`, for the place where a slot of a root is stored.
std::string describe_slot(const core::Program& program, const Summaries& summaries,
                          const core::Function& function, PathId root, uint32_t slot);

}  // namespace tenure::ownership
