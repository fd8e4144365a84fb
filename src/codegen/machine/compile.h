#pragma once

#include "codegen/machine/cache.h"
#include "codegen/plan/plan.h"

namespace tenure::codegen {

/// Makes each unit's object file, or its LLVM text if the options ask for that, on all cores.
std::vector<Bytes> compile_units(const Plan& plan, const Sources& sources);

}  // namespace tenure::codegen
