// Arithmetic, comparisons and casts.
#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

namespace Intrinsic = llvm::Intrinsic;
using llvm::APInt;
using llvm::CmpInst;
using llvm::ConstantInt;

bool is_quick_factor(const APInt& factor) { return factor == 3 || factor == 5 || factor == 9; }

class IntegerMath {
 public:
  IntegerMath(Builder& b, bool is_signed, Value* left, Value* right)
      : b_(b), is_signed_(is_signed), left_(left), right_(right) {}

  /// The wrapped result, and whether it overflowed.
  std::pair<Value*, Value*> with_overflow(Op op) {
    const Intrinsic::ID id =
        op == Op::Add   ? (is_signed_ ? Intrinsic::sadd_with_overflow : Intrinsic::uadd_with_overflow)
        : op == Op::Sub ? (is_signed_ ? Intrinsic::ssub_with_overflow : Intrinsic::usub_with_overflow)
                        : (is_signed_ ? Intrinsic::smul_with_overflow : Intrinsic::umul_with_overflow);
    Value* both = b_.CreateBinaryIntrinsic(id, left_, right_);
    Value* wrapped = b_.CreateExtractValue(both, 0);
    return {wrapped, b_.CreateExtractValue(both, 1)};
  }

  Value* checked(Op op, Fault fault) {
    // LLVM reasons far better about a plain comparison than about an overflow flag.
    if (op != Op::Sub && llvm::isa<ConstantInt>(left_)) std::swap(left_, right_);
    auto* step = llvm::dyn_cast<ConstantInt>(right_);
    if (!is_signed_ && op == Op::Sub) {
      b_.fault_if(b_.CreateICmpULT(left_, right_), fault);
      return b_.CreateNUWSub(left_, right_);
    }
    if (!is_signed_ && op == Op::Add && step != nullptr && b_.plan.is_release()) {
      b_.fault_if(b_.CreateICmpUGT(left_, b_.getInt(~step->getValue())), fault);
      return b_.CreateNUWAdd(left_, right_);
    }
    if (!is_signed_ && op == Op::Mul && step != nullptr && !step->isZero() && b_.plan.is_release()) {
      b_.fault_if(b_.CreateICmpUGT(left_, b_.getInt(APInt::getAllOnes(width()).udiv(step->getValue()))),
                  fault);
      return b_.CreateNUWMul(left_, right_);
    }
    // Such a product takes one cycle, where a multiplication that sets the flag takes three.
    if (is_signed_ && op == Op::Mul && step != nullptr && b_.plan.is_release() &&
        is_quick_factor(step->getValue())) {
      const APInt least = APInt::getSignedMinValue(width()).sdiv(step->getValue());
      const APInt most = APInt::getSignedMaxValue(width()).sdiv(step->getValue());
      b_.fault_if(b_.CreateICmpUGT(b_.CreateSub(left_, b_.getInt(least)), b_.getInt(most - least)), fault);
      return b_.CreateNSWMul(left_, right_);
    }
    const auto [wrapped, overflows] = with_overflow(op);
    b_.fault_if(overflows, fault);
    return wrapped;
  }

  Value* divide(bool wants_remainder) {
    b_.fault_if(b_.CreateIsNull(right_), wants_remainder ? Fault::RemByZero : Fault::DivByZero);
    if (!is_signed_) return wants_remainder ? b_.CreateURem(left_, right_) : b_.CreateUDiv(left_, right_);
    Value* is_minus_one = b_.CreateICmpEQ(right_, b_.getInt(APInt::getAllOnes(width())));
    if (is_minus_one != b_.getFalse()) {
      Value* is_least = b_.CreateICmpEQ(left_, b_.getInt(APInt::getSignedMinValue(width())));
      b_.fault_if(b_.CreateAnd(is_minus_one, is_least),
                  wants_remainder ? Fault::RemOverflow : Fault::DivOverflow);
    }
    return wants_remainder ? b_.CreateSRem(left_, right_) : b_.CreateSDiv(left_, right_);
  }

  Value* shift(bool is_left) {
    Value* limit = b_.getInt(APInt(right_->getType()->getIntegerBitWidth(), width()));
    b_.fault_if(b_.CreateICmpUGE(right_, limit), is_left ? Fault::ShlOverflow : Fault::ShrOverflow);
    Value* amount = b_.CreateZExtOrTrunc(right_, left_->getType());
    if (is_left) return b_.CreateShl(left_, amount);
    return is_signed_ ? b_.CreateAShr(left_, amount) : b_.CreateLShr(left_, amount);
  }

  Value* negate() {
    b_.fault_if(is_signed_ ? b_.CreateICmpEQ(left_, b_.getInt(APInt::getSignedMinValue(width())))
                           : b_.CreateIsNotNull(left_),
                Fault::NegOverflow);
    return b_.CreateNSWNeg(left_);
  }

 private:
  [[nodiscard]] unsigned width() const { return left_->getType()->getIntegerBitWidth(); }

  Builder& b_;
  bool is_signed_;
  Value* left_;
  Value* right_;
};

Value* compare(Builder& b, Op op, const Type& type, Value* left, Value* right) {
  // In the order of ops.def: for unsigned numbers, signed ones and floats.
  constexpr CmpInst::Predicate kPredicates[][3] = {{CmpInst::ICMP_EQ, CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ},
                                                   {CmpInst::ICMP_NE, CmpInst::ICMP_NE, CmpInst::FCMP_UNE},
                                                   {CmpInst::ICMP_ULT, CmpInst::ICMP_SLT, CmpInst::FCMP_OLT},
                                                   {CmpInst::ICMP_ULE, CmpInst::ICMP_SLE, CmpInst::FCMP_OLE},
                                                   {CmpInst::ICMP_UGT, CmpInst::ICMP_SGT, CmpInst::FCMP_OGT},
                                                   {CmpInst::ICMP_UGE, CmpInst::ICMP_SGE, CmpInst::FCMP_OGE}};
  const int column = type.kind == TypeKind::Float ? 2 : type.is_signed ? 1 : 0;
  return b.to_bool(b.CreateCmp(kPredicates[index_of(op) - index_of(Op::Eq)][column], left, right));
}

Value* cast_number(Builder& b, Value* value, const Type& from, const Type& to, llvm::Type* target) {
  const bool from_float = from.kind == TypeKind::Float;
  if (to.kind == TypeKind::Float) {
    if (from_float) return b.CreateFPCast(value, target);
    return from.is_signed ? b.CreateSIToFP(value, target) : b.CreateUIToFP(value, target);
  }
  if (!from_float) return b.CreateIntCast(value, target, from.is_signed);
  return b.CreateIntrinsic(target, to.is_signed ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat, {value});
}

}  // namespace

Value* emit_scalar_operation(Builder& b, const Operation& operation) {
  const Type& type = b.type(operation.operands[0].type);
  Value* left = b.scalar(operation.operands[0]);
  Value* right = operation.operands.size() > 1 ? b.scalar(operation.operands[1]) : nullptr;
  const bool is_float = type.kind == TypeKind::Float;
  IntegerMath math(b, type.is_signed, left, right);
  auto count = [&](Intrinsic::ID id, List<Value*> arguments) {
    return b.CreateZExtOrTrunc(b.CreateIntrinsic(left->getType(), id, arguments), b.getInt32Ty());
  };

  switch (operation.op) {
    case Op::Add: return is_float ? b.CreateFAdd(left, right) : math.checked(Op::Add, Fault::AddOverflow);
    case Op::Sub: return is_float ? b.CreateFSub(left, right) : math.checked(Op::Sub, Fault::SubOverflow);
    case Op::Mul: return is_float ? b.CreateFMul(left, right) : math.checked(Op::Mul, Fault::MulOverflow);
    case Op::Div: return is_float ? b.CreateFDiv(left, right) : math.divide(false);
    case Op::Rem: return is_float ? b.CreateFRem(left, right) : math.divide(true);
    case Op::Neg: return is_float ? b.CreateFNeg(left) : math.negate();
    case Op::Shl: return math.shift(true);
    case Op::Shr: return math.shift(false);
    case Op::And: return b.CreateAnd(left, right);
    case Op::Or: return b.CreateOr(left, right);
    case Op::Xor: return b.CreateXor(left, right);
    case Op::Not:
      return type.kind == TypeKind::Bool ? b.to_bool(b.CreateNot(b.to_condition(left))) : b.CreateNot(left);
    case Op::Eq:
    case Op::Ne:
    case Op::Lt:
    case Op::Le:
    case Op::Gt:
    case Op::Ge: return compare(b, operation.op, type, left, right);
    case Op::WrappingAdd: return b.CreateAdd(left, right);
    case Op::WrappingSub: return b.CreateSub(left, right);
    case Op::WrappingMul: return b.CreateMul(left, right);
    case Op::AddOverflows: return b.to_bool(math.with_overflow(Op::Add).second);
    case Op::SubOverflows: return b.to_bool(math.with_overflow(Op::Sub).second);
    case Op::MulOverflows: return b.to_bool(math.with_overflow(Op::Mul).second);
    case Op::CountOnes: return count(Intrinsic::ctpop, {left});
    case Op::LeadingZeros: return count(Intrinsic::ctlz, {left, b.getFalse()});
    case Op::TrailingZeros: return count(Intrinsic::cttz, {left, b.getFalse()});
    case Op::SwapBytes: return type.bits == 8 ? left : b.CreateUnaryIntrinsic(Intrinsic::bswap, left);
    case Op::Sqrt: return b.CreateUnaryIntrinsic(Intrinsic::sqrt, left);
    case Op::BitCast:
      return b.CreateBitCast(left, b.unit.type_of(b.layout(operation.result.type).parts[0].scalar));
    default: llvm_unreachable("emit_operation sends only the above");
  }
}

Datum emit_cast(Builder& b, const Datum& from, TypeId to) {
  const Datum source = b.loaded(from);
  const auto& parts = b.layout(to).parts;
  llvm::Type* target = b.unit.type_of(parts[0].scalar);
  Value* value = source.parts[0];
  if (value->getType()->isPointerTy()) {
    value = target->isPointerTy() ? value : b.CreatePtrToInt(value, target);
  } else if (target->isPointerTy()) {
    value = b.CreateIntToPtr(b.CreateIntCast(value, b.getInt64Ty(), b.type(from.type).is_signed), target);
  } else {
    value = cast_number(b, value, b.type(from.type), b.type(to), target);
  }
  return {.type = to, .parts = {value, parts.size() == 2 ? source.parts[1] : nullptr}};
}

}  // namespace tenure::codegen
