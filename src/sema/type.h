#pragma once

#include <llvm/ADT/DenseMap.h>

#include <llvm/ADT/DenseSet.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/arena.h"
#include "base/intern_table.h"
#include "base/mode.h"
#include "base/symbol.h"

namespace tenure::sema {

struct Type;
struct Item;
struct GenericParam;
struct Closure;
struct Contract;

/// Types are interned, so equal ones have one address.
using Ty = const Type*;
/// The values of an item's generic parameters, those of its impl or trait first.
using Args = List<Ty>;

enum class TypeKind : uint8_t {
  // clang-format off
  I8, I16, I32, I64, I128, Isize, U8, U16, U32, U64, U128, Usize, F32, F64, Bool, Char, Str, Never,
  // clang-format on
  Error,       ///< stands where an error was reported, and fits everything
  Tuple,       ///< args: the parts
  Array,       ///< args: element, length
  Slice,       ///< args: element
  View,        ///< args: target; value: whether it is exclusive
  Raw,         ///< as View
  Adt,         ///< item: the Adt; args: its arguments
  FnPointer,   ///< args: a Signature's parameters and result; value: the modes; `contract()`
  Closure,     ///< `closure()`; args: those of the function that it is written in; value: 0 or kRevealed
  Dyn,         ///< args: its Bounds
  Opaque,      ///< the `impl Trait` number `value` in the result of function `item`; args: the function's
  Projection,  ///< item: a trait's associated type; args: the trait's, Self first
  Param,       ///< `param()`; value: its index
  Variable,    ///< unknown so far; value: its index in the inference under way
  Const,       ///< a constant as a generic argument: `value`. A shape such as [2, 3] is a Tuple of these.
  // The rest occur only inside other types.
  Bound,    ///< in a Dyn. item: the trait; args: its arguments without Self, then Bindings
  Binding,  ///< in a Bound. item: an associated type; args: its value
  Params,   ///< the argument of a `Fn` trait. args: the parameters' types; value: their modes; `contract()`
};

/// A set of the kinds I8 to F64, one bit each.
using NumberSet = uint16_t;
inline constexpr NumberSet kSigned = 0x003F;
inline constexpr NumberSet kUnsigned = 0x0FC0;
inline constexpr NumberSet kIntegers = kSigned | kUnsigned;
inline constexpr NumberSet kFloats = 0x3000;

/// The most parameters that a function type or a closure may have: two bits of `Type::value` hold each mode.
inline constexpr size_t kMaxFnTypeParams = 30;

struct Type {
  enum Flag : uint8_t {
    HasVariable = 1,
    HasParam = 2,
    HasProjection = 4,
    HasOpaque = 8,
    HasError = 16,
    HasClosure = 32,
    HasFnType = 64
  };
  /// The parts that an instance spells differently, even with no parameter in them.
  static constexpr uint8_t kToReveal = HasProjection | HasOpaque | HasFnType | HasClosure;
  /// Marks a closure in an instance, whose signature names the types behind any `impl Trait`.
  static constexpr uint64_t kRevealed = 1;
  static constexpr uint64_t kUnsafeFn = uint64_t{1} << 62;
  static constexpr uint64_t kCAbiFn = uint64_t{1} << 63;

  TypeKind kind;
  uint8_t flags = 0;
  /// How deep its arguments nest.
  uint16_t depth = 0;
  /// Dense, for side tables.
  uint32_t id = 0;
  uint64_t value = 0;
  const void* owner = nullptr;
  Args args;

  [[nodiscard]] bool has(uint8_t flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool is(TypeKind other) const { return kind == other; }
  [[nodiscard]] bool is_integer() const { return kind <= TypeKind::Usize; }
  [[nodiscard]] bool is_signed() const { return kind <= TypeKind::Isize; }
  [[nodiscard]] bool is_float() const { return kind == TypeKind::F32 || kind == TypeKind::F64; }
  [[nodiscard]] bool is_unit() const { return kind == TypeKind::Tuple && args.empty(); }
  [[nodiscard]] bool is_exclusive() const { return value != 0; }
  [[nodiscard]] bool is_unsized() const {
    return is(TypeKind::Str) || is(TypeKind::Slice) || is(TypeKind::Dyn);
  }
  /// Of an integer or a float.
  [[nodiscard]] unsigned bits() const;
  [[nodiscard]] bool has_modes() const { return is(TypeKind::FnPointer) || is(TypeKind::Params); }
  [[nodiscard]] Mode mode(size_t param) const { return static_cast<Mode>(value >> (2 * param) & 3); }

  template <typename Definition>
  [[nodiscard]] const Definition& item() const {
    return *static_cast<const Definition*>(static_cast<const Item*>(owner));
  }
  [[nodiscard]] const GenericParam& param() const { return *static_cast<const GenericParam*>(owner); }
  /// Its `from` clause, or null. Parameter 0 is the function itself.
  [[nodiscard]] const Contract* contract() const { return static_cast<const Contract*>(owner); }
  [[nodiscard]] const Closure& closure() const { return *static_cast<const Closure*>(owner); }
};

/// The type as a user would write it.
std::string to_string(Ty type);

class TypeTable {
 public:
  TypeTable();

  Ty get(TypeKind kind, Args args = {}, uint64_t value = 0, const void* owner = nullptr);
  /// The same kind of type with other arguments.
  Ty with_args(Ty type, Args args) { return get(type->kind, args, type->value, type->owner); }

  /// I8 to Error.
  [[nodiscard]] Ty primitive(TypeKind kind) const { return primitives_[static_cast<size_t>(kind)]; }
  [[nodiscard]] Ty unit() const { return unit_; }
  [[nodiscard]] Ty boolean() const { return primitive(TypeKind::Bool); }
  [[nodiscard]] Ty usize() const { return primitive(TypeKind::Usize); }
  [[nodiscard]] Ty never() const { return primitive(TypeKind::Never); }
  [[nodiscard]] Ty error() const { return primitive(TypeKind::Error); }
  Ty view(Ty target, bool is_exclusive = false) { return get(TypeKind::View, target, is_exclusive ? 1 : 0); }
  Ty slice(Ty element) { return get(TypeKind::Slice, element); }
  Ty tuple(Args parts) { return get(TypeKind::Tuple, parts); }
  Ty constant(uint64_t value) { return get(TypeKind::Const, {}, value); }
  Ty array(Ty element, Ty length) { return get(TypeKind::Array, {element, length}); }
  Ty variable(size_t index) {
    while (variables_.size() <= index) variables_.push_back(get(TypeKind::Variable, {}, variables_.size()));
    return variables_[index];
  }
  Ty of_item(TypeKind kind, const Item& item, Args args, uint64_t value = 0) {
    return get(kind, args, value, &item);
  }
  /// A struct or an enum. That of a `#[builtin(str)]` is a Str whose item is the struct.
  Ty of_adt(const Item& adt, Args args);

  /// Puts `args` in place of parameters, and does nothing else: see `Sema::instantiate`.
  Ty substitute(Ty type, Args args) {
    if (!type->has(Type::HasParam)) return type;
    if (type->is(TypeKind::Param)) return type->value < args.size() ? args[type->value] : type;
    return substitute_in_args(type, args);
  }
  [[nodiscard]] uint32_t size() const { return types_.size(); }

 private:
  Ty substitute_in_args(Ty type, Args args);

  Arena arena_;
  InternTable<Type> types_{4096};
  std::vector<Ty> variables_;
  llvm::DenseMap<Ty, Ty> substituted_;
  std::array<Ty, static_cast<size_t>(TypeKind::Error) + 1> primitives_{};
  Ty unit_ = nullptr;
};

}  // namespace tenure::sema
