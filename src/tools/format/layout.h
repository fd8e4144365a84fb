#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/outline.h"

/// The formatter decides, for each token, whether a line breaks before it. All else follows from that.
namespace tenure::tools::format {

using syntax::Tok;

inline constexpr size_t kLineWidth = 110;
inline constexpr size_t kIndentWidth = 4;

struct Comment {
  std::string_view text;
  /// The line breaks between it and what comes before.
  unsigned breaks;
};

struct Word {
  Tok kind;
  syntax::Roles roles;
  std::string_view text;
  /// Those before it.
  std::vector<Comment> comments;
  /// Before it: 0, 1, or 2 for a blank line.
  unsigned breaks = 0;
  /// For a bracket, the other one.
  uint32_t partner = 0;
  /// How many brackets are open around it.
  uint32_t depth = 0;
  /// For a closing bracket: what comes before it takes a comma, if the bracket starts a line.
  bool takes_comma = false;
};

/// They end with the End, and lack the commas that depend on the layout.
using Words = std::vector<Word>;

/// The next word at the same depth.
inline size_t next_sibling(const Words& words, size_t at) {
  return (syntax::is_opener(words[at].kind) ? words[at].partner : at) + 1;
}

/// The `{` after the head of a function, an `if` or their like.
inline bool opens_body(const Word& word) {
  return (word.roles.opens_block || word.roles.opens_members) && !word.roles.starts_term;
}
bool starts_head(const Word& word);

Words read_words(const SourceFile& file, const std::vector<syntax::OutlineToken>& tokens);

/// Keeps the author's breaks where the style allows one, and adds those that it demands.
void settle_breaks(Words& words);
/// Adds breaks to the words from `first` to `end`, which make a line that is too long. False if none would
/// help.
bool wrap_line(Words& words, size_t first, size_t end);

bool has_space_between(const Words& words, size_t second);

struct Line {
  std::string text;
  /// A comment that ends it.
  std::string_view remark;
  /// Its words, if it has any.
  size_t first = 0;
  size_t end = 0;
};

std::vector<Line> lay_out(const Words& words);
size_t columns(std::string_view text);

}  // namespace tenure::tools::format
