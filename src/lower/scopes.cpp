#include "lower/scopes.h"

#include <llvm/ADT/STLExtras.h>

#include "core/flow.h"
#include "moves/moves.h"

namespace tenure::lower {
namespace {

/// The most entries whose panic blocks are written afresh to keep a chain exact. Past it a run-time flag is
/// cheaper than more code.
constexpr size_t kMaxSealed = 4;
/// Past this many, exits share a chain even where an error would like to name one of them.
constexpr size_t kMaxSeparateExits = 16;

}  // namespace

Scopes::LocalState& Scopes::state(LocalId local) {
  if (index_of(local) >= locals_.size()) locals_.resize(out_.body().locals.size());
  return locals_[local];
}

ScopeId Scopes::open() {
  scopes_.push_back({out_.statement()});
  return innermost();
}

void Scopes::push(ScopeId id, Entry entry, bool unwinds) {
  Scope& scope = scopes_[index_of(id)];
  if (unwinds) {
    seal(index_of(id), scope.unwinds.size());
    scope.unwinds.push_back(scope.entries.size());
  }
  scope.entries.push_back(entry);
}

void Scopes::add(ScopeId scope, LocalId local, Traits traits) {
  LocalState& added = state(local);
  added.traits = traits;
  added.scope = scope;
  added.entry = scopes_[index_of(scope)].entries.size();
  added.branch_depth = branch_depth_;
  has_nodrop_ |= traits.is_nodrop;
  push(scope, {Kind::Local, index_of(local)}, out_.type_of(local).needs_drop);
}

void Scopes::guard(LocalId result) {
  if (out_.type_of(result).needs_drop)
    push(innermost(), {Kind::Guard, index_of(result), risky_cleanups_}, true);
}

void Scopes::defer(Action action) {
  actions_.push_back(std::move(action));
  push(innermost(), {Kind::Action, static_cast<uint32_t>(actions_.size() - 1)}, true);
}

// Normal exits

Label& Scopes::route(Target& target, Span span) {
  for (size_t i = scopes_.size(); i-- > index_of(target.first_left);) {
    Scope& scope = scopes_[i];
    const uint32_t height = scope.entries.size();
    if (height == 0) continue;
    const bool is_shared = !has_nodrop_ && !scope.jumps.empty() && scope.jumps.back().target == &target &&
                           scope.jumps.back().height == height;
    if (!is_shared) scope.jumps.push_back({&target, {}, height, span});
    return scope.jumps.back().label;
  }
  return target.label;
}

void Scopes::jump(Target& target, Span span) {
  if (out_.is_reachable()) out_.go_to(route(target, span));
}

/// Adds to `running` the jumps that start at the top entry, joining those with one target.
void Scopes::gather_jumps(llvm::SmallVectorImpl<Jump>& running) {
  Scope& scope = scopes_.back();
  while (!scope.jumps.empty() && scope.jumps.back().height == scope.entries.size()) {
    const Jump jump = scope.jumps.pop_back_val();
    const bool stays_apart = has_nodrop_ && running.size() < kMaxSeparateExits;
    auto* same = stays_apart
                     ? running.end()
                     : llvm::find_if(running, [&](const Jump& other) { return other.target == jump.target; });
    if (same == running.end()) {
      running.push_back(jump);
    } else {
      out_.enter(jump.label.block);
      out_.go_to(same->label);
      if (has_nodrop_) same->span = jump.span.to(same->span);
    }
  }
}

void Scopes::close(Span end, bool runs_entries) {
  BlockId onward = out_.enter(BlockId::None);
  llvm::SmallVector<Jump, 4> running;
  while (has_cleanups()) {
    gather_jumps(running);
    Scope& scope = scopes_.back();
    const Entry entry = scope.entries.pop_back_val();
    if (!scope.unwinds.empty() && scope.unwinds.back() == scope.entries.size()) scope.unwinds.pop_back();
    if (entry.kind == Kind::Local) state(static_cast<LocalId>(entry.id)).scope = ScopeId::None;
    if (runs_entries) {
      out_.enter(onward);
      run(entry, end);
      onward = out_.enter(BlockId::None);
    }
    for (Jump& jump : running) {
      out_.enter(std::exchange(jump.label, {}).block);
      run(entry, jump.span);
      out_.go_to(jump.label);
    }
    if (entry.on_panic != BlockId::None) write_panic_block(entry, panic_block());
  }
  scopes_.pop_back();
  for (const Jump& left : running) {
    out_.enter(left.label.block);
    jump(*left.target, left.span);
  }
  out_.enter(onward);
}

void Scopes::run(const Entry& entry, Span span) {
  if (!out_.is_reachable()) return;
  switch (entry.kind) {
    case Kind::Local: return destroy(static_cast<LocalId>(entry.id), span);
    case Kind::Guard: return;
    case Kind::Action: ++risky_cleanups_; return conditionally(Action(actions_[entry.id]));
  }
}

void Scopes::destroy(LocalId local, Span span) {
  const LocalState known = state(local);
  const bool needs_drop = out_.type_of(local).needs_drop;
  if (!known.is_gone && (needs_drop || known.traits.is_nodrop)) {
    if (out_.type_of(local).needs_glue) ++risky_cleanups_;
    const Operand dropped = out_.operand(OperandKind::Move, local, span);
    emit(out_.instruction(Op::Drop, PlaceId::None, dropped, span, drop_index(local)));
  }
  // A whole drop has ended every view already.
  if (known.traits.is_bound_again || (known.is_viewed && (!needs_drop || known.is_partly_moved))) {
    out_.add(out_.instruction(Op::End, PlaceId::None, out_.operand(OperandKind::Inout, local, span), span));
  }
}

uint32_t Scopes::drop_index(const Path& path) {
  return path.steps.empty() && state(path.local).traits.is_nodrop ? moves::kMustBeConsumed : 0;
}

// Panics

BlockId Scopes::panic_block_below(size_t scope_count) {
  while (scope_count > 0 && scopes_[scope_count - 1].unwinds.empty()) --scope_count;
  if (scope_count > 0) return panic_block_at(scope_count - 1, scopes_[scope_count - 1].unwinds.size());
  if (unwound_ == BlockId::None) unwound_ = out_.add_block();
  return unwound_;
}

BlockId Scopes::panic_block_at(size_t index, size_t unwind_count) {
  if (unwind_count == 0) return panic_block_below(index);
  Scope& scope = scopes_[index];
  BlockId& block = scope.entries[scope.unwinds[unwind_count - 1]].on_panic;
  if (block == BlockId::None) block = out_.add_block();
  return block;
}

/// An action requires that its entry has just been popped, since its own panics go to the top of the stack.
void Scopes::write_panic_block(const Entry& entry, BlockId next) {
  const BlockId resumed = out_.enter(entry.on_panic);
  if (entry.kind == Kind::Action) {
    conditionally(Action(actions_[entry.id]));
  } else if (entry.kind == Kind::Local || entry.risks != risky_cleanups_) {
    const auto local = static_cast<LocalId>(entry.id);
    const Span span = out_.body().locals[local].span;
    core::Instruction drop =
        out_.instruction(Op::Drop, PlaceId::None, out_.operand(OperandKind::Move, local, span), span);
    if (out_.type_of(local).needs_glue) drop.on_panic = next;
    out_.add(drop);
  }
  out_.go_to(next);
  out_.enter(resumed);
}

/// Writes the panic blocks of all entries past the first `unwind_count` of a scope, so that what lies beneath
/// them can change without the panics so far seeing it. Says whether that was worth doing.
bool Scopes::seal(size_t first_scope, size_t unwind_count) {
  llvm::SmallVector<std::pair<size_t, size_t>, kMaxSealed> above;
  for (size_t i = first_scope; i < scopes_.size(); ++i) {
    const Scope& scope = scopes_[i];
    for (size_t j = i == first_scope ? unwind_count : 0; j < scope.unwinds.size(); ++j) {
      if (above.size() == kMaxSealed || scope.entries[scope.unwinds[j]].kind == Kind::Action) return false;
      above.emplace_back(i, j);
    }
  }
  for (const auto [i, j] : llvm::reverse(above)) {
    Entry& entry = scopes_[i].entries[scopes_[i].unwinds[j]];
    if (entry.on_panic == BlockId::None) continue;
    const core::StatementId current = out_.set_statement(scopes_[i].statement);
    write_panic_block(entry, panic_block_at(i, j));
    out_.set_statement(current);
    entry.on_panic = BlockId::None;
  }
  return true;
}

// Instructions

bool Scopes::may_fault(const core::Instruction& instruction) const {
  const core::Body& body = out_.body();
  auto is_indexed = [&](const Operand& operand) {
    return operand.is_place() && body.is_indexed(operand.place());
  };
  return core::can_fault(instruction.op) || llvm::any_of(body.operands_of(instruction), is_indexed) ||
         (instruction.result != PlaceId::None && body.is_indexed(instruction.result));
}

void Scopes::emit(core::Instruction instruction) {
  if (!out_.is_reachable()) return;
  note_operands(instruction);
  const bool faults = may_fault(instruction);
  if (!faults) note_moves(instruction);
  if (instruction.on_panic == BlockId::None &&
      core::may_panic(out_.program(), out_.function(), instruction)) {
    instruction.on_panic = panic_block();
  }
  out_.add(instruction);
  if (faults) note_moves(instruction);
}

void Scopes::emit_infallible(core::Instruction instruction) {
  if (out_.is_reachable() && (instruction.op == Op::Call || may_fault(instruction)))
    instruction.on_panic = out_.trap_block();
  emit(instruction);
}

void Scopes::emit_consuming(const core::Instruction& instruction) {
  const bool faults = has_cleanups() && may_fault(instruction);
  if (!faults) close_consumed();
  emit(instruction);
  if (faults) close_consumed();
}

void Scopes::note_operands(const core::Instruction& instruction) {
  const core::Body& body = out_.body();
  const bool may_view =
      instruction.op == Op::View || instruction.op == Op::Call || instruction.op == Op::Split;
  for (const Operand& operand : body.operands_of(instruction)) {
    if (!operand.is_place() || operand.kind == OperandKind::Copy) continue;
    const List<core::Step> steps = body.steps_of(operand.place());
    LocalState& root = state(body.places[operand.place()].local);
    if (operand.kind == OperandKind::Move) {
      root.is_partly_moved |= !steps.empty();
    } else if (may_view) {
      root.is_viewed |= !llvm::is_contained(steps, core::Step{StepKind::Target});
    }
  }
}

void Scopes::note_moves(const core::Instruction& instruction) {
  const core::Body& body = out_.body();
  // By index, since forgetting adds operands.
  for (uint32_t i = 0; i < instruction.operands.size; ++i) {
    const Operand operand = body.operands_of(instruction)[i];
    if (operand.kind == OperandKind::Move && body.steps_of(operand.place()).empty()) {
      forget(body.places[operand.place()].local);
    }
  }
}

/// Takes a local that has gone for good out of later exits. That only spares them a drop and a flag, so it is
/// done only where it is plainly right and cheap.
void Scopes::forget(LocalId local) {
  const LocalState known = state(local);
  if (known.scope == ScopeId::None || !known.traits.is_assigned_once || known.branch_depth != branch_depth_)
    return;
  const size_t home = index_of(known.scope);
  for (size_t i = home; i < scopes_.size(); ++i) {
    const auto& jumps = scopes_[i].jumps;
    if (!jumps.empty() && (i != home || jumps.back().height > known.entry)) return;
  }
  auto& unwinds = scopes_[home].unwinds;
  auto* position = llvm::lower_bound(unwinds, known.entry);
  if (position == unwinds.end() || *position != known.entry || !seal(home, position - unwinds.begin()))
    return;
  unwinds.erase(position);
  state(local).is_gone = true;
}

}  // namespace tenure::lower
