#pragma once

#include <cstdint>
#include <string_view>

#include "base/arena.h"
#include "base/mode.h"
#include "base/node.h"
#include "base/source.h"
#include "base/store.h"
#include "base/symbol.h"

/// The syntax tree. Its nodes live in an arena; a pointer that may be null says so.
namespace tenure::ast {

struct Expr;
struct Type;
struct Pattern;
struct BlockExpr;

struct Name {
  Symbol symbol;
  Span span;
};

/// `#[name]`, `#[name(a, b)]` or `#[name(key = "value")]`. `#[name = "value"]` has one argument, without a
/// key.
struct Attribute {
  struct Argument {
    Name key;
    std::string_view value;
  };
  Name name;
  List<Argument> arguments;
  Span span;
};

// Paths and types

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

// Patterns

enum class PatternKind : uint8_t { Wild, Rest, Name, Value, Range, View, Tuple, Struct, Slice, Or, Error };

struct Pattern : NodeCasts<Pattern> {
  PatternKind kind;
  Span span;
};

/// `x`, `mut x` or `x @ inner`. A bare name may turn out to be a constant or a variant.
struct NamePattern : NodeOf<Pattern, PatternKind::Name> {
  Name name;
  bool is_mutable = false;
  const Pattern* inner = nullptr;
};
/// A literal, a negated literal, or a path that is more than a bare name.
struct ValuePattern : NodeOf<Pattern, PatternKind::Value> {
  const Expr* value;
};
struct RangePattern : NodeOf<Pattern, PatternKind::Range> {
  /// Either may be null.
  const Expr* low;
  const Expr* high;
  bool is_inclusive;
};
struct ViewPattern : NodeOf<Pattern, PatternKind::View> {
  const Pattern* inner;
  bool is_exclusive;
};
/// `(a, .., b)`, or `Path(a, b)` if `path` is not null.
struct TuplePattern : NodeOf<Pattern, PatternKind::Tuple> {
  const Path* path = nullptr;
  List<const Pattern*> parts;
};
struct StructPattern : NodeOf<Pattern, PatternKind::Struct> {
  /// The shorthand `x` has a NamePattern.
  struct Field {
    Name name;
    const Pattern* pattern;
  };
  Path path;
  List<Field> fields;
  bool has_rest = false;
};
struct SlicePattern : NodeOf<Pattern, PatternKind::Slice> {
  List<const Pattern*> parts;
};
struct OrPattern : NodeOf<Pattern, PatternKind::Or> {
  List<const Pattern*> choices;
};

// Expressions

enum class ExprKind : uint8_t {
  Literal,
  Format,
  Path,
  Unary,
  View,
  Binary,
  Assign,
  Cast,
  Is,
  Let,
  Range,
  Call,
  MethodCall,
  Field,
  Index,
  Try,
  Tuple,
  Array,
  Repeat,
  Struct,
  Closure,
  Block,
  If,
  Match,
  Loop,
  While,
  For,
  Break,
  Continue,
  Return,
  Wild,  ///< `_`, on the left of an assignment
  Error,
};

/// Parentheses make no node; they only widen the span.
struct Expr : NodeCasts<Expr> {
  ExprKind kind;
  Span span;
};

enum class LiteralKind : uint8_t { Bool, Int, Float, Char, Byte, Text, Bytes, CText };

struct LiteralExpr : NodeOf<Expr, ExprKind::Literal> {
  LiteralKind literal;
  /// Bool, Int, Char and Byte.
  Uint128 value = 0;
  /// A string with its escapes decoded, or a float's digits without `_` and suffix.
  std::string_view text;
  /// Such as `u8`; may be empty. `1f64` is a Float.
  Symbol suffix;
};

struct FormatSpec {
  enum class Align : uint8_t { Default, Left, Center, Right };
  enum class Style : uint8_t {
    Display,
    Debug,
    LowerHex,
    UpperHex,
    Binary,
    Octal,
    LowerExp,
    UpperExp,
    Pointer
  };
  Style style = Style::Display;
  /// How Debug writes integers: LowerHex for `x?`, UpperHex for `X?`.
  Style debug_style = Style::Display;
  Align align = Align::Default;
  char32_t fill = ' ';
  bool has_plus = false;
  bool is_alternate = false;
  bool pads_with_zeros = false;
  /// A literal, a path (`width$`) or null.
  const Expr* width = nullptr;
  const Expr* precision = nullptr;
};

struct FormatExpr : NodeOf<Expr, ExprKind::Format> {
  /// Decoded text and then, unless it is null, a hole.
  struct Piece {
    std::string_view text;
    const Expr* hole = nullptr;
    FormatSpec spec;
  };
  List<Piece> pieces;
};

struct PathExpr : NodeOf<Expr, ExprKind::Path> {
  Path path;
};

enum class UnaryOp : uint8_t { Neg, Not, Deref };
struct UnaryExpr : NodeOf<Expr, ExprKind::Unary> {
  UnaryOp op;
  const Expr* operand;
};

/// `&x` and `&mut x`; with `is_raw`, `&raw const x` and `&raw mut x`.
struct ViewExpr : NodeOf<Expr, ExprKind::View> {
  const Expr* operand;
  bool is_exclusive;
  bool is_raw = false;
};

enum class BinaryOp : uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Rem,
  BitAnd,
  BitOr,
  BitXor,
  Shl,
  Shr,
  Eq,
  Ne,
  Lt,
  Le,
  Gt,
  Ge,
  And,
  Or
};
struct BinaryExpr : NodeOf<Expr, ExprKind::Binary> {
  BinaryOp op;
  const Expr* left;
  const Expr* right;
};
struct AssignExpr : NodeOf<Expr, ExprKind::Assign> {
  /// `place op= value`
  bool is_compound = false;
  BinaryOp op = BinaryOp::Add;
  const Expr* place;
  const Expr* value;
};
struct CastExpr : NodeOf<Expr, ExprKind::Cast> {
  const Expr* operand;
  const Type* type;
};
struct IsExpr : NodeOf<Expr, ExprKind::Is> {
  const Expr* operand;
  const Pattern* pattern;
};
/// The parser allows it only in the `&&` chain that is the condition of an `if`, a `while` or a guard.
struct LetExpr : NodeOf<Expr, ExprKind::Let> {
  const Pattern* pattern;
  const Expr* operand;
};
struct RangeExpr : NodeOf<Expr, ExprKind::Range> {
  /// Either may be null.
  const Expr* low;
  const Expr* high;
  bool is_inclusive;
};
struct CallExpr : NodeOf<Expr, ExprKind::Call> {
  const Expr* callee;
  List<const Expr*> arguments;
};
struct MethodCallExpr : NodeOf<Expr, ExprKind::MethodCall> {
  const Expr* receiver;
  Segment method;
  List<const Expr*> arguments;
};
/// A tuple's field is named by its digits.
struct FieldExpr : NodeOf<Expr, ExprKind::Field> {
  const Expr* base;
  Name field;
};
struct IndexExpr : NodeOf<Expr, ExprKind::Index> {
  const Expr* base;
  const Expr* index;
};
struct TryExpr : NodeOf<Expr, ExprKind::Try> {
  const Expr* operand;
};
struct TupleExpr : NodeOf<Expr, ExprKind::Tuple> {
  List<const Expr*> parts;
};
struct ArrayExpr : NodeOf<Expr, ExprKind::Array> {
  List<const Expr*> elements;
};
struct RepeatExpr : NodeOf<Expr, ExprKind::Repeat> {
  const Expr* element;
  const Expr* count;
};
struct StructExpr : NodeOf<Expr, ExprKind::Struct> {
  /// The shorthand `x` has a PathExpr.
  struct Field {
    Name name;
    const Expr* value;
  };
  Path path;
  List<Field> fields;
  /// `..base`, or null.
  const Expr* base = nullptr;
};

/// A parameter of a function or a closure. `self` is a NamePattern.
struct Param {
  Mode mode = Mode::Lent;
  const Pattern* pattern;
  /// Null for a plain `self` and where a closure leaves it out.
  const Type* type = nullptr;
  Span span;
};

struct ClosureExpr : NodeOf<Expr, ExprKind::Closure> {
  bool is_move = false;
  List<Param> params;
  /// May be null.
  const Type* result = nullptr;
  const Expr* body;
};

struct Item;

enum class StmtKind : uint8_t { Let, Expr, Defer };

struct Stmt : NodeCasts<Stmt> {
  StmtKind kind;
  Span span;
};
struct LetStmt : NodeOf<Stmt, StmtKind::Let> {
  List<Attribute> attributes;
  const Pattern* pattern;
  /// Each may be null.
  const Type* type = nullptr;
  const Expr* value = nullptr;
  const BlockExpr* otherwise = nullptr;
  bool is_nodrop = false;
};
struct ExprStmt : NodeOf<Stmt, StmtKind::Expr> {
  const Expr* expr;
  bool has_semicolon;
};
struct DeferStmt : NodeOf<Stmt, StmtKind::Defer> {
  const Expr* body;
};

enum class BlockFlavor : uint8_t { Plain, Unsafe, Pool, Const };
struct BlockExpr : NodeOf<Expr, ExprKind::Block> {
  BlockFlavor flavor = BlockFlavor::Plain;
  /// Labels are spelled without their `'`, and may be empty.
  Name label;
  List<const Item*> items;
  List<const Stmt*> statements;
  /// The final expression, or null.
  const Expr* result = nullptr;
};
struct IfExpr : NodeOf<Expr, ExprKind::If> {
  const Expr* condition;
  const BlockExpr* then;
  /// May be null.
  const Expr* otherwise = nullptr;
};
struct MatchExpr : NodeOf<Expr, ExprKind::Match> {
  struct Arm {
    const Pattern* pattern;
    /// May be null.
    const Expr* guard;
    const Expr* body;
  };
  const Expr* scrutinee;
  List<Arm> arms;
};
struct LoopExpr : NodeOf<Expr, ExprKind::Loop> {
  Name label;
  const BlockExpr* body;
};
struct WhileExpr : NodeOf<Expr, ExprKind::While> {
  Name label;
  const Expr* condition;
  const BlockExpr* body;
};
struct ForExpr : NodeOf<Expr, ExprKind::For> {
  Name label;
  const Pattern* pattern;
  const Expr* operand;
  const BlockExpr* body;
};
struct BreakExpr : NodeOf<Expr, ExprKind::Break> {
  Name label;
  /// May be null.
  const Expr* value = nullptr;
};
struct ContinueExpr : NodeOf<Expr, ExprKind::Continue> {
  Name label;
};
struct ReturnExpr : NodeOf<Expr, ExprKind::Return> {
  /// May be null.
  const Expr* value = nullptr;
};

// Items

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
