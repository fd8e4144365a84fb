#include "author.h"

namespace tenure::generate {

using namespace core;

std::optional<Statement> Author::any_statement() {
  static constexpr std::pair<uint32_t, bool (Author::*)()> kWeights[] = {
      {9, &Author::write_let},    {14, &Author::write_view},         {16, &Author::write_assignment},
      {22, &Author::write_probe}, {14, &Author::write_call},         {3, &Author::write_drop},
      {3, &Author::write_swap},   {5, &Author::write_buffer_change}, {2, &Author::write_split},
      {5, &Author::write_match},  {7, &Author::write_control}};
  uint32_t roll = random_.below(100);
  for (const auto& [weight, write] : kWeights) {
    if (roll < weight) return (this->*write)() ? std::optional(std::move(statement_)) : std::nullopt;
    roll -= weight;
  }
  return std::nullopt;
}

Statement Author::return_statement() {
  statement_.kind = Statement::Kind::Return;
  const TypeId type = draft_.function.result;
  if (type != world_.unit) emit(Op::Use, draft_.body.add_place(LocalId::Result), value(type));
  return std::move(statement_);
}

Statement Author::call_statement(FunctionId callee, bool recovers) {
  const Operand result = call(callee);
  const TypeId type = world_.program.functions[callee].result;
  if (recovers) {
    statement_.kind = Statement::Kind::Recovering;
  } else if (type != world_.unit) {
    declare(result, type);
  }
  return std::move(statement_);
}

bool Author::write_call() {
  statement_ = call_statement(random_.pick(repertoire_.callees), random_.percent(20));
  return true;
}

bool Author::write_let() {
  const TypeId type = random_.pick(repertoire_.types);
  declare(value(type), type);
  return true;
}

bool Author::write_view() {
  const std::optional<Spot> target = pick([](const Spot&) { return true; });
  if (!target) return false;
  const bool is_exclusive = target->is_writable && random_.percent(55);
  const TypeId view = world_.view_of(target->type, is_exclusive);
  declare(computed(Op::View, view, operand(is_exclusive ? OperandKind::Inout : OperandKind::Lent, *target)),
          view);
  return true;
}

bool Author::write_assignment() {
  const std::optional<Spot> target = pick([&](const Spot& spot) {
    return spot.is_writable && !world_[spot.type].is_unsized() && spot.type != world_.number;
  });
  if (!target) return false;
  const Operand source = value(target->type);
  const PlaceId where = place(*target);
  if (world_[target->type].needs_drop) {
    if (!target->is_owned || random_.percent(30)) {
      compute(Op::Replace, target->type, {draft_.operand(OperandKind::Inout, where), source});
      return true;
    }
    emit(Op::Drop, PlaceId::None, draft_.operand(OperandKind::Move, where));
  }
  emit(Op::Use, where, source);
  return true;
}

/// Reads or writes a number, most often through a view, which shows whether that is as live as the checker
/// says.
bool Author::write_probe() {
  const bool wants_view = random_.percent(70);
  const std::optional<Spot> target =
      pick([&](const Spot& spot) { return spot.type == world_.number && spot.is_behind_view == wants_view; });
  if (!target) return false;
  if (target->is_writable && random_.percent(50)) {
    emit(Op::Use, place(*target), new_value(world_.number));
  } else {
    compute(Op::Use, world_.number, taken(*target));
  }
  return true;
}

bool Author::write_drop() {
  const std::optional<Spot> target = pick([&](const Spot& spot) {
    return spot.is_owned && !world_[spot.type].is_copy && !world_[spot.type].is_unsized();
  });
  if (target) compute(Op::Use, target->type, taken(*target));
  return target.has_value();
}

bool Author::write_swap() {
  const std::optional<Spot> left = pick([&](const Spot& spot) { return spot.is_writable; });
  if (!left || world_[left->type].kind == TypeKind::Dyn) return false;
  const Operand first = operand(OperandKind::Inout, *left);
  if (world_[left->type].kind != TypeKind::Slice) {
    emit(Op::Swap, PlaceId::None, {first, operand(OperandKind::Inout, some_place(left->type, true))});
  } else if (world_[world_[left->type].element].is_copy && random_.percent(50)) {
    emit(Op::SliceCopy, PlaceId::None, {first, operand(OperandKind::Lent, some_place(left->type, false))});
  } else {
    emit(Op::SliceSwap, PlaceId::None, {first, small_index(), small_index()});
  }
  return true;
}

bool Author::write_buffer_change() {
  const std::optional<Spot> list =
      pick([&](const Spot& spot) { return spot.is_writable && world_[spot.type].kind == TypeKind::Buffer; });
  if (!list) return false;
  const TypeId element = world_[list->type].element;
  const Operand target = operand(OperandKind::Inout, *list);
  const uint32_t roll = random_.below(10);
  if (roll == 0) {
    const Operand zero = draft_.literal(world_.index, 0);
    emit(Op::BufferMove, PlaceId::None,
         {target, zero, operand(OperandKind::Inout, some_place(list->type, true)), zero, small_index()});
  } else if (roll == 1 && world_[element].is_copy) {
    emit(Op::BufferExtend, PlaceId::None,
         {target, operand(OperandKind::Lent, some_place(world_.program.slice_type(element), false))});
  } else {
    emit(Op::BufferPush, PlaceId::None, {target, value(element)});
  }
  return true;
}

bool Author::write_split() {
  const std::optional<Spot> slice = pick([&](const Spot& spot) {
    return spot.is_writable && world_[spot.type].kind == TypeKind::Slice &&
           world_.halves_of(spot.type) != TypeId::None;
  });
  if (!slice) return false;
  const TypeId halves = world_.halves_of(slice->type);
  declare(computed(Op::Split, halves, {operand(OperandKind::Inout, *slice), small_index()}), halves);
  return true;
}

bool Author::write_match() {
  const std::optional<Spot> subject =
      pick([&](const Spot& spot) { return world_[spot.type].kind == TypeKind::Enum; });
  if (!subject) return false;
  statement_.kind = Statement::Kind::Match;
  statement_.subject = place(*subject);
  statement_.arms.resize(world_[subject->type].variants.size());
  return true;
}

bool Author::write_control() {
  constexpr Statement::Kind kKinds[] = {Statement::Kind::Scope, Statement::Kind::Twice, Statement::Kind::If,
                                        Statement::Kind::If, Statement::Kind::Return};
  statement_.kind = random_.pick(List<Statement::Kind>(kKinds));
  if (repertoire_.has_pools && random_.percent(50)) statement_.kind = Statement::Kind::Pool;
  if (statement_.kind == Statement::Kind::Return) {
    statement_ = return_statement();
  } else {
    statement_.arms.resize(statement_.kind == Statement::Kind::If ? 2 : 1);
  }
  return true;
}

}  // namespace tenure::generate
