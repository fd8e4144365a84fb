// Changes programs a word, a phrase or a line at a time. Changed bytes would seldom get past the parser.

#include "mutator.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

#include "base/text.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace tenure {
namespace {

using Text = std::string_view;

// clang-format off
/// What may take a phrase's place. `$` stands for the phrase.
constexpr Text kForms[] = {
    "&$", "&mut $", "*$", "-$", "!$", "($,)", "($, $)", "[$]", "[$; 2]", "[$; 0]", "{ $ }", "$?", "$.0", "$[0]",
    "$[..]", "$()", "$.clone()", "$.iter()", "$.into()", "$ as u8", "$ as *const u8", "$ + $", "$ == $", "$ = $",
    "$..$", "$ | $", "x @ $", "$ is _", "Some($)", "Box::new($)", "Rc::new($)", "drop($)", "f\"{$:?}\"", "|| $",
    "move || $", "(|| $)()", "|x| $", "recover(|| $)", "std::thread::spawn(|| $)", "pool { $ }", "unsafe { $ }",
    "loop { break $; }", "if true { $ } else { $ }", "match $ { x => x }", "{ let x = $; x }", "{ defer $; }",
    "for _ in 0..2 { $ }", "defer { $ }", "nodrop $", "return $", "break", "continue", "panic(1)", "mut $",
    "sink $", "inout $", "pub $", "const $", "#[nll_drop] $", "#[lexical_drop] $", "#[derive(Clone, Copy)] $",
    "Box<$>", "Vec<$>", "Option<$>", "Rc<$>", "dyn $", "impl $", "fn($) -> $", "impl Fn($)", "*mut $", "$<T>",
    "$::<_>", "$::Item", "<$ as Iterator>::Item", "$ from self", "_", "..", "()", "!", "[]", "Self", "self", "str",
    "i64", "u8", "f32", "u128", "0", "-1", "1.5", "'a'", "\"é\"", "true", "None", "18446744073709551615",
    "Vec::new()", "Default::default()"};
// clang-format on

bool is_in_word(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

std::vector<Text> words_of(Text text) {
  std::vector<Text> words;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    for (end = start; end < text.size() && is_in_word(text[end]);) ++end;
    if (text.substr(end, 2) == "//")
      end = std::min(text.find('\n', end), text.size());
    else if (end != start)
      words.push_back(text.substr(start, end - start));
  }
  return words;
}

/// Goes to the first of `stops` outside brackets, or to the end of the brackets around `start`.
Text balanced_from(Text text, size_t start, Text stops) {
  size_t end = start;
  for (int depth = 0; end < text.size() && (depth != 0 || !llvm::is_contained(stops, text[end])); ++end) {
    depth += llvm::is_contained(Text("([{"), text[end]) ? 1 : 0;
    if (llvm::is_contained(Text(")]}"), text[end]) && depth-- == 0) break;
  }
  return text.substr(start, end - start);
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  /// Takes what it puts into `text` from `donor`, which may be the same.
  std::string change(Text text, Text donor) {
    switch (below(10)) {
      case 0:
      case 1:
      case 2: return replaced(text, some_word(text), some_word(donor));
      case 3: return replaced(text, some_phrase(text), some_phrase(donor));
      case 4:
      case 5: return wrapped(text, below(3) == 0 ? some_word(text) : some_phrase(text));
      case 6: return replaced(text, some_line(text), "");
      case 7: return replaced(text, some_line(text).substr(0, 0), concat(some_line(donor), '\n'));
      case 8: return with_line_moved(text);
      default: return replaced(text, some_line(text), some_line(donor));
    }
  }

  size_t below(size_t bound) { return random_() % bound; }

 private:
  static std::string replaced(Text text, Text part, Text with) {
    const size_t start = part.data() - text.data();
    return concat(text.substr(0, start), with, text.substr(start + part.size()));
  }

  std::string wrapped(Text text, Text part) {
    std::string form;
    for (const char letter : kForms[below(std::size(kForms))])
      form += letter == '$' ? part : Text(&letter, 1);
    return replaced(text, part, form);
  }

  std::string with_line_moved(Text text) {
    const Text line = some_line(text);
    const std::string rest = replaced(text, line, "");
    return replaced(rest, some_line(rest).substr(0, 0), concat(line, '\n'));
  }

  Text some_word(Text text) {
    const std::vector<Text> words = words_of(text);
    return words.empty() ? text : words[below(words.size())];
  }

  Text some_phrase(Text text) {
    constexpr Text kStops[] = {",;\n", ",;\n={>", ",;\n .:<>"};
    return balanced_from(text, some_word(text).data() - text.data(), kStops[below(std::size(kStops))]);
  }

  /// With the lines of any block that it opens.
  Text some_line(Text text) {
    const size_t before = text.rfind('\n', some_word(text).data() - text.data());
    return balanced_from(text, before == Text::npos ? 0 : before + 1, "\n");
  }

  std::mt19937 random_;
};

/// Gives 0 if it finds no mutant.
size_t write_mutant(Text text, Text donor, uint8_t* out, size_t room, unsigned seed) {
  constexpr int kAttempts = 16;
  Mutator mutator(seed);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const std::string mutant = mutator.change(text, donor);
    if (mutant.size() <= room && mutant != text && is_well_written(mutant))
      return llvm::copy(mutant, out) - out;
  }
  return 0;
}

}  // namespace
}  // namespace tenure

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  const std::string text(data, data + size);
  const size_t written = seed % 16 == 0 ? 0 : tenure::write_mutant(text, text, data, room, seed);
  return written != 0 ? written : LLVMFuzzerMutate(data, size, room);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                            size_t other_size, uint8_t* out, size_t room, unsigned seed) {
  return tenure::write_mutant(std::string(data, data + size), std::string(other, other + other_size), out,
                              room, seed);
}
// NOLINTEND(readability-identifier-naming)
