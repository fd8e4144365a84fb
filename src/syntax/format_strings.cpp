// f"text {hole:spec}"

#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "syntax/parser.h"
#include "syntax/unicode.h"

namespace tenure::syntax {
namespace {

using Align = ast::FormatSpec::Align;
using Style = ast::FormatSpec::Style;

Align align_of(std::string_view text) {
  if (text.starts_with('<')) return Align::Left;
  if (text.starts_with('^')) return Align::Center;
  return text.starts_with('>') ? Align::Right : Align::Default;
}

std::optional<Style> style_of(std::string_view text) {
  constexpr std::pair<std::string_view, Style> kStyles[] = {
      {"", Style::Display},   {"?", Style::Debug},    {"x", Style::LowerHex},
      {"X", Style::UpperHex}, {"b", Style::Binary},   {"o", Style::Octal},
      {"e", Style::LowerExp}, {"E", Style::UpperExp}, {"p", Style::Pointer}};
  for (const auto& [letter, style] : kStyles) {
    if (letter == text) return style;
  }
  return std::nullopt;
}

}  // namespace

ast::Expr* Parser::format_string() {
  const Token whole = token_;
  // In the outline, the string is one token.
  if (outline_ != nullptr) record(whole.span.end);
  const llvm::SaveAndRestore<std::vector<OutlineToken>*> unrecorded(outline_, nullptr);
  auto* node = start<ast::FormatExpr>(here());
  Buffer<ast::FormatExpr::Piece> pieces;
  std::string decoded;
  for (Span rest{here() + 2, whole.span.end - 1}; rest.begin < rest.end && !has_given_up();) {
    const std::string_view written = lexer_.text(rest);
    if (written.starts_with("{{") || written.starts_with("}}")) {
      decoded += written.front();
      rest.begin += 2;
    } else if (written.starts_with('{')) {
      pieces.push_back({.text = arena_.copy_text(std::exchange(decoded, {}))});
      rest.begin = format_hole(rest.begin, pieces.back());
    } else if (written.starts_with('}')) {
      const Span brace{rest.begin, ++rest.begin};
      report(brace, "this `}` closes no hole").help("write `}}` for a brace").fix(brace, "}}");
    } else {
      rest.begin = decode_one(rest, ast::LiteralKind::Text, decoded);
    }
  }
  if (!decoded.empty()) pieces.push_back({.text = arena_.copy_text(decoded)});
  node->pieces = arena_.copy(pieces);
  // Recovery must not start inside the string.
  if (has_given_up()) stuck_at_ = whole;
  move_to(whole.span.end);
  return finish(node);
}

/// Gives the offset after the hole.
uint32_t Parser::format_hole(uint32_t brace, ast::FormatExpr::Piece& piece) {
  const llvm::SaveAndRestore in_brackets(allows_struct_, true);
  move_to(brace + 1);
  if (at(Tok::CloseBrace) || at(Tok::Colon)) {
    give_up({brace, token_.span.end}, "this hole is empty")
        .help("put the value inside, as in `{total}`, or write `{{}}` for braces");
  }
  piece.hole = expression();
  if (!at(Tok::Colon)) {
    if (!at(Tok::CloseBrace)) expected("`}` or `:`");
    return token_.span.end;
  }
  const std::string_view rest = lexer_.text({token_.span.end, lexer_.whole().end});
  const Span spec{token_.span.end,
                  token_.span.end + static_cast<uint32_t>(std::min(rest.find('}'), rest.size()))};
  piece.spec = format_spec(spec);
  return spec.end + 1;
}

/// `[[fill]align][+][#][0][width][.precision][style]`
ast::FormatSpec Parser::format_spec(Span span) {
  ast::FormatSpec spec;
  Span rest = span;
  auto take = [&](char flag) { return lexer_.text(rest).starts_with(flag) && ++rest.begin != 0; };
  if (rest.begin == rest.end) return spec;

  const Character fill = first_character(lexer_.text(rest));
  if (align_of(lexer_.text(rest).substr(fill.size)) != Align::Default) {
    spec.fill = fill.value;
    rest.begin += fill.size;
  }
  spec.align = align_of(lexer_.text(rest));
  if (spec.align != Align::Default) ++rest.begin;
  spec.has_plus = !take('-') && take('+');
  spec.is_alternate = take('#');
  spec.pads_with_zeros = take('0');
  spec.width = format_count(rest);
  const bool has_dot = take('.');
  if (has_dot) spec.precision = format_count(rest);

  if (lexer_.text(rest) == "x?" || lexer_.text(rest) == "X?") {
    spec.debug_style = lexer_.text(rest) == "x?" ? Style::LowerHex : Style::UpperHex;
    ++rest.begin;
  }
  const std::optional<Style> style = style_of(lexer_.text(rest));
  if (!style || (has_dot && spec.precision == nullptr)) {
    report(span, concat("`", lexer_.text(span), "` is no format spec"))
        .help(
            "a spec is `[[fill]<^>][+][#][0][width][.precision][?xXboeEp]`; a count is a number or `name$`");
  }
  spec.style = style.value_or(Style::Display);
  return spec;
}

/// Takes a number or `name$` off the front of `rest`; null if there is neither.
const ast::Expr* Parser::format_count(Span& rest) {
  llvm::StringRef written = lexer_.text(rest);
  if (written.empty() || llvm::isSpace(written.front())) return nullptr;
  if (uint32_t count = 0; !written.consumeInteger(10, count)) {
    auto* number = start<ast::LiteralExpr>(rest.begin);
    number->literal = ast::LiteralKind::Int;
    number->value = count;
    number->span.end = rest.begin = rest.end - written.size();
    return number;
  }
  const Token word = lexer_.token_at(rest.begin);
  if (word.kind != Tok::Name || word.span.end >= rest.end || lexer_.byte(word.span.end) != '$')
    return nullptr;
  rest.begin = word.span.end + 1;
  return path_expr(path_of({symbol_of(word.span), word.span}));
}

}  // namespace tenure::syntax
