#include <llvm/Support/ErrorHandling.h>

#include <bit>
#include <cmath>

#include "interp/machine.h"

namespace tenure::interp {
namespace {

template <typename T>
constexpr bool kIsSigned = T(-1) < T(0);
template <typename T>
constexpr unsigned kBits = 8 * sizeof(T);
template <typename T>
constexpr T kMax = static_cast<T>(~Uint128{0} >> (128 - kBits<T> + (kIsSigned<T> ? 1 : 0)));
template <typename T>
constexpr T kMin = static_cast<T>(~kMax<T>);

/// Calls `visit` with a zero of the C++ type for `number`.
template <typename Visit>
auto with_type(Number number, Visit visit) {
  switch (number) {
    case Number::U8: return visit(uint8_t{});
    case Number::U16: return visit(uint16_t{});
    case Number::U32: return visit(uint32_t{});
    case Number::U64: return visit(uint64_t{});
    case Number::U128: return visit(Uint128{});
    case Number::I8: return visit(int8_t{});
    case Number::I16: return visit(int16_t{});
    case Number::I32: return visit(int32_t{});
    case Number::I64: return visit(int64_t{});
    case Number::I128: return visit(Int128{});
    case Number::F32: return visit(float{});
    case Number::F64: return visit(double{});
    case Number::None: break;
  }
  llvm_unreachable("well-formed Core computes only with scalars");
}

/// The bits of an integer, with zeros above them.
template <typename T>
Uint128 bits_of(T value) {
  return static_cast<Uint128>(value) & (~Uint128{0} >> (128 - kBits<T>));
}

template <typename T>
T swap_bytes(T value) {
  Uint128 swapped = 0;
  for (unsigned shift = 0; shift < kBits<T>; shift += 8)
    swapped = swapped << 8 | (bits_of(value) >> shift & 0xFF);
  return static_cast<T>(swapped);
}

/// A float goes to the nearest integer towards zero that fits, and NaN to 0.
template <typename To, typename From>
To convert(From value) {
  if constexpr (std::is_floating_point_v<From> && !std::is_floating_point_v<To>) {
    if (std::isnan(value)) return 0;
    if (value <= static_cast<double>(kMin<To>)) return kMin<To>;
    if (value >= static_cast<double>(kMax<To>)) return kMax<To>;
  }
  return static_cast<To>(value);
}

}  // namespace

bool Machine::compute() {
  return with_type(operand(0).shape->number, [&](auto zero) { return compute_as<decltype(zero)>(); });
}

template <typename T>
bool Machine::compute_as() {
  const T left = peek<T>(operand(0));
  const bool has_right =
      now_->operands.size > 1 && now_->opcode != Opcode::Shl && now_->opcode != Opcode::Shr;
  const T right = has_right ? peek<T>(operand(1)) : T{};
  switch (now_->opcode) {
    case Opcode::Eq: return give(left == right);
    case Opcode::Ne: return give(left != right);
    case Opcode::Lt: return give(left < right);
    case Opcode::Le: return give(left <= right);
    case Opcode::Gt: return give(left > right);
    case Opcode::Ge: return give(left >= right);
    case Opcode::Cast: return cast(left);
    case Opcode::BitCast: return give(left);
    default: break;
  }
  if constexpr (std::is_floating_point_v<T>) {
    return compute_float(left, right);
  } else {
    return compute_integer(left, right);
  }
}

template <typename T>
bool Machine::compute_float(T left, T right) {
  switch (now_->opcode) {
    case Opcode::Add: return give(left + right);
    case Opcode::Sub: return give(left - right);
    case Opcode::Mul: return give(left * right);
    case Opcode::Div: return give(left / right);
    case Opcode::Rem: return give(std::fmod(left, right));
    case Opcode::Neg: return give(-left);
    case Opcode::Sqrt: return give(std::sqrt(left));
    default: llvm_unreachable("no other instruction takes a float");
  }
}

template <typename T>
bool Machine::compute_integer(T left, T right) {
  T value{};
  switch (now_->opcode) {
    case Opcode::Add:
      return __builtin_add_overflow(left, right, &value) ? fault(Fault::AddOverflow) : give(value);
    case Opcode::Sub:
      return __builtin_sub_overflow(left, right, &value) ? fault(Fault::SubOverflow) : give(value);
    case Opcode::Mul:
      return __builtin_mul_overflow(left, right, &value) ? fault(Fault::MulOverflow) : give(value);
    case Opcode::Neg:
      return __builtin_sub_overflow(T{}, left, &value) ? fault(Fault::NegOverflow) : give(value);
    case Opcode::Div:
    case Opcode::Rem: return divide(left, right);
    case Opcode::Shl:
    case Opcode::Shr: return shift(left);
    case Opcode::And: return give<T>(left & right);
    case Opcode::Or: return give<T>(left | right);
    case Opcode::Xor: return give<T>(left ^ right);
    case Opcode::Not: return give<T>(operand(0).shape->kind == core::TypeKind::Bool ? left ^ 1 : ~left);
    case Opcode::WrappingAdd: return give(static_cast<T>(bits_of(left) + bits_of(right)));
    case Opcode::WrappingSub: return give(static_cast<T>(bits_of(left) - bits_of(right)));
    case Opcode::WrappingMul: return give(static_cast<T>(bits_of(left) * bits_of(right)));
    case Opcode::AddOverflows: return give(__builtin_add_overflow(left, right, &value));
    case Opcode::SubOverflows: return give(__builtin_sub_overflow(left, right, &value));
    case Opcode::MulOverflows: return give(__builtin_mul_overflow(left, right, &value));
    case Opcode::CountOnes: return give<uint32_t>(__builtin_popcountg(bits_of(left)));
    case Opcode::LeadingZeros: return give<uint32_t>(__builtin_clzg(bits_of(left), 128) - (128 - kBits<T>));
    case Opcode::TrailingZeros: return give<uint32_t>(__builtin_ctzg(bits_of(left), int{kBits<T>}));
    case Opcode::SwapBytes: return give(swap_bytes(left));
    default: llvm_unreachable("no other instruction takes an integer");
  }
}

template <typename T>
bool Machine::divide(T left, T right) {
  const bool is_division = now_->opcode == Opcode::Div;
  if (right == 0) return fault(is_division ? Fault::DivByZero : Fault::RemByZero);
  if (kIsSigned<T> && left == kMin<T> && right == T(-1)) {
    return fault(is_division ? Fault::DivOverflow : Fault::RemOverflow);
  }
  return give<T>(is_division ? left / right : left % right);
}

template <typename T>
bool Machine::shift(T left) {
  const bool is_left = now_->opcode == Opcode::Shl;
  // A negative amount becomes a huge one.
  const Uint128 amount = with_type(operand(1).shape->number, [&](auto zero) {
    return static_cast<Uint128>(peek<decltype(zero)>(operand(1)));
  });
  if (amount >= kBits<T>) return fault(is_left ? Fault::ShlOverflow : Fault::ShrOverflow);
  return give<T>(is_left ? static_cast<T>(bits_of(left) << amount) : static_cast<T>(left >> amount));
}

template <typename T>
bool Machine::cast(T value) {
  const Shape& to = *now_->result.shape;
  if (to.kind != core::TypeKind::Raw) {
    return with_type(to.number, [&](auto zero) { return give(convert<decltype(zero)>(value)); });
  }
  if (operand(0).shape->kind == core::TypeKind::Raw) return use();
  return give(Pointer{.at = std::bit_cast<uint8_t*>(convert<uint64_t>(value))}, Mark::Pointer);
}

}  // namespace tenure::interp
