// What runs on the heap inside a pool, and what need not be freed at all.

#include <llvm/ADT/STLExtras.h>

#include "lower/pools/pools.h"

namespace tenure::lower {

using namespace core;

namespace {

/// The locals that may ever own memory of the heap's, which has to be freed piece by piece.
llvm::BitVector find_heap_owners(const PooledFunction& subject) {
  llvm::BitVector owners(subject.body.locals.size());
  for (const LocalId local : subject.body.locals.ids())
    owners[index_of(local)] = subject.body.locals[local].pool_depth == 0;
  auto is_owner = [&](LocalId local) { return owners.test(index_of(local)); };
  for (size_t known = SIZE_MAX; std::exchange(known, owners.count()) != owners.count();) {
    subject.for_each_flow([&](const Instruction& instruction, const Flow& flow) {
      if ((flow.makes && !subject.runs_in_pool(instruction, flow)) || flow.pauses ||
          llvm::any_of(flow.sources, is_owner)) {
        for (const LocalId sink : flow.sinks) owners.set(index_of(sink));
      }
    });
  }
  return owners;
}

void mark_pool_only_drops(const PooledFunction& subject, Holdings& holdings) {
  const llvm::BitVector heap_owners = find_heap_owners(subject);
  subject.for_each_flow([&](Instruction& instruction, const Flow&) {
    if (instruction.op != Op::Drop) return;
    const PlaceId place = subject.body.operands_of(instruction)[0].place();
    const TypeId type = subject.program.place_type(subject.function, place);
    if (!heap_owners.test(index_of(subject.body.places[place].local)) &&
        !subject.program.types[type].needs_glue && !holdings.holds_share(type)) {
      instruction.index = kOnlyPoolMemory;
    }
  });
}

}  // namespace

HeapReason PooledFunction::own_reason(const Instruction& instruction, const Flow& flow) const {
  if (flow.shares) return HeapReason::Shares;
  auto is_outside = [&](LocalId local) { return body.locals[local].pool_depth < depth(instruction); };
  return llvm::any_of(flow.sinks, is_outside) ? HeapReason::ChangesOutside : HeapReason::None;
}

bool PooledFunction::runs_in_pool(const Instruction& instruction, const Flow& flow) const {
  return depth(instruction) != 0 && body.pooled[instruction.statement].reason == HeapReason::None &&
         own_reason(instruction, flow) == HeapReason::None;
}

void route_statements(const PooledFunction& subject) {
  Store<StatementId, PooledStatement>& statements = subject.body.pooled;
  subject.for_each_flow([&](const Instruction& instruction, const Flow& flow) {
    // A drop goes to the heap alone: the statement that it happens to end does not feed it.
    if (subject.depth(instruction) == 0 || instruction.op == Op::Drop) return;
    PooledStatement& statement = statements[instruction.statement];
    if (statement.reason == HeapReason::None && !statement.is_pool())
      statement.reason = subject.own_reason(instruction, flow);
  });
  // A statement comes after the one that it is in.
  for (PooledStatement& statement : statements) {
    if (statement.is_pool() || statement.reason != HeapReason::None) continue;
    if (statements[statement.parent].reason != HeapReason::None) statement.reason = HeapReason::Enclosed;
  }
}

void apply_routes(const PooledFunction& subject, Holdings& holdings) {
  mark_pool_only_drops(subject, holdings);
  Body& body = subject.body;
  llvm::DenseMap<BlockId, BlockId> resuming;
  auto resume_before = [&](BlockId target, Span span) {
    auto [entry, is_new] = resuming.try_emplace(target);
    if (is_new) {
      entry->second = body.blocks.add(
          {{{.op = Op::PoolResume, .span = span}}, {.kind = ExitKind::Goto, .targets = {target}}});
    }
    return entry->second;
  };
  for (const BlockId id : body.blocks.ids()) {
    std::vector<Instruction> routed;
    for (auto [i, instruction] : llvm::enumerate(std::exchange(body.blocks[id].instructions, {}))) {
      const Instruction resume{.op = Op::PoolResume, .span = instruction.span};
      const bool is_paused = subject.depth(instruction) != 0 &&
                             !subject.runs_in_pool(instruction, subject.flows.at(id, i)) &&
                             may_allocate(subject.program, subject.function, instruction);
      if (is_paused && !routed.empty() && routed.back().op == Op::PoolResume) {
        routed.pop_back();
      } else if (is_paused) {
        routed.push_back({.op = Op::PoolPause, .span = instruction.span});
      }
      if (is_paused && instruction.on_panic != BlockId::None) {
        instruction.on_panic = resume_before(instruction.on_panic, instruction.span);
      }
      routed.push_back(instruction);
      if (is_paused) routed.push_back(resume);
    }
    body.blocks[id].instructions = std::move(routed);
  }
}

}  // namespace tenure::lower
