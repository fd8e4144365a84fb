#include "syntax/lexer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "base/text.h"
#include "syntax/unicode.h"

namespace tenure::syntax {
namespace {

/// These also bound the search for the end of a hole that has none.
constexpr unsigned kMaxFormatDepth = 32;
constexpr unsigned kMaxHoleBrackets = 256;

constexpr bool is_digit(char byte) { return '0' <= byte && byte <= '9'; }
constexpr bool is_ascii(char byte) { return (byte & 0x80) == 0; }
constexpr bool is_space(char byte) { return byte == ' ' || ('\t' <= byte && byte <= '\r'); }

constexpr auto kWordBytes = [] {
  std::array<bool, 256> table{};
  for (char byte = '0'; byte <= 'z'; ++byte) {
    table[byte] = is_digit(byte) || byte == '_' || byte >= 'a' || ('A' <= byte && byte <= 'Z');
  }
  return table;
}();

constexpr bool is_word_byte(char byte) { return kWordBytes[static_cast<unsigned char>(byte)]; }

/// The word before it may be a literal's prefix, or go on in another script.
constexpr bool may_extend_word(char byte) {
  return byte == '"' || byte == '#' || byte == '\'' || !is_ascii(byte);
}

struct Keyword {
  std::string_view text;
  Tok kind = Tok::Name;
};

constexpr uint8_t keyword_slot(std::string_view word) {
  return (word.front() * 7) + (word.back() * 29) + (word.size() * 11);
}

/// An open-addressed table, so sparse that most names miss at the first slot.
constexpr auto kKeywords = [] {
  std::array<Keyword, 256> table{};
  auto add = [&](Keyword keyword) {
    uint8_t slot = keyword_slot(keyword.text);
    while (!table[slot].text.empty()) ++slot;
    table[slot] = keyword;
  };
#define KEYWORD(name, text) add({text, Tok::name});
#include "syntax/tokens.def"
  return table;
}();

[[gnu::always_inline]] inline Tok word_kind(std::string_view word) {
  uint8_t slot = keyword_slot(word);
  while (!kKeywords[slot].text.empty() && !std::ranges::equal(kKeywords[slot].text, word, std::equal_to<>()))
    ++slot;
  return kKeywords[slot].kind;
}

struct Punctuation {
  Tok kind;
  unsigned size = 1;
};

/// An operator of `size` bytes, or its assigning form.
Punctuation operator_at(const char* at, Tok kind, unsigned size = 1) {
  if (at[size] != '=') return {kind, size};
  return {offset_by(kind, distance(Tok::Plus, Tok::PlusEq)), size + 1};
}

Punctuation dots_at(const char* at) {
  if (at[1] != '.') return {Tok::Dot};
  if (at[2] == '=') return {Tok::DotDotEq, 3};
  return at[2] == '.' ? Punctuation{Tok::Ellipsis, 3} : Punctuation{Tok::DotDot, 2};
}

[[gnu::always_inline]] inline Punctuation punctuation_at(const char* at) {
  auto pair_or = [&](char second, Tok pair, Punctuation single) {
    return at[1] == second ? Punctuation{pair, 2} : single;
  };
  switch (*at) {
    case '(': return {Tok::OpenParen};
    case ')': return {Tok::CloseParen};
    case '[': return {Tok::OpenBracket};
    case ']': return {Tok::CloseBracket};
    case '{': return {Tok::OpenBrace};
    case '}': return {Tok::CloseBrace};
    case ',': return {Tok::Comma};
    case ';': return {Tok::Semicolon};
    case '?': return {Tok::Question};
    case '#': return {Tok::Hash};
    case '@': return {Tok::At};
    case '.': return dots_at(at);
    case ':': return pair_or(':', Tok::PathSep, {Tok::Colon});
    case '!': return pair_or('=', Tok::NotEq, {Tok::Bang});
    case '=': return pair_or('=', Tok::EqEq, pair_or('>', Tok::FatArrow, {Tok::Eq}));
    case '+': return operator_at(at, Tok::Plus);
    case '*': return operator_at(at, Tok::Star);
    case '/': return operator_at(at, Tok::Slash);
    case '%': return operator_at(at, Tok::Percent);
    case '^': return operator_at(at, Tok::Caret);
    case '-': return pair_or('>', Tok::Arrow, operator_at(at, Tok::Minus));
    case '&': return pair_or('&', Tok::AmpAmp, operator_at(at, Tok::Amp));
    case '|': return pair_or('|', Tok::PipePipe, operator_at(at, Tok::Pipe));
    case '<': return at[1] == '<' ? operator_at(at, Tok::Shl, 2) : pair_or('=', Tok::Le, {Tok::Lt});
    case '>': return at[1] == '>' ? operator_at(at, Tok::Shr, 2) : pair_or('=', Tok::Ge, {Tok::Gt});
    default: return {Tok::Flawed};
  }
}

bool starts_comment(const char* at) { return at[0] == '/' && (at[1] == '/' || at[1] == '*'); }

const char* skip_digits(const char* at) {
  while (is_digit(*at) || *at == '_') ++at;
  return at;
}

const char* skip_exponent(const char* at) {
  if (*at != 'e' && *at != 'E') return at;
  const char* digits = at + (at[1] == '+' || at[1] == '-' ? 2 : 1);
  return is_digit(*digits) ? skip_digits(digits) : at;
}

}  // namespace

uint32_t Lexer::code_start() const {
  const bool has_shebang = text_.starts_with("#!") && !text_.starts_with("#![");
  return has_shebang ? offset_of(std::find(pointer(start_), end(), '\n')) : start_;
}

/// Nine tokens in ten are a plain word or a mark, which need no call. Flawed for any other.
[[gnu::always_inline]] inline Lexer::Scan Lexer::scan_common(const char* at) {
  if (!is_word_byte(*at)) {
    const Punctuation found = *at == '/' ? Punctuation{Tok::Flawed} : punctuation_at(at);
    return {found.kind, at + found.size};
  }
  const char* next = at + 1;
  while (is_word_byte(*next)) ++next;
  return {is_digit(*at) || may_extend_word(*next) ? Tok::Flawed : word_kind({at, next}), next};
}

Token Lexer::token_at(uint32_t offset) const {
  const char* at = skip_trivia(pointer(offset));
  Scan found = scan_common(at);
  if (found.kind == Tok::Flawed) found = scan(at, 0);
  return {found.kind, found.flaw, {offset_of(at), offset_of(found.end)}};
}

Span Lexer::comment_in(Span gap) const {
  const size_t slash = text(gap).find('/');
  if (slash == std::string_view::npos) return {};
  const char* at = pointer(gap.begin) + slash;
  return {offset_of(at), offset_of(comment_end(at))};
}

Token Lexer::closer_for(const Token& opener) const {
  unsigned depth = 0;
  for (Token token = opener;; token = after(token)) {
    if (is_opener(token.kind)) ++depth;
    if (token.kind == Tok::End || (is_closer(token.kind) && --depth == 0)) return token;
  }
}

uint32_t Lexer::skip_braces(uint32_t offset, uint32_t item) const {
  if (byte(offset + 1) == '\n') {
    const std::string closer = concat('\n', text(indentation(item)), '}');
    if (const char* found = std::strstr(pointer(offset), closer.c_str()))
      return offset_of(found) + closer.size();
  }
  unsigned depth = 0;
  for (const char* at = pointer(offset); (at = std::strpbrk(at, "{}\"'/")) != nullptr;) {
    if (*at == '{' || *at == '}') {
      depth += *at++ == '{' ? 1 : -1;
      if (depth == 0) return offset_of(at);
      continue;
    }
    if (const char* next = skip_trivia(at); next != at) {
      at = next;
      continue;
    }
    // A string's prefix says how it ends.
    const char* found = at;
    while (*found == '"' && (is_word_byte(at[-1]) || at[-1] == '#')) --at;
    while (at <= found) at = scan(at, 0).end;
  }
  return whole().end;
}

Span Lexer::indentation(uint32_t offset) const {
  const char* line = pointer(offset);
  while (line != text_.data() && line[-1] != '\n') --line;
  return {offset_of(line), offset_of(line + std::strspn(line, " \t"))};
}

/// Stops at a comment that is never closed.
const char* Lexer::skip_trivia(const char* at) const {
  while (true) {
    while (is_space(*at)) ++at;
    const char* next = starts_comment(at) ? comment_end(at) : nullptr;
    if (next == nullptr) return at;
    at = next;
  }
}

/// Null if it is never closed.
const char* Lexer::comment_end(const char* at) const {
  if (at[1] == '/') return at + std::min(rest(at).find('\n'), rest(at).size());
  for (unsigned depth = 0; at < end();) {
    const bool opens = at[0] == '/' && at[1] == '*';
    const bool closes = at[0] == '*' && at[1] == '/';
    at += opens || closes ? 2 : 1;
    if (opens) ++depth;
    if (closes && --depth == 0) return at;
  }
  return nullptr;
}

bool Lexer::is_name_start(const char* at) const {
  return is_ascii(*at) ? is_word_byte(*at) && !is_digit(*at) : starts_name(first_character(rest(at)).value);
}

const char* Lexer::name_end(const char* at) const {
  while (true) {
    while (is_word_byte(*at)) ++at;
    if (is_ascii(*at)) return at;
    const Character next = first_character(rest(at));
    if (!continues_name(next.value)) return at;
    at += next.size;
  }
}

Lexer::Scan Lexer::scan(const char* at, unsigned depth) const {
  if (is_name_start(at)) return scan_word(at, depth);
  if (starts_comment(at)) return {Tok::Flawed, end(), Flaw::OpenComment};
  if (at == end()) return {Tok::End, at};
  if (const Punctuation found = punctuation_at(at); found.kind != Tok::Flawed) {
    return {found.kind, at + found.size};
  }
  if (is_digit(*at)) return scan_number(at);
  if (*at == '"') return scan_text(at);
  if (*at == '\'') return scan_char_or_label(at);
  return {Tok::Flawed, at + first_character(rest(at)).size, Flaw::StrayCharacter};
}

Lexer::Scan Lexer::scan_word(const char* at, unsigned depth) const {
  const char* next = name_end(at);
  const std::string_view word(at, next);
  if (word == "r" && *next == '#' && is_name_start(next + 1)) return {Tok::Name, name_end(next + 1)};
  if ((word == "r" || word == "br" || word == "cr") && next[std::strspn(next, "#")] == '"') {
    return scan_raw_text(next);
  }
  if (word == "f" && *next == '"') return scan_format(next, depth);
  if ((word == "b" || word == "c") && *next == '"') return scan_text(next);
  if (word == "b" && *next == '\'') {
    const Scan quoted = scan_char_or_label(next);
    return quoted.kind == Tok::Label ? Scan{Tok::Flawed, quoted.end, Flaw::OpenChar} : quoted;
  }
  return {word_kind(word), next};
}

Lexer::Scan Lexer::scan_number(const char* at) const {
  const std::string_view before(pointer(start_), at);
  const bool is_field = before.ends_with('.') && !before.ends_with("..");
  const bool has_base = at[0] == '0' && (at[1] == 'x' || at[1] == 'o' || at[1] == 'b');
  if (is_field || has_base) return {Tok::Int, name_end(at)};

  const char* whole_end = skip_digits(at);
  const char* next = whole_end;
  if (*next == '.' && next[1] != '.' && !is_name_start(next + 1)) next = skip_digits(next + 1);
  next = skip_exponent(next);
  return {next == whole_end ? Tok::Int : Tok::Float, name_end(next)};
}

Lexer::Scan Lexer::scan_text(const char* quote) const {
  for (const char* at = quote + 1; at < end(); at += *at == '\\' ? 2 : 1) {
    if (*at == '"') return {Tok::Text, at + 1};
  }
  return {Tok::Flawed, end(), Flaw::OpenText};
}

Lexer::Scan Lexer::scan_raw_text(const char* hashes) const {
  const std::string closer = '"' + std::string(std::strspn(hashes, "#"), '#');
  const size_t found = rest(hashes).find(closer, closer.size());
  if (found == std::string_view::npos) return {Tok::Flawed, end(), Flaw::OpenText};
  return {Tok::Text, hashes + found + closer.size()};
}

Lexer::Scan Lexer::scan_char_or_label(const char* quote) const {
  if (is_name_start(quote + 1)) {
    const char* next = name_end(quote + 1);
    return *next == '\'' ? Scan{Tok::Char, next + 1} : Scan{Tok::Label, next};
  }
  for (const char* at = quote + 1; at < end() && *at != '\n'; at += *at == '\\' ? 2 : 1) {
    if (*at == '\'') return {Tok::Char, at + 1};
  }
  return {Tok::Flawed, quote + 1, Flaw::OpenChar};
}

Lexer::Scan Lexer::scan_format(const char* quote, unsigned depth) const {
  for (const char* at = quote + 1; at < end();) {
    if (*at == '"') return {Tok::Format, at + 1};
    if (rest(at).starts_with("\\u{")) {
      at += 3;
    } else if (*at == '\\' || rest(at).starts_with("{{")) {
      at += 2;
    } else if (*at != '{') {
      ++at;
    } else if (at = hole_end(at + 1, depth + 1); at == nullptr) {
      return {Tok::Flawed, scan_text(quote).end, Flaw::OpenHole};
    }
  }
  return {Tok::Flawed, end(), Flaw::OpenText};
}

/// Null if the hole is not closed. In `f"{x"` the quote seems to start a string, so a string that spans lines
/// and a `;` outside brackets are taken as signs of that.
const char* Lexer::hole_end(const char* at, unsigned depth) const {
  if (depth > kMaxFormatDepth) return nullptr;
  for (unsigned brackets = 0;;) {
    at = skip_trivia(at);
    const Scan token = scan(at, depth);
    if (token.kind == Tok::End || token.kind == Tok::Flawed) return nullptr;
    if (token.kind == Tok::Text && std::find(at, token.end, '\n') != token.end) return nullptr;
    at = token.end;
    if (brackets == 0) {
      if (token.kind == Tok::CloseBrace) return at;
      if (token.kind == Tok::Semicolon || is_closer(token.kind)) return nullptr;
      if (token.kind == Tok::Colon) break;
    }
    if (is_opener(token.kind) && ++brackets > kMaxHoleBrackets) return nullptr;
    if (is_closer(token.kind)) --brackets;
  }
  at += std::strcspn(at, "}\"\n");
  return *at == '}' ? at + 1 : nullptr;
}

}  // namespace tenure::syntax
