#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/store.h"

/// Core-N0, as docs/n0.md describes it. The value of each tag here is its byte in the encoding.
namespace tenure::n0 {

enum class TypeId : uint32_t { None = kNoId };
enum class TermId : uint32_t { None = kNoId };

enum class Profile : uint8_t { P1V0, P1V1, P1V2, P1V3, P1V4, P1V5 };
enum class TypeTag : uint8_t {
  Unit,
  Bool,
  I64,
  F64,
  Text,
  Bytes,
  Tuple,
  Sum,
  Array,
  Ref,
  Function,
  Closure,
  /// An operation's signature. It is no type of a value and has no tag of its own, but is interned like one.
  Signature,
};
enum class Mutability : uint8_t { Read, Unique, Shared };
enum class EffectTag : uint8_t { State, Alloc, Error, Io, Ffi, UnsafeMemory, Operation };
enum class ErrorKind : uint8_t { Overflow, Bounds, DivisionByZero, User };
enum class OperandTag : uint8_t { Unit, Bool, I64, F64, Local };
enum class Primitive : uint8_t { Add, Sub, Mul, FloatAdd, FloatSub, Less, AtLeast, Length, Get };
enum class Arithmetic : uint8_t { Checked, Wrapping, Saturating };
enum class RvalueTag : uint8_t {
  Use,
  Tuple,
  Project,
  Construct,
  Primitive,
  Call,
  New,
  Load,
  Store,
  Pack,
  Apply,
  Perform
};
enum class TermTag : uint8_t { Let, If, Case, Tail, Return, Region, Handle };

/// The bits of the only NaN.
inline constexpr uint64_t kNan = 0x7ff8'0000'0000'0000;
inline constexpr size_t kDigestSize = 32;
/// The limits of a verified program, and of the depth of a run.
inline constexpr uint32_t kDeepestLevel = 256;
inline constexpr uint32_t kMostTerms = 1'000'000;
/// Bytes or text nested deeper than this are not even read, which bounds every recursion over a program.
inline constexpr uint32_t kDeepestRead = 4 * kDeepestLevel;

/// Compares in the order that a row must have.
struct Effect {
  EffectTag tag = EffectTag::State;
  ErrorKind kind = ErrorKind::Overflow;
  /// A region, a user's error, or an operation.
  uint32_t id = 0;
  std::string digest;
  TypeId signature = TypeId::None;
  auto operator<=>(const Effect&) const = default;
};
using Row = std::vector<Effect>;

struct Constructor {
  std::string name;
  std::vector<TypeId> fields;
  auto operator<=>(const Constructor&) const = default;
};

struct Type {
  TypeTag tag = TypeTag::Unit;
  /// The region of an Array or a Ref; the operation of a Signature.
  uint32_t id = 0;
  Mutability mutability = Mutability::Read;
  /// A Tuple's fields, or parameters.
  std::vector<TypeId> parts;
  Row row;
  /// The element of an Array or a Ref, or a result.
  TypeId result = TypeId::None;
  std::string name;
  std::vector<Constructor> constructors;
  auto operator<=>(const Type&) const = default;

  [[nodiscard]] bool is_owner() const { return tag == TypeTag::Ref && mutability == Mutability::Unique; }

  /// Visits each type written directly in this one, apart from its row.
  template <typename Visit>
  void for_each_part(Visit visit) const {
    for (const TypeId part : parts) visit(part);
    for (const Constructor& constructor : constructors) {
      for (const TypeId field : constructor.fields) visit(field);
    }
    if (result != TypeId::None) visit(result);
  }
};

/// What a type is or contains, at any depth.
struct Holds {
  bool ref = false;
  bool owner = false;
  bool closure = false;
};

/// Interns types, so that identical ones have one id.
class Types {
 public:
  TypeId intern(Type type);
  TypeId simple(TypeTag tag) { return intern({.tag = tag}); }
  const Type& operator[](TypeId id) const { return *entries_[id].type; }
  [[nodiscard]] Holds holds(TypeId id) const { return entries_[id].holds; }
  [[nodiscard]] auto ids() const { return entries_.ids(); }

  Types() = default;
  Types(Types&&) = default;
  Types& operator=(Types&&) = default;

 private:
  struct Entry {
    const Type* type;
    Holds holds;
  };
  std::map<Type, TypeId> ids_;
  Store<TypeId, Entry> entries_;
};

struct Operand {
  OperandTag tag = OperandTag::Unit;
  /// The value, or the local's id.
  uint64_t bits = 0;
};

struct Rvalue {
  RvalueTag tag = RvalueTag::Use;
  Primitive primitive = Primitive::Add;
  Arithmetic arithmetic = Arithmetic::Checked;
  Mutability mutability = Mutability::Read;
  /// A field, a constructor, a function or a region.
  uint32_t id = 0;
  /// Construct's sum, or Perform's signature.
  TypeId type = TypeId::None;
  /// Apply's closure and Store's reference come first.
  std::vector<Operand> operands;
};

struct Binding {
  uint32_t local;
  TypeId type;
};

/// An arm of a Case, or a clause of a Handle.
struct Arm {
  uint32_t constructor = 0;
  TypeId signature = TypeId::None;
  std::vector<uint32_t> locals;
  TermId body = TermId::None;
};

struct Term {
  TermTag tag = TermTag::Return;
  /// Tail's function, or the region.
  uint32_t id = 0;
  /// The subject, the arguments, or the captures.
  std::vector<Operand> operands;
  /// What a Let binds, or the names of the captures.
  std::vector<Binding> bindings;
  Rvalue value;
  std::vector<Arm> arms;
  /// What follows a Let; the body of a Region or a Handle; If's term for true.
  TermId next = TermId::None;
  TermId otherwise = TermId::None;
};

struct Function {
  uint32_t id = 0;
  std::vector<uint32_t> regions;
  std::vector<Binding> params;
  Row row;
  TypeId result = TypeId::None;
  TermId body = TermId::None;
};

struct Schema {
  std::string name = "core-n0";
  std::array<uint16_t, 3> version = {0, 1, 0};
  bool operator==(const Schema&) const = default;
};

struct Program {
  Schema schema;
  Profile profile = Profile::P1V0;
  uint32_t entry = 0;
  std::vector<Function> functions;
  Types types;
  Store<TermId, Term> terms;

  /// Null if there is none. Requires that the functions are in order.
  [[nodiscard]] const Function* find(uint32_t id) const;
};

/// Why a program is refused.
struct Refusal {
  /// A string literal, such as "TypeMismatch".
  std::string_view code;
  /// Where the fault is, such as `f1/let v2/argument 0`, or `byte 31`.
  std::string path;
  std::string message;
};

}  // namespace tenure::n0
