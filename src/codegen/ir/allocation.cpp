#include "codegen/ir/allocation.h"

#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tenure::codegen {
namespace {

using llvm::CallInst;
using llvm::Value;
using runtime::PageHead;
using runtime::ThreadState;

/// A block that runs less often than its function by this factor keeps its calls.
constexpr uint64_t kRareFactor = 64;

/// The inline copies of `tn_alloc` and `tn_free` in runtime/native/heap.cpp.
class Expansion : llvm::IRBuilder<> {
 public:
  Expansion(Unit& unit, CallInst* call) : IRBuilder(call), unit_(unit), call_(call) {}

  void allocate(uint64_t size) {
    auto from_heap = [&] { return take_listed(runtime::size_class(size)); };
    Value* result = nullptr;
    if (unit_.plan.has_pools) {
      Value* cursor = CreateLoad(getPtrTy(), thread_field(*this, offsetof(ThreadState, pool_cursor)));
      result = choose(CreateIsNull(cursor), false, from_heap,
                      [&] { return bump(cursor, llvm::alignTo(size, 8)); });
    } else {
      result = from_heap();
    }
    call_->replaceAllUsesWith(result);
    call_->eraseFromParent();
  }

  void free() {
    Value* block = call_->getArgOperand(0);
    Value* size = call_->getArgOperand(1);
    if (!llvm::isa<llvm::Constant>(size)) {
      // Empty buffers are common, and own nothing.
      llvm::Instruction* owning =
          llvm::SplitBlockAndInsertIfThen(CreateIsNotNull(size), call_->getIterator(), false);
      call_->moveBefore(owning->getIterator());
      SetInsertPoint(call_);
      leave_to_runtime_if(CreateICmpUGT(size, getInt64(runtime::kMaxSmallSize)));
    }
    Value* page =
        CreateIntToPtr(CreateAnd(CreatePtrToInt(block, getInt64Ty()), ~(runtime::kPageSize - 1)), getPtrTy());
    auto field = [&](size_t offset) { return CreatePtrAdd(page, getInt64(offset)); };
    if (unit_.plan.has_pools || unit_.plan.has_threads) {
      Value* owner = CreateLoad(getInt64Ty(), field(offsetof(PageHead, owner)));
      if (unit_.plan.has_pools)
        SetInsertPoint(fork(CreateICmpEQ(owner, getInt64(runtime::kPoolOwner)), false).second);
      if (unit_.plan.has_threads)
        leave_to_runtime_if(
            CreateICmpNE(owner, CreateLoad(getInt64Ty(), thread_field(*this, offsetof(ThreadState, heap)))));
    }
    Value* list = field(offsetof(PageHead, free));
    CreateStore(CreateLoad(getPtrTy(), list), block);
    CreateStore(block, list);
    Value* countdown = field(offsetof(PageHead, countdown));
    Value* left = CreateSub(CreateLoad(getInt32Ty(), countdown), getInt32(1));
    CreateStore(left, countdown);
    SetInsertPoint(fork(CreateIsNull(left)).first);
    CreateCall(unit_.runtime(TENURE_RUNTIME(tn_review_page)), {page});
    call_->eraseFromParent();
  }

 private:
  Value* take_listed(unsigned size_class) {
    Value* list = thread_field(*this, offsetof(ThreadState, free) + (size_class * sizeof(void*)));
    Value* block = CreateLoad(getPtrTy(), list);
    return choose(
        CreateIsNull(block), true,
        [&] { return CreateCall(unit_.runtime(TENURE_RUNTIME(tn_refill)), {getInt64(size_class)}); },
        [&] { return CreateStore(CreateLoad(getPtrTy(), block), list), block; });
  }

  Value* bump(Value* cursor, uint64_t size) {
    Value* block =
        size % 16 != 0 ? cursor : CreatePtrAdd(cursor, CreateAnd(CreatePtrToInt(cursor, getInt64Ty()), 8));
    Value* end = CreatePtrAdd(block, getInt64(size));
    Value* limit = CreateLoad(getPtrTy(), thread_field(*this, offsetof(ThreadState, pool_limit)));
    return choose(
        CreateICmpUGT(end, limit), true, [&] { return Insert(call_->clone()); },
        [&] { return CreateStore(end, thread_field(*this, offsetof(ThreadState, pool_cursor))), block; });
  }

  /// Branches, and joins again at the insertion point. Gives the ends of the two paths.
  std::pair<llvm::Instruction*, llvm::Instruction*> fork(Value* condition, bool is_rare = true) {
    llvm::Instruction* then = nullptr;
    llvm::Instruction* otherwise = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(
        condition, GetInsertPoint(), &then, &otherwise,
        is_rare ? llvm::MDBuilder(getContext()).createUnlikelyBranchWeights() : nullptr);
    return {then, otherwise};
  }

  Value* choose(Value* condition, bool is_rare, llvm::function_ref<Value*()> then,
                llvm::function_ref<Value*()> otherwise) {
    llvm::Instruction* next = &*GetInsertPoint();
    const auto [then_end, otherwise_end] = fork(condition, is_rare);
    SetInsertPoint(next);
    llvm::PHINode* result = CreatePHI(getPtrTy(), 2);
    for (const auto& [end, write] : {std::pair(then_end, then), std::pair(otherwise_end, otherwise)}) {
      SetInsertPoint(end);
      Value* value = write();
      result->addIncoming(value, end->getParent());
    }
    return result;
  }

  void leave_to_runtime_if(Value* condition) {
    const auto [rare, usual] = fork(condition);
    call_->clone()->insertBefore(rare->getIterator());
    SetInsertPoint(usual);
  }

  Unit& unit_;
  CallInst* call_;
};

std::vector<CallInst*> find_hot_calls(llvm::Function& function, const llvm::Function* alloc,
                                      const llvm::Function* free) {
  std::vector<CallInst*> calls;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      auto* call = llvm::dyn_cast<CallInst>(&instruction);
      if (call != nullptr && (call->getCalledOperand() == alloc || call->getCalledOperand() == free))
        calls.push_back(call);
    }
  }
  if (calls.empty()) return calls;
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  const llvm::BranchProbabilityInfo probabilities(function, loops);
  const llvm::BlockFrequencyInfo frequencies(function, probabilities, loops);
  const uint64_t least = frequencies.getEntryFreq().getFrequency() / kRareFactor;
  llvm::erase_if(calls, [&](CallInst* call) {
    return frequencies.getBlockFreq(call->getParent()).getFrequency() < least;
  });
  return calls;
}

}  // namespace

Value* thread_field(llvm::IRBuilder<>& b, size_t offset) {
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  llvm::GlobalVariable* state = module.getNamedGlobal("tn_thread");
  if (state == nullptr) {
    state = new llvm::GlobalVariable(module, llvm::ArrayType::get(b.getInt8Ty(), sizeof(ThreadState)), false,
                                     llvm::GlobalValue::ExternalLinkage, nullptr, "tn_thread", nullptr,
                                     llvm::GlobalValue::LocalExecTLSModel);
    state->setAlignment(llvm::Align(alignof(ThreadState)));
  }
  return b.CreateInBoundsPtrAdd(b.CreateThreadLocalAddress(state), b.getInt64(offset));
}

void inline_allocator(Unit& unit) {
  const llvm::Function* alloc = unit.module.getFunction("tn_alloc");
  const llvm::Function* free = unit.module.getFunction("tn_free");
  for (llvm::Function& function : unit.module) {
    // Last first, so that each split moves few instructions.
    const std::vector<CallInst*> calls = find_hot_calls(function, alloc, free);
    for (CallInst* call : llvm::reverse(calls)) {
      const bool is_alloc = call->getCalledOperand() == alloc;
      auto* size = llvm::dyn_cast<llvm::ConstantInt>(call->getArgOperand(is_alloc ? 0 : 1));
      if (size == nullptr ? is_alloc : size->getZExtValue() > runtime::kMaxSmallSize) continue;
      if (size != nullptr && size->isZero()) {
        if (!is_alloc) call->eraseFromParent();
      } else {
        is_alloc ? Expansion(unit, call).allocate(size->getZExtValue()) : Expansion(unit, call).free();
      }
    }
  }
}

}  // namespace tenure::codegen
