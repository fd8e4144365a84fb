#pragma once

#include "codegen/plan/plan.h"

namespace tenure::codegen {

/// Whether a call that takes a copy of a large operand may be given the place itself: the callee only reads
/// it, and nothing can change it meanwhile.
bool may_lend_for_copy(const Plan& plan, const Function& function, const Instruction& instruction,
                       size_t index);

}  // namespace tenure::codegen
