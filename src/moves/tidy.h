#pragma once

#include "core/program.h"

namespace tenure::moves {

/// Removes what later passes would only have to skip: panic edges that cannot be taken, the `end` of locals
/// that nothing views, and blocks that are empty or unreachable. Joins straight runs of blocks, and numbers
/// the rest in reverse postorder.
void tidy(const core::Program& program, const core::Function& function, core::Body& body);

}  // namespace tenure::moves
