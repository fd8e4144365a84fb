#include "ownership/arguments.h"

#include <llvm/ADT/STLExtras.h>

namespace tenure::ownership {

using core::OperandKind;

void Arguments::clear() {
  list_.clear();
  touched_.clear();
  result_.written = NameId::None;
}

void Arguments::find(const core::Instruction& instruction) {
  clear();
  span_ = instruction.span;
  for (const core::Operand& operand : frame_.function->body->operands_of(instruction)) {
    const Span span = operand.span.is_known() ? operand.span : span_;
    frame_.doing(Action::Read, span);
    add(operand.kind, span,
        operand.is_place() ? frame_.find(operand.place())
                           : Place{.type = frame_.program.operand_type(*frame_.function, operand)});
  }
  frame_.doing(Action::Read, span_);
  if (instruction.result != core::PlaceId::None) result_ = frame_.find(instruction.result);
}

void Arguments::probe(bool is_call) {
  auto read = [&](const Place& place, Span span) {
    frame_.doing(Action::Read, span);
    frame_.read_shell(place);
  };
  for (const Argument& argument : list_) {
    const bool is_passed = is_call && !argument.is_value() && argument.place.is_indirect;
    if (is_passed || argument.place.is_indexed) read(argument.place, argument.span);
  }
  if (is_result_indexed()) read(result_, span_);
}

void Arguments::read_copies() {
  for (const Argument& argument : list_) {
    if (argument.kind != OperandKind::Copy) continue;
    frame_.doing(Action::Read, argument.span);
    frame_.access(argument.place, Access::Read);
  }
}

void Arguments::take(uint32_t index, Access moving) {
  Argument& argument = list_[index];
  if (!argument.is_value()) return;
  if (argument.kind == OperandKind::Literal) {
    argument.value = frame_.new_value(argument.place.type);
    return;
  }
  const Event context = frame_.now;
  const bool is_move = argument.kind == OperandKind::Move;
  if (context.action != Action::Drop) frame_.doing(is_move ? Action::Move : Action::Read, argument.span);
  frame_.access(argument.place, is_move ? moving : Access::Read);
  argument.value = frame_.load(argument.place);
  if (is_move) {
    frame_.clear(argument.place);
    touched_.push_back({index, argument.place.written, true, frame_.now, true});
  }
  frame_.now = context;
}

void Arguments::touch(uint32_t index, NameId written, Access how) {
  frame_.now.place = written;
  frame_.end_conflicts(written, how);
  touched_.push_back({index, written, how != Access::Read, frame_.now});
}

void Arguments::use_all() {
  for (uint32_t index = 0; index < size(); ++index) take(index);
  const Event context = frame_.now;
  for (uint32_t index = 0; index < size(); ++index) {
    Argument& argument = list_[index];
    if (argument.is_value()) continue;
    const bool is_write = argument.kind == OperandKind::Inout;
    if (context.action == Action::View) {
      frame_.doing(is_write ? Action::ViewExclusively : Action::View, context.span);
    } else {
      frame_.doing(is_write ? Action::Change : Action::Read, context.span);
    }
    frame_.access(argument.place, is_write ? Access::Write : Access::Read);
    argument.is_touched = true;
    if (!argument.place.is_detached)
      touched_.push_back({index, argument.place.written, is_write, frame_.now});
  }
  check();
}

void Arguments::check() {
  const Event context = frame_.now;
  for (const Argument& argument : list_) {
    if (!argument.is_touched) continue;
    frame_.now.span = argument.span;
    frame_.check_guards(argument.place);
  }
  frame_.now = context;
  if (touched_.empty()) return;
  if (llvm::any_of(touched_, [](const Touched& touched) { return touched.is_move; })) {
    for (const auto [index, argument] : llvm::enumerate(list_)) {
      if (argument.is_value() || argument.place.is_detached) continue;
      const Event passing{.action = Action::Read, .span = argument.span, .place = argument.place.written};
      touched_.push_back({static_cast<uint32_t>(index), argument.place.written, false, passing, false, true});
    }
  }
  if (list_.size() > 1) check_pairs();
  // The result's place was found first, so what it was found in must stay as it is.
  if (has_result() && result_.anchor != NameId::None) {
    const Touched anchor{size(),
                         frame_.names.child(result_.anchor, {PartKind::Cell}),
                         false,
                         {.action = Action::Assign, .span = span_, .place = result_.written}};
    for (const Touched& touched : touched_) check_overlap(anchor, touched);
  }
}

/// Only accesses to one local can overlap.
void Arguments::check_pairs() {
  auto root_of = [&](const Touched& touched) { return frame_.names[touched.written].root; };
  llvm::sort(touched_, [&](const Touched& a, const Touched& b) {
    return std::tuple(root_of(a), a.index, a.is_only_passed, a.written, a.is_write) <
           std::tuple(root_of(b), b.index, b.is_only_passed, b.written, b.is_write);
  });
  for (size_t later = 1, first = 0; later < touched_.size(); ++later) {
    if (root_of(touched_[later]) != root_of(touched_[first])) first = later;
    for (size_t earlier = first; earlier < later; ++earlier)
      check_overlap(touched_[later], touched_[earlier]);
  }
}

void Arguments::check_overlap(const Touched& touched, const Touched& other) {
  if (touched.index == other.index || !(touched.is_write || other.is_write)) return;
  // The move check keeps two moves apart, and can tell an array's elements from one another.
  if (touched.is_move && other.is_move) return;
  if ((touched.is_only_passed && !other.is_move) || (other.is_only_passed && !touched.is_move)) return;
  if (!frame_.names.overlap(touched.written, other.written)) return;
  const Event context = std::exchange(frame_.now, touched.event);
  frame_.now.block = context.block;
  frame_.now.position = context.position;
  frame_.report({.kind = ProblemKind::Overlap, .other = other.event});
  frame_.now = context;
}

void Arguments::store_result(Value value) {
  if (!has_result()) return;
  frame_.doing(Action::Assign, span_);
  frame_.store(result_, value);
  if (frame_.slots_of(value.type).empty() || !is_users(*frame_.function)) return;
  // An ended view may pass through temporaries, on its way to being dropped.
  const auto local = static_cast<core::LocalId>(frame_.names[result_.written].root);
  const bool is_temporary =
      local != core::LocalId::Result && frame_.function->body->locals[local].name.empty();
  if (!is_temporary || result_.guard_count != 0) require_whole(value);
}

void Arguments::require_whole(Value value) {
  if (!is_users(*frame_.function)) return;
  const List<Slot> slots = frame_.slots_of(value.type);
  for (uint32_t slot = 0; slot < slots.size(); ++slot) {
    const LoansId view = frame_.slot_of(value, slot);
    if (frame_.loans.is_ended(view) && !slots[slot].is_behind_raw)
      frame_.report({.kind = ProblemKind::Stored, .loans = view});
  }
}

}  // namespace tenure::ownership
