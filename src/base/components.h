#pragma once

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/arena.h"
#include "base/store.h"

namespace tenure {

/// Calls `visit(members, is_cycle)` for each strongly connected component of a graph, after those that it
/// leads to. `successors(node, out)` appends to a vector. Tarjan's algorithm, without native recursion.
template <typename Id, typename Successors, typename Visit>
void for_each_component(uint32_t node_count, Successors successors, Visit visit) {
  constexpr uint32_t kUnseen = 0;
  constexpr uint32_t kDone = UINT32_MAX;
  struct Open {
    Id node;
    uint32_t first_edge;
    uint32_t lowest;
    bool has_loop = false;
  };
  // A node's rank is its height on `members` while it is there.
  Store<Id, uint32_t> ranks(node_count, kUnseen);
  std::vector<Open> path;
  std::vector<Id> edges;
  std::vector<Id> members;

  auto enter = [&](Id node) {
    members.push_back(node);
    ranks[node] = static_cast<uint32_t>(members.size());
    path.push_back({node, static_cast<uint32_t>(edges.size()), ranks[node]});
    successors(node, edges);
  };
  auto leave = [&] {
    const Open left = path.back();
    path.pop_back();
    if (left.lowest < ranks[left.node]) {
      path.back().lowest = std::min(path.back().lowest, left.lowest);
      return;
    }
    const List<Id> component = List<Id>(members).drop_front(left.lowest - 1);
    for (const Id member : component) ranks[member] = kDone;
    visit(component, left.has_loop || component.size() > 1);
    members.resize(left.lowest - 1);
  };

  for (const Id start : ranks.ids()) {
    if (ranks[start] == kUnseen) enter(start);
    while (!path.empty()) {
      Open& top = path.back();
      if (edges.size() == top.first_edge) {
        leave();
        continue;
      }
      const Id next = edges.back();
      edges.pop_back();
      top.has_loop |= next == top.node;
      if (ranks[next] == kUnseen) {
        enter(next);
      } else {
        top.lowest = std::min(top.lowest, ranks[next]);
      }
    }
  }
}

}  // namespace tenure
