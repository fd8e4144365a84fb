#pragma once

#include <cstdint>
#include <string_view>

#include "base/source.h"
#include "syntax/token.h"

namespace tenure::syntax {

/// Finds the tokens of one file. It has no state and reports nothing, so that looking ahead, going back and
/// splitting `>>` are all the same thing: asking at another offset.
class Lexer {
 public:
  explicit Lexer(const SourceFile& file) : text_(file.text), start_(file.start) {}

  /// The start of the file, or the end of its `#!` line.
  [[nodiscard]] uint32_t code_start() const;
  /// The first token at or after `offset`. An f-string is one token, holes and all.
  [[nodiscard]] Token token_at(uint32_t offset) const;
  [[nodiscard]] Token after(const Token& token) const { return token_at(token.span.end); }
  /// The first comment in `gap`, which lies between two tokens; unknown if there is none.
  [[nodiscard]] Span comment_in(Span gap) const;

  /// The token that closes `opener`, or the End.
  [[nodiscard]] Token closer_for(const Token& opener) const;
  /// The end of the `}` that closes the `{` at `offset`, in the item that starts at `item`. Faster, but only
  /// for well-formed text that is indented as `tenure fmt` would.
  [[nodiscard]] uint32_t skip_braces(uint32_t offset, uint32_t item) const;

  [[nodiscard]] std::string_view text(Span span) const {
    return {pointer(span.begin), span.end - span.begin};
  }
  [[nodiscard]] char byte(uint32_t offset) const { return *pointer(offset); }
  [[nodiscard]] Span whole() const { return {start_, start_ + static_cast<uint32_t>(text_.size())}; }
  /// The white space that starts the line of `offset`.
  [[nodiscard]] Span indentation(uint32_t offset) const;

 private:
  struct Scan {
    Tok kind;
    const char* end;
    Flaw flaw = Flaw::None;
  };

  [[nodiscard]] const char* pointer(uint32_t offset) const { return text_.data() + (offset - start_); }
  [[nodiscard]] uint32_t offset_of(const char* at) const { return start_ + (at - text_.data()); }
  [[nodiscard]] const char* end() const { return text_.data() + text_.size(); }
  [[nodiscard]] std::string_view rest(const char* at) const { return {at, end()}; }

  [[nodiscard]] const char* skip_trivia(const char* at) const;
  [[nodiscard]] const char* comment_end(const char* at) const;
  [[nodiscard]] const char* name_end(const char* at) const;
  [[nodiscard]] bool is_name_start(const char* at) const;

  [[nodiscard]] static Scan scan_common(const char* at);
  /// `depth` counts the f-strings around `at`.
  [[nodiscard]] Scan scan(const char* at, unsigned depth) const;
  [[nodiscard]] Scan scan_word(const char* at, unsigned depth) const;
  [[nodiscard]] Scan scan_number(const char* at) const;
  [[nodiscard]] Scan scan_text(const char* quote) const;
  [[nodiscard]] Scan scan_raw_text(const char* hashes) const;
  [[nodiscard]] Scan scan_char_or_label(const char* quote) const;
  [[nodiscard]] Scan scan_format(const char* quote, unsigned depth) const;
  [[nodiscard]] const char* hole_end(const char* at, unsigned depth) const;

  std::string_view text_;
  uint32_t start_;
};

}  // namespace tenure::syntax
