#pragma once

#include <llvm/ADT/BitVector.h>

#include <optional>
#include <utility>
#include <vector>

#include "core/program.h"

namespace tenure::core {

/// Whether the operation may run other code, which is given the moved operands even if it panics.
inline bool runs_code(Op op) { return op == Op::Call || op == Op::Drop; }
/// Whether finding the instruction's places, or its operation itself, may fault.
bool may_fault(const Program& program, const Function& function, const Instruction& instruction);
/// Whether a panic can start at the instruction, so that it needs a panic block. Every call counts.
bool may_panic(const Program& program, const Function& function, const Instruction& instruction);

/// Visits the target of each edge out of a block, panic edges first. In a mutable block it may redirect them.
template <typename SomeBlock, typename Visit>
void for_each_successor(SomeBlock& block, Visit visit) {
  for (auto& instruction : block.instructions) {
    if (instruction.on_panic != BlockId::None) visit(instruction.on_panic);
  }
  if (block.exit.on_panic != BlockId::None) visit(block.exit.on_panic);
  for (auto& target : block.exit.targets) visit(target);
}

/// The reachable blocks in reverse postorder: each comes before its successors, except along back edges.
class BlockOrder {
 public:
  explicit BlockOrder(const Body& body);

  [[nodiscard]] List<BlockId> blocks() const { return blocks_; }
  /// A block's index in `blocks()`; kNoId if it is unreachable.
  [[nodiscard]] uint32_t position(BlockId block) const { return positions_[index_of(block)]; }
  [[nodiscard]] uint32_t block_count() const { return static_cast<uint32_t>(positions_.size()); }

 private:
  llvm::SmallVector<BlockId, 32> blocks_;
  llvm::SmallVector<uint32_t, 32> positions_;
};

/// The state on entry to each block; none for a block that no state reaches.
template <typename State>
using EntryStates = Store<BlockId, std::optional<State>>;

/// Solves a forward dataflow problem.
///
/// - `transfer(block, state, flow)` runs a block on its own copy of the entry state, and calls
///   `flow(target, state)` for each edge that can be taken. It must be monotone.
/// - `join(into, from)` merges two states and says whether `into` changed.
///
/// It sweeps the blocks in order rather than restarting at each back edge, so that a long row of loops costs
/// no more sweeps than one loop.
template <typename State, typename Transfer, typename Join>
EntryStates<State> solve_forward(const BlockOrder& order, const State& entry, Transfer transfer, Join join) {
  EntryStates<State> states(order.block_count());
  llvm::BitVector pending(order.blocks().size());
  auto flow = [&](BlockId target, const State& state) {
    std::optional<State>& known = states[target];
    if (!known) {
      known = state;
    } else if (!join(*known, state)) {
      return;
    }
    pending.set(order.position(target));
  };
  flow(BlockId::Entry, entry);
  while (pending.any()) {
    for (int next = pending.find_first(); next >= 0; next = pending.find_next(next)) {
      pending.reset(next);
      const BlockId block = order.blocks()[next];
      transfer(block, State(*states[block]), flow);
    }
  }
  return states;
}

}  // namespace tenure::core
