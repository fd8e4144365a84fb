#pragma once

#include "base/diagnostic.h"
#include "core/program.h"

namespace tenure::core {

/// Checks what every later pass assumes: ids in range, the types of each operation, operand kinds against
/// modes, and a panic block wherever a panic can start. Reports at most one "ill-formed" error a function,
/// and returns false if there was any. In Core that the compiler made, that is the compiler's fault.
bool check_well_formed(const Program& program, Diagnostics& diagnostics);

}  // namespace tenure::core
