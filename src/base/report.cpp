#include "base/report.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>

#include <map>
#include <set>
#include <tuple>

namespace tenure {
namespace {

Span as_written(Span span, const Sources& sources) {
  while (span.is_known() && sources.file_at(span.begin).origin.is_known()) {
    span = sources.file_at(span.begin).origin;
  }
  return span;
}

bool lies_in(Span shadow, const Diagnostic& diagnostic) {
  const uint32_t at = diagnostic.labels.front().span.begin;
  return shadow == kEverywhere || (shadow.begin <= at && at < shadow.end);
}

void write_span(llvm::json::OStream& json, Span span, const Sources& sources) {
  const Position begin = sources.position(span.begin);
  const Position end = sources.position(span.end);
  json.attribute("file", llvm::json::fixUTF8(sources.file_at(span.begin).path));
  json.attribute("line", begin.line);
  json.attribute("column", begin.column);
  json.attribute("end_line", end.line);
  json.attribute("end_column", end.column);
}

}  // namespace

std::vector<Diagnostic> presentable(const Diagnostics& diagnostics, const Sources& sources) {
  auto is_derived = [&](const Diagnostic& it) {
    return as_written(it.labels[0].span, sources) != it.labels[0].span;
  };
  std::set<std::string_view> written;
  std::vector<Span> shadows;
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    if (!is_derived(diagnostic)) written.insert(diagnostic.message);
    if (diagnostic.shadow.is_known()) shadows.push_back(diagnostic.shadow);
  }
  std::multimap<uint32_t, Diagnostic> shown;
  std::set<std::tuple<uint32_t, uint32_t, std::string_view, std::string>> seen;
  for (Diagnostic diagnostic : diagnostics.all()) {
    // Derived code repeats the faults of the item that it is made from.
    if (is_derived(diagnostic) && written.contains(diagnostic.message)) continue;
    for (Label& label : diagnostic.labels) label.span = as_written(label.span, sources);
    std::erase_if(diagnostic.fixes,
                  [&](const Fix& fix) { return as_written(fix.span, sources) != fix.span; });
    auto covers = [&](Span shadow) { return lies_in(shadow, diagnostic); };
    if (!diagnostic.shadow.is_known() && llvm::any_of(shadows, covers)) continue;
    const Span main = diagnostic.labels.front().span;
    if (seen.emplace(main.begin, main.end, diagnostic.code, diagnostic.message).second) {
      shown.emplace(main.begin, std::move(diagnostic));
    }
  }
  const auto in_order = llvm::make_second_range(shown);
  return {in_order.begin(), in_order.end()};
}

std::string render_json(const Diagnostic& diagnostic, const Sources& sources) {
  std::string line;
  llvm::raw_string_ostream out(line);
  llvm::json::OStream json(out);
  auto located = [&](Span span, llvm::StringRef key, const std::string& text) {
    if (!span.is_known()) return;
    json.object([&] {
      write_span(json, span, sources);
      json.attribute(key, llvm::json::fixUTF8(text));
    });
  };
  json.object([&] {
    json.attribute("severity", diagnostic.severity == Severity::Error ? "error" : "warning");
    json.attribute("code", llvm::StringRef(diagnostic.code));
    json.attribute("message", llvm::json::fixUTF8(diagnostic.message));
    json.attributeArray("spans", [&] {
      for (const Label& label : diagnostic.labels) located(label.span, "label", label.text);
    });
    json.attribute("help", llvm::json::fixUTF8(diagnostic.cure));
    json.attributeArray("fixes", [&] {
      for (const Fix& fix : diagnostic.fixes) located(fix.span, "replacement", fix.replacement);
    });
  });
  return line + '\n';
}

}  // namespace tenure
