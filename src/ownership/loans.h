#pragma once

#include <vector>

#include "ownership/names.h"

namespace tenure::ownership {

/// A set of names. Equal sets may have different ids.
enum class LoansId : uint32_t { Empty = 0, None = kNoId };

/// Encloses the locals that some loans are rooted in, so that a search can pass them by.
struct RootRange {
  uint32_t low = UINT32_MAX;
  uint32_t high = 0;

  [[nodiscard]] bool contains(NameId root) const { return low <= index_of(root) && index_of(root) <= high; }
  [[nodiscard]] RootRange with(RootRange other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

/// The sets of loans of one function. A set never changes, and holds either places or Ended marks.
class Loans {
 public:
  explicit Loans(const Names& names) : names_(names) {}

  void reset();

  /// Valid until the next reset.
  List<NameId> operator[](LoansId set) const { return sets_[set].names; }
  [[nodiscard]] bool is_ended(LoansId set) const { return sets_[set].is_ended; }
  [[nodiscard]] RootRange roots(LoansId set) const { return sets_[set].roots; }

  LoansId of(NameId name);
  LoansId of(NameList names);
  /// Gives `a` itself if `b` adds nothing to it.
  LoansId unite(LoansId a, LoansId b);

 private:
  struct Set {
    List<NameId> names;
    RootRange roots;
    bool is_ended = false;
  };

  LoansId add(List<NameId> sorted);

  const Names& names_;
  Store<LoansId, Set> sets_;
  llvm::BumpPtrAllocator memory_;
  Store<NameId, LoansId> singletons_;
};

}  // namespace tenure::ownership
