// How a line that is too long is broken. One step at a time: the caller lays the file out again.

#include <llvm/ADT/STLFunctionalExtras.h>

#include <algorithm>

#include "tools/format/layout.h"

namespace tenure::tools::format {
namespace {

/// A list of elements no longer than this, such as a table of numbers, fills its lines.
constexpr size_t kShortElement = 12;

class Wrapper {
 public:
  Wrapper(Words& words, size_t first, size_t end) : words_(words), first_(first), end_(end) {
    // The parts of the line that no bracket on the line encloses.
    for (size_t at = first; at < end; at = is_whole(at) ? next_sibling(words, at) : at + 1)
      outer_.push_back(at);
  }

  bool wrap() {
    return break_elements() || open_widest([](const Word& it) { return it.roles.opens_block; }) ||
           break_before(Tok::PipePipe) || break_before(Tok::AmpAmp) || break_chain() ||
           open_widest([](const Word&) { return true; }) || break_before(Tok::Pipe) ||
           break_before(Tok::Plus);
  }

 private:
  [[nodiscard]] bool is_whole(size_t at) const {
    return syntax::is_opener(words_[at].kind) && words_[at].partner < end_;
  }

  [[nodiscard]] size_t length(size_t first, size_t end) const {
    size_t sum = 0;
    for (size_t at = first; at < end; ++at)
      sum += words_[at].text.size() + (has_space_between(words_, at + 1) ? 1 : 0);
    return sum;
  }

  bool break_at(const std::vector<size_t>& places) {
    for (const size_t at : places) words_[at].breaks = 1;
    return !places.empty();
  }

  [[nodiscard]] std::vector<size_t> outer_where(llvm::function_ref<bool(size_t)> test) const {
    std::vector<size_t> found;
    for (const size_t at : outer_) {
      if (at != first_ && words_[at].depth == words_[first_].depth && test(at)) found.push_back(at);
    }
    return found;
  }

  bool break_before(Tok kind) {
    return break_at(
        outer_where([&](size_t at) { return words_[at].kind == kind && words_[at].roles.is_infix; }));
  }

  /// For a line that holds several elements of a list that is already open.
  bool break_elements() {
    if (!words_[first_].roles.starts_element) return false;
    const std::vector<size_t> starts =
        outer_where([&](size_t at) { return words_[at].roles.starts_element; });
    size_t column = (words_[first_].depth + 2) * kIndentWidth;
    std::vector<size_t> filled;
    for (size_t i = 0; i <= starts.size(); ++i) {
      const size_t size = length(i == 0 ? first_ : starts[i - 1], i == starts.size() ? end_ : starts[i]);
      if (size > kShortElement + 2) return break_at(starts);
      column += size;
      if (column <= kLineWidth || i == 0) continue;
      filled.push_back(starts[i - 1]);
      column = ((words_[first_].depth + 2) * kIndentWidth) + size;
    }
    return break_at(filled.empty() ? starts : filled);
  }

  bool break_chain() {
    std::vector<size_t> calls = outer_where([&](size_t at) {
      return words_[at].kind == Tok::Dot &&
             (words_[at + 2].kind == Tok::OpenParen || words_[at + 2].kind == Tok::PathSep);
    });
    const bool has_operators = !outer_where([&](size_t at) { return words_[at].roles.is_infix; }).empty();
    if (calls.size() < 2 || has_operators) return false;
    return break_at(calls);
  }

  bool open_widest(llvm::function_ref<bool(const Word&)> is_candidate) {
    size_t best = 0;
    size_t best_length = 0;
    for (const size_t at : outer_) {
      // What is matched or assigned stays whole if the other side can open.
      if (words_[at].kind == Tok::FatArrow || words_[at].kind == Tok::Eq) best_length = 0;
      // Brackets around a single token gain little by opening.
      if (!is_whole(at) || !is_candidate(words_[at]) ||
          words_[at].partner <= at + (words_[at].roles.opens_block ? 1 : 2))
        continue;
      if (const size_t size = length(at, words_[at].partner); size > best_length) {
        best = at;
        best_length = size;
      }
    }
    return best != 0 && break_at({innermost(best) + 1});
  }

  /// In `Err(Error::new(…))` and `push(Point { … })`, it is the inner brackets that open.
  [[nodiscard]] size_t innermost(size_t opener) const {
    const size_t last = words_[opener].partner - 1;
    if (words_[opener].kind != Tok::OpenParen || !syntax::is_closer(words_[last].kind)) return opener;
    const size_t inner = words_[last].partner;
    const bool is_path = std::all_of(&words_[opener + 1], &words_[inner], [](const Word& it) {
      return syntax::is_segment(it.kind) || it.kind == Tok::PathSep || it.kind == Tok::Pipe;
    });
    const bool fits = (words_[first_].depth * kIndentWidth) + length(first_, inner) < kLineWidth;
    return is_path && fits && last > inner + 1 ? innermost(inner) : opener;
  }

  Words& words_;
  size_t first_;
  size_t end_;
  std::vector<size_t> outer_;
};

}  // namespace

bool wrap_line(Words& words, size_t first, size_t end) { return Wrapper(words, first, end).wrap(); }

}  // namespace tenure::tools::format
