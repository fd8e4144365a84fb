// Control flow: blocks, exits, calls and dispatch.

#include "ownership/transfer.h"

#include "core/flow.h"
#include "ownership/call.h"
#include "ownership/call_graph.h"

namespace tenure::ownership {

using core::BlockId;
using core::ExitKind;
using core::FunctionId;
using core::Op;
using core::OperandKind;

Exits Transfer::run() {
  exits_ = {.at_return = frame_.now};
  switch (frame_.function->kind) {
    case core::FunctionKind::Defined: run_body(); break;
    case core::FunctionKind::Dispatch: run_dispatch(); break;
    case core::FunctionKind::Host:
    case core::FunctionKind::Foreign:
    case core::FunctionKind::Unknown: exits_.returned = State::Empty; break;
  }
  return exits_;
}

void Transfer::run_body() {
  core::solve_forward(
      core::BlockOrder(*frame_.function->body), State::Empty,
      [&](BlockId block, State entry, auto& flow) {
        frame_.state = entry;
        run_block(block, flow);
      },
      [&](State& into, State from) {
        const State joined = frame_.join(into, from);
        return std::exchange(into, joined) != joined;
      });
}

void Transfer::run_dispatch() {
  const core::Function& function = *frame_.function;
  const bool is_pointer =
      frame_.program.types[function.params.front().type].kind == core::TypeKind::FnPointer;
  uint32_t member = 0;
  for (const FunctionId target : dispatch_targets(frame_.program, function)) {
    frame_.state = State::Empty;
    frame_.start(BlockId::Entry, member++);
    frame_.doing(Action::Call, function.span);
    if (function.params.front().mode != Mode::Sink) frame_.read_shell(frame_.find(core::Body::param(0)));
    arguments_.clear();
    for (uint32_t param = is_pointer ? 1 : 0; param < function.params.size(); ++param) {
      const Mode mode = frame_.program.functions[target].params[arguments_.size()].mode;
      const OperandKind value =
          function.params[param].mode == Mode::Sink ? OperandKind::Move : OperandKind::Copy;
      arguments_.add(mode == Mode::Sink ? value : OperandKind::Lent, function.span,
                     frame_.find(core::Body::param(param)));
    }
    Call call(frame_, arguments_, target);
    leave(exits_.unwound, call.unwound());
    if (!call.can_return()) continue;
    frame_.store(frame_.find(core::LocalId::Result), frame_.convert(call.finish(), function.result));
    leave(exits_.returned, frame_.state);
  }
}

void Transfer::leave(std::optional<State>& exit, State state) {
  exit = exit ? frame_.join(*exit, state) : state;
}

void Transfer::run_block(BlockId id, Flow flow) {
  const core::Block& block = frame_.function->body->blocks[id];
  uint32_t position = 0;
  for (const core::Instruction& instruction : block.instructions) {
    frame_.start(id, position++);
    if (!run_instruction(instruction, flow)) return;
  }
  frame_.start(id, position);
  run_exit(block.exit, flow);
}

bool Transfer::run_instruction(const core::Instruction& instruction, Flow flow) {
  arguments_.find(instruction);
  if (instruction.op == Op::Call) {
    return call(instruction, frame_.function->callees[static_cast<core::CalleeSlot>(instruction.index)],
                flow);
  }
  if (instruction.op == Op::Spawn) {
    spawn(instruction);
    return true;
  }
  if (instruction.op == Op::Drop) {
    const FunctionId glue = frame_.program.types[arguments_[0].place.type].glue;
    if (glue != FunctionId::None) return call(instruction, glue, flow);
  }
  auto fault = [&] {
    if (instruction.on_panic != BlockId::None) flow(instruction.on_panic, frame_.state);
  };
  if (instruction.op != Op::Drop) fault();
  if (instruction.op == Op::Drop || instruction.op == Op::End || instruction.op == Op::BoxFree) {
    discard(instruction.op == Op::End ? Action::End : Action::Drop, instruction.span);
    // In another instance this drop may run code that panics.
    fault();
    return true;
  }
  if (!only_computes(instruction)) {
    arguments_.probe(/*is_call=*/false);
    if (core::can_fault(instruction.op)) {
      const State before = frame_.state;
      arguments_.read_copies();
      fault();
      frame_.state = before;
    }
  }
  frame_.doing(instruction.op == Op::View ? Action::View : Action::Change, instruction.span);
  arguments_.use_all();
  if (instruction.op == Op::Use && only_computes(instruction) && arguments_.is_result_indexed()) fault();
  arguments_.store_result(operate(instruction));
  return true;
}

/// It changes nothing before it stores a copy or a scalar, so it need not check its indices beforehand.
bool Transfer::only_computes(const core::Instruction& instruction) const {
  auto changes = [](const core::Operand& operand) {
    return operand.kind == OperandKind::Move || operand.kind == OperandKind::Inout;
  };
  if (llvm::any_of(frame_.function->body->operands_of(instruction), changes)) return false;
  return instruction.op == Op::Use || !arguments_.has_result() ||
         frame_.program.types[arguments_.result_type()].is_scalar();
}

bool Transfer::call(const core::Instruction& instruction, FunctionId callee, Flow flow) {
  // A bad index faults before anything is moved.
  for (uint32_t index = 0; index < arguments_.size(); ++index) {
    if (arguments_[index].place.is_indexed) flow(instruction.on_panic, frame_.state);
  }
  arguments_.probe(/*is_call=*/true);
  frame_.doing(instruction.op == Op::Drop ? Action::Drop : Action::Call, instruction.span);
  Call call(frame_, arguments_, callee);
  if (instruction.on_panic != BlockId::None) flow(instruction.on_panic, call.unwound());
  if (!call.can_return()) return false;
  arguments_.store_result(call.finish());
  return true;
}

/// The spawner is a caller that goes on running, and the pinned slots keep it from ending what the callee
/// uses.
void Transfer::spawn(const core::Instruction& instruction) {
  frame_.doing(Action::Call, instruction.span);
  Call call(frame_, arguments_, frame_.function->callees[static_cast<core::CalleeSlot>(instruction.index)]);
  const Value thread = blank();
  auto pin = [&](ViewKind kind, LoansId views) {
    const List<Slot> slots = frame_.slots_of(thread.type);
    const Slot* pinned = llvm::find_if(
        slots, [&](const Slot& slot) { return slot.kind == ViewKind::pinned(kind.is_exclusive()); });
    LoansId& held = frame_.slot_of(thread, pinned - slots.begin());
    held = frame_.loans.unite(held, views);
  };
  call.for_each_used(pin);
  const uint32_t content = frame_.shapes.offset_of(thread.type, {core::StepKind::Inner});
  arguments_.store_result(into_part(thread, content, call.finish(/*only_adds=*/true)));
}

void Transfer::discard(Action action, Span span) {
  frame_.doing(action, span);
  frame_.access(arguments_[0].place, Access::Discard);
  frame_.clear(arguments_[0].place);
}

/// A place that turns out to be absent holds no thread, whatever it held on the paths that met before the
/// test.
static void unpin_absent(Frame& frame, core::PlaceId absent) {
  const core::Body& body = *frame.function->body;
  // The place may lie in a variant that is not known, so its slots are counted from its local's.
  const Place local = frame.find(body.places[absent].local);
  core::TypeId type = local.type;
  uint32_t first = 0;
  for (const core::Step step : body.steps_of(absent)) {
    if (frame.slots_of(type).empty() || frame.shapes[type].is_folded) return;
    const core::TypeKind kind = frame.program.types[type].kind;
    if (kind != core::TypeKind::Struct && kind != core::TypeKind::Enum) return;
    first += frame.shapes.offset_of(type, step);
    type = frame.program.step_type(type, step);
  }
  for (const auto [index, slot] : llvm::enumerate(frame.slots_of(type))) {
    if (slot.kind.is_pinned()) frame.clear(local.names, local.type, first + index);
  }
}

void Transfer::run_exit(const core::Exit& exit, Flow flow) {
  frame_.doing(Action::Read, exit.subject.span.is_known() ? exit.subject.span : exit.span);
  Place subject;
  if (core::has_subject(exit.kind) && exit.kind != ExitKind::IfPresent && exit.subject.is_place()) {
    subject = frame_.find(exit.subject.place());
    if (exit.on_panic != BlockId::None) flow(exit.on_panic, frame_.state);
    frame_.access(subject, exit.subject.kind == OperandKind::Move ? Access::Write : Access::Read);
  }
  const State before = frame_.state;
  switch (exit.kind) {
    case ExitKind::Goto:
    case ExitKind::Branch:
    case ExitKind::SwitchValue:
      for (const BlockId target : exit.targets) flow(target, before);
      break;
    case ExitKind::IfPresent:
      flow(exit.targets[0], before);
      frame_.state = before;
      unpin_absent(frame_, exit.subject.place());
      flow(exit.targets[1], frame_.state);
      break;
    case ExitKind::SwitchVariant:
      for (uint32_t variant = 0; variant < exit.targets.size(); ++variant) {
        frame_.learn_variant(exit.subject.place(), subject, variant);
        flow(exit.targets[variant], std::exchange(frame_.state, before));
      }
      break;
    case ExitKind::IfVariant:
      frame_.learn_variant(exit.subject.place(), subject, exit.variant);
      flow(exit.targets[0], frame_.state);
      flow(exit.targets[1], before);
      break;
    case ExitKind::Return:
      frame_.doing(Action::Return, exit.span);
      exits_.at_return = frame_.now;
      leave(exits_.returned, before);
      break;
    case ExitKind::Unwind: leave(exits_.unwound, before); break;
    case ExitKind::Trap: break;
  }
}

}  // namespace tenure::ownership
