#include "ownership/call_graph.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace tenure::ownership {
namespace {

using core::FunctionId;
using core::PlaceId;

/// What all the instances of a body have in common.
struct Survey {
  /// The places that it drops, without most of those whose type is already among them.
  std::vector<PlaceId> dropped;
  std::vector<core::CalleeSlot> spawned;
};

Survey survey(const core::Body& body) {
  Survey found;
  llvm::SmallDenseSet<core::TypeSlot, 8> whole_locals;
  for (const core::Block& block : body.blocks) {
    for (const core::Instruction& instruction : block.instructions) {
      if (instruction.op == core::Op::Spawn)
        found.spawned.push_back(static_cast<core::CalleeSlot>(instruction.index));
      if (instruction.op != core::Op::Drop) continue;
      const PlaceId place = body.operands_of(instruction).front().place();
      const core::TypeSlot local_type = body.locals[body.places[place].local].type;
      if (!body.steps_of(place).empty() || whole_locals.insert(local_type).second)
        found.dropped.push_back(place);
    }
  }
  return found;
}

}  // namespace

std::vector<FunctionId> dispatch_targets(const core::Program& program, const core::Function& dispatch) {
  const core::Type& subject = program.types[dispatch.params.front().type];
  if (subject.kind != core::TypeKind::FnPointer) return dispatch.targets;
  std::vector<FunctionId> targets;
  targets.reserve(subject.members.size());
  for (const core::Member& member : subject.members) targets.push_back(member.function);
  return targets;
}

CallGraph::CallGraph(const core::Program& program) {
  llvm::DenseMap<const core::Body*, Survey> surveys;
  for (const core::Function& function : program.functions) {
    starts_.push_back(callees_.size());
    if (function.kind == core::FunctionKind::Dispatch)
      llvm::append_range(callees_, dispatch_targets(program, function));
    if (function.kind != core::FunctionKind::Defined) continue;
    llvm::append_range(callees_, function.callees);
    const auto [entry, is_new] = surveys.try_emplace(function.body);
    if (is_new) entry->second = survey(*function.body);
    for (const core::CalleeSlot slot : entry->second.spawned) spawned_.insert(function.callees[slot]);
    for (const PlaceId place : entry->second.dropped)
      callees_.push_back(program.types[program.place_type(function, place)].glue);
  }
  starts_.push_back(callees_.size());
}

}  // namespace tenure::ownership
