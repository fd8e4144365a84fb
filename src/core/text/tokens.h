#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "base/store.h"

namespace tenure::core::text {

/// `name` as a token: bare if it can be, else in backticks.
std::string quote_name(std::string_view name);
std::string quote_bytes(std::string_view bytes);
/// The shortest text that reads back as `number`, with a fraction or an exponent.
std::string finite_float_text(double number);

enum class TokenKind : uint8_t { Word, QuotedName, Bytes, Number, Mark, End };

struct Token {
  TokenKind kind;
  std::string_view text;
  Span span;
};

/// Reads the tokens of a file. After the first error it stays at the end, so every loop over it stops.
class Tokens {
 public:
  /// `code` is that of its errors.
  Tokens(const SourceFile& file, Diagnostics& diagnostics, std::string_view code);

  [[nodiscard]] const Token& peek(size_t ahead = 0) const;
  [[nodiscard]] bool at(std::string_view text, size_t ahead = 0) const { return peek(ahead).text == text; }
  [[nodiscard]] bool at_name() const { return peek().kind <= TokenKind::QuotedName; }
  [[nodiscard]] bool at_end() const { return peek().kind == TokenKind::End; }
  const Token& next();
  bool eat(std::string_view text);
  void expect(std::string_view text);
  /// Takes whichever of `words` comes next, and gives its index.
  template <typename Enum>
  std::optional<Enum> eat_one_of(llvm::ArrayRef<std::string_view> words) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (!words[i].empty() && eat(words[i])) return static_cast<Enum>(i);
    }
    return std::nullopt;
  }
  /// Reads `open item, item close`.
  template <typename Item>
  void list(std::string_view open, std::string_view close, Item item) {
    expect(open);
    while (!at(close) && !at_end()) {
      item();
      if (!eat(",")) break;
    }
    expect(close);
  }

  /// The text of a name or of bytes, with its escapes undone.
  std::string name();
  std::string bytes();
  /// Decimal or hexadecimal, perhaps negative; the result is in two's complement.
  Uint128 integer();
  uint64_t count(uint64_t limit);

  [[nodiscard]] size_t position() const { return position_; }
  void seek(size_t position) { position_ = position; }
  /// From the token at `start` to the last one taken.
  [[nodiscard]] Span span_from(size_t start) const;

  void fail(Span span, std::string message);
  void fail_expecting(std::string_view what);
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  std::string unescape(const Token& token);

  Diagnostics& diagnostics_;
  std::string_view code_;
  std::vector<Token> tokens_;
  size_t position_ = 0;
  bool has_failed_ = false;
};

}  // namespace tenure::core::text
