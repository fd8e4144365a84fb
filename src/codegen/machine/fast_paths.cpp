#include "codegen/machine/fast_paths.h"

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tenure::codegen {
namespace {

using llvm::CallInst;

/// A block that runs less often than its function by this factor keeps its calls.
constexpr uint64_t kRareFactor = 64;

using Expand = void (*)(FastPath&&);

constexpr std::pair<const char*, Expand> kExpansions[] = {
    {"tn_alloc", [](FastPath&& path) { path.allocate(); }},
    {"tn_free", [](FastPath&& path) { path.free(); }},
    {"tn_compare_bytes", [](FastPath&& path) { path.order(); }},
    {"bcmp", [](FastPath&& path) { path.differ(); }},
    {"tn_copy_into_room", [](FastPath&& path) { path.copy(); }},
    {"tn_first_bytes", [](FastPath&& path) { path.first_bytes(); }},
    {"llvm.memcpy.p0.p0.i64", [](FastPath&& path) { path.move_words(); }}};

void keep_frequent(llvm::Function& function, std::vector<CallInst*>& calls) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  const llvm::BranchProbabilityInfo probabilities(function, loops);
  const llvm::BlockFrequencyInfo frequencies(function, probabilities, loops);
  const uint64_t least = frequencies.getEntryFreq().getFrequency() / kRareFactor;
  llvm::erase_if(calls, [&](CallInst* call) {
    return frequencies.getBlockFreq(call->getParent()).getFrequency() < least;
  });
}

}  // namespace

void inline_fast_paths(Unit& unit) {
  llvm::SmallDenseMap<const llvm::Value*, Expand, 8> expansions;
  for (const auto& [name, expand] : kExpansions) expansions[unit.module.getFunction(name)] = expand;
  for (llvm::Function& function : unit.module) {
    std::vector<CallInst*> calls;
    for (llvm::BasicBlock& block : function) {
      for (llvm::Instruction& instruction : block) {
        auto* call = llvm::dyn_cast<CallInst>(&instruction);
        if (call != nullptr && expansions.contains(call->getCalledOperand())) calls.push_back(call);
      }
    }
    if (!calls.empty()) keep_frequent(function, calls);
    // Last first, so that each split moves few instructions.
    for (CallInst* call : llvm::reverse(calls)) expansions[call->getCalledOperand()](FastPath(unit, call));
  }
}

std::pair<llvm::Instruction*, llvm::Instruction*> FastPath::fork(Value* condition, bool is_rare) {
  llvm::Instruction* then = nullptr;
  llvm::Instruction* otherwise = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(
      condition, GetInsertPoint(), &then, &otherwise,
      is_rare ? llvm::MDBuilder(getContext()).createUnlikelyBranchWeights() : nullptr);
  return {then, otherwise};
}

llvm::Value* FastPath::choose(Value* condition, bool is_rare, Path then, Path otherwise) {
  llvm::Instruction* next = &*GetInsertPoint();
  const auto [then_end, otherwise_end] = fork(condition, is_rare);
  SetInsertPoint(next);
  llvm::PHINode* result = CreatePHI(call_->getType(), 2);
  for (const auto& [end, write] : {std::pair(then_end, then), std::pair(otherwise_end, otherwise)}) {
    SetInsertPoint(end);
    Value* value = write();
    result->addIncoming(value, end->getParent());
  }
  return result;
}

void FastPath::leave_to_call_if(Value* condition) {
  const auto [rare, usual] = fork(condition);
  call_->clone()->insertBefore(rare->getIterator());
  SetInsertPoint(usual);
}

void FastPath::replace_call(Value* result) {
  if (result != nullptr) call_->replaceAllUsesWith(result);
  call_->eraseFromParent();
}

}  // namespace tenure::codegen
