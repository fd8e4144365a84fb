#include <llvm/ADT/StringExtras.h>

#include <map>

#include "base/text.h"
#include "tools/explain/explain.h"
#include "tools/explain/lives.h"
#include "tools/facts.h"

namespace tenure::tools {
namespace {

/// Empty if it needs no mention.
std::string_view why_on_heap(core::HeapReason reason) {
  switch (reason) {
    case core::HeapReason::ChangesOutside: return "it may store memory outside the pool";
    case core::HeapReason::Shares: return "it may make or store into a share, or start a thread";
    case core::HeapReason::Rescues: return "`?` may carry an error out of the pool";
    case core::HeapReason::None:
    case core::HeapReason::Enclosed: break;
  }
  return "";
}

std::string explain(const driver::Compilation& compilation, core::FunctionId id) {
  const Sources& sources = compilation.sources();
  const core::Function& function = compilation.program().functions[id];
  std::string text = concat("fn ", function.name, "  (", sources.file_at(function.span.begin).path, ':',
                            sources.position(function.span.begin).line, ")\n");
  const std::vector<std::string> summary =
      describe_summary(compilation.program(), *compilation.summaries(), id);
  for (const std::string& phrase : summary) text += concat("  ", phrase, '\n');
  if (summary.empty()) text += "  touches nothing of its caller's\n";

  std::map<uint32_t, std::vector<std::string>> lines;
  for (const Moment& moment : moments_of(compilation.program(), function)) {
    if (moment.kind >= Moment::Kind::Moved)
      lines[sources.position(moment.span.end - 1).line].push_back(describe(moment));
  }
  for (const core::PooledStatement& statement : function.body->pooled) {
    const std::string_view why = why_on_heap(statement.reason);
    if (!why.empty())
      lines[sources.position(statement.span.begin).line].push_back(concat("runs on the heap, as ", why));
  }
  for (const auto& [line, phrases] : lines)
    text += concat("  line ", line, ": ", llvm::join(phrases, "; "), '\n');
  return text;
}

}  // namespace

std::string explain_as_text(const driver::Compilation& compilation, List<core::FunctionId> functions) {
  return llvm::join(llvm::map_range(functions, [&](core::FunctionId id) { return explain(compilation, id); }),
                    "\n");
}

}  // namespace tenure::tools
