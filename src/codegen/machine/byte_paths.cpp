// Comparing, loading and copying a few bytes, with no branch on how many. Each reads a whole vector, past the
// end of the bytes, which cannot fault as long as it stays in their page.
#include "codegen/machine/fast_paths.h"

namespace tenure::codegen {
namespace {

constexpr uint64_t kVectorSize = 16;
constexpr uint64_t kSystemPage = 4096;
constexpr uint64_t kMaxMovedByWords = 64;

/// A vector of ones and then one of zeros.
llvm::Constant* mask_table(llvm::Module& module) {
  if (llvm::GlobalVariable* known = module.getNamedGlobal("byte.masks")) return known;
  std::array<uint8_t, 2 * kVectorSize> bytes = {};
  std::fill_n(bytes.begin(), kVectorSize, 0xff);
  llvm::Constant* content = llvm::ConstantDataArray::get(module.getContext(), bytes);
  auto* table = new llvm::GlobalVariable(module, content->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                         content, "byte.masks");
  table->setAlignment(llvm::Align(bytes.size()));
  return table;
}

}  // namespace

llvm::Value* FastPath::is_near_page_end(Value* address) {
  Value* offset = CreateAnd(CreatePtrToInt(address, getInt32Ty()), kSystemPage - 1);
  return CreateICmpUGT(offset, getInt32(kSystemPage - kVectorSize));
}

/// An empty slice may point anywhere, so it is not short either.
llvm::Value* FastPath::is_not_short(Value* size, List<Value*> addresses) {
  Value* is_unfit = CreateICmpUGE(CreateSub(size, getInt64(1)), getInt64(kVectorSize));
  for (Value* address : addresses) is_unfit = CreateOr(is_unfit, is_near_page_end(address));
  return is_unfit;
}

llvm::Value* FastPath::load_vector(Value* address) {
  return CreateAlignedLoad(llvm::FixedVectorType::get(getInt8Ty(), kVectorSize), address, llvm::Align(1),
                           true);
}

llvm::Value* FastPath::bits_of(Value* lanes) {
  return CreateZExt(CreateBitCast(lanes, getInt16Ty()), getInt32Ty());
}

llvm::Value* FastPath::low_bits(Value* count) {
  return CreateSub(CreateShl(getInt32(1), CreateTrunc(count, getInt32Ty())), getInt32(1));
}

void FastPath::differ() {
  Value* left = call_->getArgOperand(0);
  Value* right = call_->getArgOperand(1);
  Value* size = call_->getArgOperand(2);
  // LLVM has its own way with a known size.
  if (llvm::isa<llvm::Constant>(size)) return;
  auto quickly = [&] {
    Value* left_bytes = load_vector(left);
    Value* unequal = CreateNot(bits_of(CreateICmpEQ(left_bytes, load_vector(right))));
    return CreateAnd(unequal, low_bits(size));
  };
  replace_call(
      choose(is_not_short(size, {left, right}), true, [&] { return Insert(call_->clone()); }, quickly));
}

void FastPath::order() {
  Value* left = call_->getArgOperand(0);
  Value* left_size = call_->getArgOperand(1);
  Value* right = call_->getArgOperand(2);
  Value* right_size = call_->getArgOperand(3);
  Value* size = CreateBinaryIntrinsic(llvm::Intrinsic::umin, left_size, right_size);
  auto quickly = [&] {
    Value* left_bytes = load_vector(left);
    Value* right_bytes = load_vector(right);
    Value* at_least = bits_of(CreateICmpUGE(left_bytes, right_bytes));
    Value* at_most = bits_of(CreateICmpULE(left_bytes, right_bytes));
    // Up to the first byte that differs, the two masks differ only there.
    Value* equal = bits_of(CreateICmpEQ(left_bytes, right_bytes));
    Value* wanted = CreateXor(equal, CreateAdd(equal, getInt32(1)));
    wanted = CreateAnd(wanted, low_bits(size));
    at_least = CreateAnd(at_least, wanted);
    Value* difference = CreateSExt(CreateSub(at_least, CreateAnd(at_most, wanted)), getInt64Ty());
    Value* is_prefix = CreateIsNull(difference);
    difference = CreateSelect(is_prefix, CreateSub(left_size, right_size), difference);
    return CreateIntrinsic(getInt32Ty(), llvm::Intrinsic::scmp, {difference, getInt64(0)});
  };
  replace_call(
      choose(is_not_short(size, {left, right}), true, [&] { return Insert(call_->clone()); }, quickly));
}

void FastPath::first_bytes() {
  Value* bytes = call_->getArgOperand(0);
  Value* size = call_->getArgOperand(1);
  auto quickly = [&] {
    Value* kept = CreateBinaryIntrinsic(llvm::Intrinsic::umin, size, getInt64(kVectorSize));
    Value* masks = CreatePtrAdd(mask_table(unit_.module), CreateSub(getInt64(kVectorSize), kept));
    auto word = [&](uint64_t at) {
      auto load = [&](Value* base) {
        return CreateAlignedLoad(getInt64Ty(), CreatePtrAdd(base, getInt64(at)), llvm::Align(1),
                                 base == bytes);
      };
      Value* content = load(bytes);
      return CreateZExt(CreateAnd(content, load(masks)), call_->getType());
    };
    Value* low = word(0);
    return llvm::all_of(call_->users(), llvm::IsaPred<llvm::TruncInst>)
               ? low
               : CreateOr(low, CreateShl(word(8), 64));
  };
  Value* is_empty = CreateIsNull(size);
  replace_call(choose(
      CreateOr(is_empty, is_near_page_end(bytes)), true, [&] { return Insert(call_->clone()); }, quickly));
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
