#include "syntax/foreign_words.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace tenure::syntax {
namespace {

struct Cure {
  /// A list of words.
  llvm::StringRef words;
  std::string_view cure;
};

constexpr Cure kCures[] = {
    {"inout sink",
     "a mode stands before a parameter's name, as in `inout x: T`; a call passes `&mut x` for `inout`, and "
     "just `x` for `sink`"},
    {"and or not", "the logical operators are `&&`, `||` and `!`"},
    {"elif elsif elseif", "write `else if`"},
    {"function func def fun", "a function starts with `fn`"},
    {"class", "declare a `struct`, and its methods in an `impl`"},
    {"interface", "write `trait`"},
    {"import include", "write `use`"},
    {"var auto", "write `let`, or `let mut` if it changes"},
    {"switch", "write `match`"},
    {"throw raise", "return an `Err`, or call `panic`"},
    {"?", "there is no `a ? b : c`; write `if a { b } else { c }`"},
};

}  // namespace

std::string_view cure_for_foreign_word(std::string_view before, std::string_view found) {
  size_t start = before.size();
  while (start > 0 && (llvm::isAlnum(before[start - 1]) || before[start - 1] == '_')) --start;
  const llvm::StringRef previous = before.ends_with(" ?") ? "?" : before.substr(start);
  for (const auto& [words, cure] : kCures) {
    const auto all = llvm::split(words, ' ');
    if (llvm::is_contained(all, previous) || llvm::is_contained(all, llvm::StringRef(found))) return cure;
  }
  return {};
}

}  // namespace tenure::syntax
