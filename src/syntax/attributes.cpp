// What stands before an item: doc comments, attributes and `pub`.

#include "syntax/parser.h"

namespace tenure::syntax {

Parser::Preamble Parser::preamble() {
  Preamble result;
  llvm::SmallVector<ast::Attribute, 2> attributes;
  for (extend_doc(result.doc); at(Tok::Hash); extend_doc(result.doc)) {
    // `#![…]` is about the file, and nothing is configured that way.
    const bool is_inner = peek().kind == Tok::Bang;
    const ast::Attribute parsed = attribute();
    if (!is_inner) attributes.push_back(parsed);
  }
  result.attributes = arena_.copy(attributes);
  result.begin = here();
  if (!eat(Tok::Pub)) return result;

  result.visibility = ast::Visibility::Public;
  if (!at(Tok::OpenParen)) return result;
  const Token scope = peek();
  const bool is_word = scope.kind == Tok::Crate || scope.kind == Tok::Super || scope.kind == Tok::Self;
  // In a tuple struct, the parentheses may be a field's type.
  if (scope.kind == Tok::In || (is_word && lexer_.after(scope).kind == Tok::CloseParen)) {
    result.visibility = scope.kind == Tok::Self ? ast::Visibility::Private : ast::Visibility::Package;
    const uint32_t end = lexer_.closer_for(token_).span.end;
    while (previous_end_ < end && !at(Tok::End)) advance();
  }
  return result;
}

/// Adds the `///` lines before the current token.
void Parser::extend_doc(Span& doc) const {
  Span gap{previous_end_, here()};
  for (Span comment = lexer_.comment_in(gap); comment.is_known(); comment = lexer_.comment_in(gap)) {
    const std::string_view written = lexer_.text(comment);
    if (written.starts_with("///") && !written.starts_with("////"))
      doc = doc.is_known() ? doc.to(comment) : comment;
    gap.begin = comment.end;
  }
}

ast::Attribute Parser::attribute() {
  const uint32_t begin = advance().begin;
  eat(Tok::Bang);
  expect(Tok::OpenBracket);
  const ast::Name named = attribute_name();
  Buffer<ast::Attribute::Argument> arguments;
  if (eat(Tok::Eq)) {
    arguments.push_back({.value = attribute_value()});
  } else if (at(Tok::OpenParen)) {
    delimited(Tok::OpenParen, [&] { arguments.push_back(attribute_argument()); });
  }
  expect(Tok::CloseBracket);
  roles_.follows_attribute = true;
  return {named, arena_.copy(arguments), since(begin)};
}

/// The value of `key(…)` is the text in the parentheses.
ast::Attribute::Argument Parser::attribute_argument() {
  if (is_literal(token_.kind)) return {.value = attribute_value()};
  ast::Attribute::Argument argument{.key = attribute_name()};
  if (eat(Tok::Eq)) {
    argument.value = attribute_value();
  } else if (at(Tok::OpenParen)) {
    const Span closer = lexer_.closer_for(token_).span;
    argument.value = lexer_.text({token_.span.end, closer.begin});
    while (previous_end_ < closer.end && !at(Tok::End)) advance();
  }
  return argument;
}

/// Any word, or the last of a path.
ast::Name Parser::attribute_name() {
  ast::Name last;
  do {
    last = is_keyword(token_.kind) ? take_name() : name();
  } while (eat(Tok::PathSep));
  return last;
}

std::string_view Parser::attribute_value() {
  if (at(Tok::Text)) return literal()->text;
  if (!is_literal(token_.kind)) expected("a literal");
  return lexer_.text(advance());
}

}  // namespace tenure::syntax
