// Lets `sort_by` sort by radix, as `sort_by_key` does. It shows that the comparison, on all elements that
// pass its checks, is the order of a list of keys. A stable sort then has only one possible result.
#include "codegen/machine/sort_keys.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/machine/comparison.h"

namespace tenure::codegen {
namespace {

using llvm::Value;
using Kind = SortKey::Kind;

// What stands in place of a level, as std/slice/sort/keys.tn names it.
constexpr uint64_t kUnknown = 0;
constexpr uint64_t kTied = UINT64_MAX;
constexpr uint64_t kAsked = UINT64_MAX - 1;

constexpr size_t kMaxKeys = 16;
/// A level's lowest byte counts the keys' words. The rest is an offset in a key of bytes.
constexpr unsigned kOffsetShift = 8;
/// A rank has this many bytes of a key, and then how many are left.
constexpr uint64_t kRankedBytes = 7;
/// Past so long a common prefix it is quicker to compare.
constexpr uint64_t kMaxOffset = 128;

struct DirectedKey {
  SortKey key;
  bool descends;
};

/// With or without a sign, since that makes no difference to a tie.
bool is_among(const SortKey& key, List<DirectedKey> keys) {
  return llvm::any_of(
      keys, [&](const DirectedKey& it) { return it.key.value == key.value && it.key.length == key.length; });
}

/// The verdict when the `tied` keys are equal and `next` relates by `order`, whatever the other keys do.
std::optional<bool> verdict(Comparison& comparison, const ComparisonPath& all_tied, List<DirectedKey> tied,
                            const SortKey* next, int order) {
  const std::optional<ComparisonPath> path = comparison.follow([&](const SortKey& key) -> std::optional<int> {
    if (next != nullptr && key == *next) return order;
    return is_among(key, tied) ? std::optional(0) : std::nullopt;
  });
  // Only the checks on the way of ties will be run for each element.
  auto is_covered = [&](const ComparisonPath::Step& step) {
    return !step.must_be || llvm::is_contained(all_tied.steps, step);
  };
  return path && llvm::all_of(path->steps, is_covered) ? std::optional(path->is_less) : std::nullopt;
}

/// The keys, the one that counts most first, if they say all that the comparison does.
std::optional<std::vector<DirectedKey>> order_keys(Comparison& comparison, const ComparisonPath& all_tied) {
  if (all_tied.keys.size() > kMaxKeys) return std::nullopt;
  std::vector<DirectedKey> keys;
  auto add_if_decisive = [&](const SortKey& key) {
    if (is_among(key, keys)) return false;
    const std::optional<bool> if_less = verdict(comparison, all_tied, keys, &key, -1);
    if (!if_less || verdict(comparison, all_tied, keys, &key, 1) != !*if_less) return false;
    keys.push_back({key, !*if_less});
    return true;
  };
  while (verdict(comparison, all_tied, keys, nullptr, 0) != false) {
    if (llvm::none_of(all_tied.keys, add_if_decisive)) return std::nullopt;
  }
  return keys;
}

/// Writes, before the question, the code that answers it.
class RankWriter : llvm::IRBuilder<> {
 public:
  explicit RankWriter(llvm::CallInst& question)
      : IRBuilder(&question),
        level_(question.getArgOperand(2)),
        copies_{{question.getArgOperand(1), question.getArgOperand(0)}} {
    llvm::BasicBlock* start = question.getParent();
    llvm::BasicBlock* end = start->splitBasicBlock(&question);
    start->getTerminator()->eraseFromParent();
    result_ = llvm::PHINode::Create(question.getType(), 0, "", end->begin());
    SetInsertPoint(start);
  }

  /// It compares the element with itself, which runs every check and works out every key.
  Value* write(const ComparisonPath& all_tied, List<DirectedKey> keys) {
    for (const ComparisonPath::Step& step : all_tied.steps) {
      if (step.must_be) {
        answer_if(CreateXor(copy_of(step.value), *step.must_be), getInt64(0), getInt64(kUnknown));
      } else if (!copies_.contains(step.value)) {
        llvm::Instruction* copy = Insert(llvm::cast<llvm::Instruction>(step.value)->clone());
        for (llvm::Use& operand : copy->operands()) operand = copy_of(operand);
        copies_[step.value] = copy;
      }
    }
    for (const DirectedKey& key : keys) add_levels(key, &key == &keys.back());
    answer_if(getTrue(), getInt64(0), getInt64(kTied));
    CreateUnreachable();
    return result_;
  }

 private:
  Value* copy_of(Value* value) const { return copies_.lookup_or(value, value); }

  void answer_if(Value* condition, Value* rank, Value* next_level) {
    Value* upper = CreateShl(CreateZExt(next_level, getInt128Ty()), 64);
    result_->addIncoming(CreateOr(upper, CreateZExt(rank, getInt128Ty())), GetInsertBlock());
    auto* next = llvm::BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent());
    CreateCondBr(condition, result_->getParent(), next);
    SetInsertPoint(next);
  }

  Value* is_next_level() { return CreateICmpEQ(CreateTrunc(level_, getInt8Ty()), getInt8(levels_++)); }

  void add_levels(const DirectedKey& directed, bool is_last) {
    const auto& [key, descends] = directed;
    Value* flip = getInt64(descends ? UINT64_MAX : 0);
    if (key.kind == Kind::Bytes) return add_bytes(copy_of(key.value), copy_of(key.length), flip, is_last);
    Value* number = as_unsigned(copy_of(key.value), key.kind);
    for (unsigned word = llvm::divideCeil(number->getType()->getIntegerBitWidth(), 64); word-- > 0;) {
      Value* rank = CreateZExtOrTrunc(CreateLShr(number, uint64_t{64} * word), getInt64Ty());
      Value* is_asked = is_next_level();
      answer_if(is_asked, CreateXor(rank, flip), getInt64(is_last && word == 0 ? kTied : levels_));
    }
  }

  /// Keeps the order.
  Value* as_unsigned(Value* number, Kind kind) {
    if (kind == Kind::Unsigned) return number;
    const unsigned width = number->getType()->getScalarSizeInBits();
    const llvm::APInt sign = llvm::APInt::getSignMask(width);
    if (kind == Kind::Signed) return CreateXor(number, sign);
    // Adding zero makes the two zeros one.
    Value* bits =
        CreateBitCast(CreateFAdd(number, llvm::ConstantFP::getZero(number->getType())), getIntNTy(width));
    return CreateXor(bits, CreateOr(CreateAShr(bits, width - 1), sign));
  }

  void add_bytes(Value* bytes, Value* length, Value* flip, bool is_last) {
    Value* is_asked = is_next_level();
    Value* offset = CreateSelect(is_asked, CreateLShr(level_, kOffsetShift), getInt64(0));
    answer_if(CreateICmpUGT(offset, getInt64(kMaxOffset)), getInt64(0), getInt64(kUnknown));
    Value* left = CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, length, offset);
    const llvm::FunctionCallee first_bytes = GetInsertBlock()->getModule()->getOrInsertFunction(
        "tn_first_bytes", getInt128Ty(), getPtrTy(), getInt64Ty());
    Value* word = CreateTrunc(CreateCall(first_bytes, {CreatePtrAdd(bytes, offset), left}), getInt64Ty());
    word = CreateAnd(CreateUnaryIntrinsic(llvm::Intrinsic::bswap, word), ~uint64_t{0xff});
    Value* rank =
        CreateOr(word, CreateBinaryIntrinsic(llvm::Intrinsic::umin, left, getInt64(kRankedBytes + 1)));
    Value* goes_on = CreateICmpUGT(left, getInt64(kRankedBytes));
    Value* further = CreateAdd(level_, getInt64(kRankedBytes << kOffsetShift));
    answer_if(is_asked, CreateXor(rank, flip),
              CreateSelect(goes_on, further, getInt64(is_last ? kTied : levels_)));
  }

  Value* level_;
  llvm::DenseMap<Value*, Value*> copies_;
  llvm::PHINode* result_;
  uint8_t levels_ = 0;
};

Value* answer(llvm::CallInst& question) {
  auto constant = [&](uint64_t level) {
    return llvm::ConstantInt::get(question.getType(), llvm::APInt(128, level) << 64);
  };
  if (!llvm::all_of(llvm::drop_end(question.args()), llvm::IsaPred<llvm::Argument>))
    return constant(kUnknown);
  Comparison comparison(question, constant(kAsked));
  const std::optional<ComparisonPath> all_tied = comparison.follow([](const SortKey&) { return 0; });
  const auto keys = all_tied ? order_keys(comparison, *all_tied) : std::nullopt;
  return all_tied && keys ? RankWriter(question).write(*all_tied, *keys) : constant(kUnknown);
}

}  // namespace

llvm::CallInst* rank_question(llvm::Function& function) {
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->getCalledOperand()->getName() == "tn_rank") return call;
  }
  return nullptr;
}

bool find_sort_keys(llvm::Function& function) {
  llvm::CallInst* question = rank_question(function);
  if (question == nullptr) return false;
  question->replaceAllUsesWith(answer(*question));
  question->eraseFromParent();
  return true;
}

}  // namespace tenure::codegen
