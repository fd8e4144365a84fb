#pragma once

#include <llvm/ADT/SmallVector.h>

#include "sema/traits/solver.h"

namespace tenure::sema {

/// The bounds that a body must meet. Each waits until one of its variables changes.
class Obligations {
 public:
  Obligations(Context& context, Inference& inference, Solver& solver)
      : context_(context), inference_(inference), solver_(solver) {}

  void add(const Predicate& goal);
  void add(List<Predicate> goals);
  /// Solves what can be solved now, and reports what cannot hold.
  void settle();
  /// Tries each one again, whether or not a variable has changed.
  void retry_all();
  /// Those that wait for a variable. Requires a `settle` since the last change.
  Predicates waiting_for(Ty variable) const;
  [[nodiscard]] bool has_failed() const { return last_reported_.is_known(); }
  /// One that is still open, or null.
  [[nodiscard]] const Predicate* first_open() const;

 private:
  enum class State : uint8_t { Ready, Waiting, Done };
  struct Entry {
    Predicate goal;
    State state;
  };

  void wake_changed();
  void attempt(uint32_t index);
  void wait_for_variables(Ty type, uint32_t index);

  Context& context_;
  Inference& inference_;
  Solver& solver_;
  llvm::SmallVector<Entry, 16> entries_;
  llvm::SmallVector<uint32_t, 16> ready_;
  llvm::DenseMap<uint32_t, llvm::SmallVector<uint32_t, 2>> waiters_;
  size_t changes_seen_ = 0;
  Span last_reported_;
};

/// Reports a goal that does not hold.
void report_unmet(Context& context, Inference& inference, Solver& solver, const Predicate& goal);

}  // namespace tenure::sema
