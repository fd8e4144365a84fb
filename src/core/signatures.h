#pragma once

#include "core/program.h"

namespace tenure::core {

/// Whether an instruction's operands and result have the kinds and types that ops.def gives its operation.
/// Requires that its places and its index are valid.
bool fits_signature(const Program& program, const Function& function, const Instruction& instruction);

}  // namespace tenure::core
