#pragma once

#include <string_view>

#include "syntax/ast/patterns.h"

/// Expressions and statements, as written.
namespace tenure::ast {

struct BlockExpr;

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

}  // namespace tenure::ast
