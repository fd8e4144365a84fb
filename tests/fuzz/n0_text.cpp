#include "fuzz.h"
#include "n0/codec.h"
#include "n0/text.h"
#include "n0/verify.h"

void tenure::fuzz(const std::string& input) {
  if (!llvm::json::isUTF8(input)) return;
  Sources sources;
  Diagnostics diagnostics;
  n0::Program parsed;
  if (!n0::parse(sources.add("fuzz.txt", input), parsed, diagnostics)) return render(diagnostics, sources);
  n0::Program program;
  const std::vector<n0::Refusal> refusals = n0::load(n0::encode(parsed), std::nullopt, program);
  require(refusals.empty() || refusals[0].code != "Malformed", "packed text decodes");
}
