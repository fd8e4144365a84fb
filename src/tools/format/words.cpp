// From the parser's outline to words, with their comments and brackets.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "syntax/lexer.h"
#include "tools/format/layout.h"

namespace tenure::tools::format {
namespace {

unsigned breaks_in(std::string_view space) { return std::min<unsigned>(llvm::count(space, '\n'), 2); }

void read_gap(const syntax::Lexer& lexer, Span gap, Word& word) {
  for (Span comment = lexer.comment_in(gap); comment.is_known(); comment = lexer.comment_in(gap)) {
    word.comments.push_back(
        {llvm::StringRef(lexer.text(comment)).rtrim(), breaks_in(lexer.text({gap.begin, comment.begin}))});
    gap.begin = comment.end;
  }
  word.breaks = breaks_in(lexer.text(gap));
}

/// Whether a last comma is up to the layout, in the brackets that `opener` starts and the words end.
bool is_comma_optional(const Words& words, size_t opener) {
  if (words[opener].roles.opens_block) return false;
  size_t elements = 0;
  bool has_arms = false;
  for (size_t at = opener + 1; at < words.size(); at = next_sibling(words, at)) {
    const Word& word = words[at];
    const bool is_rest = word.roles.starts_element && word.kind == Tok::DotDot;
    if (word.kind == Tok::Semicolon || (is_rest && words[opener].kind == Tok::OpenBrace)) return false;
    elements += word.roles.starts_element ? 1 : 0;
    has_arms |= word.kind == Tok::FatArrow;
  }
  // `(a,)` is not `(a)`.
  const bool may_only_group = words[opener].kind == Tok::OpenParen && words[opener].roles.starts_term;
  return has_arms || elements > (may_only_group ? 1 : 0);
}

bool closes_arm_block(const Words& words, size_t at) {
  return words[at].kind == Tok::CloseBrace && words[words[at].partner - 1].kind == Tok::FatArrow;
}

/// Removes the last word if it is a comma, whose comments go to `next`.
void drop_comma(Words& words, Word& next) {
  if (words.back().kind != Tok::Comma) return;
  next.comments.insert(next.comments.begin(), words.back().comments.begin(), words.back().comments.end());
  words.pop_back();
}

}  // namespace

bool starts_head(const Word& word) {
  constexpr Tok kHeads[] = {Tok::If, Tok::While, Tok::Match, Tok::Loop, Tok::Unsafe, Tok::Else};
  const bool is_bar = word.kind == Tok::Pipe && !word.roles.is_infix;
  const bool starts_block = word.kind == Tok::For || word.text == "pool";
  return word.roles.starts_statement || is_bar || llvm::is_contained(kHeads, word.kind) ||
         (starts_block && word.roles.starts_term);
}

Words read_words(const SourceFile& file, const std::vector<syntax::OutlineToken>& tokens) {
  const syntax::Lexer lexer(file);
  Words words;
  std::vector<uint32_t> open;
  uint32_t previous_end = lexer.code_start();
  for (const syntax::OutlineToken& token : tokens) {
    Word word{token.kind, token.roles, lexer.text(token.span)};
    read_gap(lexer, {std::exchange(previous_end, token.span.end), token.span.begin}, word);
    if (syntax::is_closer(word.kind)) {
      word.partner = open.back();
      open.pop_back();
      if (is_comma_optional(words, word.partner)) {
        drop_comma(words, word);
        word.takes_comma = !closes_arm_block(words, words.size() - 1);
      }
      words[word.partner].partner = words.size();
    } else if (word.roles.starts_statement && words.size() > 2 && closes_arm_block(words, words.size() - 2)) {
      drop_comma(words, word);
    }
    word.depth = open.size();
    if (syntax::is_opener(word.kind)) open.push_back(words.size());
    words.push_back(std::move(word));
  }
  return words;
}

}  // namespace tenure::tools::format
