#pragma once

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <vector>

#include "base/diagnostic.h"

namespace tenure::tools::lsp {

/// How the text of a program differs from that of an earlier compilation.
class Revision {
 public:
  /// The least run of a file's bytes that holds all its differences.
  struct Change {
    Span before;
    Span after;
  };

  Revision(const Sources& before, const Sources& after);

  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }
  [[nodiscard]] bool has_same_files() const { return has_same_files_; }
  /// An earlier diagnostic as it lies in the new text. None if the text that it shows has changed.
  [[nodiscard]] std::optional<Diagnostic> carry(Diagnostic diagnostic) const;

 private:
  struct File {
    uint32_t start;
    std::optional<Change> change;
  };

  [[nodiscard]] std::optional<Span> carry(Span span) const;

  const Sources& before_;
  /// By their earlier start.
  llvm::DenseMap<uint32_t, File> files_;
  std::vector<Change> changes_;
  bool has_same_files_ = true;
};

/// Whether they overlap, or one ends where the other begins.
inline bool touches(Span a, Span b) { return a.begin <= b.end && b.begin <= a.end; }

/// Not `std`, and not written by the compiler.
inline bool is_users(const SourceFile& file) { return !file.is_library && !file.origin.is_known(); }

}  // namespace tenure::tools::lsp
