#pragma once

#include <cstdint>

#include "base/arena.h"
#include "base/mode.h"
#include "base/node.h"
#include "base/source.h"
#include "base/store.h"
#include "base/symbol.h"

/// Names, paths and types, as written.
namespace tenure::ast {

struct Expr;
struct Type;

struct Name {
  Symbol symbol;
  Span span;
};

/// `Item = T` among generic arguments, or `Item: Bound`, where `type` is an ImplType and `is_bound` is set.
struct AssociatedBinding {
  Name name;
  const Type* type;
  bool is_bound = false;
};

struct FnType;

struct Segment {
  /// Also `self`, `Self`, `crate` and `super`.
  Name name;
  List<const Type*> arguments;
  List<AssociatedBinding> bindings;
  /// The `(A, inout B) -> R` of `FnMut(A, inout B) -> R`, or null.
  const FnType* signature = nullptr;
};

struct Path {
  /// `<T>::f` and `<T as Trait>::f`; each may be null.
  const Type* self_type = nullptr;
  const Path* as_trait = nullptr;
  List<Segment> segments;
  Span span;
};

struct Bound {
  Path trait;
  /// `?Sized`
  bool is_optional = false;
};

/// `a.b` or `*a.b` in a `from` clause.
struct FromSource {
  List<Name> path;
  bool only_held = false;
};

struct FromClause {
  List<FromSource> sources;
  Span span;
};

enum class TypeKind : uint8_t { Path, View, Raw, Tuple, Array, Fn, Dyn, Impl, Never, Infer, Const, Error };

struct Type : NodeCasts<Type> {
  TypeKind kind;
  Span span;
};

struct PathType : NodeOf<Type, TypeKind::Path> {
  Path path;
};
struct ViewType : NodeOf<Type, TypeKind::View> {
  const Type* target;
  bool is_exclusive;
};
struct RawType : NodeOf<Type, TypeKind::Raw> {
  const Type* target;
  bool is_exclusive;
};
struct TupleType : NodeOf<Type, TypeKind::Tuple> {
  List<const Type*> parts;
};
/// `[T; N]`, or the slice `[T]` with a null length.
struct ArrayType : NodeOf<Type, TypeKind::Array> {
  const Type* element;
  const Expr* length;
};
struct FnType : NodeOf<Type, TypeKind::Fn> {
  struct Param {
    Mode mode;
    /// May be empty.
    Name name;
    const Type* type;
  };
  List<Param> params;
  /// Each may be null.
  const Type* result = nullptr;
  const FromClause* from = nullptr;
  bool is_unsafe = false;
  bool has_c_abi = false;
};
struct DynType : NodeOf<Type, TypeKind::Dyn> {
  List<Bound> bounds;
};
struct ImplType : NodeOf<Type, TypeKind::Impl> {
  List<Bound> bounds;
};
/// A generic argument that is a literal, a `{ block }`, or a list with commas such as `[2, N]`.
/// A bare `N` is a PathType and `[N]` an ArrayType, until names are known.
struct ConstType : NodeOf<Type, TypeKind::Const> {
  const Expr* value;
};

}  // namespace tenure::ast
