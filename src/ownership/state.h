#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "ownership/loans.h"

namespace tenure::ownership {

/// Identifies an entry of a state: a slot's number, or a known variant's, under bits that sort like with
/// like.
struct Key {
  /// Only these are ended by a read.
  static constexpr uint32_t kExclusive = 1U << 31;
  /// A slot of a parameter or an outside root. Without an entry it holds what it did on entry.
  static constexpr uint32_t kIncoming = 1U << 30;
  /// A known variant. Without an entry it is not known.
  static constexpr uint32_t kVariant = 1U << 29;
  static constexpr uint32_t kPinned = 1U << Names::kSlotBits;

  uint32_t bits;

  [[nodiscard]] bool has(uint32_t flag) const { return (bits & flag) != 0; }
  [[nodiscard]] uint32_t number() const { return bits & (kPinned - 1); }
};

/// A map from keys to loans. It never changes, so keeping one for each block costs only their differences.
enum class State : uint32_t { Empty = 0 };

/// The states of one function, as big-endian Patricia trees that share their nodes.
class States {
 public:
  /// Gives an entry's new loans, or None to remove it.
  using Rewrite = llvm::function_ref<LoansId(Key, LoansId)>;

  explicit States(Loans& loans) : loans_(loans) {}

  void reset();

  /// None if there is no entry.
  [[nodiscard]] LoansId find(State state, Key key) const;
  /// None removes the entry.
  State put(State state, Key key, LoansId loans);
  /// Rewrites at least the entries that have all of `flags` and a loan rooted in the local `root`.
  State rewrite(State state, uint32_t flags, NameId root, Rewrite change);
  /// Unites the entries of both. `alone` rewrites those with kIncoming that only one has.
  /// Gives `a` itself if `b` adds nothing to it.
  State join(State a, State b, Rewrite alone);
  void for_each(State state, uint32_t flags, llvm::function_ref<void(Key, LoansId)> visit) const;

  [[nodiscard]] bool may_have_root(State state, NameId root) const {
    return nodes_[state].roots.contains(root);
  }

 private:
  struct Node {
    /// A leaf's key, or the bits above `split` that all keys below have in common.
    uint32_t prefix = 0;
    /// The highest bit in which the keys below differ; 0 in a leaf.
    uint32_t split = 0;
    State low = State::Empty;
    State high = State::Empty;
    LoansId loans = LoansId::None;
    RootRanges roots;
    uint32_t size = 0;

    [[nodiscard]] bool is_leaf() const { return split == 0; }
    /// The bits in which the keys below may differ.
    [[nodiscard]] uint32_t free_bits() const { return is_leaf() ? 0 : split | (split - 1); }
    [[nodiscard]] bool covers(uint32_t key) const { return (key & ~free_bits()) == prefix; }
    [[nodiscard]] bool may_have(uint32_t flags) const { return ((prefix | free_bits()) & flags) == flags; }
  };

  State leaf(uint32_t key, LoansId loans);
  State with_loans(State leaf, LoansId loans);
  State with_children(State branch, State low, State high);
  /// Requires that neither tree covers a key of the other.
  State link(State a, State b);
  State join_nodes(State a, State b, Rewrite alone);
  State one_sided(State state, Rewrite alone);

  Loans& loans_;
  Store<State, Node> nodes_;
  /// Many edges may bring much the same large tree to one block.
  llvm::DenseMap<std::pair<State, State>, State> joins_;
};

}  // namespace tenure::ownership
