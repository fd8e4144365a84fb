#include "tools/lsp/publisher.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "tools/lsp/features.h"

namespace tenure::tools::lsp {
namespace {

/// For a fault that has no place in the source.
std::string at_start(const std::string& message) {
  const json::Value start = json::Object{{"line", 0}, {"character", 0}};
  return text_of(json::Object{{"range", json::Object{{"start", start}, {"end", start}}},
                              {"severity", 1},
                              {"source", "tenure"},
                              {"message", json::fixUTF8(message)}});
}

auto by_uri(const std::vector<Diagnostic>& diagnostics, const Sources& sources, const std::string& document) {
  std::map<std::string, std::vector<std::string>> found;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (const Span span = diagnostic.labels.front().span; span.is_known()) {
      found[text_member(location_of(span, sources), "uri")].push_back(
          text_of(diagnostic_of(diagnostic, sources)));
    } else {
      found[uri_of(document)].push_back(at_start(diagnostic.message));
    }
  }
  return found;
}

}  // namespace

void Publisher::note_edit() {
  is_behind_ = true;
  for (const std::string& path : llvm::make_first_range(workspace_.documents().texts))
    owed_.insert(uri_of(path));
}

void Publisher::catch_up(const std::function<bool()>& is_unwanted) {
  if (!is_behind_) return;
  decltype(found_) complete;
  for (const std::string& path : llvm::make_first_range(workspace_.documents().texts)) {
    auto show = [&](const std::string& root, const std::vector<Diagnostic>& diagnostics,
                    const Sources& sources, Certainty certainty) {
      if (!found_.contains(root)) return;
      found_[root] = by_uri(diagnostics, sources, path);
      send(found_.size() == 1 ? certainty : Certainty::Partial);
    };
    llvm::Expected<Analysis*> analysis = workspace_.verdict_on(path, {show, is_unwanted});
    if (!analysis) {
      complete[path][uri_of(path)].push_back(at_start(toString(analysis.takeError())));
    } else if (*analysis == nullptr) {
      return;
    } else if (const std::string& root = (*analysis)->packages.at("").root_file; !complete.contains(root)) {
      found_[root] = complete[root] = by_uri((*analysis)->diagnostics, (*analysis)->sources(), path);
    }
  }
  found_ = std::move(complete);
  send(Certainty::Final);
  is_behind_ = false;
  workspace_.forget_unused_programs();
}

void Publisher::send(Certainty certainty) {
  ByUri all;
  for (const ByUri& program : llvm::make_second_range(found_)) {
    for (const auto& [uri, diagnostics] : program) {
      // Two programs may share a file.
      std::vector<std::string>& list = all[uri];
      const std::set<std::string> known(list.begin(), list.end());
      llvm::copy_if(diagnostics, std::back_inserter(list),
                    [&](const std::string& it) { return !known.contains(it); });
    }
  }
  for (const std::string& uri : llvm::make_first_range(shown_)) all[uri];
  for (const std::string& uri : owed_) all[uri];
  for (auto& [uri, diagnostics] : all) {
    if (diagnostics == shown_[uri] && (certainty == Certainty::Partial || !owed_.contains(uri))) continue;
    owed_.erase(uri);
    Connection::send_text(
        concat(R"({"jsonrpc":"2.0","method":"textDocument/publishDiagnostics","params":{"uri":)",
               text_of(uri), R"(,"diagnostics":[)", llvm::join(diagnostics, ","), "]}}"));
    shown_[uri] = std::move(diagnostics);
  }
  std::erase_if(shown_, [](const auto& entry) { return entry.second.empty(); });
}

}  // namespace tenure::tools::lsp
