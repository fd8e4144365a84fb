#pragma once

#include "codegen/codegen.h"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace tenure::codegen {

/// Runs LLVM's optimiser in a release build, and a sanitizer's instrumentation in either.
void optimize(llvm::Module& module, llvm::TargetMachine& machine, const Options& options);

}  // namespace tenure::codegen
