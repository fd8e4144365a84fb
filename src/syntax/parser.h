#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/SaveAndRestore.h>

#include <optional>
#include <string>
#include <string_view>

#include "syntax/lexer.h"
#include "syntax/outline.h"
#include "syntax/parse.h"

namespace tenure::syntax {

[[nodiscard]] bool is_item_keyword(Tok kind);

/// Recursive descent, with a file for each section below.
///
/// A mistake whose meaning is plain is reported and read as meant. At any other, the parser *gives up*: the
/// current token becomes the End, so every rule returns without a word, up to the nearest statement or item.
/// That one skips to its own end and resumes.
class Parser {
 public:
  /// As for `parse_file`.
  std::vector<Symbol>* path_heads = nullptr;

  Parser(const SourceFile& file, Bodies bodies, Arena& arena, Diagnostics& diagnostics);

  /// If `outline` is not null, the tokens are added to it as they are read.
  ast::File file(std::vector<OutlineToken>* outline = nullptr);
  const ast::BlockExpr* body_at(Span span);
  List<const ast::Item*> members_at(Span span);
  const ast::Item& member_at(uint32_t offset);

 private:
  template <typename T>
  using Buffer = llvm::SmallVector<T, 8>;
  using Items = llvm::SmallVectorImpl<const ast::Item*>;
  using Attributes = List<ast::Attribute>;

  // The cursor

  [[nodiscard]] bool at(Tok kind) const { return token_.kind == kind; }
  [[nodiscard]] bool at_word(std::string_view word) const { return at(Tok::Name) && text() == word; }
  [[nodiscard]] Token peek() const { return lexer_.after(token_); }
  [[nodiscard]] std::string_view text() const { return lexer_.text(token_.span); }
  [[nodiscard]] uint32_t here() const { return token_.span.begin; }
  [[nodiscard]] Span since(uint32_t begin) const { return {begin, std::max(begin, previous_end_)}; }
  [[nodiscard]] bool starts_line() const;

  /// Passes over the braces of `item`, if bodies are to be skipped.
  bool skip_body(const ast::Item& item);
  void record(uint32_t end);
  void move_to(uint32_t offset) {
    if (has_given_up()) return;
    if (outline_ != nullptr) record(offset);
    roles_ = {};
    previous_end_ = offset;
    token_ = lexer_.token_at(offset);
  }
  Span advance() {
    const Span span = token_.span;
    move_to(span.end);
    return span;
  }
  bool eat(Tok kind) {
    if (!at(kind)) return false;
    advance();
    return true;
  }
  bool eat_word(std::string_view word) { return at_word(word) && eat(Tok::Name); }
  /// Takes `first` off the front of the current token, such as one `>` of `>>`.
  bool eat_front(char first);
  void expect(Tok kind);
  void expect_closer(const Token& opener);
  void expect_semicolon();
  ast::Name name();
  ast::Name take_name();
  [[nodiscard]] Symbol symbol_of(Span span) const;

  /// `a, b, c` with an optional last comma, in the brackets that `opener` starts. True if it saw a comma.
  template <typename ParseOne>
  bool delimited(Tok opener, ParseOne parse_one) {
    const Token open = token_;
    const llvm::SaveAndRestore in_brackets(allows_struct_, true);
    bool has_comma = false;
    expect(opener);
    while (!at(closer_of(opener)) && !at(Tok::End)) {
      roles_.starts_element = true;
      parse_one();
      if (!eat(Tok::Comma)) break;
      has_comma = true;
    }
    expect_closer(open);
    return has_comma;
  }

  /// Runs `rule` with struct literals allowed or not.
  template <typename Node>
  Node* with_structs(Node* (Parser::*rule)(), bool allowed) {
    const llvm::SaveAndRestore scope(allows_struct_, allowed);
    return (this->*rule)();
  }

  template <typename Node>
  Node* start(uint32_t begin) {
    Node* node = arena_.make(Node{});
    node->span = since(begin);
    return node;
  }
  template <typename Node>
  Node* finish(Node* node) {
    node->span = since(node->span.begin);
    return node;
  }
  /// A node with nothing but its kind.
  template <typename Base, typename Kind>
  Base* leaf(Kind kind, uint32_t begin) {
    auto* node = start<Base>(begin);
    node->kind = kind;
    return node;
  }

  // Errors and recovery (recovery.cpp)

  /// Counts one level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser) : parser_(parser) {
      if (++parser_.depth_ > kMaxNesting) parser_.refuse_nesting();
    }
    Nested(const Nested&) = delete;
    ~Nested() { --parser_.depth_; }

   private:
    Parser& parser_;
  };
  static constexpr unsigned kMaxNesting = 1000;
  static constexpr unsigned kMaxChain = 50'000;

  [[nodiscard]] bool has_given_up() const { return stuck_at_.has_value(); }
  Diagnostic& report(Span span, std::string message, std::string_view code = "syntax");
  Diagnostic& give_up(Span span, std::string message, std::string_view code = "syntax");
  Diagnostic& expected(std::string_view what);
  Diagnostic& report_flaw();
  void report_unclosed(const Token& opener);
  void refuse_nesting();
  void count_link(unsigned& links);
  void resume_after_statement(const Token& first);
  void resume_after_item(const Token& first);
  void resume_at(const Token& token, uint32_t previous_end);
  void cast_shadows(size_t first_error, Span shadow);

  // Rust's ways (habits.cpp)

  Diagnostic& habit(Span span, std::string message);
  bool skip_lifetime();
  void skip_lifetime_binder();
  bool skip_ref();
  void skip_mod();
  bool rust_receiver(Mode& mode);
  void mend_exclusive_param(Mode& mode, const ast::Type*& type, uint32_t begin);
  ast::Expr* macro_call(const ast::Path& path);

  // Literals (literals.cpp) and f-strings (format_strings.cpp)

  ast::LiteralExpr* literal();
  void read_number(ast::LiteralExpr& literal);
  void read_char(ast::LiteralExpr& literal);
  void read_text(ast::LiteralExpr& literal);
  uint32_t decode_one(Span rest, ast::LiteralKind kind, std::string& out);
  uint32_t decode_escape(Span rest, ast::LiteralKind kind, std::string& out);
  uint32_t decode_unicode_escape(Span rest, ast::LiteralKind kind, std::string& out);
  ast::Expr* format_string();
  uint32_t format_hole(uint32_t brace, ast::FormatExpr::Piece& piece);
  ast::FormatSpec format_spec(Span span);
  const ast::Expr* format_count(Span& rest);

  // Paths and types (types.cpp)

  enum class PathStyle : uint8_t { Type, Value };
  ast::Path path(PathStyle style);
  ast::Path path_of(ast::Name name);
  ast::Segment segment(PathStyle style);
  void generic_arguments(ast::Segment& segment);
  const ast::Type* generic_argument();
  [[nodiscard]] bool at_const_argument() const;
  void expect_closing_angle();
  const ast::Type* type(bool allows_plus = true);
  const ast::Type* pointer_type();
  const ast::Type* tuple_type();
  const ast::Type* array_type();
  const ast::Type* function_type();
  ast::FnType* signature_type(uint32_t begin);
  List<ast::Bound> bounds(bool allows_plus = true);
  Mode mode();
  bool c_abi();
  const ast::FromClause* from_clause(const ast::FnType* within);

  // Patterns (patterns.cpp)

  const ast::Pattern* pattern();
  const ast::Pattern* single_pattern();
  const ast::Pattern* name_pattern();
  const ast::Pattern* view_pattern();
  const ast::Pattern* path_pattern();
  const ast::Pattern* tuple_pattern(const ast::Path* path, uint32_t begin);
  const ast::Pattern* slice_pattern();
  const ast::Pattern* struct_pattern(const ast::Path& path);
  const ast::Pattern* value_or_range_pattern(const ast::Expr* low, uint32_t begin);
  const ast::Expr* pattern_value();
  [[nodiscard]] bool at_pattern_fields() const;

  // Expressions (expressions.cpp)

  enum class Precedence : uint8_t {
    None,
    Assign,
    Range,
    Or,
    And,
    Compare,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
  };
  [[nodiscard]] Precedence precedence() const;
  [[nodiscard]] bool at_expression() const;
  ast::Expr* expression();
  ast::Expr* expression_above(Precedence floor);
  ast::Expr* operators(ast::Expr* left, Precedence floor);
  ast::Expr* infix(ast::Expr* left, Precedence level);
  ast::Expr* binary(ast::BinaryOp op, const ast::Expr* left, const ast::Expr* right);
  ast::Expr* assignment(ast::Expr* place);
  ast::Expr* range(const ast::Expr* low);
  ast::Expr* prefix();
  ast::Expr* unary(ast::UnaryOp op);
  ast::Expr* view();
  ast::Expr* suffixes(ast::Expr* base);
  ast::Expr* member(const ast::Expr* base);
  ast::Expr* index(const ast::Expr* base);
  List<const ast::Expr*> arguments();
  ast::Expr* primary();
  ast::Expr* path_or_struct();
  ast::Expr* path_expr(const ast::Path& path);
  ast::Expr* struct_literal(const ast::Path& path);
  ast::Name field_name();
  ast::Expr* tuple();
  ast::Expr* array();
  ast::Expr* closure();
  ast::Expr* error_expr(uint32_t begin) { return leaf<ast::Expr>(ast::ExprKind::Error, begin); }

  // Blocks, statements and control flow (statements.cpp)

  struct BlockParts;
  ast::BlockExpr* block();
  void statement(BlockParts& parts);
  const ast::Stmt* let_statement(Attributes attributes);
  const ast::Stmt* defer_statement();
  const ast::Stmt* expression_statement(const ast::Expr* expr, bool has_semicolon);
  ast::Expr* leading_expression(bool& ends_with_block);
  [[nodiscard]] bool at_prefix_word(std::string_view word) const;
  [[nodiscard]] bool at_block_like() const;
  ast::Expr* block_like();
  ast::Expr* loop_or_block(ast::Name label, uint32_t begin);
  ast::Expr* condition();
  ast::Expr* let_chain();
  ast::Expr* condition_operand(bool& has_let);
  ast::Expr* if_chain();
  ast::Expr* match();
  ast::MatchExpr::Arm arm();
  ast::Expr* jump();
  ast::Name label();

  // Attributes (attributes.cpp) and items (items.cpp)

  enum class Home : uint8_t { File, Block, Trait, Impl, Extern };
  /// What may stand before an item, a field or a variant.
  struct Preamble {
    uint32_t begin;
    Span doc;
    Attributes attributes;
    ast::Visibility visibility = ast::Visibility::Private;
  };
  Preamble preamble();
  void extend_doc(Span& doc) const;
  ast::Attribute attribute();
  ast::Attribute::Argument attribute_argument();
  ast::Name attribute_name();
  std::string_view attribute_value();
  [[nodiscard]] bool at_item() const;
  void items_until(Tok closer, Home home, Items& items, Attributes inherited = {});
  void item(const Preamble& preamble, Home home, Items& items);
  ast::Item* declaration(const Preamble& preamble, Home home);
  template <typename Node>
  Node* start_item(const Preamble& preamble);
  ast::Item* function(const Preamble& preamble, Home home);
  void params(ast::FunctionItem& function);
  ast::Param param(bool& is_self);
  void function_body(ast::FunctionItem& function, Home home);
  List<ast::GenericParam> generic_params();
  void where_clauses(ast::Generics& generics);
  ast::Item* structure(const Preamble& preamble);
  ast::Item* enumeration(const Preamble& preamble);
  ast::Item* newtype(const Preamble& preamble);
  void fields(ast::VariantDecl& variant);
  ast::Item* trait(const Preamble& preamble);
  ast::Item* impl(const Preamble& preamble);
  List<const ast::Item*> members(Home home, Attributes inherited = {});
  ast::Item* alias(const Preamble& preamble, Home home);
  ast::Item* foreign_variable(const Preamble& preamble);
  ast::Item* value(const Preamble& preamble, Home home);
  void extern_block(const Preamble& preamble, Items& items);
  void use_tree(const Preamble& preamble, Buffer<ast::Name> path, Items& items);

  Lexer lexer_;
  Bodies bodies_;
  Arena& arena_;
  Diagnostics& diagnostics_;

  Token token_;
  /// Those of the current token.
  Roles roles_;
  std::vector<OutlineToken>* outline_ = nullptr;
  uint32_t previous_end_;
  /// False in the head of an `if` or its like, where `{` starts the body.
  bool allows_struct_ = true;
  unsigned depth_ = 0;

  /// The token at which the parser gave up.
  std::optional<Token> stuck_at_;
  /// Set where nothing can be trusted after an error, so that the parser never resumes.
  bool is_hopeless_ = false;
  llvm::SmallVector<Diagnostic*, 0> errors_;
  /// Stands in for the errors that are not reported.
  Diagnostic unheard_;
  /// The current item's report of lifetimes, which gathers the fixes of them all.
  Diagnostic* lifetime_error_ = nullptr;
};

/// In words for a message, such as "a name" or "`;`".
std::string_view describe(Tok kind);

}  // namespace tenure::syntax
