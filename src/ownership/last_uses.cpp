#include "ownership/last_uses.h"

#include <llvm/ADT/STLExtras.h>

namespace tenure::ownership {

LastUses::LastUses(const core::Body& body) : order_(body), uses_(body.locals.size()) {
  Point now;
  auto note = [&](core::PlaceId place) {
    Uses& uses = uses_[body.places[place].local];
    uses.first_block = std::min(uses.first_block, now.first);
    uses.last = now;
  };
  for (const core::BlockId id : order_.blocks()) {
    const core::Block& block = body.blocks[id];
    now = {order_.position(id), 0};
    for (const core::Instruction& instruction : block.instructions) {
      for (const core::Operand& operand : body.operands_of(instruction)) {
        if (operand.is_place() && instruction.op != core::Op::End) note(operand.place());
      }
      if (instruction.result != core::PlaceId::None) note(instruction.result);
      ++now.second;
    }
    if (core::has_subject(block.exit.kind) && block.exit.subject.is_place()) note(block.exit.subject.place());
    core::for_each_successor(block, [&](core::BlockId target) {
      if (order_.position(target) <= now.first) loops_.emplace_back(order_.position(target), now.first);
    });
  }
  llvm::sort(loops_);
}

bool LastUses::is_past(core::LocalId local, core::BlockId block, uint32_t position) {
  Uses& uses = uses_[local];
  if (!std::exchange(uses.counts_loops, true)) {
    // From a loop that starts no later than the local's first use, the way to any use assigns it first.
    for (auto loop = llvm::upper_bound(loops_, std::pair(uses.first_block, kNoId));
         loop != loops_.end() && loop->first <= uses.last.first; ++loop) {
      uses.last = std::max(uses.last, Point(loop->second, kNoId));
    }
  }
  return uses.last < Point(order_.position(block), position);
}

}  // namespace tenure::ownership
