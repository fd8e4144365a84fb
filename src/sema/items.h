#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/node.h"
#include "sema/type.h"
#include "syntax/ast.h"

/// What a program declares. Types and signatures are worked out on demand: ask `Sema` for them.
namespace tenure::sema {

struct Module;
struct Trait;
struct Body;

struct GenericParam {
  Symbol name;
  Span span;
  Ty type = nullptr;
  bool is_const = false;
  bool may_be_unsized = false;
  /// Not zero if a bound such as `Integer` makes it one of the built-in numbers.
  NumberSet numbers = 0;
  /// Null for `Self` and for an `impl Trait` parameter.
  const ast::GenericParam* syntax = nullptr;
};

/// `args[0]: trait<args[1..]>`. If `associated` is not null, it says too that this type equals `value`.
struct Predicate {
  const Trait* trait;
  Args args;
  const Item* associated = nullptr;
  Ty value = nullptr;
  Span span;
};

struct Generics {
  /// Those of the enclosing impl or trait come first.
  List<GenericParam*> params;
  uint32_t inherited = 0;
  /// Each parameter as its own argument.
  Args identity;
  List<Predicate> predicates;
};

enum class ItemKind : uint8_t { Module, Function, Adt, Variant, Trait, Impl, Alias, Value };

struct Item : NodeCasts<Item> {
  ItemKind kind;
  ast::Visibility visibility = ast::Visibility::Private;
  /// Declared in `std`, or derived.
  bool is_library = false;
  Symbol name;
  Span span;
  /// Null for a module and a variant.
  const ast::Item* syntax = nullptr;
  const Module* module = nullptr;
  /// The impl, trait or enum that it is a member of, or null.
  const Item* parent = nullptr;

  /// Null if the item has no such attribute.
  [[nodiscard]] const ast::Attribute* attribute(std::string_view attribute_name) const;
  /// Such as `Vec::push` or `lexer::next_token`.
  [[nodiscard]] std::string qualified_name() const;

 private:
  friend class Collector;
  mutable const Generics* generics_ = nullptr;
  mutable bool has_predicates_ = false;
};

struct Param {
  /// A lent parameter that is a copy has the mode Sink here.
  Mode mode;
  Ty type;
};

/// One step from a value to a part of it.
struct Projection {
  /// A field's index, or kDeref.
  uint32_t field;
  /// The type that the step starts from.
  Ty base;
  static constexpr uint32_t kDeref = UINT32_MAX;
};

/// A `from` clause.
struct Contract {
  struct Source {
    uint32_t param;
    List<Projection> path;
    bool only_held;
  };
  List<Source> sources;
  Span span;
};

struct Signature {
  List<Param> params;
  Ty result = nullptr;
  /// May be null.
  const Contract* contract = nullptr;
  /// For each Opaque type in the result, its bounds.
  List<List<Predicate>> opaque_bounds;
  /// It is declared with `sink self: Box<Self>`, and takes what the box holds.
  bool unboxes_self = false;
};

struct Function : NodeOf<Item, ItemKind::Function> {
  enum class Source : uint8_t {
    Written,
    Required,   ///< a trait's method without a default
    Intrinsic,  ///< `#[intrinsic]`: lowering knows it by name
    Host,       ///< `#[host]`: the runtime has it
    Foreign,    ///< in an `extern` block
  };
  Source source = Source::Written;

  [[nodiscard]] const ast::FunctionItem& decl() const { return syntax->as<ast::FunctionItem>(); }

  mutable const Signature* cached_signature = nullptr;
};

struct Variant : NodeOf<Item, ItemKind::Variant> {
  const ast::VariantDecl* decl;
  uint32_t index;

  mutable Args cached_fields;
};

/// What `#[builtin(…)]` makes of a struct of `std`. Its first generic argument is the content.
enum class Builtin : uint8_t {
  None,
  Str,  ///< bytes like `str` under another name, such as `Path`
  Box,
  Buffer,  ///< `Vec<T>`
  Text,    ///< `String`, of bytes that dereference to `str`
  Deque,
  Inline,  ///< the second argument is the capacity
  // The kinds of box that Core has beside the unique one.
  Rc,
  Arc,
  WeakRc,
  WeakArc,
  Peek,
  Thread,
};

/// A struct, a newtype or an enum.
struct Adt : NodeOf<Item, ItemKind::Adt> {
  /// A struct has one.
  List<const Variant*> variants;
  bool is_enum = false;
  Builtin builtin = Builtin::None;
};

struct Trait : NodeOf<Item, ItemKind::Trait> {
  List<const Item*> members;
  /// From `#[numbers(…)]`: the compiler implements it for exactly these types.
  NumberSet numbers = 0;

  [[nodiscard]] const Item* member(Symbol member_name) const;
};

struct Impl : NodeOf<Item, ItemKind::Impl> {
  /// Null for an inherent impl.
  const Trait* trait = nullptr;
  /// The trait's arguments; the first, or only, is Self.
  Args args;
  bool is_negative = false;
  /// `#[fallback]`: it applies only where no other impl does.
  bool is_fallback = false;

  mutable std::optional<List<const Item*>> cached_members;
  mutable bool is_checked = false;
  mutable bool has_errors = false;
};

/// A type alias, or an associated type.
struct Alias : NodeOf<Item, ItemKind::Alias> {
  mutable Ty cached_type = nullptr;
};

/// A `const` or a `static`.
struct Value : NodeOf<Item, ItemKind::Value> {
  bool is_static = false;

  mutable Ty cached_type = nullptr;
};

}  // namespace tenure::sema
