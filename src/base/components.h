#pragma once

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <vector>

#include "base/arena.h"
#include "base/store.h"

namespace tenure {

/// Calls `visit(members, is_cycle)` for each strongly connected component that `roots` reach, after all those
/// that it reaches. `add_successors(node, list)` appends to `list`. This is Tarjan's algorithm, without
/// recursion, since chains of calls and of types may be of any length.
template <typename Id, typename Roots, typename AddSuccessors, typename Visit>
void for_each_component(uint32_t node_count, const Roots& roots, AddSuccessors add_successors, Visit visit) {
  struct Entered {
    Id node;
    uint32_t first_edge;
    uint32_t lowest;
    bool is_cycle;
  };
  constexpr uint32_t kUnseen = kNoId;
  constexpr uint32_t kDone = kNoId - 1;
  Store<Id, uint32_t> positions(node_count, kUnseen);
  std::vector<Id> open;
  std::vector<Id> edges;
  std::vector<Entered> path;

  auto enter = [&](Id node) {
    positions[node] = open.size();
    open.push_back(node);
    path.push_back({node, static_cast<uint32_t>(edges.size()), positions[node], false});
    add_successors(node, edges);
  };
  auto reach = [&](uint32_t position) {
    if (position == kDone) return;
    path.back().lowest = std::min(path.back().lowest, position);
    path.back().is_cycle = true;
  };
  auto leave = [&] {
    const Entered left = path.back();
    path.pop_back();
    if (left.lowest != positions[left.node]) return reach(left.lowest);
    const List<Id> members = List<Id>(open).drop_front(left.lowest);
    visit(members, left.is_cycle);
    for (const Id member : members) positions[member] = kDone;
    open.resize(left.lowest);
  };

  for (const Id root : roots) {
    if (positions[root] == kUnseen) enter(root);
    while (!path.empty()) {
      if (edges.size() == path.back().first_edge) {
        leave();
        continue;
      }
      const Id next = edges.back();
      edges.pop_back();
      positions[next] == kUnseen ? enter(next) : reach(positions[next]);
    }
  }
}

/// The same, for a whole graph.
template <typename Id, typename AddSuccessors, typename Visit>
void for_each_component(uint32_t node_count, AddSuccessors add_successors, Visit visit) {
  const auto all =
      llvm::map_range(llvm::seq(node_count), [](uint32_t index) { return static_cast<Id>(index); });
  for_each_component<Id>(node_count, all, add_successors, visit);
}

}  // namespace tenure
