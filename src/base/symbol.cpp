#include "base/symbol.h"

#include <llvm/Support/xxhash.h>

#include "base/arena.h"
#include "base/intern_table.h"

namespace tenure {

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  static InternTable<std::string_view> table(4096);
  static Arena arena;
  text_ = table.intern(
      llvm::xxh3_64bits(text), [&](std::string_view known) { return known == text; },
      [&] { return arena.make(arena.copy_text(text)); });
}

}  // namespace tenure
