// Words with settled breaks become indented lines.

#include <llvm/ADT/STLExtras.h>

#include "tools/format/layout.h"

namespace tenure::tools::format {
namespace {

class Typesetter {
 public:
  explicit Typesetter(const Words& words) : words_(words) {}

  std::vector<Line> set() && {
    for (size_t at = 0; at < words_.size(); ++at) set_word(at);
    while (!lines_.empty() && lines_.back().text.empty()) lines_.pop_back();
    return std::move(lines_);
  }

 private:
  /// An open bracket. Indentation is counted in levels.
  struct Frame {
    size_t closer_level = 0;
    size_t content_level = 0;
    /// That of the line with the last `if`, `fn` or their like, under which a body's `}` goes.
    size_t head_level = 0;
    bool has_members = false;
    bool is_in_pattern = false;
  };

  [[nodiscard]] size_t level_of(size_t at) const {
    const Word& word = words_[at];
    const Frame& frame = frames_.back();
    if (syntax::is_closer(word.kind)) return frame.closer_level;
    const bool is_first = at == 0 || syntax::is_opener(words_[at - 1].kind);
    const bool is_choice = word.kind == Tok::Pipe && frame.is_in_pattern;
    if (is_first || is_choice || word.roles.starts_statement || word.roles.starts_element ||
        word.roles.follows_attribute || word.kind == Tok::Where) {
      return frame.content_level;
    }
    return opens_body(word) || word.kind == Tok::Else ? frame.head_level : frame.content_level + 1;
  }

  void start_line(unsigned breaks, size_t level) {
    if (breaks > 1 && allows_blank_) lines_.emplace_back();
    level_ = level;
    lines_.push_back({.text = std::string(level * kIndentWidth, ' ')});
    allows_blank_ = true;
  }

  void set_comments(size_t at) {
    const Word& word = words_[at];
    const size_t level = syntax::is_closer(word.kind) ? frames_.back().content_level : level_of(at);
    for (const Comment& comment : word.comments) {
      if (comment.breaks != 0 || lines_.empty()) {
        start_line(comment.breaks, level);
        lines_.back().text += comment.text;
      } else if (comment.text.starts_with("//")) {
        lines_.back().remark = comment.text;
      } else {
        std::string& text = lines_.back().text;
        if (!text.ends_with('(') && !text.ends_with('[')) text += ' ';
        text += comment.text;
      }
    }
  }

  void set_word(size_t at) {
    const Word& word = words_[at];
    if (word.takes_comma && word.breaks != 0) lines_.back().text += ',';
    set_comments(at);
    if (word.kind == Tok::End) return;
    if (word.breaks != 0 || lines_.empty()) {
      start_line(word.breaks, level_of(at));
    } else if (word.comments.empty() ? has_space_between(words_, at)
                                     : !syntax::is_closer(word.kind) && word.kind != Tok::Comma) {
      lines_.back().text += ' ';
    }
    Line& line = lines_.back();
    line.text += word.text;
    if (line.end == 0) line.first = at;
    line.end = at + 1;
    allows_blank_ = !syntax::is_opener(word.kind);
    track(at);
  }

  void track(size_t at) {
    const Word& word = words_[at];
    Frame& frame = frames_.back();
    if (starts_head(word)) frame.head_level = level_;
    if (word.roles.starts_statement) frame.is_in_pattern = frame.has_members;
    if (word.kind == Tok::FatArrow || word.kind == Tok::Eq) frame.is_in_pattern = false;

    if (syntax::is_opener(word.kind)) {
      const size_t level = opens_body(word) ? frame.head_level : level_;
      frames_.push_back({.closer_level = level,
                         .content_level = level + 1,
                         .head_level = level,
                         .has_members = word.roles.opens_members});
    } else if (syntax::is_closer(word.kind)) {
      frames_.pop_back();
    }
  }

  const Words& words_;
  std::vector<Line> lines_;
  std::vector<Frame> frames_{{}};
  size_t level_ = 0;
  bool allows_blank_ = false;
};

}  // namespace

std::vector<Line> lay_out(const Words& words) { return Typesetter(words).set(); }

size_t columns(std::string_view text) {
  return llvm::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace tenure::tools::format
