#include "ownership/loans.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <iterator>

namespace tenure::ownership {

void Loans::reset() {
  sets_.clear();
  sets_.add({});
  memory_.Reset();
  singletons_.clear();
}

LoansId Loans::add(List<NameId> sorted) {
  Set set{.names = sorted.copy(memory_), .is_ended = names_[sorted.front()].part.kind == PartKind::Ended};
  for (const NameId name : sorted) {
    const NameId root = names_[name].root;
    RootRanges::Range& range = names_[name].is_route() ? set.roots.routes : set.roots.homes;
    if (names_.is_local(root)) range = range.with({index_of(root), index_of(root)});
  }
  return sets_.add(set);
}

LoansId Loans::of(NameId name) {
  if (index_of(name) >= singletons_.size()) singletons_.resize(names_.size(), LoansId::None);
  if (singletons_[name] == LoansId::None) singletons_[name] = add(name);
  return singletons_[name];
}

LoansId Loans::of(NameList names) {
  llvm::sort(names);
  names.erase(llvm::unique(names), names.end());
  if (names.empty()) return LoansId::Empty;
  return names.size() == 1 ? of(names.front()) : add(names);
}

/// The result shares its start with `first` if it can, so that a set grown one name at a time takes linear
/// space.
LoansId Loans::append(LoansId first, LoansId second) {
  Set both = sets_[first];
  const Set& more = sets_[second];
  const size_t size = both.names.size() + more.names.size();
  auto* names = const_cast<NameId*>(both.names.data());
  if (std::exchange(sets_[first].room, 0) < more.names.size()) {
    names = memory_.Allocate<NameId>(2 * size);
    llvm::copy(both.names, names);
    both.room = 2 * size - both.names.size();
  }
  llvm::copy(more.names, names + both.names.size());
  both.room -= more.names.size();
  both.names = {names, size};
  both.roots = both.roots.with(more.roots);
  return sets_.add(both);
}

LoansId Loans::unite(LoansId a, LoansId b) {
  if (a == b || b == LoansId::Empty) return a;
  if (a == LoansId::Empty) return b;
  if (is_ended(a) != is_ended(b)) return is_ended(a) ? a : b;
  const List<NameId> left = sets_[a].names;
  const List<NameId> right = sets_[b].names;
  if (left.data() == right.data()) return left.size() >= right.size() ? a : b;
  if (left.back() < right.front()) return append(a, b);
  if (right.back() < left.front()) return append(b, a);
  llvm::SmallVector<NameId, 16> both;
  std::set_union(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(both));
  if (both.size() == left.size()) return a;
  return both.size() == right.size() ? b : add(both);
}

}  // namespace tenure::ownership
