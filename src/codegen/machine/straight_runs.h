#pragma once

#include <llvm/IR/LegacyPassManager.h>

#include <memory>
#include <vector>

namespace tenure::codegen {

/// The passes that make unoptimised machine code.
///
/// LLVM's fast register allocator keeps nothing in a register from one block to the next, and every check
/// ends a block. So it is shown each run of blocks that can be entered only at the top as a single one.
class QuickPasses : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override;

 private:
  struct Joint;
  class Join;
  class Part;

  /// Of the function in hand.
  std::shared_ptr<std::vector<Joint>> joints_;
};

}  // namespace tenure::codegen
