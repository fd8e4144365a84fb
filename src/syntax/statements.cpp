// Blocks, statements and control flow.

#include "syntax/parser.h"

namespace tenure::syntax {

using ast::Expr;

struct Parser::BlockParts {
  llvm::SmallVector<const ast::Item*, 1> items;
  Buffer<const ast::Stmt*> statements;
  const Expr* result = nullptr;
};

ast::BlockExpr* Parser::block() {
  const Nested nested(*this);
  const llvm::SaveAndRestore in_brackets(allows_struct_, true);
  const Token opener = token_;
  auto* node = start<ast::BlockExpr>(here());
  BlockParts parts;
  roles_.opens_block = true;
  expect(Tok::OpenBrace);
  while (!at(Tok::CloseBrace) && !at(Tok::End)) {
    const Token first = token_;
    statement(parts);
    if (!has_given_up()) continue;
    parts.statements.push_back(expression_statement(error_expr(first.span.begin), true));
    resume_after_statement(first);
  }
  expect_closer(opener);
  node->items = arena_.copy(parts.items);
  node->statements = arena_.copy(parts.statements);
  node->result = has_given_up() ? error_expr(previous_end_) : parts.result;
  return finish(node);
}

void Parser::statement(BlockParts& parts) {
  if (eat(Tok::Semicolon)) return;
  roles_.starts_statement = true;
  const Preamble before = at(Tok::Hash) || at_item() ? preamble() : Preamble{here()};
  if (at(Tok::Let)) {
    parts.statements.push_back(let_statement(before.attributes));
  } else if (at_item()) {
    item(before, Home::Block, parts.items);
  } else if (at_prefix_word("defer")) {
    parts.statements.push_back(defer_statement());
  } else {
    bool ends_with_block = false;
    const Expr* expr = leading_expression(ends_with_block);
    if (at(Tok::CloseBrace)) {
      parts.result = expr;
      return;
    }
    const bool has_semicolon = !ends_with_block || at(Tok::Semicolon);
    if (has_semicolon && !at(Tok::End)) expect_semicolon();
    parts.statements.push_back(expression_statement(expr, has_semicolon));
  }
}

const ast::Stmt* Parser::let_statement(Attributes attributes) {
  auto* node = start<ast::LetStmt>(advance().begin);
  node->attributes = attributes;
  node->pattern = pattern();
  if (eat(Tok::Colon)) node->type = type();
  if (eat(Tok::Eq)) {
    node->is_nodrop = at_prefix_word("nodrop") && eat(Tok::Name);
    node->value = expression();
    if (eat(Tok::Else)) node->otherwise = block();
  }
  expect_semicolon();
  return finish(node);
}

const ast::Stmt* Parser::defer_statement() {
  auto* node = start<ast::DeferStmt>(advance().begin);
  bool ends_with_block = false;
  node->body = leading_expression(ends_with_block);
  if (!ends_with_block) expect_semicolon();
  return finish(node);
}

const ast::Stmt* Parser::expression_statement(const Expr* expr, bool has_semicolon) {
  auto* node = start<ast::ExprStmt>(expr->span.begin);
  node->expr = expr;
  node->has_semicolon = has_semicolon;
  return node;
}

/// The expression of a statement or an arm, which a leading block ends unless `.` or `?` follows.
Expr* Parser::leading_expression(bool& ends_with_block) {
  if (!at_block_like()) return expression();
  Expr* expr = block_like();
  ends_with_block = !at(Tok::Dot) && !at(Tok::Question);
  return ends_with_block ? expr : operators(suffixes(expr), Precedence::None);
}

/// Whether `word` is here as a keyword before an expression, and not as a name that starts one.
bool Parser::at_prefix_word(std::string_view word) const {
  if (!at_word(word)) return false;
  const Token next = peek();
  const bool is_apart = next.span.begin != token_.span.end;
  switch (next.kind) {
    // `defer *x = 1` against `defer * x`, and `defer (a).b()` against `defer(a)`.
    case Tok::Star:
    case Tok::Amp:
    case Tok::Minus:
    case Tok::Bang:
    case Tok::Pipe: return is_apart && lexer_.byte(next.span.end) != ' ';
    case Tok::OpenParen:
    case Tok::OpenBracket: return is_apart;
    case Tok::OpenBrace: return true;
    case Tok::Name: return lexer_.text(next.span) != "is";
    case Tok::As:
    case Tok::Else: return false;
    default: return is_between(next.kind, Tok::Label, Tok::Underscore);
  }
}

bool Parser::at_block_like() const {
  switch (token_.kind) {
    case Tok::OpenBrace:
    case Tok::If:
    case Tok::Match:
    case Tok::Loop:
    case Tok::While:
    case Tok::For:
    case Tok::Unsafe:
    case Tok::Const:
    case Tok::Label: return true;
    case Tok::Name: return allows_struct_ && text() == "pool" && peek().kind == Tok::OpenBrace;
    default: return false;
  }
}

Expr* Parser::block_like() {
  roles_.starts_term = true;
  const Nested nested(*this);
  const uint32_t begin = here();
  if (at(Tok::If)) return if_chain();
  if (at(Tok::Match)) return match();
  if (at(Tok::Label) && peek().kind != Tok::Colon) {
    give_up(token_.span, "this is neither a label nor a character").help("write `'name:` or `'c'`");
  }
  const ast::Name named = label();
  if (!named.symbol.empty()) expect(Tok::Colon);
  return loop_or_block(named, begin);
}

Expr* Parser::loop_or_block(ast::Name label, uint32_t begin) {
  auto with_body = [&](auto* loop) {
    loop->label = label;
    loop->body = block();
    return finish(loop);
  };
  if (eat(Tok::Loop)) return with_body(start<ast::LoopExpr>(begin));
  if (eat(Tok::While)) {
    auto* node = start<ast::WhileExpr>(begin);
    node->condition = condition();
    return with_body(node);
  }
  if (eat(Tok::For)) {
    auto* node = start<ast::ForExpr>(begin);
    node->pattern = with_structs(&Parser::pattern, true);
    expect(Tok::In);
    node->operand = with_structs(&Parser::expression, false);
    return with_body(node);
  }
  const auto flavor = eat(Tok::Unsafe)   ? ast::BlockFlavor::Unsafe
                      : eat_word("pool") ? ast::BlockFlavor::Pool
                      : eat(Tok::Const)  ? ast::BlockFlavor::Const
                                         : ast::BlockFlavor::Plain;
  ast::BlockExpr* node = block();
  node->flavor = flavor;
  node->label = label;
  node->span.begin = begin;
  return node;
}

Expr* Parser::condition() { return with_structs(&Parser::let_chain, false); }

Expr* Parser::let_chain() {
  bool has_let = false;
  Expr* chain = condition_operand(has_let);
  for (unsigned links = 0; at(Tok::AmpAmp); count_link(links)) {
    roles_.is_infix = true;
    advance();
    chain = binary(ast::BinaryOp::And, chain, condition_operand(has_let));
  }
  if (has_let && at(Tok::PipePipe)) give_up(token_.span, "a condition with `let` can be joined only by `&&`");
  return operators(chain, Precedence::None);
}

Expr* Parser::condition_operand(bool& has_let) {
  if (!at(Tok::Let)) return expression_above(Precedence::And);
  has_let = true;
  auto* node = start<ast::LetExpr>(advance().begin);
  node->pattern = with_structs(&Parser::pattern, true);
  expect(Tok::Eq);
  node->operand = expression_above(Precedence::And);
  return finish(node);
}

Expr* Parser::if_chain() {
  Buffer<ast::IfExpr*> chain;
  for (unsigned links = 0; at(Tok::If); count_link(links)) {
    auto* node = start<ast::IfExpr>(advance().begin);
    node->condition = condition();
    node->then = block();
    if (!chain.empty()) chain.back()->otherwise = node;
    chain.push_back(node);
    if (!eat(Tok::Else)) break;
    if (at(Tok::If)) continue;
    node->otherwise = block();
    break;
  }
  for (ast::IfExpr* node : chain) finish(node);
  return chain.front();
}

Expr* Parser::match() {
  auto* node = start<ast::MatchExpr>(advance().begin);
  node->scrutinee = with_structs(&Parser::expression, false);
  const llvm::SaveAndRestore in_brackets(allows_struct_, true);
  const Token opener = token_;
  Buffer<ast::MatchExpr::Arm> arms;
  roles_.opens_members = true;
  expect(Tok::OpenBrace);
  while (!at(Tok::CloseBrace) && !at(Tok::End)) arms.push_back(arm());
  expect_closer(opener);
  node->arms = arena_.copy(arms);
  return finish(node);
}

ast::MatchExpr::Arm Parser::arm() {
  roles_.starts_statement = true;
  while (at(Tok::Hash)) attribute();
  ast::MatchExpr::Arm result{.pattern = pattern()};
  if (eat(Tok::If)) result.guard = let_chain();
  expect(Tok::FatArrow);
  bool ends_with_block = false;
  const bool is_plain_block = at(Tok::OpenBrace);
  Expr* body = leading_expression(ends_with_block);
  // `=> if a { 1 } else { 2 } + 3` goes on, but a new line starts the next pattern.
  if (ends_with_block && !is_plain_block && !starts_line()) body = operators(body, Precedence::None);
  result.body = body;
  if (!eat(Tok::Comma) && !ends_with_block && !at(Tok::CloseBrace)) expected("`,` or `}` after the arm");
  return result;
}

Expr* Parser::jump() {
  const uint32_t begin = here();
  if (eat(Tok::Continue)) {
    auto* node = start<ast::ContinueExpr>(begin);
    node->label = label();
    return finish(node);
  }
  if (eat(Tok::Break)) {
    auto* node = start<ast::BreakExpr>(begin);
    node->label = label();
    if (at_expression()) node->value = expression();
    return finish(node);
  }
  auto* node = start<ast::ReturnExpr>(advance().begin);
  if (at_expression()) node->value = expression();
  return finish(node);
}

/// Empty if there is none.
ast::Name Parser::label() {
  if (!at(Tok::Label)) return {};
  const Span span = advance();
  return {symbol_of({span.begin + 1, span.end}), span};
}

}  // namespace tenure::syntax
