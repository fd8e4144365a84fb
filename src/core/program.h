#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <deque>
#include <string>
#include <vector>

#include "core/body.h"
#include "core/type.h"

namespace tenure::core {

/// One entry of a `from` clause: a place in a parameter, reached by Field, Inner and Target steps.
struct ContractSource {
  uint32_t param;
  llvm::SmallVector<Step, 2> steps;
  /// `from *a`: only what the place holds, not the place itself.
  bool only_held = false;
};

struct Contract {
  std::vector<ContractSource> sources;
  Span span;
};

enum class FunctionKind : uint8_t {
  Defined,
  /// Its first parameter is a Dyn or (by value) a FnPointer. For a Dyn it calls `targets[i]` when that holds
  /// member i, with the member in place of the first argument. For a FnPointer it calls the member itself,
  /// with the other arguments.
  Dispatch,
  /// A function of the runtime, found by `name`. It takes scalars and lent or inout slices of scalars, gives
  /// a scalar, unit or `!`, keeps nothing and never panics.
  Host,
  /// A C function, found by `name`.
  Foreign,
  /// A call through a bound, when generic code is checked at its definition. It touches and holds nothing.
  Unknown,
};

struct Function {
  FunctionKind kind = FunctionKind::Defined;
  /// As the user would write it, such as `Vec::push`; instances share it.
  Symbol name;
  Span span;
  llvm::SmallVector<Param, 3> params;
  TypeId result = TypeId::None;

  const Body* body = nullptr;
  Store<TypeSlot, TypeId> types;
  Store<CalleeSlot, FunctionId> callees;
  std::vector<FunctionId> targets;

  /// Callers see the first; the body must keep all.
  llvm::SmallVector<const Contract*, 1> contracts;
  /// Part of `std`, or written by the compiler. Errors and panics in it are blamed on its caller.
  bool is_library = false;
  bool is_glue = false;
  /// It mentions Opaque types: it is checked, and never run.
  bool is_generic = false;
  /// `extern "C"`: C may call it.
  bool has_c_abi = false;
  bool is_variadic = false;
  /// A foreign one that only gives the address of the C variable of its name.
  bool is_variable = false;
  /// From `#[inline]` and `#[cold]`.
  bool wants_inlining = false;
  bool forbids_inlining = false;
  bool is_cold = false;

  /// For an instance of generic code, the first call that asked for it.
  FunctionId requested_by = FunctionId::None;
  Span requested_at;
};

/// Read-only data, whose type comes from where it is used.
struct Constant {
  enum class Kind : uint8_t {
    Scalar,     ///< `bits`, as in a Literal
    Aggregate,  ///< `parts` of a struct, an array, a slice or variant number `bits`
    Bytes,      ///< a slice or array of u8
    View,       ///< a shared view of parts[0], which lasts for ever
    Function,   ///< a pointer to function number `bits`
  };
  Kind kind = Kind::Scalar;
  Uint128 bits = 0;
  std::vector<ConstantId> parts;
  std::string bytes;
};

struct Global {
  Symbol name;
  Span span;
  TypeId type = TypeId::None;
  /// `fn() -> type`.
  FunctionId initializer = FunctionId::None;
  bool is_const = false;
  /// A `const` that the interpreter has evaluated to plain data. Any other global is made before `main`.
  ConstantId value = ConstantId::None;
};

class Program {
 public:
  Store<TypeId, Type> types;
  Store<FunctionId, Function> functions;
  Store<ConstantId, Constant> constants;
  Store<GlobalId, Global> globals;
  std::deque<Body> bodies;
  std::deque<Contract> contracts;

  /// The globals without a `value`, in the order of their making.
  std::vector<GlobalId> startup;
  /// `fn() -> i32`, which gives the exit status. None in a library.
  FunctionId entry = FunctionId::None;
  /// From `#[link(name = …)]`.
  std::vector<std::string> libraries;

  /// Structural types are interned, so equal ones have one id. Others are added to `types` directly.
  TypeId scalar_type(TypeKind kind, uint8_t bits = 0, bool is_signed = false);
  TypeId slice_type(TypeId element);
  TypeId pointer_type(TypeKind view_or_raw, TypeId target, bool is_exclusive);

  /// Requires that a Buffer's or Array's slice type exists, which whoever adds one sees to.
  [[nodiscard]] TypeId step_type(TypeId base, Step step) const;
  [[nodiscard]] TypeId place_type(const Function& function, PlaceId place) const;
  [[nodiscard]] TypeId operand_type(const Function& function, const Operand& operand) const;
  /// Which member of its Dyn an Unsize makes: the one with the tag in type slot `index`, or else, for a
  /// member without a tag, the one of the operand's type. kNoId if there is none, which only generic code may
  /// have.
  [[nodiscard]] uint32_t member_index(const Function& function, const Instruction& unsize) const;

 private:
  TypeId intern(Type type);

  llvm::DenseMap<uint64_t, TypeId> structural_;
};

}  // namespace tenure::core
