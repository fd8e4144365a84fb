#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ProfDataUtils.h>

#include "codegen/machine/loops/checks.h"

namespace tenure::codegen {
namespace {

using llvm::BasicBlock;
using llvm::BranchInst;
using llvm::Instruction;

constexpr unsigned kRareFactor = 1000;
/// The most instructions that are run in vain to save a branch.
constexpr unsigned kMaxCost = 8;

/// Blocks that only compute and check, one after another, on the way to `join`.
struct Arm {
  llvm::SmallVector<BasicBlock*, 4> blocks;
  BasicBlock* join = nullptr;
  unsigned cost = 0;
  bool has_checks = false;
};

bool is_cheap(const Instruction& instruction) {
  return instruction.isTerminator() ||
         (!instruction.mayReadOrWriteMemory() && !instruction.isIntDivRem() &&
          !instruction.getType()->isFloatingPointTy() && llvm::isSafeToSpeculativelyExecute(&instruction));
}

Arm arm_from(BasicBlock* start, const llvm::Loop& loop) {
  Arm arm{.join = start};
  while (arm.join->getSinglePredecessor() != nullptr && llvm::all_of(*arm.join, is_cheap)) {
    const auto* branch = llvm::dyn_cast<BranchInst>(arm.join->getTerminator());
    if (branch == nullptr || arm.cost > kMaxCost) break;
    const std::optional<unsigned> rare = rare_successor(*branch);
    if (branch->isConditional() && (!rare || loop.contains(branch->getSuccessor(*rare)))) break;
    arm.blocks.push_back(arm.join);
    arm.cost += llvm::count_if(*arm.join, [](const Instruction& each) {
      return !llvm::isa<llvm::ExtractValueInst, llvm::CastInst, BranchInst>(each);
    });
    arm.has_checks |= rare.has_value();
    arm.join = branch->getSuccessor(rare ? 1 - *rare : 0);
  }
  return arm;
}

/// Empties the arm into the code before `choice`, which moves to a new block after each check.
void hoist(const Arm& arm, BranchInst& choice, bool is_taken_if) {
  for (BasicBlock* block : arm.blocks) {
    auto* check = llvm::cast<BranchInst>(block->getTerminator());
    for (Instruction& each : llvm::make_early_inc_range(llvm::drop_end(*block))) {
      each.dropUBImplyingAttrsAndMetadata();
      each.moveBefore(choice.getIterator());
    }
    if (!check->isConditional()) continue;
    if (rare_successor(*check) == 1) {
      check->setCondition(llvm::IRBuilder<>(&choice).CreateNot(check->getCondition()));
      check->swapSuccessors();
    }
    BasicBlock* before = choice.getParent();
    BasicBlock* after = before->splitBasicBlock(&choice);
    llvm::IRBuilder<> b(before->getTerminator());
    llvm::Value* is_taken = is_taken_if ? choice.getCondition() : b.CreateNot(choice.getCondition());
    BranchInst* merged = b.CreateCondBr(b.CreateLogicalAnd(is_taken, check->getCondition()),
                                        check->getSuccessor(0), after, check);
    // Or the condition would be split into two branches again.
    merged->setMetadata(llvm::LLVMContext::MD_unpredictable, llvm::MDNode::get(b.getContext(), {}));
    before->getTerminator()->eraseFromParent();
    check->getSuccessor(0)->replacePhiUsesWith(block, before);
    BranchInst::Create(check->getSuccessor(1), block);
    check->eraseFromParent();
  }
}

bool flatten(BranchInst& choice, const llvm::Loop& loop) {
  if (!choice.isConditional() || rare_successor(choice)) return false;
  const Arm then = arm_from(choice.getSuccessor(0), loop);
  const Arm otherwise = arm_from(choice.getSuccessor(1), loop);
  if (then.join != otherwise.join || then.cost + otherwise.cost > kMaxCost ||
      !(then.has_checks || otherwise.has_checks))
    return false;
  hoist(then, choice, true);
  hoist(otherwise, choice, false);
  return true;
}

}  // namespace

std::optional<unsigned> rare_successor(const BranchInst& branch) {
  uint64_t weights[2];
  if (!branch.isConditional() || !llvm::extractBranchWeights(branch, weights[0], weights[1]))
    return std::nullopt;
  const unsigned lighter = weights[0] < weights[1] ? 0 : 1;
  return weights[lighter] * kRareFactor <= weights[1 - lighter] ? std::optional(lighter) : std::nullopt;
}

bool flatten_checked_arms(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
  const llvm::LoopInfo& loops = analyses.getResult<llvm::LoopAnalysis>(function);
  bool is_changed = false;
  for (BasicBlock& block : function) {
    const llvm::Loop* loop = loops.getLoopFor(&block);
    auto* choice = llvm::dyn_cast<BranchInst>(block.getTerminator());
    if (loop != nullptr && loop->isInnermost() && choice != nullptr) is_changed |= flatten(*choice, *loop);
  }
  return is_changed;
}

}  // namespace tenure::codegen
