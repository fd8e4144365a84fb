#include "fuzz.h"
#include "syntax/parse.h"

void tenure::fuzz(const std::string& input) {
  if (!llvm::json::isUTF8(input)) return;
  Sources sources;
  Diagnostics diagnostics;
  Arena arena;
  syntax::parse_file(sources.add("fuzz.tn", input), syntax::Bodies::Parse, arena, diagnostics);
  render(diagnostics, sources);
}
