#pragma once

#include "base/diagnostic.h"
#include "core/program.h"

namespace tenure::core {

/// Reports the first function that uses a type too large for any address space, and returns false if one
/// does.
bool check_sizes(const Program& program, Diagnostics& diagnostics);

}  // namespace tenure::core
