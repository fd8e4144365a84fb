#pragma once

#include <string_view>

#include "sema/items.h"

/// The typed tree of one function. Nothing in it is implicit: sema has written out each dereference, view and
/// conversion, and has rewritten `for`, `while`, `?`, f-strings and overloaded operators to what is here.
///
/// An expression is a place or a value. A place where a value is needed is copied if its type is `Copy`, and
/// else moved. A value where a place is needed is stored in a temporary. An expression of type `!` may stand
/// for any type.
namespace tenure::sema {

struct Expr;

struct Local {
  /// Empty for one that sema made up.
  Symbol name;
  Span span;
  Ty type;
  /// Dense within the Body, closures included.
  uint32_t index;
  bool is_mutable = false;
  /// A lent or inout parameter has that mode; what the function owns has Sink.
  Mode mode = Mode::Sink;
  bool is_param = false;
  bool is_nodrop = false;
};

// Patterns

enum class PatternKind : uint8_t { Wild, Bind, Range, Text, Parts, Deref, Slice, Or };

struct Pattern : NodeCasts<Pattern> {
  PatternKind kind;
  /// Of the place that it is matched against.
  Ty type;
  Span span;
};

struct WildPattern : NodeOf<Pattern, PatternKind::Wild> {};
/// Every choice of an or-pattern binds the same Locals.
struct BindPattern : NodeOf<Pattern, PatternKind::Bind> {
  Local* local;
  /// Sink copies or moves the place; Lent binds a shared view of it, and Inout an exclusive one.
  Mode mode = Mode::Sink;
  /// May be null.
  Pattern* inner = nullptr;
};
/// A scalar from `low` to `high`, both included and as in a LiteralExpr. They are equal for one value.
struct RangePattern : NodeOf<Pattern, PatternKind::Range> {
  Uint128 low;
  Uint128 high;
  /// For `a..b` on floats only.
  bool excludes_high = false;
};
/// The bytes of a `str`, a `[u8]` or an array of u8.
struct TextPattern : NodeOf<Pattern, PatternKind::Text> {
  std::string_view text;
};
/// A tuple, a struct or an enum's variant. Fields are in the order written; those left out are wild.
struct PartsPattern : NodeOf<Pattern, PatternKind::Parts> {
  struct Part {
    uint32_t field;
    Pattern* pattern;
  };
  uint32_t variant = 0;
  List<Part> parts;
};
/// Steps as a DerefExpr does.
struct DerefPattern : NodeOf<Pattern, PatternKind::Deref> {
  Pattern* inner;
};
/// A slice or an array. `rest` is null without a `..`, and else matches the middle, which is a slice
/// of a slice and an array of an array.
struct SlicePattern : NodeOf<Pattern, PatternKind::Slice> {
  List<Pattern*> before;
  Pattern* rest = nullptr;
  List<Pattern*> after;
};
struct OrPattern : NodeOf<Pattern, PatternKind::Or> {
  List<Pattern*> choices;
};

// Expressions

enum class ExprKind : uint8_t {
  // clang-format off
  Local, Capture, Global, Field, Deref, Element, Subslice,  // places
  Literal, Text, ConstParam, View, Operator, Logical, Cast, Assign, Call, Make, Repeat, Closure, FnPointer,
  Matches, Block, If, Match, Loop, Break, Continue, Return,
  // clang-format on
};

struct Expr : NodeCasts<Expr> {
  ExprKind kind;
  Ty type;
  Span span;

  [[nodiscard]] bool is_place() const { return kind <= ExprKind::Subslice; }
};

struct LocalExpr : NodeOf<Expr, ExprKind::Local> {
  Local* local;
};
/// A field of the closure whose body this is in.
struct CaptureExpr : NodeOf<Expr, ExprKind::Capture> {
  uint32_t index;
};
/// A `static`, or a `const` without generics. Where a const that is not `Copy` is needed as a value, its
/// initialiser is called afresh.
struct GlobalExpr : NodeOf<Expr, ExprKind::Global> {
  const Value* value;
};
struct FieldExpr : NodeOf<Expr, ExprKind::Field> {
  Expr* base;
  uint32_t field;
};
/// The target of a view or a raw pointer, or the content of a Builtin.
struct DerefExpr : NodeOf<Expr, ExprKind::Deref> {
  Expr* base;
  /// Sema's own: it stands around a call of `deref` or `index`.
  bool is_overloaded = false;
};
/// Of a slice or an array.
struct ElementExpr : NodeOf<Expr, ExprKind::Element> {
  Expr* base;
  Expr* index;
};
/// Of a slice or an array, as a slice. A null bound is that end of `base`.
struct SubsliceExpr : NodeOf<Expr, ExprKind::Subslice> {
  Expr* base;
  Expr* low = nullptr;
  Expr* high = nullptr;
};

/// An integer in two's complement over all 128 bits, a bool, a char, or for either float the bits of an f64.
struct LiteralExpr : NodeOf<Expr, ExprKind::Literal> {
  Uint128 bits = 0;
  /// Sema's own: a float's digits, until its width is known.
  std::string_view digits;
};
/// A `&str`, a `&[u8]` or a `&[u8; N]` that lasts for ever.
struct TextExpr : NodeOf<Expr, ExprKind::Text> {
  std::string_view text;
};
/// The value of a const generic parameter.
struct ConstParamExpr : NodeOf<Expr, ExprKind::ConstParam> {
  Ty param;
};
/// A view or a raw pointer, as its type says. A shared view of a tree of literals lasts for ever.
struct ViewExpr : NodeOf<Expr, ExprKind::View> {
  Expr* place;
};

/// Built in, on scalars. The first ones are in the order of ast::BinaryOp.
enum class Operator : uint8_t {
  // clang-format off
  Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge, Neg, Not, WrappingAdd,
  // clang-format on
};
struct OperatorExpr : NodeOf<Expr, ExprKind::Operator> {
  Operator op;
  Expr* left;
  /// Null for Neg and Not.
  Expr* right = nullptr;
};
/// `&&` or `||`.
struct LogicalExpr : NodeOf<Expr, ExprKind::Logical> {
  bool is_and;
  Expr* left;
  Expr* right;
};

enum class CastKind : uint8_t {
  Scalar,        ///< among numbers, bool, char, raw and function pointers
  Discriminant,  ///< from an enum without payloads, which is only read, to an integer
  Unsize,        ///< a view, box or raw pointer: of a sized type to a dyn, or of an array to a slice
  Upcast,        ///< a view or box of a dyn to one of a dyn with fewer bounds
  FnPointer,     ///< from a closure without captures
};
struct CastExpr : NodeOf<Expr, ExprKind::Cast> {
  CastKind cast;
  Expr* operand;
};
/// The value is evaluated first. With `is_compound` it is `place = place op value`, on scalars.
struct AssignExpr : NodeOf<Expr, ExprKind::Assign> {
  Expr* place;
  Expr* value;
  bool is_compound = false;
  Operator op = Operator::Add;
};

/// A function or an associated const (called with no arguments). For a trait's member, `Sema::resolve` finds
/// the impl of each instance. Anything callable is called through `Fn::call`, `FnMut::call_mut` or
/// `FnOnce::call_once`, with itself as the first argument and then the others one by one.
struct Callee {
  const Item* item;
  Args args;
};
struct Argument {
  Mode mode;
  /// Of exactly the parameter's type.
  Expr* expr;
};
struct CallExpr : NodeOf<Expr, ExprKind::Call> {
  Callee callee;
  llvm::MutableArrayRef<Argument> arguments;
  /// An overloaded `op=`, whose second argument is evaluated before its first.
  bool is_assignment = false;
};

/// A tuple, an array, a struct or a variant. Parts are in the order of evaluation, and name every field.
struct MakeExpr : NodeOf<Expr, ExprKind::Make> {
  struct Part {
    uint32_t field;
    Expr* value;
  };
  uint32_t variant = 0;
  llvm::MutableArrayRef<Part> parts;
};
/// An array of copies of a `Copy` element.
struct RepeatExpr : NodeOf<Expr, ExprKind::Repeat> {
  Expr* element;
};
/// Makes the closure that its type names, from the values of its captures.
struct ClosureExpr : NodeOf<Expr, ExprKind::Closure> {
  Closure* closure;
};
/// A pointer to a function whose signature is exactly its type's.
struct FnPointerExpr : NodeOf<Expr, ExprKind::FnPointer> {
  Callee callee;
};

/// `is`, or `let` in the `&&` chain of a condition; its bindings then last through the branch taken on true.
struct MatchesExpr : NodeOf<Expr, ExprKind::Matches> {
  Expr* scrutinee;
  Pattern* pattern;
  bool is_let = false;
};

enum class StmtKind : uint8_t { Let, Expr, Defer };

struct Stmt {
  StmtKind kind;
  Span span;
  /// The expression, the deferred body, or the initialiser, which may be null.
  Expr* expr = nullptr;
  Pattern* pattern = nullptr;
  /// The `else` of a `let`, or null.
  Expr* otherwise = nullptr;
  bool is_nodrop = false;
  bool is_lexical_drop = false;
};

struct BlockExpr : NodeOf<Expr, ExprKind::Block> {
  llvm::MutableArrayRef<Stmt> statements;
  /// May be null.
  Expr* result = nullptr;
  bool is_pool = false;
  bool is_break_target = false;
  /// Made up by sema, so the temporaries of all its statements belong to what encloses it.
  bool is_transparent = false;
};
struct IfExpr : NodeOf<Expr, ExprKind::If> {
  Expr* condition;
  Expr* then;
  /// May be null.
  Expr* otherwise = nullptr;
};
/// It is exhaustive.
struct MatchExpr : NodeOf<Expr, ExprKind::Match> {
  struct Arm {
    Pattern* pattern;
    /// May be null.
    Expr* guard;
    Expr* body;
  };
  enum class Origin : uint8_t {
    Written,
    /// `match into_iter(operand) { iterator => loop { … } }`: the operand's temporaries last to its end.
    For,
    /// `operand?`: the operand's temporaries belong to what encloses it. The second arm returns.
    Try,
  };
  Origin origin = Origin::Written;
  Expr* scrutinee;
  llvm::MutableArrayRef<Arm> arms;
};
struct LoopExpr : NodeOf<Expr, ExprKind::Loop> {
  Expr* body;
};
struct BreakExpr : NodeOf<Expr, ExprKind::Break> {
  /// A LoopExpr or a BlockExpr.
  const Expr* target;
  /// May be null.
  Expr* value = nullptr;
};
struct ContinueExpr : NodeOf<Expr, ExprKind::Continue> {
  const Expr* target;
};
struct ReturnExpr : NodeOf<Expr, ExprKind::Return> {
  /// May be null.
  Expr* value = nullptr;
};

// Functions

/// What functions, closures and the initialisers of constants have in common.
struct Code {
  struct Param {
    Local* local;
    /// If not null, it takes the parameter apart on entry.
    Pattern* pattern = nullptr;
  };
  List<Param> params;
  Ty result = nullptr;
  Expr* expr = nullptr;
  bool is_unsafe = false;
};

struct Body;

struct Closure {
  struct Capture {
    /// The captured place as written, such as `self.items`.
    Symbol name;
    /// Evaluated where the closure is made: a view of the place, or the place itself.
    Expr* value;
  };
  /// The function or constant that it is written in. It has that item's generics.
  const Body* enclosing = nullptr;
  Span span;
  /// How its body takes the closure itself, which is not among the parameters: Lent for `Fn`, Inout for
  /// `FnMut`.
  Mode self_mode = Mode::Lent;
  /// The use of a capture that asks for `self_mode`.
  Span decided_at;
  Code code;
  /// In order of first mention.
  llvm::MutableArrayRef<Capture> captures;
  bool is_move = false;
  /// It stands for a `const` block, and is called where it is written.
  bool is_const = false;
  /// False until its captures and `self_mode` are known.
  bool is_analysed = false;
};

struct Body {
  /// A Function or a Value.
  const Item* owner = nullptr;
  Code code;
  uint32_t local_count = 0;
  /// What each `impl Trait` of the result stands for. The tree has these types, not the Opaque ones.
  Args hidden_types;
  /// Its closures at any depth, inner ones first.
  List<Closure*> closures;
};

}  // namespace tenure::sema
