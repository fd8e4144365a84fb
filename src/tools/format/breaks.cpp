// Where lines may break, and where they must.

#include <llvm/ADT/STLExtras.h>

#include "tools/format/layout.h"

namespace tenure::tools::format {
namespace {

bool has_broken_comment(const Word& word) {
  if (word.comments.empty()) return false;
  return word.breaks != 0 || llvm::any_of(word.comments, [](const Comment& it) { return it.breaks != 0; });
}

bool may_break_before(const Word& previous, const Word& word) {
  const syntax::Roles roles = word.roles;
  if (roles.starts_statement || roles.starts_element || roles.follows_attribute || roles.is_infix)
    return true;
  if (syntax::is_closer(word.kind) || previous.roles.is_infix) return true;
  constexpr Tok kBreakBefore[] = {Tok::Dot, Tok::Where, Tok::Arrow, Tok::Plus};
  constexpr Tok kBreakAfter[] = {Tok::Eq, Tok::FatArrow, Tok::Comma, Tok::Where};
  const bool is_arm_block = previous.kind == Tok::FatArrow && word.kind == Tok::OpenBrace;
  return !is_arm_block &&
         (llvm::is_contained(kBreakBefore, word.kind) || llvm::is_contained(kBreakAfter, previous.kind));
}

void ensure_break(Word& word) {
  // A comment that stays on the word's line takes the break.
  if (word.breaks != 0 || has_broken_comment(word)) return;
  (word.comments.empty() ? word.breaks : word.comments.front().breaks) = 1;
}

bool starts_line(const Word& word) { return word.breaks != 0 || has_broken_comment(word); }

class Settler {
 public:
  explicit Settler(Words& words) : words_(words) {}

  void settle_file() {
    settle_inside(0, words_.size() - 1);
    break_statements(0, words_.size());
  }

 private:
  /// Settles the brackets among these siblings, and says whether any line breaks there.
  bool settle_inside(size_t first, size_t end) {
    bool is_tall = false;
    bool is_head_tall = false;
    std::vector<size_t> branches;
    for (size_t at = first; at < end; at = next_sibling(words_, at)) {
      Word& word = words_[at];
      if (at != 0 && !has_broken_comment(word) && !may_break_before(words_[at - 1], word)) word.breaks = 0;
      // After a head of several lines, the `{` has one of its own.
      if (opens_body(word) && is_head_tall) ensure_break(word);
      is_head_tall =
          !starts_head(word) && !word.roles.follows_attribute && (is_head_tall || word.breaks != 0);
      is_tall |= starts_line(word);
      if (syntax::is_opener(word.kind)) is_tall |= settle_brackets(at);
      if (word.roles.opens_block) note_branch(at, branches);
    }
    return is_tall;
  }

  /// The blocks of one `if` and its `else`s are all on one line, or none is.
  void note_branch(size_t block, std::vector<size_t>& branches) {
    branches.push_back(block);
    if (words_[words_[block].partner + 1].kind == Tok::Else) return;
    if (llvm::any_of(branches, [&](size_t it) { return starts_line(words_[words_[it].partner]); })) {
      for (const size_t branch : branches) spread(branch);
    }
    branches.clear();
  }

  bool settle_brackets(size_t opener) {
    const syntax::Roles roles = words_[opener].roles;
    Word& closer = words_[words_[opener].partner];
    const bool is_tall = settle_inside(opener + 1, words_[opener].partner);
    size_t statements = 0;
    bool is_spread = has_broken_comment(closer);
    for (size_t at = opener + 1; at < words_[opener].partner; at = next_sibling(words_, at)) {
      statements += words_[at].roles.starts_statement ? 1 : 0;
      is_spread |= starts_line(words_[at]) && (at == opener + 1 || words_[at].roles.starts_element);
    }
    if (roles.opens_members) is_spread |= statements != 0;
    if (roles.opens_block) is_spread |= is_tall || statements > 1 || (statements == 1 && closer.breaks != 0);
    if (is_spread) {
      spread(opener);
    } else {
      closer.breaks = 0;
    }
    return is_spread || is_tall;
  }

  /// Puts the brackets' content on lines of its own.
  void spread(size_t opener) {
    const size_t closer = words_[opener].partner;
    if (closer == opener + 1 && words_[closer].comments.empty()) return;
    ensure_break(words_[opener + 1]);
    words_[closer].breaks = 1;
    const bool has_fields = words_[opener].kind == Tok::OpenBrace && words_[opener - 1].kind != Tok::PathSep;
    for (size_t at = opener + 1; has_fields && at < closer; at = next_sibling(words_, at)) {
      if (words_[at].roles.starts_element) ensure_break(words_[at]);
    }
    break_statements(opener + 1, closer);
  }

  void break_statements(size_t first, size_t end) {
    for (size_t at = std::max<size_t>(first, 1); at < end; at = next_sibling(words_, at)) {
      const Word& word = words_[at];
      const bool is_item =
          word.roles.follows_attribute && syntax::is_keyword(word.kind) && word.kind != Tok::Let;
      if (word.roles.starts_statement || (is_item && (word.kind != Tok::Pub || starts_item(at)))) {
        ensure_break(words_[at]);
      }
    }
  }

  /// Whether the `pub` at `at` is not a field's.
  [[nodiscard]] bool starts_item(size_t at) const {
    const size_t next = words_[at + 1].kind == Tok::OpenParen ? next_sibling(words_, at + 1) : at + 1;
    return syntax::is_keyword(words_[next].kind);
  }

  Words& words_;
};

}  // namespace

void settle_breaks(Words& words) { Settler(words).settle_file(); }

}  // namespace tenure::tools::format
