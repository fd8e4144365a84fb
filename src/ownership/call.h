#pragma once

#include <llvm/ADT/DenseMap.h>

#include "ownership/arguments.h"

namespace tenure::ownership {

/// Applies a callee's summary to the arguments, by the six steps of docs/views.md.
class Call {
 public:
  /// Does all but change the slots that the callee outputs.
  Call(Frame& frame, Arguments& arguments, core::FunctionId callee);

  [[nodiscard]] bool can_return() const { return summary_.can_return; }
  /// The state in which a panic of the callee arrives.
  [[nodiscard]] State unwound();
  /// Brings the frame to the state after the return, and gives the result.
  Value finish(bool only_adds = false);
  /// Visits what each view that the callee follows holds.
  void for_each_used(llvm::function_ref<void(ViewKind, LoansId)> visit);

 private:
  /// A root of the summary, in the caller's terms.
  struct Root {
    core::TypeId type = core::TypeId::None;
    uint32_t argument = 0;
    /// How the caller would write it; None if no access as written can conflict with it.
    NameId written = NameId::None;
    /// Of the views that lead to it, unless it is a parameter.
    ViewKind kind{0};
    /// None until it is needed.
    LoansId loans = LoansId::None;
    /// Those of `loans` that no shared view leads to.
    LoansId writable = LoansId::None;
  };

  /// What one slot gains.
  struct Change {
    PathId root;
    uint32_t slot;
    LoansId loans = LoansId::Empty;
  };
  using Changes = llvm::SmallVector<Change, 4>;

  void take_values();
  [[nodiscard]] bool needs_exclusive_views(uint32_t argument);
  void do_effects(List<PathId> paths, Claim claim);
  void record_effects(List<PathId> paths, Claim claim);
  void claim(Claim claim, PathId path);

  Root root(PathId path);
  Root describe_root(PathId path);
  NameId written_behind(const Root& holder, uint32_t slot);
  NameId written(NameId base, PathId path);
  NameId extend(NameId base, PathId path);
  const Root& bound(PathId root);
  LoansId loans_of(PathId root) { return bound(root).loans; }
  LoansId held_in(PathId root, uint32_t slot);
  [[nodiscard]] bool gets_at(PathId root, core::TypeId type, uint32_t slot) const;
  void find_beyond(PathId last);
  LoansId rename(PathId loan, ViewKind held);

  Changes changes(List<Output> outputs);
  void apply(const Changes& changes);
  [[nodiscard]] bool is_result(PathId root) const { return paths_[root].part == Part{PartKind::Local, 0}; }

  Frame& frame_;
  Arguments& arguments_;
  const core::Function& callee_;
  const Summary& summary_;
  Paths& paths_;
  llvm::SmallDenseMap<PathId, Root, 4> roots_;
  /// The Entry roots whose Beyond roots have been bound.
  llvm::SmallVector<PathId, 2> searched_;
  Changes on_return_;
  Changes on_unwind_;
};

}  // namespace tenure::ownership
