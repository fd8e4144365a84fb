#include "syntax/parser.h"

namespace tenure::syntax {

using ast::Expr;

Parser::Precedence Parser::precedence() const {
  switch (token_.kind) {
    case Tok::As: return Precedence::Cast;
    case Tok::Star:
    case Tok::Slash:
    case Tok::Percent: return Precedence::Product;
    case Tok::Plus:
    case Tok::Minus: return Precedence::Sum;
    case Tok::Shl:
    case Tok::Shr: return Precedence::Shift;
    case Tok::Amp: return Precedence::BitAnd;
    case Tok::Caret: return Precedence::BitXor;
    case Tok::Pipe: return Precedence::BitOr;
    case Tok::EqEq:
    case Tok::NotEq:
    case Tok::Lt:
    case Tok::Le:
    case Tok::Gt:
    case Tok::Ge: return Precedence::Compare;
    case Tok::Name: return text() == "is" ? Precedence::Compare : Precedence::None;
    case Tok::AmpAmp: return Precedence::And;
    case Tok::PipePipe: return Precedence::Or;
    case Tok::DotDot:
    case Tok::DotDotEq: return Precedence::Range;
    default:
      return at(Tok::Eq) || is_compound_assignment(token_.kind) ? Precedence::Assign : Precedence::None;
  }
}

/// For the places where an expression is optional.
bool Parser::at_expression() const {
  switch (token_.kind) {
    case Tok::End:
    case Tok::Semicolon:
    case Tok::Comma:
    case Tok::FatArrow:
    case Tok::Eq:
    case Tok::Else:
    case Tok::Colon: return false;
    case Tok::OpenBrace: return allows_struct_;
    default: return !is_closer(token_.kind);
  }
}

Expr* Parser::expression() { return expression_above(Precedence::None); }

Expr* Parser::expression_above(Precedence floor) {
  const Nested nested(*this);
  return operators(at(Tok::DotDot) || at(Tok::DotDotEq) ? range(nullptr) : prefix(), floor);
}

Expr* Parser::operators(Expr* left, Precedence floor) {
  unsigned links = 0;
  for (Precedence level = precedence(); level > floor; level = precedence()) {
    left = infix(left, level);
    if (level == Precedence::Compare && precedence() == Precedence::Compare) {
      give_up(token_.span, "comparisons cannot be chained")
          .help("join them with `&&`; generic arguments in an expression are written `name::<T>`");
    }
    count_link(links);
  }
  return left;
}

Expr* Parser::infix(Expr* left, Precedence level) {
  if (level == Precedence::Assign) return assignment(left);
  if (level == Precedence::Range) return range(left);
  roles_.is_infix = true;
  if (eat(Tok::As)) {
    auto* node = start<ast::CastExpr>(left->span.begin);
    node->operand = left;
    node->type = type(false);
    return finish(node);
  }
  if (eat(Tok::Name)) {
    auto* node = start<ast::IsExpr>(left->span.begin);
    node->operand = left;
    node->pattern = single_pattern();
    if (at(Tok::Pipe)) give_up(token_.span, "after `is`, an or-pattern needs parentheses");
    return finish(node);
  }
  const auto op = static_cast<ast::BinaryOp>(distance(Tok::Plus, token_.kind));
  advance();
  return binary(op, left, expression_above(level));
}

Expr* Parser::binary(ast::BinaryOp op, const Expr* left, const Expr* right) {
  auto* node = start<ast::BinaryExpr>(left->span.begin);
  node->op = op;
  node->left = left;
  node->right = right;
  return node;
}

Expr* Parser::assignment(Expr* place) {
  auto* node = start<ast::AssignExpr>(place->span.begin);
  node->is_compound = !at(Tok::Eq);
  if (node->is_compound) node->op = static_cast<ast::BinaryOp>(distance(Tok::PlusEq, token_.kind));
  advance();
  node->place = place;
  node->value = expression();
  return finish(node);
}

Expr* Parser::range(const Expr* low) {
  auto* node = start<ast::RangeExpr>(low == nullptr ? here() : low->span.begin);
  roles_.starts_term = low == nullptr;
  node->low = low;
  node->is_inclusive = at(Tok::DotDotEq);
  advance();
  node->high = node->is_inclusive || at_expression() ? expression_above(Precedence::Range) : nullptr;
  return finish(node);
}

Expr* Parser::prefix() {
  roles_.starts_term = true;
  switch (token_.kind) {
    case Tok::Minus: return unary(ast::UnaryOp::Neg);
    case Tok::Bang: return unary(ast::UnaryOp::Not);
    case Tok::Star: return unary(ast::UnaryOp::Deref);
    case Tok::Amp:
    case Tok::AmpAmp: return view();
    default: return suffixes(primary());
  }
}

Expr* Parser::unary(ast::UnaryOp op) {
  const Nested nested(*this);
  auto* node = start<ast::UnaryExpr>(advance().begin);
  node->op = op;
  node->operand = prefix();
  return finish(node);
}

Expr* Parser::view() {
  const Nested nested(*this);
  auto* node = start<ast::ViewExpr>(here());
  eat_front('&');
  node->is_raw = at_word("raw") && (peek().kind == Tok::Const || peek().kind == Tok::Mut) && eat(Tok::Name);
  node->is_exclusive = eat(Tok::Mut);
  if (node->is_raw && !node->is_exclusive) expect(Tok::Const);
  node->operand = prefix();
  return finish(node);
}

Expr* Parser::suffixes(Expr* base) {
  for (unsigned links = 0;; count_link(links)) {
    if (eat(Tok::Dot)) {
      base = member(base);
    } else if (at(Tok::OpenBracket)) {
      base = index(base);
    } else if (at(Tok::OpenParen)) {
      auto* call = start<ast::CallExpr>(base->span.begin);
      call->callee = base;
      call->arguments = arguments();
      base = finish(call);
    } else if (eat(Tok::Question)) {
      auto* attempt = start<ast::TryExpr>(base->span.begin);
      attempt->operand = base;
      base = attempt;
    } else {
      return base;
    }
  }
}

Expr* Parser::member(const Expr* base) {
  const bool is_index = at(Tok::Int);
  ast::Segment named{.name = field_name()};
  const bool has_arguments = !is_index && eat(Tok::PathSep);
  if (has_arguments && lexer_.byte(here()) != '<') expected("`<`");
  if (has_arguments) generic_arguments(named);
  if (has_arguments || (!is_index && at(Tok::OpenParen))) {
    auto* call = start<ast::MethodCallExpr>(base->span.begin);
    call->receiver = base;
    call->method = named;
    call->arguments = arguments();
    return finish(call);
  }
  auto* field = start<ast::FieldExpr>(base->span.begin);
  field->base = base;
  field->field = named.name;
  return field;
}

Expr* Parser::index(const Expr* base) {
  const llvm::SaveAndRestore in_brackets(allows_struct_, true);
  const Span opener = advance();
  auto* node = start<ast::IndexExpr>(base->span.begin);
  node->base = base;
  node->index = expression();
  if (!eat(Tok::CloseBracket)) expected("`]`").label(opener, "this is still open");
  return finish(node);
}

List<const Expr*> Parser::arguments() {
  Buffer<const Expr*> result;
  delimited(Tok::OpenParen, [&] { result.push_back(expression()); });
  return arena_.copy(result);
}

Expr* Parser::primary() {
  const uint32_t begin = here();
  if (at_block_like()) return block_like();
  if (starts_path(token_.kind)) return path_or_struct();
  if (is_literal(token_.kind)) return literal();
  switch (token_.kind) {
    case Tok::Format: return format_string();
    case Tok::OpenParen: return tuple();
    case Tok::OpenBracket: return array();
    case Tok::Pipe:
    case Tok::PipePipe:
    case Tok::Move: return closure();
    case Tok::Return:
    case Tok::Break:
    case Tok::Continue: return jump();
    case Tok::Underscore: return leaf<Expr>(ast::ExprKind::Wild, advance().begin);
    case Tok::Let:
      expected("an expression")
          .help("`let` may start a statement, or stand in the `&&` chain of a condition");
      break;
    case Tok::Plus:
      expected("an expression").help("there is no `++` and no `+` before a value; to count up, write `+= 1`");
      break;
    default: expected("an expression");
  }
  return error_expr(begin);
}

Expr* Parser::path_or_struct() {
  const ast::Path written = path(PathStyle::Value);
  if (at(Tok::Bang) && is_opener(peek().kind)) return macro_call(written);
  if (!at(Tok::OpenBrace)) return path_expr(written);
  if (allows_struct_) return struct_literal(written);
  // No block starts with `name:` or `name,`.
  const Token first = peek();
  const Tok second = lexer_.after(first).kind;
  if (first.kind != Tok::Name || (second != Tok::Colon && second != Tok::Comma)) return path_expr(written);
  Expr* literal = struct_literal(written);
  report(literal->span, "a struct literal needs parentheses here, where `{` would start the body")
      .fix(literal->span, '(' + std::string(lexer_.text(literal->span)) + ')');
  return literal;
}

Expr* Parser::path_expr(const ast::Path& path) {
  auto* node = start<ast::PathExpr>(path.span.begin);
  node->path = path;
  node->span = path.span;
  return node;
}

Expr* Parser::struct_literal(const ast::Path& path) {
  auto* node = start<ast::StructExpr>(path.span.begin);
  node->path = path;
  Buffer<ast::StructExpr::Field> fields;
  delimited(Tok::OpenBrace, [&] {
    if (node->base != nullptr) expected("`}` after the base");
    if (eat(Tok::DotDot)) {
      node->base = expression();
      return;
    }
    const ast::Name field = field_name();
    if (at(Tok::Eq)) {
      report(token_.span, "a field's value follows `:`").fix({previous_end_, token_.span.end}, ":");
    }
    fields.push_back({field, eat(Tok::Colon) || eat(Tok::Eq) ? expression() : path_expr(path_of(field))});
  });
  node->fields = arena_.copy(fields);
  return finish(node);
}

ast::Name Parser::field_name() { return at(Tok::Int) ? take_name() : name(); }

Expr* Parser::tuple() {
  const uint32_t begin = here();
  Buffer<Expr*> parts;
  const bool has_comma = delimited(Tok::OpenParen, [&] { parts.push_back(expression()); });
  if (parts.size() == 1 && !has_comma) {
    parts.front()->span = since(begin);
    return parts.front();
  }
  auto* node = start<ast::TupleExpr>(begin);
  node->parts = arena_.copy(List<const Expr*>(parts));
  return node;
}

Expr* Parser::array() {
  const uint32_t begin = here();
  Buffer<const Expr*> elements;
  const Expr* count = nullptr;
  delimited(Tok::OpenBracket, [&] {
    if (count != nullptr) expected("`]`");
    elements.push_back(expression());
    if (elements.size() == 1 && eat(Tok::Semicolon)) count = expression();
  });
  if (count != nullptr) {
    auto* repeat = start<ast::RepeatExpr>(begin);
    repeat->element = elements.front();
    repeat->count = count;
    return repeat;
  }
  auto* node = start<ast::ArrayExpr>(begin);
  node->elements = arena_.copy(elements);
  return node;
}

Expr* Parser::closure() {
  auto* node = start<ast::ClosureExpr>(here());
  node->is_move = eat(Tok::Move);
  roles_.starts_term = true;
  if (!eat_front('|')) expected("`|`");
  Buffer<ast::Param> params;
  while (!at(Tok::End) && lexer_.byte(here()) != '|') {
    const llvm::SaveAndRestore in_bars(allows_struct_, true);
    const uint32_t begin = here();
    ast::Param param{.mode = mode(), .pattern = single_pattern()};
    if (eat(Tok::Colon)) param.type = type();
    param.span = since(begin);
    params.push_back(param);
    if (!eat(Tok::Comma)) break;
  }
  if (!eat_front('|')) expected("`,` or `|`");
  node->params = arena_.copy(params);
  if (eat(Tok::Arrow)) node->result = type(false);
  node->body = node->result != nullptr ? block() : expression();
  return finish(node);
}

}  // namespace tenure::syntax
