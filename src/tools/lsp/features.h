#pragma once

#include "tools/lsp/workspace.h"

namespace tenure::tools::lsp {

/// A request about one document.
struct Query {
  const json::Value& params;
  const Workspace& workspace;
  Analysis& analysis;
  const std::string& path;
  const SourceFile& file;

  [[nodiscard]] const Sources& sources() const { return analysis.sources(); }
  /// Of the position at that path in `params`.
  [[nodiscard]] uint32_t offset(llvm::StringRef position = "position") const {
    return file.start + index_at(file.text, member(params, position));
  }
  [[nodiscard]] bool holds(Span span) const {
    return file.start <= span.begin && span.end <= file.start + file.text.size();
  }
};

using Answer = llvm::Expected<json::Value>;

// navigation.cpp
Answer definition(const Query& query);
Answer references(const Query& query);
Answer highlights(const Query& query);
Answer rename(const Query& query);
Answer hover(const Query& query);
// completion.cpp
Answer completion(const Query& query);
// document.cpp
Answer symbols(const Query& query);
Answer formatting(const Query& query);
Answer quick_fixes(const Query& query);
Answer drop_hints(const Query& query);

/// Requires that its main span is known.
json::Value diagnostic_of(const Diagnostic& diagnostic, const Sources& sources);

}  // namespace tenure::tools::lsp
