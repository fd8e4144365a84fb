#pragma once

#include <llvm/IR/Module.h>

namespace tenure::codegen {

/// LLVM's optimiser takes far more than linear time on a huge function, and on inlining within a long cycle
/// of calls. This exempts both.
void exempt_giants(llvm::Module& module);

}  // namespace tenure::codegen
