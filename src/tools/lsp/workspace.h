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

/// A program, checked as far as the request says.
class Analysis {
 public:
  Analysis(Documents& documents, driver::Request request);

  [[nodiscard]] const Sources& sources() const { return compilation.sources(); }
  /// Null if the program does not read that file.
  [[nodiscard]] const SourceFile* file_at(const std::string& path) const;

  driver::Packages packages;
  driver::Compilation compilation;
  std::vector<Diagnostic> diagnostics;
};

enum class Certainty : uint8_t {
  Partial,  ///< only a part was checked, and the edit may well matter to the rest
  Likely,   ///< the declarations and summaries of that part are as they were
  Final,
};

/// Hears of a program's diagnostics before all of it is checked, and may call the rest off.
struct Listener {
  std::function<void(const std::string& root, const std::vector<Diagnostic>&, const Sources&, Certainty)>
      show;
  std::function<bool()> is_unwanted;
};

class Workspace {
 public:
  [[nodiscard]] const Documents& documents() const { return documents_; }
  void set_text(const std::string& path, std::string text);
  void close(const std::string& path);
  /// For when files have changed on disk.
  void outdate_analyses();
  /// Those that nobody has asked about since the last edit.
  void forget_unused_programs();
  /// Freeing an analysis takes time, so a few may wait while the user does.
  void free_stale_analyses(bool is_in_a_hurry) {
    if (!is_in_a_hurry || stale_.size() > 2) stale_.clear();
  }

  /// What `tenure check` finds in the program that the file is a part of, or else in the file alone. It fails
  /// if the package does, and is null if the listener called it off.
  llvm::Expected<Analysis*> verdict_on(const std::string& path, const Listener& listener = {});
  /// Of a program that read the file, perhaps before the last edit. Null if none did.
  Analysis* last_verdict_on(const std::string& path);
  /// The same program with its mentions and exact summaries, which only some requests need.
  Analysis& index_of(const Analysis& verdict);

 private:
  struct Program {
    std::unique_ptr<Analysis> verdict;
    /// If not, the verdict is what the next one is compared with.
    bool is_current = false;
    std::unique_ptr<Analysis> index;
  };

  Analysis* verdict_from(const driver::Packages& packages, const Listener& listener);

  Documents documents_;
  /// By root file.
  std::map<std::string, Program> programs_;
  std::vector<std::unique_ptr<Analysis>> stale_;
};

/// The `uri` and `range` of a span. For one in `std`, that file is written to the user's cache.
json::Object location_of(Span span, const Sources& sources);
/// The protocol's WorkspaceEdit.
json::Value edit_for(const std::vector<Fix>& edits, const Sources& sources);

/// Whether `path` is one of the copies of `std` that `location_of` makes.
bool is_library_copy(const std::string& path);

}  // namespace tenure::tools::lsp
