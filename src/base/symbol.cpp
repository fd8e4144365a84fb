#include "base/symbol.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

namespace tenure {

Symbol::Symbol(std::string_view text) {
  if (text.empty()) return;
  constexpr unsigned kNamesInLibrary = 4096;
  static llvm::StringMap<std::string_view, llvm::BumpPtrAllocator> table(kNamesInLibrary);
  auto [entry, is_new] = table.try_emplace(text);
  if (is_new) entry->second = entry->first();
  text_ = &entry->second;
}

}  // namespace tenure
