#include "ownership/state.h"

#include <bit>

namespace tenure::ownership {

void States::reset() {
  nodes_.clear();
  nodes_.add({});
  joins_.clear();
}

State States::leaf(uint32_t key, LoansId loans) {
  if (loans == LoansId::None) return State::Empty;
  return nodes_.add({.prefix = key, .loans = loans, .roots = loans_.roots(loans), .size = 1});
}

State States::with_loans(State old, LoansId loans) {
  return nodes_[old].loans == loans ? old : leaf(nodes_[old].prefix, loans);
}

State States::with_children(State branch, State low, State high) {
  if (low == nodes_[branch].low && high == nodes_[branch].high) return branch;
  return link(low, high);
}

State States::link(State a, State b) {
  if (a == State::Empty || b == State::Empty) return a == State::Empty ? b : a;
  if (nodes_[a].prefix > nodes_[b].prefix) std::swap(a, b);
  const uint32_t split = std::bit_floor(nodes_[a].prefix ^ nodes_[b].prefix);
  return nodes_.add({.prefix = nodes_[a].prefix & ~(split | (split - 1)),
                     .split = split,
                     .low = a,
                     .high = b,
                     .roots = nodes_[a].roots.with(nodes_[b].roots),
                     .size = nodes_[a].size + nodes_[b].size});
}

LoansId States::find(State state, Key key) const {
  while (!nodes_[state].is_leaf())
    state = key.has(nodes_[state].split) ? nodes_[state].high : nodes_[state].low;
  return nodes_[state].prefix == key.bits ? nodes_[state].loans : LoansId::None;
}

State States::put(State state, Key key, LoansId loans) {
  const Node node = nodes_[state];
  if (state == State::Empty || !node.covers(key.bits)) return link(state, leaf(key.bits, loans));
  if (node.is_leaf()) return with_loans(state, loans);
  if (key.has(node.split)) return with_children(state, node.low, put(node.high, key, loans));
  return with_children(state, put(node.low, key, loans), node.high);
}

State States::rewrite(State state, uint32_t flags, NameId root, Rewrite change) {
  const Node node = nodes_[state];
  if (!node.roots.contains(root) || !node.may_have(flags)) return state;
  if (node.is_leaf()) return with_loans(state, change({node.prefix}, node.loans));
  const State low = rewrite(node.low, flags, root, change);
  return with_children(state, low, rewrite(node.high, flags, root, change));
}

/// Joins a tree with nothing: a local's slot keeps its loans, and a variant is no longer known.
State States::one_sided(State state, Rewrite alone) {
  const Node node = nodes_[state];
  if ((node.prefix & Key::kVariant) != 0) return State::Empty;
  if (!node.may_have(Key::kIncoming) && !node.may_have(Key::kVariant)) return state;
  if (node.is_leaf()) return with_loans(state, alone({node.prefix}, node.loans));
  const State low = join(node.low, State::Empty, alone);
  return with_children(state, low, join(node.high, State::Empty, alone));
}

State States::join(State a, State b, Rewrite alone) {
  constexpr uint32_t kWorthRemembering = 16;
  if (a == b) return a;
  if (nodes_[a].size + nodes_[b].size < kWorthRemembering) return join_nodes(a, b, alone);
  if (const auto known = joins_.find({a, b}); known != joins_.end()) return known->second;
  const State joined = join_nodes(a, b, alone);
  return joins_[{a, b}] = joined;
}

State States::join_nodes(State a, State b, Rewrite alone) {
  if (a == State::Empty || b == State::Empty) return one_sided(a == State::Empty ? b : a, alone);
  const Node left = nodes_[a];
  const Node right = nodes_[b];
  // Splits a tree that lies below `outer` into what goes with each of its children.
  auto halves = [](const Node& outer, State state, const Node& inner) -> std::pair<State, State> {
    if (inner.split == outer.split) return {inner.low, inner.high};
    if ((inner.prefix & outer.split) != 0) return {State::Empty, state};
    return {state, State::Empty};
  };
  if (left.split >= right.split && left.covers(right.prefix)) {
    // Giving `b` itself, rather than a copy, lets the joins that follow from it be remembered.
    if (left.is_leaf()) {
      const LoansId both = loans_.unite(left.loans, right.loans);
      return with_loans(both == left.loans ? a : b, both);
    }
    const auto [low, high] = halves(left, b, right);
    const State joined_low = join(left.low, low, alone);
    const State joined_high = join(left.high, high, alone);
    const bool is_same = joined_low == left.low && joined_high == left.high;
    return with_children(is_same || left.split != right.split ? a : b, joined_low, joined_high);
  }
  if (right.split > left.split && right.covers(left.prefix)) {
    const auto [low, high] = halves(right, a, left);
    const State joined_low = join(low, right.low, alone);
    return with_children(b, joined_low, join(high, right.high, alone));
  }
  const State kept = one_sided(a, alone);
  return link(kept, one_sided(b, alone));
}

void States::for_each(State state, uint32_t flags, llvm::function_ref<void(Key, LoansId)> visit) const {
  const Node node = nodes_[state];
  if (state == State::Empty || !node.may_have(flags)) return;
  if (node.is_leaf()) return visit({node.prefix}, node.loans);
  for_each(node.low, flags, visit);
  for_each(node.high, flags, visit);
}

}  // namespace tenure::ownership
