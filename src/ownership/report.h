#pragma once

#include <map>

#include "base/diagnostic.h"
#include "ownership/history.h"

namespace tenure::ownership {

/// Turns the problems of functions into errors: one for each cause, at a line of the user's.
class Reporter {
 public:
  Reporter(const core::Program& program, Summaries& summaries)
      : program_(program), histories_(program, summaries) {}

  /// Looks into a function whose analysis met a problem. Returns whether it is refused.
  bool examine(core::FunctionId function);
  void finish(Diagnostics& diagnostics);

 private:
  struct Finding {
    Diagnostic diagnostic;
    /// Findings that have one of these in common have one cause.
    llvm::SmallVector<Span, 3> causes;
  };

  void blame_user(const core::Function& function, Finding& finding) const;

  const core::Program& program_;
  Histories histories_;
  /// By rank: of those with one cause, the first is told.
  std::multimap<unsigned, Finding> findings_;
};

}  // namespace tenure::ownership
