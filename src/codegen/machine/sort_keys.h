#pragma once

namespace llvm {
class CallInst;
class Function;
}  // namespace llvm

namespace tenure::codegen {

/// The function's call of `tn_rank`, if it is `rank_at` of std/slice/sort/keys.tn.
llvm::CallInst* rank_question(llvm::Function& function);

/// Answers that call. If the comparison after it has no effects and only compares one key after another, the
/// answer is their ranks, and otherwise that there are none. Says whether anything changed.
bool find_sort_keys(llvm::Function& function);

}  // namespace tenure::codegen
