#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Instructions.h>

namespace tenure::codegen {

/// A branch that may leave its loop.
struct Check {
  llvm::BranchInst* branch;
  /// The value of its condition with which it leaves.
  bool fails_if;
};

/// What is known of an inner loop that has checks and a limit to its turns, and calls nothing.
struct LoopSurvey {
  static std::optional<LoopSurvey> of(llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                                      const llvm::DominatorTree& dominators);

  llvm::Loop* loop;
  /// Those that hardly ever do, and the others.
  std::vector<Check> checks = {};
  std::vector<Check> exits = {};
  size_t size = 0;
  /// An i64: no check or access of memory runs on a later turn, counting from 0.
  const llvm::SCEV* last_turn = nullptr;
  /// Without its checks it would be vectorised, and where it goes would not depend on what it computes.
  bool is_regular = true;
  bool has_stores = false;
  /// If it is regular, pairs of a distance and a length. Each load gives the same without the loop's stores
  /// if no distance is less than its length.
  std::vector<std::pair<const llvm::SCEV*, const llvm::SCEV*>> gaps = {};
};

}  // namespace tenure::codegen
