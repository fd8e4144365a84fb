#pragma once

#include "syntax/ast/expressions.h"

/// The syntax tree: a file and its items here, and what they hold in `ast/`. Its nodes live in an arena; a
/// pointer that may be null says so.
namespace tenure::ast {

/// `pub(crate)` and `pub(super)` are both Package.
enum class Visibility : uint8_t { Private, Package, Public };

struct GenericParam {
  Name name;
  List<Bound> bounds;
  /// The type of `const N: usize`; null for a type parameter.
  const Type* const_type = nullptr;
  const Type* default_value = nullptr;
};

struct WhereClause {
  const Type* subject;
  List<Bound> bounds;
};

struct Generics {
  List<GenericParam> params;
  List<WhereClause> clauses;
};

enum class ItemKind : uint8_t { Function, Adt, Trait, Impl, Alias, Value, Use };

struct Item : NodeCasts<Item> {
  ItemKind kind;
  Visibility visibility = Visibility::Private;
  /// Empty for an impl, and for a `use` that ends in `*`. For any other `use`, the name that it declares.
  Name name;
  Span span;
  /// The `///` lines above it.
  Span doc;
  List<Attribute> attributes;
  Generics generics;
};

/// The functions of an `extern` block stand among the file's items, each with the block's attributes too.
struct FunctionItem : NodeOf<Item, ItemKind::Function> {
  /// With `has_self`, the first is `self`.
  List<Param> params;
  bool has_self = false;
  bool is_unsafe = false;
  bool has_c_abi = false;
  bool is_variadic = false;
  /// A `static` of an `extern` block is the function that gives its address.
  bool is_variable = false;
  /// Each may be null.
  const Type* result = nullptr;
  const FromClause* from = nullptr;
  /// From brace to brace; unknown if the function has no body.
  Span body_span;
  /// Null if there is none, or if the parser was told to skip bodies.
  const BlockExpr* body = nullptr;
};

struct FieldDecl {
  /// A tuple field is named by its digits.
  Name name;
  const Type* type;
  Visibility visibility = Visibility::Private;
  List<Attribute> attributes;
  Span doc;
};

enum class VariantShape : uint8_t { Unit, Tuple, Named };

struct VariantDecl {
  Name name;
  VariantShape shape;
  List<FieldDecl> fields;
  /// May be null.
  const Expr* discriminant = nullptr;
  List<Attribute> attributes;
  Span doc;
};

enum class AdtFlavor : uint8_t { Struct, Enum, Newtype };

/// A struct or a newtype has one variant, with the item's name. A newtype's field is as visible as the item.
struct AdtItem : NodeOf<Item, ItemKind::Adt> {
  AdtFlavor flavor;
  List<VariantDecl> variants;
};
struct TraitItem : NodeOf<Item, ItemKind::Trait> {
  bool is_unsafe = false;
  List<Bound> supertraits;
  List<const Item*> members;
};
struct ImplItem : NodeOf<Item, ItemKind::Impl> {
  bool is_unsafe = false;
  bool is_negative = false;
  /// May be null.
  const Path* trait = nullptr;
  const Type* self_type;
  List<const Item*> members;
  /// From brace to brace, if the parser was told to skip bodies. Then `members` is empty.
  Span skipped_members;
};
/// `type A = T;`, or in a trait `type A: Bounds;` with a null type.
struct AliasItem : NodeOf<Item, ItemKind::Alias> {
  List<Bound> bounds;
  const Type* type = nullptr;
};
/// A `const` or a `static`. In a trait, `value` may be null.
struct ValueItem : NodeOf<Item, ItemKind::Value> {
  bool is_static = false;
  const Type* type;
  const Expr* value = nullptr;
};
/// One leaf of a `use` tree: `use a::{self, b as c, d::*};` is three items, with the paths a, a::b and a::d.
struct UseItem : NodeOf<Item, ItemKind::Use> {
  List<Name> path;
  bool is_glob = false;
};

struct File {
  List<const Item*> items;
  Span span;
};

}  // namespace tenure::ast
