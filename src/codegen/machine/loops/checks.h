#pragma once

#include <llvm/IR/PassManager.h>

namespace llvm {
class BranchInst;
}  // namespace llvm

/// What keeps overflow and bounds checks from slowing loops down. Each panic still comes exactly where it
/// would.
namespace tenure::codegen {

/// Which successor a branch hardly ever takes, as a check does its panic.
std::optional<unsigned> rare_successor(const llvm::BranchInst& branch);

/// Computes a short arm of an `if` in a loop whether or not it is taken, and has its checks fail only if it
/// is. The choice then needs no branch. Says whether anything changed.
bool flatten_checked_arms(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);

/// Gives inner loops a second version without the checks that can be shown, as the program runs, to pass on
/// every turn. Requires loops in simplified and closed form. Says whether anything changed.
bool add_unchecked_loops(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);

}  // namespace tenure::codegen
