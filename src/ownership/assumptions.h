#pragma once

#include <vector>

#include "ownership/frame.h"

namespace tenure::ownership {

/// A root that the views in some place lead to on entry.
struct Reached {
  NameId root;
  /// Every view on the way is exclusive, and the place itself is writable.
  bool is_writable;
};

/// The roots that a place leads to through any number of views, in the frame's current state.
std::vector<Reached> reachable_from(Frame& frame, const Place& place, bool is_writable);

/// What is assumed of a function whose code inference cannot see through: a foreign one, or an unsafe one.
class WorstCase {
 public:
  /// Records that it reads all that it is given, and writes all that it is given exclusively.
  explicit WorstCase(Frame& frame);

  /// Adds the views that it may have moved to the caller's slots that it can write.
  void move_views_outside();
  void move_views_into(Value result);

 private:
  struct Sources {
    LoansId all = LoansId::Empty;
    LoansId behind_raw = LoansId::Empty;
  };

  void add_sources(const Reached& holder);
  [[nodiscard]] LoansId moved_into(const Slot& slot) const;

  Frame& frame_;
  std::vector<Reached> given_;
  /// By the kind of view.
  llvm::DenseMap<uint32_t, Sources> sources_;
};

/// Reports a result that exceeds one of the function's contracts, then makes it hold all that the first
/// allows.
void pin_to_contracts(Frame& frame, Value result);

}  // namespace tenure::ownership
