// Comparing and copying a few bytes, with no branch on how many. Both read a whole vector, past the end of
// the bytes, which cannot fault as long as it stays in their page.
#include "codegen/machine/fast_paths.h"

namespace tenure::codegen {
namespace {

constexpr uint64_t kVectorSize = 16;
constexpr uint64_t kSystemPage = 4096;
constexpr uint64_t kMaxMovedByWords = 64;

}  // namespace

/// An empty slice may point anywhere, so it is not short either.
llvm::Value* FastPath::is_not_short(Value* size, List<Value*> addresses) {
  Value* is_unfit = CreateICmpUGE(CreateSub(size, getInt64(1)), getInt64(kVectorSize));
  for (Value* address : addresses) {
    Value* offset = CreateAnd(CreatePtrToInt(address, getInt32Ty()), kSystemPage - 1);
    is_unfit = CreateOr(is_unfit, CreateICmpUGT(offset, getInt32(kSystemPage - kVectorSize)));
  }
  return is_unfit;
}

llvm::Value* FastPath::load_vector(Value* address) {
  return CreateAlignedLoad(llvm::FixedVectorType::get(getInt8Ty(), kVectorSize), address, llvm::Align(1),
                           true);
}

void FastPath::compare(bool needs_order) {
  Value* left = call_->getArgOperand(0);
  Value* right = call_->getArgOperand(1);
  Value* size = call_->getArgOperand(2);
  // LLVM has its own way with a known size.
  if (llvm::isa<llvm::Constant>(size)) return;
  auto quickly = [&]() -> Value* {
    Value* left_bytes = load_vector(left);
    Value* equal =
        CreateZExt(CreateBitCast(CreateICmpEQ(left_bytes, load_vector(right)), getInt16Ty()), getInt64Ty());
    Value* common = CreateBinaryIntrinsic(llvm::Intrinsic::cttz, CreateNot(equal), getTrue());
    if (!needs_order) return CreateZExt(CreateICmpULT(common, size), call_->getType());
    Value* at = CreateBinaryIntrinsic(llvm::Intrinsic::umin, common, CreateSub(size, getInt64(1)));
    auto byte = [&](Value* bytes) {
      return CreateZExt(CreateLoad(getInt8Ty(), CreatePtrAdd(bytes, at)), call_->getType());
    };
    Value* left_byte = byte(left);
    return CreateSub(left_byte, byte(right));
  };
  replace_call(
      choose(is_not_short(size, {left, right}), true, [&] { return Insert(call_->clone()); }, quickly));
}

/// A value that is moved has often just been made, field by field, and a load stalls if it spans two stores.
void FastPath::move_words() {
  const auto* size = llvm::dyn_cast<llvm::ConstantInt>(call_->getArgOperand(2));
  if (size == nullptr || size->getZExtValue() > kMaxMovedByWords || size->getZExtValue() % 8 != 0 ||
      call_->getParamAlign(1).valueOrOne() < 8)
    return;
  if (!llvm::isa<llvm::AllocaInst, llvm::Argument>(call_->getArgOperand(1)->stripInBoundsConstantOffsets()))
    return;
  for (uint64_t at = 0; at < size->getZExtValue(); at += 8) {
    auto word = [&](unsigned operand) { return CreatePtrAdd(call_->getArgOperand(operand), getInt64(at)); };
    // Volatile, or the loads would be joined again.
    Value* content = CreateAlignedLoad(getInt64Ty(), word(1), llvm::Align(8), true);
    CreateAlignedStore(content, word(0), llvm::Align(1));
  }
  replace_call(nullptr);
}

void FastPath::copy() {
  Value* to = call_->getArgOperand(0);
  Value* from = call_->getArgOperand(1);
  Value* size = call_->getArgOperand(2);
  if (!llvm::isa<llvm::Constant>(size)) {
    // A word that was just stored is loaded as a word, since a wider load would have to wait for it.
    const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(from);
    const bool is_word = slot != nullptr &&
                         slot->getAllocationSize(unit_.module.getDataLayout()) == llvm::TypeSize::getFixed(8);
    Value* is_tight = CreateICmpULT(call_->getArgOperand(3), getInt64(is_word ? 8 : kVectorSize));
    const auto [rare, usual] = fork(is_word ? is_tight : CreateOr(is_not_short(size, {from}), is_tight));
    SetInsertPoint(usual);
    CreateAlignedStore(is_word ? CreateAlignedLoad(getInt64Ty(), from, llvm::Align(1)) : load_vector(from),
                       to, llvm::Align(1));
    SetInsertPoint(rare);
  }
  CreateMemCpy(to, llvm::Align(1), from, llvm::Align(1), size);
  replace_call(nullptr);
}

}  // namespace tenure::codegen
