// Paths, types and bounds.

#include <llvm/ADT/STLExtras.h>

#include "syntax/parser.h"

namespace tenure::syntax {

ast::Path Parser::path(PathStyle style) {
  const Nested nested(*this);
  const uint32_t begin = here();
  ast::Path result;
  if ((at(Tok::Lt) || at(Tok::Shl)) && eat_front('<')) {
    result.self_type = type();
    if (eat(Tok::As)) result.as_trait = arena_.make(path(PathStyle::Type));
    expect_closing_angle();
    expect(Tok::PathSep);
  } else {
    eat(Tok::PathSep);
  }
  llvm::SmallVector<ast::Segment, 3> segments{segment(style)};
  while (eat(Tok::PathSep)) segments.push_back(segment(style));
  if (path_heads != nullptr && segments.size() > 1) path_heads->push_back(segments[0].name.symbol);
  result.segments = arena_.copy(segments);
  result.span = since(begin);
  return result;
}

ast::Path Parser::path_of(ast::Name name) {
  return {.segments = {arena_.make(ast::Segment{.name = name}), 1}, .span = name.span};
}

ast::Segment Parser::segment(PathStyle style) {
  ast::Segment result{.name = is_segment(token_.kind) ? take_name() : name()};
  auto opens_arguments = [](Tok kind) { return kind == Tok::Lt || kind == Tok::Shl; };
  if (at(Tok::PathSep) && opens_arguments(peek().kind)) {
    advance();
    generic_arguments(result);
  } else if (style == PathStyle::Type && opens_arguments(token_.kind)) {
    // No number takes arguments, so `x as u64 << 3` and `i as usize < n` are what they look like.
    static constexpr std::string_view kNumbers[] = {"i8",  "i16", "i32", "i64",  "i128",  "isize", "u8",
                                                    "u16", "u32", "u64", "u128", "usize", "f32",   "f64"};
    if (!llvm::is_contained(kNumbers, result.name.symbol.text())) generic_arguments(result);
  } else if (style == PathStyle::Type && at(Tok::OpenParen)) {
    result.signature = signature_type(here());
  }
  return result;
}

void Parser::generic_arguments(ast::Segment& segment) {
  Buffer<const ast::Type*> arguments;
  llvm::SmallVector<ast::AssociatedBinding, 1> bindings;
  eat_front('<');
  while (!at(Tok::End) && lexer_.byte(here()) != '>') {
    const Tok next = at(Tok::Name) ? peek().kind : Tok::End;
    if (next == Tok::Eq) {
      bindings.push_back({.name = take_name()});
      advance();
      bindings.back().type = type();
    } else if (next == Tok::Colon) {
      bindings.push_back({.name = take_name(), .is_bound = true});
      auto* bounded = start<ast::ImplType>(advance().end);
      bounded->bounds = bounds();
      bindings.back().type = finish(bounded);
    } else if (!skip_lifetime()) {
      arguments.push_back(generic_argument());
    }
    if (!eat(Tok::Comma)) break;
  }
  expect_closing_angle();
  segment.arguments = arena_.copy(arguments);
  segment.bindings = arena_.copy(bindings);
}

bool Parser::at_const_argument() const {
  if (is_literal(token_.kind) || at(Tok::Minus) || at(Tok::OpenBrace)) return true;
  if (!at(Tok::OpenBracket)) return false;
  Token first = peek();
  if (is_literal(first.kind) || first.kind == Tok::OpenBrace || first.kind == Tok::CloseBracket) return true;
  while (is_segment(first.kind) || first.kind == Tok::PathSep) first = lexer_.after(first);
  return first.kind == Tok::Comma;
}

const ast::Type* Parser::generic_argument() {
  if (!at_const_argument()) return type();
  auto* node = start<ast::ConstType>(here());
  node->value = prefix();
  return finish(node);
}

void Parser::expect_closing_angle() {
  if (!eat_front('>')) expected("`>`");
}

const ast::Type* Parser::type(bool allows_plus) {
  const Nested nested(*this);
  skip_lifetime_binder();
  roles_.starts_term = true;
  const uint32_t begin = here();
  switch (token_.kind) {
    case Tok::Amp:
    case Tok::AmpAmp:
    case Tok::Star: return pointer_type();
    case Tok::OpenParen: return tuple_type();
    case Tok::OpenBracket: return array_type();
    case Tok::Fn:
    case Tok::Unsafe:
    case Tok::Extern: return function_type();
    case Tok::Bang: return leaf<ast::Type>(ast::TypeKind::Never, advance().begin);
    case Tok::Underscore: return leaf<ast::Type>(ast::TypeKind::Infer, advance().begin);
    case Tok::Dyn: {
      auto* node = start<ast::DynType>(advance().begin);
      node->bounds = bounds(allows_plus);
      if (node->bounds.empty()) expected("a trait");
      return finish(node);
    }
    case Tok::Impl: {
      auto* node = start<ast::ImplType>(advance().begin);
      node->bounds = bounds(allows_plus);
      if (node->bounds.empty()) expected("a trait");
      return finish(node);
    }
    default: break;
  }
  if (!starts_path(token_.kind)) {
    expected("a type");
    return leaf<ast::Type>(ast::TypeKind::Error, begin);
  }
  auto* node = start<ast::PathType>(begin);
  node->path = path(PathStyle::Type);
  return finish(node);
}

const ast::Type* Parser::pointer_type() {
  const uint32_t begin = here();
  if (eat(Tok::Star)) {
    auto* raw = start<ast::RawType>(begin);
    raw->is_exclusive = eat(Tok::Mut);
    if (!raw->is_exclusive && !eat(Tok::Const)) expected("`const` or `mut`");
    raw->target = type(false);
    return finish(raw);
  }
  auto* view = start<ast::ViewType>(begin);
  eat_front('&');
  skip_lifetime();
  view->is_exclusive = eat(Tok::Mut);
  view->target = type(false);
  return finish(view);
}

const ast::Type* Parser::tuple_type() {
  const uint32_t begin = here();
  Buffer<const ast::Type*> parts;
  const bool has_comma = delimited(Tok::OpenParen, [&] { parts.push_back(type()); });
  if (parts.size() == 1 && !has_comma) return parts.front();
  auto* node = start<ast::TupleType>(begin);
  node->parts = arena_.copy(parts);
  return node;
}

const ast::Type* Parser::array_type() {
  const Token opener = token_;
  auto* node = start<ast::ArrayType>(advance().begin);
  node->element = type();
  node->length = eat(Tok::Semicolon) ? expression() : nullptr;
  if (!eat(Tok::CloseBracket)) expected("`]`").label(opener.span, "this is still open");
  return finish(node);
}

const ast::Type* Parser::function_type() {
  const uint32_t begin = here();
  const bool is_unsafe = eat(Tok::Unsafe);
  const bool has_c_abi = c_abi();
  expect(Tok::Fn);
  ast::FnType* node = signature_type(begin);
  node->is_unsafe = is_unsafe;
  node->has_c_abi = has_c_abi;
  return node;
}

ast::FnType* Parser::signature_type(uint32_t begin) {
  auto* node = start<ast::FnType>(begin);
  Buffer<ast::FnType::Param> params;
  delimited(Tok::OpenParen, [&] {
    const uint32_t param_begin = here();
    ast::FnType::Param param{.mode = mode()};
    if ((at(Tok::Name) || at(Tok::Underscore)) && peek().kind == Tok::Colon) {
      param.name = take_name();
      advance();
    }
    param.type = type();
    mend_exclusive_param(param.mode, param.type, param_begin);
    params.push_back(param);
  });
  node->params = arena_.copy(params);
  if (eat(Tok::Arrow)) {
    node->result = type(false);
    node->from = from_clause(node);
  }
  return finish(node);
}

List<ast::Bound> Parser::bounds(bool allows_plus) {
  llvm::SmallVector<ast::Bound, 3> result;
  do {
    if (skip_lifetime()) continue;
    // What an `impl Trait` holds is inferred, so `use<…>` says nothing.
    if (eat(Tok::Use)) {
      std::ignore = generic_params();
      continue;
    }
    roles_.starts_term = true;
    const bool in_parentheses = eat(Tok::OpenParen);
    skip_lifetime_binder();
    const bool is_optional = eat(Tok::Question);
    if (!in_parentheses && !is_optional && !starts_path(token_.kind)) break;
    result.push_back({path(PathStyle::Type), is_optional});
    if (in_parentheses) expect(Tok::CloseParen);
  } while (allows_plus && eat(Tok::Plus));
  return arena_.copy(result);
}

Mode Parser::mode() {
  const Mode written = at_word("inout") ? Mode::Inout : at_word("sink") ? Mode::Sink : Mode::Lent;
  if (written == Mode::Lent) return written;
  constexpr Tok kAfterName[] = {Tok::Colon, Tok::Comma, Tok::CloseParen, Tok::Pipe, Tok::PathSep, Tok::At};
  if (llvm::is_contained(kAfterName, peek().kind)) return Mode::Lent;
  advance();
  return written;
}

bool Parser::c_abi() {
  if (!eat(Tok::Extern)) return false;
  if (at(Tok::Text) && text() != "\"C\"") report(token_.span, "the only foreign ABI is `\"C\"`");
  eat(Tok::Text);
  return true;
}

/// In a function type, a comma continues the clause only before one of the type's own parameters.
const ast::FromClause* Parser::from_clause(const ast::FnType* within) {
  if (!at_word("from")) return nullptr;
  auto continues = [&] {
    if (!at(Tok::Comma)) return false;
    const Token next = peek();
    if (within == nullptr || next.kind == Tok::Star) return true;
    auto is_next = [&](const ast::FnType::Param& param) {
      return param.name.symbol == lexer_.text(next.span);
    };
    return llvm::any_of(within->params, is_next) && lexer_.after(next).kind != Tok::Colon;
  };
  const uint32_t begin = advance().begin;
  Buffer<ast::FromSource> sources;
  do {
    const bool only_held = eat(Tok::Star);
    Buffer<ast::Name> names{at(Tok::Self) ? take_name() : name()};
    while (eat(Tok::Dot)) names.push_back(field_name());
    sources.push_back({arena_.copy(names), only_held});
  } while (continues() && eat(Tok::Comma));
  return arena_.make(ast::FromClause{arena_.copy(sources), since(begin)});
}

}  // namespace tenure::syntax
