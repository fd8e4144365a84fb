#pragma once

#include <map>
#include <memory>
#include <string>

#include "driver/compilation.h"
#include "tools/disk.h"
#include "tools/lsp/protocol.h"

namespace tenure::tools::lsp {

/// The editor's open documents by path, over the files on disk.
class Documents : public Disk {
 public:
  llvm::ErrorOr<std::string> read(const std::string& path) override;
  void set(const std::string& path, std::string text);

  std::map<std::string, std::string> texts;
};

/// A checked program, which keeps its mentions.
class Analysis {
 public:
  Analysis(Documents& documents, const driver::Packages& packages);

  [[nodiscard]] const Sources& sources() const { return compilation.sources(); }
  /// Null if the program does not read that file.
  [[nodiscard]] const SourceFile* file_at(const std::string& path) const;
  /// The `uri` and `range` of a span. For one in `std`, that file is written to the user's cache.
  [[nodiscard]] json::Object location_of(Span span) const;
  /// The protocol's WorkspaceEdit.
  [[nodiscard]] json::Value edit_for(const std::vector<Fix>& edits) const;

  driver::Packages packages;
  driver::Compilation compilation;
  std::vector<Diagnostic> diagnostics;
};

class Workspace {
 public:
  [[nodiscard]] const Documents& documents() const { return documents_; }
  void set_text(const std::string& path, std::string text);
  void close(const std::string& path);
  /// For when files have changed on disk.
  void forget_analyses() {
    if (!analyses_.empty()) stale_ = std::exchange(analyses_, {});
  }
  /// Freeing an analysis takes time, which is better spent once the user has an answer.
  void free_stale_analyses() { stale_.clear(); }

  /// Of the program that the file is a part of, or else of the file alone. It fails if the package does.
  llvm::Expected<Analysis&> analysis_of(const std::string& path);

 private:
  Analysis& analysis_from(const driver::Packages& packages);

  Documents documents_;
  /// By root file.
  std::map<std::string, std::unique_ptr<Analysis>> analyses_;
  decltype(analyses_) stale_;
};

/// Whether `path` is one of the copies of `std` that `location_of` makes.
bool is_library_copy(const std::string& path);

}  // namespace tenure::tools::lsp
