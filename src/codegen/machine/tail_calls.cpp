#include "codegen/machine/tail_calls.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tenure::codegen {
namespace {

using llvm::Value;

constexpr unsigned kMaxSteps = 32;

/// Follows the code after a call that returns several parts, the last of which says whether it panicked.
class Sequel {
 public:
  Sequel(llvm::CallInst& call, bool panics)
      : call_(call),
        last_(call.getType()->getStructNumElements() - 1),
        flag_(llvm::ConstantInt::getBool(call.getContext(), panics)) {}

  bool only_returns_it() {
    llvm::Instruction* next = call_.getNextNode();
    for (unsigned step = 0; step < kMaxSteps && next != nullptr; ++step) {
      if (auto* exit = llvm::dyn_cast<llvm::ReturnInst>(next)) return is_result(exit->getReturnValue());
      if (auto* branch = llvm::dyn_cast<llvm::BranchInst>(next)) {
        next = follow(*branch);
      } else {
        next = next->isTerminator() || next->mayHaveSideEffects() ? nullptr : next->getNextNode();
      }
    }
    return false;
  }

 private:
  bool is_part(const Value* value, unsigned index) const {
    const auto* part = llvm::dyn_cast_or_null<llvm::ExtractValueInst>(value);
    return part != nullptr && part->getAggregateOperand() == &call_ && part->getIndices()[0] == index;
  }

  Value* resolved(Value* value) const {
    return is_part(value, last_) ? flag_ : joined_.lookup_or(value, value);
  }

  llvm::Instruction* follow(llvm::BranchInst& branch) {
    if (branch.isConditional() && resolved(branch.getCondition()) != flag_) return nullptr;
    llvm::BasicBlock* target = branch.getSuccessor(branch.isConditional() && flag_->isZero() ? 1 : 0);
    for (llvm::PHINode& phi : target->phis())
      joined_[&phi] = resolved(phi.getIncomingValueForBlock(branch.getParent()));
    return &*target->getFirstNonPHIIt();
  }

  /// After a panic the other parts mean nothing.
  bool is_result(Value* result) const {
    for (unsigned index = flag_->isOne() ? last_ : 0; index <= last_; ++index) {
      Value* part = llvm::FindInsertedValue(resolved(result), index);
      if (part == nullptr || (index == last_ ? resolved(part) != flag_ : !is_part(resolved(part), index)))
        return false;
    }
    return true;
  }

  llvm::CallInst& call_;
  unsigned last_;
  llvm::ConstantInt* flag_;
  llvm::SmallDenseMap<Value*, Value*, 8> joined_;
};

}  // namespace

bool expose_tail_calls(llvm::Function& function) {
  const auto* parts = llvm::dyn_cast<llvm::StructType>(function.getReturnType());
  if (parts == nullptr || !parts->elements().back()->isIntegerTy(1)) return false;
  llvm::SmallVector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->getCalledFunction() == &function && Sequel(*call, true).only_returns_it() &&
        Sequel(*call, false).only_returns_it())
      calls.push_back(call);
  }
  for (llvm::CallInst* call : calls) {
    llvm::BasicBlock* block = call->getParent();
    llvm::changeToUnreachable(call->getNextNode());
    block->getTerminator()->eraseFromParent();
    llvm::ReturnInst::Create(function.getContext(), call, block);
  }
  return !calls.empty();
}

}  // namespace tenure::codegen
