#include "syntax/parser.h"

#include <algorithm>

#include "base/text.h"
#include "syntax/unicode.h"

namespace tenure::syntax {

ast::File parse_file(const SourceFile& file, Bodies bodies, Arena& arena, Diagnostics& diagnostics,
                     std::vector<Symbol>* path_heads) {
  Parser parser(file, bodies, arena, diagnostics);
  parser.path_heads = path_heads;
  return parser.file();
}

const ast::BlockExpr* parse_body(const SourceFile& file, Span body, Arena& arena, Diagnostics& diagnostics) {
  return Parser(file, Bodies::Parse, arena, diagnostics).body_at(body);
}

List<const ast::Item*> parse_members(const SourceFile& file, Span members, Arena& arena,
                                     Diagnostics& diagnostics) {
  return Parser(file, Bodies::Skip, arena, diagnostics).members_at(members);
}

const ast::Item& parse_member(const SourceFile& file, SkimmedMember member, Arena& arena,
                              Diagnostics& diagnostics) {
  return Parser(file, Bodies::Skip, arena, diagnostics).member_at(member.begin);
}

std::vector<OutlineToken> outline(const SourceFile& file, Diagnostics& diagnostics) {
  Arena arena;
  std::vector<OutlineToken> tokens;
  const uint32_t end = Parser(file, Bodies::Parse, arena, diagnostics).file(&tokens).span.end;
  tokens.push_back({Tok::End, {.starts_statement = true}, {end, end}});
  return tokens;
}

std::string_view describe(Tok kind) {
  static constexpr std::string_view kDescriptions[] = {
#define TOKEN(name, description) description,
#include "syntax/tokens.def"
  };
  return kDescriptions[static_cast<size_t>(kind)];
}

Parser::Parser(const SourceFile& file, Bodies bodies, Arena& arena, Diagnostics& diagnostics)
    : lexer_(file), bodies_(bodies), arena_(arena), diagnostics_(diagnostics), previous_end_(file.start) {}

ast::File Parser::file(std::vector<OutlineToken>* outline) {
  move_to(lexer_.code_start());
  outline_ = outline;
  Buffer<const ast::Item*> items;
  items_until(Tok::End, Home::File, items);
  return {arena_.copy(items), lexer_.whole()};
}

const ast::BlockExpr* Parser::body_at(Span span) {
  move_to(span.begin);
  const ast::BlockExpr* body = block();
  cast_shadows(0, span);
  return body;
}

List<const ast::Item*> Parser::members_at(Span span) {
  move_to(span.begin);
  return members(Home::Impl);
}

const ast::Item& Parser::member_at(uint32_t offset) {
  move_to(offset);
  ast::Item* member = declaration(preamble(), Home::Impl);
  if (has_given_up()) internal_error("a member of one of the library's impls cannot be parsed");
  return *finish(member);
}

bool Parser::skip_body(const ast::Item& item) {
  if (bodies_ != Bodies::Skip || !at(Tok::OpenBrace)) return false;
  move_to(lexer_.skip_braces(here(), item.span.begin));
  return true;
}

void Parser::record(uint32_t end) {
  Tok kind = token_.kind;
  if (end < token_.span.end) {
    const char first = lexer_.byte(here());
    kind = first == '<' ? Tok::Lt : first == '>' ? Tok::Gt : first == '&' ? Tok::Amp : Tok::Pipe;
  }
  outline_->push_back({kind, roles_, {here(), end}});
}

bool Parser::starts_line() const {
  return lexer_.text({previous_end_, here()}).find('\n') != std::string_view::npos;
}

bool Parser::eat_front(char first) {
  if (token_.kind < Tok::Plus || lexer_.byte(here()) != first) return false;
  move_to(here() + 1);
  return true;
}

void Parser::expect(Tok kind) {
  if (!eat(kind)) expected(describe(kind));
}

void Parser::expect_closer(const Token& opener) {
  if (has_given_up() || eat(closer_of(opener.kind))) return;
  if (at(Tok::End)) return report_unclosed(opener);
  const bool may_lack_comma = !is_closer(token_.kind) && !at(Tok::Semicolon);
  expected(concat(may_lack_comma ? "`,` or " : "", describe(closer_of(opener.kind))))
      .label(opener.span, "this is still open");
}

void Parser::expect_semicolon() {
  if (has_given_up() || eat(Tok::Semicolon)) return;
  if (at(Tok::Flawed) || !(starts_line() || at(Tok::CloseBrace))) {
    expected("`;`");
    return;
  }
  const Span gap{previous_end_, previous_end_};
  report(gap, "a `;` is missing").here("add `;` here").fix(gap, ";");
}

Symbol Parser::symbol_of(Span span) const {
  std::string_view word = lexer_.text(span);
  if (word.starts_with("r#")) word.remove_prefix(2);
  const bool is_ascii = std::none_of(word.begin(), word.end(), [](char byte) { return (byte & 0x80) != 0; });
  return is_ascii ? Symbol(word) : Symbol(normalized(word));
}

ast::Name Parser::take_name() {
  const Span span = advance();
  return {symbol_of(span), span};
}

ast::Name Parser::name() {
  if (at(Tok::Name)) return take_name();
  const Token found = token_;
  Diagnostic& error = expected("a name");
  if (is_keyword(found.kind) && found.kind != Tok::Underscore) {
    error.help(
        concat(describe(found.kind), " is a keyword; as a name, write `r#", lexer_.text(found.span), "`"));
  }
  return {{}, found.span};
}

}  // namespace tenure::syntax
