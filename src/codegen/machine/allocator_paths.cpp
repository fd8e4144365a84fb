// The inline copies of `tn_alloc` and `tn_free` in runtime/native/heap.cpp.
#include <llvm/IR/InlineAsm.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "codegen/ir/builder.h"
#include "codegen/machine/fast_paths.h"

namespace tenure::codegen {

using runtime::PageHead;
using runtime::ThreadState;

void FastPath::allocate() {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(call_->getArgOperand(0));
  if (known == nullptr) return allocate_any_size();
  const uint64_t size = known->getZExtValue();
  if (size == 0 || size > runtime::kMaxSmallSize) return;
  auto from_heap = [&] { return take_listed(getInt64(runtime::size_class(size))); };
  Value* result = nullptr;
  if (unit_.plan.has_pools) {
    Value* cursor = CreateLoad(getPtrTy(), hot_field(offsetof(ThreadState, pool_cursor)));
    result =
        choose(CreateIsNull(cursor), false, from_heap, [&] { return bump(cursor, llvm::alignTo(size, 8)); });
  } else {
    result = from_heap();
  }
  replace_call(result);
}

void FastPath::allocate_any_size() {
  if (unit_.plan.has_pools) return;
  Value* last_byte = CreateSub(call_->getArgOperand(0), getInt64(1));
  replace_call(choose(
      CreateICmpUGE(last_byte, getInt64(runtime::kMaxSteppedSize)), false,
      [&] { return Insert(call_->clone()); }, [&] { return take_listed(CreateLShr(last_byte, 3)); }));
}

void FastPath::free() {
  Value* block = call_->getArgOperand(0);
  Value* size = call_->getArgOperand(1);
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(size)) {
    if (known->isZero()) return replace_call(nullptr);
    if (known->getZExtValue() > runtime::kMaxSmallSize) return;
  } else {
    // Empty buffers are common, and own nothing.
    llvm::Instruction* owning =
        llvm::SplitBlockAndInsertIfThen(CreateIsNotNull(size), call_->getIterator(), false);
    call_->moveBefore(owning->getIterator());
    SetInsertPoint(call_);
    leave_to_call_if(CreateICmpUGT(size, getInt64(runtime::kMaxSmallSize)));
  }
  Value* page =
      CreateIntToPtr(CreateAnd(CreatePtrToInt(block, getInt64Ty()), ~(runtime::kPageSize - 1)), getPtrTy());
  auto field = [&](size_t offset) { return CreatePtrAdd(page, getInt64(offset)); };
  if (unit_.plan.has_pools || unit_.plan.has_threads) {
    Value* owner = CreateLoad(getInt64Ty(), field(offsetof(PageHead, owner)));
    if (unit_.plan.has_pools)
      SetInsertPoint(fork(CreateICmpEQ(owner, getInt64(runtime::kPoolOwner)), false).second);
    if (unit_.plan.has_threads)
      leave_to_call_if(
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
  replace_call(nullptr);
}

/// A field of the thread's state that each allocation stores and the next one loads. That takes twice as long
/// by way of a segment, so the address is hidden from LLVM, which then keeps it in a register.
llvm::Value* FastPath::hot_field(size_t offset) {
  auto* hide =
      llvm::InlineAsm::get(llvm::FunctionType::get(getPtrTy(), {getPtrTy()}, false), "", "=r,0", false);
  llvm::CallInst* state = CreateCall(hide, {thread_field(*this, 0)});
  state->setDoesNotAccessMemory();
  return CreatePtrAdd(state, getInt64(offset));
}

llvm::Value* FastPath::take_listed(Value* size_class) {
  Value* list = CreateGEP(getPtrTy(), hot_field(offsetof(ThreadState, free)), size_class);
  Value* block = CreateLoad(getPtrTy(), list);
  return choose(
      CreateIsNull(block), true,
      [&] { return CreateCall(unit_.runtime(TENURE_RUNTIME(tn_refill)), {size_class}); },
      [&] { return CreateStore(CreateLoad(getPtrTy(), block), list), block; });
}

llvm::Value* FastPath::bump(Value* cursor, uint64_t size) {
  Value* block =
      size % 16 != 0 ? cursor : CreatePtrAdd(cursor, CreateAnd(CreatePtrToInt(cursor, getInt64Ty()), 8));
  Value* end = CreatePtrAdd(block, getInt64(size));
  Value* limit = CreateLoad(getPtrTy(), thread_field(*this, offsetof(ThreadState, pool_limit)));
  return choose(
      CreateICmpUGT(end, limit), true, [&] { return Insert(call_->clone()); },
      [&] { return CreateStore(end, hot_field(offsetof(ThreadState, pool_cursor))), block; });
}

}  // namespace tenure::codegen
