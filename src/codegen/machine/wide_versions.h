#pragma once

#include <llvm/IR/ValueHandle.h>

#include <vector>

namespace llvm {
class Module;
}  // namespace llvm

namespace tenure::codegen {

/// Gives the functions whose loops gain by it a second version for x86-64-v3, chosen as the program runs.
/// Both give the same results, since no float operation is fused or reordered.
class WideVersions {
 public:
  /// Copies each function that might gain. This comes after inlining and before vectorising.
  explicit WideVersions(llvm::Module& module);

  /// After vectorising: has each function call its copy where it can, or deletes a copy that gained nothing.
  void choose();

 private:
  struct Pair {
    llvm::WeakVH baseline;
    llvm::Function* wide;
  };

  std::vector<Pair> pairs_;
};

}  // namespace tenure::codegen
