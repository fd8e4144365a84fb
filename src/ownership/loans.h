#pragma once

#include <vector>

#include "ownership/names.h"

namespace tenure::ownership {

/// A set of names. Equal sets may have different ids.
enum class LoansId : uint32_t { Empty = 0, None = kNoId };

/// Encloses the locals that some loans are rooted in, so that a search can pass them by. Homes and routes
/// have a range each, as a view is often made of an early local through a late one.
struct RootRanges {
  struct Range {
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;

    [[nodiscard]] bool contains(NameId root) const { return low <= index_of(root) && index_of(root) <= high; }
    [[nodiscard]] Range with(Range other) const {
      return {std::min(low, other.low), std::max(high, other.high)};
    }
  };
  Range homes;
  Range routes;

  [[nodiscard]] bool contains(NameId root) const { return homes.contains(root) || routes.contains(root); }
  [[nodiscard]] RootRanges with(RootRanges other) const {
    return {homes.with(other.homes), routes.with(other.routes)};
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
  [[nodiscard]] RootRanges roots(LoansId set) const { return sets_[set].roots; }

  LoansId of(NameId name);
  LoansId of(NameList names);
  /// Gives `a` itself if `b` adds nothing to it.
  LoansId unite(LoansId a, LoansId b);

 private:
  struct Set {
    List<NameId> names;
    RootRanges roots;
    bool is_ended = false;
    /// How many names can be put after these, where no other set has any.
    uint32_t room = 0;
  };

  LoansId add(List<NameId> sorted);
  LoansId append(LoansId first, LoansId second);

  const Names& names_;
  Store<LoansId, Set> sets_;
  llvm::BumpPtrAllocator memory_;
  Store<NameId, LoansId> singletons_;
};

}  // namespace tenure::ownership
