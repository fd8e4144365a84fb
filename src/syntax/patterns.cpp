#include "syntax/parser.h"

namespace tenure::syntax {
namespace {

bool is_range_operator(Tok kind) { return kind == Tok::DotDot || kind == Tok::DotDotEq; }
bool starts_value(Tok kind) { return is_literal(kind) || kind == Tok::Minus || is_segment(kind); }

}  // namespace

const ast::Pattern* Parser::pattern() {
  roles_.is_infix = at(Tok::Pipe);
  eat(Tok::Pipe);
  const uint32_t begin = here();
  const ast::Pattern* first = single_pattern();
  if (!at(Tok::Pipe)) return first;
  Buffer<const ast::Pattern*> choices{first};
  while (at(Tok::Pipe)) {
    roles_.is_infix = true;
    advance();
    choices.push_back(single_pattern());
  }
  auto* node = start<ast::OrPattern>(begin);
  node->choices = arena_.copy(choices);
  return node;
}

const ast::Pattern* Parser::single_pattern() {
  roles_.starts_term = true;
  const Nested nested(*this);
  const uint32_t begin = here();
  switch (token_.kind) {
    case Tok::Underscore: return leaf<ast::Pattern>(ast::PatternKind::Wild, advance().begin);
    case Tok::Mut: return name_pattern();
    case Tok::Amp:
    case Tok::AmpAmp: return view_pattern();
    case Tok::OpenParen: return tuple_pattern(nullptr, begin);
    case Tok::OpenBracket: return slice_pattern();
    case Tok::DotDot:
      if (!starts_value(peek().kind)) return leaf<ast::Pattern>(ast::PatternKind::Rest, advance().begin);
      [[fallthrough]];
    case Tok::DotDotEq: return value_or_range_pattern(nullptr, begin);
    case Tok::Name: {
      skip_ref();
      const Tok next = peek().kind;
      const bool is_path = next == Tok::PathSep || next == Tok::OpenParen || next == Tok::OpenBrace;
      return is_path || is_range_operator(next) ? path_pattern() : name_pattern();
    }
    default: break;
  }
  if (starts_path(token_.kind)) return path_pattern();
  if (starts_value(token_.kind)) return value_or_range_pattern(pattern_value(), begin);
  expected("a pattern");
  return leaf<ast::Pattern>(ast::PatternKind::Error, begin);
}

const ast::Pattern* Parser::name_pattern() {
  auto* node = start<ast::NamePattern>(here());
  node->is_mutable = eat(Tok::Mut);
  node->name = name();
  if (eat(Tok::At)) node->inner = single_pattern();
  return finish(node);
}

const ast::Pattern* Parser::view_pattern() {
  auto* node = start<ast::ViewPattern>(here());
  eat_front('&');
  node->is_exclusive = eat(Tok::Mut);
  node->inner = single_pattern();
  return finish(node);
}

const ast::Pattern* Parser::path_pattern() {
  const ast::Path written = path(PathStyle::Value);
  const uint32_t begin = written.span.begin;
  if (at(Tok::OpenParen)) return tuple_pattern(arena_.make(written), begin);
  if (at(Tok::OpenBrace) && (allows_struct_ || at_pattern_fields())) return struct_pattern(written);
  const bool is_bare = written.segments.size() == 1 && written.self_type == nullptr;
  if (!is_bare || !at(Tok::OpenBrace)) return value_or_range_pattern(path_expr(written), begin);
  auto* node = start<ast::NamePattern>(begin);
  node->name = written.segments.front().name;
  return node;
}

/// In `if x is Shape { … }`, the braces hold fields only if the condition goes on, or a body comes, after
/// them.
bool Parser::at_pattern_fields() const {
  const Token first = peek();
  if (first.kind == Tok::DotDot) return true;
  const Tok second = lexer_.after(first).kind;
  if (first.kind != Tok::Name && first.kind != Tok::Int) return false;
  if (second == Tok::Colon || second == Tok::Comma) return true;
  const Tok next = lexer_.after(lexer_.after(first)).kind;
  return second == Tok::CloseBrace &&
         (next == Tok::OpenBrace || next == Tok::AmpAmp || next == Tok::PipePipe);
}

const ast::Pattern* Parser::tuple_pattern(const ast::Path* path, uint32_t begin) {
  Buffer<const ast::Pattern*> parts;
  const bool has_comma = delimited(Tok::OpenParen, [&] { parts.push_back(pattern()); });
  if (path == nullptr && parts.size() == 1 && !has_comma && parts.front()->kind != ast::PatternKind::Rest) {
    return parts.front();
  }
  auto* node = start<ast::TuplePattern>(begin);
  node->path = path;
  node->parts = arena_.copy(parts);
  return node;
}

const ast::Pattern* Parser::slice_pattern() {
  auto* node = start<ast::SlicePattern>(here());
  Buffer<const ast::Pattern*> parts;
  delimited(Tok::OpenBracket, [&] { parts.push_back(pattern()); });
  node->parts = arena_.copy(parts);
  return finish(node);
}

const ast::Pattern* Parser::struct_pattern(const ast::Path& path) {
  auto* node = start<ast::StructPattern>(path.span.begin);
  node->path = path;
  Buffer<ast::StructPattern::Field> fields;
  delimited(Tok::OpenBrace, [&] {
    if (node->has_rest) expected("`}` after `..`");
    skip_ref();
    if (eat(Tok::DotDot)) {
      node->has_rest = true;
    } else if (peek().kind == Tok::Colon) {
      const ast::Name field = field_name();
      advance();
      fields.push_back({field, pattern()});
    } else {
      const ast::Pattern* binding = name_pattern();
      fields.push_back({binding->as<ast::NamePattern>().name, binding});
    }
  });
  node->fields = arena_.copy(fields);
  return finish(node);
}

const ast::Pattern* Parser::value_or_range_pattern(const ast::Expr* low, uint32_t begin) {
  if (!is_range_operator(token_.kind)) {
    auto* node = start<ast::ValuePattern>(begin);
    node->value = low;
    return node;
  }
  auto* node = start<ast::RangePattern>(begin);
  node->low = low;
  node->is_inclusive = at(Tok::DotDotEq);
  advance();
  node->high = node->is_inclusive || starts_value(token_.kind) ? pattern_value() : nullptr;
  return finish(node);
}

const ast::Expr* Parser::pattern_value() {
  roles_.starts_term = true;
  if (is_literal(token_.kind)) return literal();
  if (starts_path(token_.kind)) return path_expr(path(PathStyle::Value));
  const uint32_t begin = here();
  if (!eat(Tok::Minus) || !(at(Tok::Int) || at(Tok::Float))) {
    expected("a literal or a constant");
    return error_expr(begin);
  }
  auto* node = start<ast::UnaryExpr>(begin);
  node->op = ast::UnaryOp::Neg;
  node->operand = literal();
  return finish(node);
}

}  // namespace tenure::syntax
