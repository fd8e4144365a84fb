#include "codegen/machine/loops/prover.h"

#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/SaveAndRestore.h>

namespace tenure::codegen {
namespace {

namespace Intrinsic = llvm::Intrinsic;
using namespace llvm::PatternMatch;
using llvm::APInt;
using llvm::CmpInst;
using llvm::Instruction;
using llvm::Value;

constexpr unsigned kMaxGrowthDepth = 6;
/// Narrower limits may be those of an index.
constexpr int64_t kLeastLimit = 1 << 22;

bool is_word(const Value* value) {
  return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() <= 64;
}

struct Operation {
  unsigned opcode;
  Value* left;
  Value* right;
};

/// Sees the result of checked arithmetic as that of the wrapping kind.
std::optional<Operation> as_operation(Value* value) {
  llvm::WithOverflowInst* checked = nullptr;
  if (match(value, m_ExtractValue<0>(m_WithOverflowInst(checked))))
    return Operation{checked->getBinaryOp(), checked->getLHS(), checked->getRHS()};
  const auto* plain = llvm::dyn_cast<llvm::BinaryOperator>(value);
  if (plain == nullptr) return std::nullopt;
  const bool is_sum = match(value, m_DisjointOr(m_Value(), m_Value()));
  return Operation{is_sum ? Instruction::Add : plain->getOpcode(), plain->getOperand(0),
                   plain->getOperand(1)};
}

}  // namespace

std::optional<SignedLimits> SignedLimits::of(CmpInst::Predicate fails_if, Value* left, Value* right) {
  const APInt* constant = nullptr;
  if (!is_word(left) || !match(right, m_APInt(constant))) return std::nullopt;
  llvm::ConstantRange passing = llvm::ConstantRange::makeExactICmpRegion(fails_if, *constant).inverse();
  if (Value* inner = nullptr; match(left, m_Add(m_Value(inner), m_APInt(constant)))) {
    passing = passing.subtract(*constant);
    left = inner;
  }
  if (passing.isEmptySet() || passing.isSignWrappedSet()) return std::nullopt;
  const SignedLimits limits{left, passing.getSignedMin().getSExtValue(),
                            passing.getSignedMax().getSExtValue()};
  return limits.least < -kLeastLimit && limits.most > kLeastLimit ? std::optional(limits) : std::nullopt;
}

Prover::Prover(const llvm::Loop& loop, Instruction* place, Value* last_turn, Measure measure)
    : loop_(loop),
      b_(place->getContext(), llvm::InstSimplifyFolder(place->getDataLayout())),
      last_turn_(last_turn),
      measure_(measure) {
  b_.SetInsertPoint(place);
}

Value* Prover::magnitude_bits(llvm::IRBuilderBase& b, Value* value, bool is_signed) {
  // The highest bit that differs from the one below it is where the sign begins.
  return is_signed ? b.CreateXor(value, b.CreateAdd(value, value)) : value;
}

Value* Prover::never(Value* condition, bool value) {
  Value* left = nullptr;
  Value* right = nullptr;
  llvm::CmpPredicate predicate;
  llvm::WithOverflowInst* checked = nullptr;
  if (match(condition, m_Not(m_Value(left)))) return never(left, !value);
  if (match(condition, m_ICmp(predicate, m_Value(left), m_Value(right))))
    return never_compares(value ? CmpInst::Predicate(predicate) : CmpInst::getInversePredicate(predicate),
                          left, right);
  if (value && match(condition, m_ExtractValue<1>(m_WithOverflowInst(checked)))) {
    const bool is_signed = checked->isSigned();
    const Bounds first = exact(checked->getLHS(), is_signed);
    const Bounds result = fitting(combine(checked->getBinaryOp(), first, exact(checked->getRHS(), is_signed)),
                                  checked->getLHS()->getType(), is_signed);
    return result ? result->holds : nullptr;
  }
  const bool is_and = match(condition, m_LogicalAnd(m_Value(left), m_Value(right)));
  if (!is_and && !match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) return nullptr;
  Value* second = never(right, value);
  // Where both must come true, the first is the `if` around a check.
  if (is_and == value || second == nullptr) return second;
  Value* first = never(left, value);
  return first != nullptr ? b_.CreateAnd(first, second) : nullptr;
}

Value* Prover::never_compares(CmpInst::Predicate predicate, Value* left, Value* right) {
  if (loop_.isLoopInvariant(left)) {
    std::swap(left, right);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  // Two values that both change are likely to be related in a way that intervals do not show.
  if (!loop_.isLoopInvariant(right) || predicate == CmpInst::ICMP_NE) return nullptr;
  if (const auto limits = SignedLimits::of(predicate, left, right)) {
    const Bounds found = within(bounds(limits->value, true), limits->least, limits->most);
    return found ? found->holds : nullptr;
  }
  const bool is_signed =
      CmpInst::isSigned(predicate) || (predicate == CmpInst::ICMP_EQ && match(right, m_SignMask()));
  const Bounds all = exact(left, is_signed);
  if (!all) return nullptr;
  auto fails = [&](CmpInst::Predicate test) {
    Value* nearest = llvm::ICmpInst::isGT(test) || llvm::ICmpInst::isGE(test) ? all->high : all->low;
    return b_.CreateICmp(CmpInst::getInversePredicate(test), b_.CreateTrunc(nearest, left->getType()),
                         b_.CreateFreeze(right));
  };
  if (predicate != CmpInst::ICMP_EQ) return b_.CreateAnd(all->holds, fails(predicate));
  Value* is_below = fails(is_signed ? CmpInst::ICMP_SGE : CmpInst::ICMP_UGE);
  return b_.CreateAnd(all->holds,
                      b_.CreateOr(is_below, fails(is_signed ? CmpInst::ICMP_SLE : CmpInst::ICMP_ULE)));
}

Prover::Bounds Prover::exact(Value* value, bool is_signed) {
  return fitting(bounds(value, is_signed), value->getType(), is_signed);
}

Prover::Bounds Prover::bounds(Value* value, bool is_signed) {
  if (!is_word(value)) return std::nullopt;
  // A value that depends on itself finds that it has no bounds.
  if (const auto [entry, is_new] = known_.try_emplace({value, is_signed}); !is_new) return entry->second;
  Bounds found;
  if (loop_.isLoopInvariant(value)) {
    found = point(value, is_signed);
  } else {
    auto& instruction = *llvm::cast<Instruction>(value);
    found = derive(instruction, is_signed);
    if (!found) found = of_unknown(instruction, is_signed);
  }
  return known_[{value, is_signed}] = found;
}

Prover::Bounds Prover::derive(Instruction& instruction, bool is_signed) {
  Value* first = nullptr;
  Value* second = nullptr;
  if (const auto operation = as_operation(&instruction))
    return of_operation(operation->opcode, operation->left, operation->right, is_signed);
  if (match(&instruction, m_Trunc(m_Value(first)))) return bounds(first, is_signed);
  if (match(&instruction, m_ZExtOrSExt(m_Value(first)))) {
    const bool extends_sign =
        llvm::isa<llvm::SExtInst>(instruction) || (is_signed && instruction.hasNonNeg());
    const unsigned width = first->getType()->getIntegerBitWidth();
    if (width > (is_in_step_ ? 8 : 1)) return exact(first, extends_sign);
    return hull(point(b_.getInt(extends_sign ? APInt::getSignedMinValue(width) : APInt::getZero(width)),
                      extends_sign),
                point(b_.getInt(extends_sign ? APInt::getSignedMaxValue(width) : APInt::getAllOnes(width)),
                      extends_sign));
  }
  if (match(&instruction, m_Select(m_Value(), m_Value(first), m_Value(second)))) {
    const Bounds one = bounds(first, is_signed);
    return hull(one, bounds(second, is_signed));
  }
  auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
  if (phi != nullptr && phi->getParent() == loop_.getHeader()) return of_accumulator(*phi, is_signed);
  return std::nullopt;
}

Prover::Bounds Prover::of_operation(unsigned opcode, Value* left, Value* right, bool is_signed) {
  const APInt* constant = nullptr;
  const bool is_constant = match(right, m_APInt(constant));
  if (opcode == Instruction::Add || opcode == Instruction::Sub || opcode == Instruction::Mul) {
    const Bounds first = bounds(left, is_signed);
    return first ? combine(opcode, first, bounds(right, is_signed || is_constant)) : std::nullopt;
  }
  if (!is_constant || !constant->isStrictlyPositive()) return std::nullopt;
  if (Instruction::isShift(opcode) && constant->uge(constant->getBitWidth() - 1)) return std::nullopt;
  Value* amount = b_.getInt64(constant->getZExtValue());
  if (opcode == Instruction::Shl)
    return combine(Instruction::Mul, bounds(left, is_signed),
                   point(b_.CreateShl(b_.getInt64(1), amount), true));
  const bool is_signed_division = opcode == Instruction::AShr || opcode == Instruction::SDiv;
  if (!is_signed_division && opcode != Instruction::LShr && opcode != Instruction::UDiv) return std::nullopt;
  const Bounds whole = exact(left, is_signed_division);
  if (!whole) return std::nullopt;
  auto divide = [&](Value* end) {
    return b_.CreateBinOp(static_cast<Instruction::BinaryOps>(opcode), end, amount);
  };
  return Interval{divide(whole->low), divide(whole->high), whole->holds};
}

Prover::Bounds Prover::of_accumulator(llvm::PHINode& phi, bool is_signed) {
  const llvm::SaveAndRestore in_step(is_in_step_, true);
  const Bounds step = growth(phi.getIncomingValueForBlock(loop_.getLoopLatch()), phi, is_signed);
  const Bounds total = combine(Instruction::Mul, step, point(last_turn_, true));
  const Bounds so_far = hull(total, point(b_.getInt64(0), true));
  return combine(Instruction::Add, point(phi.getIncomingValueForBlock(loop_.getLoopPreheader()), is_signed),
                 so_far);
}

Prover::Bounds Prover::growth(Value* value, llvm::PHINode& phi, bool is_signed, unsigned depth) {
  if (value == &phi) return point(b_.getInt64(0), true);
  if (depth == kMaxGrowthDepth || loop_.isLoopInvariant(value)) return std::nullopt;
  auto of = [&](Value* part) { return growth(part, phi, is_signed, depth + 1); };
  auto step = [&](Value* part) { return bounds(part, is_signed || llvm::isa<llvm::Constant>(part)); };
  if (auto* select = llvm::dyn_cast<llvm::SelectInst>(value)) {
    const Bounds one = of(select->getTrueValue());
    return hull(one, of(select->getFalseValue()));
  }
  const auto operation = as_operation(value);
  if (!operation || (operation->opcode != Instruction::Add && operation->opcode != Instruction::Sub))
    return std::nullopt;
  if (const Bounds left = of(operation->left))
    return combine(operation->opcode, left, step(operation->right));
  const Bounds right = operation->opcode == Instruction::Add ? of(operation->right) : std::nullopt;
  return right ? combine(Instruction::Add, right, step(operation->left)) : std::nullopt;
}

Prover::Bounds Prover::of_unknown(Instruction& instruction, bool is_signed) {
  if (!measure_) return std::nullopt;
  Value* most = b_.CreateZExt(measure_(&instruction, is_signed), b_.getInt64Ty());
  if (!is_signed) return Interval{b_.getInt64(0), most, b_.CreateIsNotNeg(most)};
  // Signed magnitudes have come out one bit too wide, and only their highest bit can be trusted.
  Value* zeros = b_.CreateBinaryIntrinsic(Intrinsic::ctlz, b_.CreateOr(most, 1), b_.getTrue());
  most = b_.CreateLShr(b_.getInt64(INT64_MAX), zeros);
  return Interval{b_.CreateNot(most), most, b_.getTrue()};
}

Prover::Interval Prover::point(Value* value, bool is_signed) {
  // It may be poison where the loop would never have looked at it.
  Value* word = b_.CreateIntCast(llvm::isa<llvm::ConstantInt>(value) ? value : b_.CreateFreeze(value),
                                 b_.getInt64Ty(), is_signed);
  return {word, word, b_.getTrue()};
}

Prover::Bounds Prover::fitting(const Bounds& bounds, llvm::Type* type, bool is_signed) {
  if (!bounds) return std::nullopt;
  const unsigned width = type->getIntegerBitWidth();
  if (is_signed) return within(bounds, llvm::minIntN(width), llvm::maxIntN(width));
  return within(bounds, 0, llvm::maxIntN(std::min(width + 1, 64U)));
}

Prover::Bounds Prover::within(const Bounds& bounds, int64_t least, int64_t most) {
  if (!bounds) return std::nullopt;
  Value* fits = b_.CreateICmpSGE(bounds->low, b_.getInt64(least));
  fits = b_.CreateAnd(fits, b_.CreateICmpSLE(bounds->high, b_.getInt64(most)));
  return Interval{bounds->low, bounds->high, b_.CreateAnd(bounds->holds, fits)};
}

Prover::Bounds Prover::combine(unsigned opcode, const Bounds& left, const Bounds& right) {
  if (!left || !right) return std::nullopt;
  Value* holds = b_.CreateAnd(left->holds, right->holds);
  auto apply = [&](Intrinsic::ID id, Value* first, Value* second) {
    Value* both = b_.CreateBinaryIntrinsic(id, first, second);
    holds = b_.CreateAnd(holds, b_.CreateNot(b_.CreateExtractValue(both, 1)));
    return b_.CreateExtractValue(both, 0);
  };
  if (opcode != Instruction::Mul) {
    const bool is_sum = opcode == Instruction::Add;
    const Intrinsic::ID id = is_sum ? Intrinsic::sadd_with_overflow : Intrinsic::ssub_with_overflow;
    return Interval{apply(id, left->low, is_sum ? right->low : right->high),
                    apply(id, left->high, is_sum ? right->high : right->low), holds};
  }
  Bounds product;
  for (Value* first : {left->low, left->high}) {
    for (Value* second : {right->low, right->high}) {
      Value* corner = apply(Intrinsic::smul_with_overflow, first, second);
      const Interval only{corner, corner, holds};
      product = product ? hull(product, only) : only;
    }
  }
  return product;
}

Prover::Bounds Prover::hull(const Bounds& left, const Bounds& right) {
  if (!left || !right) return std::nullopt;
  return Interval{b_.CreateBinaryIntrinsic(Intrinsic::smin, left->low, right->low),
                  b_.CreateBinaryIntrinsic(Intrinsic::smax, left->high, right->high),
                  b_.CreateAnd(left->holds, right->holds)};
}

}  // namespace tenure::codegen
