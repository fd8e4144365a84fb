#pragma once

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "base/diagnostic.h"
#include "base/text.h"
#include "syntax/ast.h"

namespace tenure::sema {

/// Finds the known name that a misspelt one most likely stands for.
class Suggestion {
 public:
  explicit Suggestion(ast::Name written)
      : written_(written), distance_(std::max<unsigned>(1, written.symbol.text().size() / 3) + 1) {}

  void consider(Symbol name) {
    if (name.empty() || name == written_.symbol) return;
    const unsigned distance = llvm::StringRef(written_.symbol.text()).edit_distance_insensitive(name.text());
    // Ties go by spelling, since hash tables offer names in no fixed order.
    const bool wins_tie = distance == distance_ && !best_.empty() && name.text() < best_.text();
    if ((distance < distance_ && distance < std::min(name.text().size(), written_.symbol.text().size())) ||
        wins_tie) {
      best_ = name;
      distance_ = distance;
    }
  }

  /// Empty if none is near enough.
  [[nodiscard]] Symbol best() const { return best_; }

  void offer(Diagnostic& diagnostic) const {
    if (!best_.empty())
      diagnostic.help(concat("did you mean `", best_, "`?")).fix(written_.span, concat(best_));
  }

 private:
  ast::Name written_;
  unsigned distance_;
  Symbol best_;
};

}  // namespace tenure::sema
