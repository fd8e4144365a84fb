// Finding the members of a formatted impl by the starts of its lines.

#include <llvm/ADT/StringExtras.h>

#include "syntax/parse.h"

namespace tenure::syntax {
namespace {

/// Empty unless the line starts a member's declaration.
llvm::StringRef declared_name(llvm::StringRef line) {
  if (line.consume_front("pub")) line = line.split(' ').second;
  line.consume_front("unsafe ");
  if (!line.consume_front("fn ") && !line.consume_front("const fn ") && !line.consume_front("const ") &&
      !line.consume_front("type "))
    return {};
  return line.take_while([](char byte) { return llvm::isAlnum(byte) || byte == '_'; });
}

}  // namespace

List<SkimmedMember> skim_members(const SourceFile& file, Span members, Arena& arena) {
  const llvm::StringRef text(file.text.data() + (members.begin - file.start), members.end - members.begin);
  llvm::SmallVector<SkimmedMember, 64> found;
  const char* preamble = nullptr;
  for (size_t end = text.find('\n'); end != llvm::StringRef::npos; end = text.find('\n', end + 1)) {
    llvm::StringRef line = text.drop_front(end + 1);
    if (!line.consume_front("    ") || line.starts_with(' ')) continue;
    const llvm::StringRef name = declared_name(line);
    if (preamble == nullptr && (!name.empty() || line.starts_with('#') || line.starts_with("///")))
      preamble = line.data();
    if (name.empty()) continue;
    found.push_back({Symbol(name), members.begin + static_cast<uint32_t>(preamble - text.data())});
    preamble = nullptr;
  }
  return arena.copy(found);
}

}  // namespace tenure::syntax
