#include "core/text/tokens.h"

#include <llvm/ADT/APInt.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace tenure::core::text {
namespace {

constexpr size_t kLongestNumber = 64;

size_t word_length(std::string_view text) {
  if (text.empty() || (!llvm::isAlpha(text[0]) && text[0] != '_')) return 0;
  size_t length = 0;
  while (length < text.size()) {
    if (text.substr(length).starts_with("::")) {
      length += 2;
    } else if (llvm::isAlnum(text[length]) || text[length] == '_' || text[length] == '#') {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

/// A number right after a dot is a field, so `x.0.1` has no fraction.
size_t number_length(std::string_view text, bool is_field) {
  size_t length = text.starts_with('-') ? 1 : 0;
  auto is_digit_at = [&](size_t at) { return at < text.size() && llvm::isDigit(text[at]); };
  if (!is_digit_at(length)) return 0;
  for (; length < text.size(); ++length) {
    const char letter = text[length];
    const bool is_sign = (letter == '-' || letter == '+') && text[length - 1] == 'e';
    if (!llvm::isAlnum(letter) && (is_field || (letter != '.' && !is_sign) || !is_digit_at(length + 1)))
      break;
  }
  return length;
}

std::pair<TokenKind, size_t> scan(std::string_view text, bool follows_dot) {
  if (const size_t length = word_length(text)) return {TokenKind::Word, length};
  if (const size_t length = number_length(text, follows_dot)) return {TokenKind::Number, length};
  if (text[0] == '`' || text[0] == '"') {
    const size_t close = text.find(text[0], 1);
    if (close == std::string_view::npos) return {TokenKind::End, 1};
    return {text[0] == '`' ? TokenKind::QuotedName : TokenKind::Bytes, close + 1};
  }
  if (text.starts_with("->") || text.starts_with("..")) return {TokenKind::Mark, 2};
  return {llvm::isPunct(text[0]) ? TokenKind::Mark : TokenKind::End, 1};
}

std::string quote(std::string_view text, char delimiter) {
  std::string out(1, delimiter);
  for (const char letter : text) {
    if (llvm::isPrint(letter) && letter != delimiter && letter != '\\') {
      out += letter;
    } else {
      out += '\\' + llvm::utohexstr(static_cast<uint8_t>(letter), true, 2);
    }
  }
  return out + delimiter;
}

}  // namespace

std::string quote_name(std::string_view name) {
  return !name.empty() && word_length(name) == name.size() && !name.ends_with(':') ? std::string(name)
                                                                                   : quote(name, '`');
}

std::string quote_bytes(std::string_view bytes) { return quote(bytes, '"'); }

std::string finite_float_text(double number) {
  std::array<char, 32> digits;
  const std::string text(digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

Tokens::Tokens(const SourceFile& file, Diagnostics& diagnostics, std::string_view code)
    : diagnostics_(diagnostics), code_(code) {
  const std::string_view text = file.text;
  auto span = [&](size_t begin, size_t length) {
    return Span{static_cast<uint32_t>(file.start + begin),
                static_cast<uint32_t>(file.start + begin + length)};
  };
  for (size_t at = 0; at < text.size() && !has_failed_;) {
    if (llvm::isSpace(text[at])) {
      ++at;
    } else if (text.substr(at).starts_with("//")) {
      at = text.find('\n', at);
    } else {
      const auto [kind, length] = scan(text.substr(at), !tokens_.empty() && tokens_.back().text == ".");
      if (kind == TokenKind::End) fail(span(at, 0), "a stray character, or a quote that is never closed");
      tokens_.push_back({kind, text.substr(at, length), span(at, length)});
      at += length;
    }
  }
  tokens_.push_back({TokenKind::End, {}, span(text.size(), 0)});
}

const Token& Tokens::peek(size_t ahead) const {
  return has_failed_ ? tokens_.back() : tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::next() {
  const Token& token = peek();
  if (!at_end()) ++position_;
  return token;
}

bool Tokens::eat(std::string_view text) {
  if (!at(text)) return false;
  next();
  return true;
}

void Tokens::expect(std::string_view text) {
  if (!eat(text)) fail_expecting(concat("`", text, "`"));
}

std::string Tokens::name() {
  if (!at_name()) fail_expecting("a name");
  return peek().kind == TokenKind::QuotedName ? unescape(next()) : std::string(next().text);
}

std::string Tokens::bytes() {
  if (peek().kind == TokenKind::Bytes) return unescape(next());
  fail_expecting("a string");
  return {};
}

std::string Tokens::unescape(const Token& token) {
  std::string out;
  for (size_t at = 1; at + 1 < token.text.size(); ++at) {
    uint8_t byte = token.text[at];
    if (byte == '\\') {
      if (at + 3 >= token.text.size() ||
          !llvm::tryGetHexFromNibbles(token.text[at + 1], token.text[at + 2], byte)) {
        fail(token.span, "a backslash needs two hexadecimal digits after it");
        break;
      }
      at += 2;
    }
    out += static_cast<char>(byte);
  }
  return out;
}

Uint128 Tokens::integer() {
  llvm::StringRef digits = peek().text;
  const bool is_negative = digits.consume_front("-");
  const unsigned radix = digits.consume_front("0x") ? 16 : 10;
  llvm::APInt value;
  if (peek().kind != TokenKind::Number || digits.size() > kLongestNumber ||
      digits.getAsInteger(radix, value) || value.getActiveBits() > 128) {
    fail_expecting("an integer of at most 128 bits");
    return 0;
  }
  next();
  value = value.zextOrTrunc(128);
  const Uint128 bits =
      Uint128{value.extractBitsAsZExtValue(64, 64)} << 64 | value.extractBitsAsZExtValue(64, 0);
  return is_negative ? -bits : bits;
}

uint64_t Tokens::count(uint64_t limit) {
  const Span span = peek().span;
  const Uint128 value = integer();
  if (value <= limit) return static_cast<uint64_t>(value);
  fail(span, concat("expected a number from 0 to ", limit));
  return 0;
}

Span Tokens::span_from(size_t start) const {
  return tokens_[start].span.to(tokens_[std::max(position_, start + 1) - 1].span);
}

void Tokens::fail(Span span, std::string message) {
  if (!std::exchange(has_failed_, true)) diagnostics_.error(code_, span, std::move(message));
}

void Tokens::fail_expecting(std::string_view what) { fail(peek().span, concat("expected ", what)); }

}  // namespace tenure::core::text
