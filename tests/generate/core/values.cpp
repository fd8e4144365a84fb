#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "author.h"
#include "core/access.h"

namespace tenure::generate {

using namespace core;

namespace {

constexpr uint32_t kDeepestPlace = 5;
/// Past this depth an expression takes the shortest way to end.
constexpr uint32_t kDeepestValue = 4;

}  // namespace

Spot Author::spot_of(LocalId local) const {
  const Mode mode = mode_of(draft_.function, local);
  return {local, {}, draft_.type_of(local), mode != Mode::Lent, mode == Mode::Sink};
}

Spot Author::then(Spot spot, Step step) const {
  const Type& base = world_[spot.type];
  const bool is_view = base.kind == TypeKind::View;
  const bool is_frozen = base.kind == TypeKind::Box && base.box_kind != BoxKind::Unique;
  spot.is_writable &= (!is_view || base.is_exclusive) && !is_frozen;
  spot.is_owned &= !is_view && !is_frozen && !base.has_destructor && base.kind != TypeKind::Buffer &&
                   step.kind != StepKind::Element;
  spot.is_behind_view |= is_view;
  spot.type = world_.program.step_type(spot.type, step);
  spot.steps.push_back(step);
  return spot;
}

void Author::offer(LocalId variable) { offer(spot_of(variable), kDeepestPlace); }

void Author::offer_payload(PlaceId subject, uint32_t variant) {
  Spot whole = spot_of(draft_.body.places[subject].local);
  for (const Step& step : draft_.body.steps_of(subject)) whole = then(whole, step);
  for (uint32_t field = 0; field < world_[whole.type].variants[variant].fields.size(); ++field) {
    offer(then(whole, {StepKind::Payload, field, variant}), kDeepestPlace - 1);
  }
}

void Author::offer(const Spot& spot, uint32_t depth) {
  spots_.push_back(spot);
  const Type& type = world_[spot.type];
  const bool is_weak = type.kind == TypeKind::Box && type.box_kind == BoxKind::WeakArc;
  if (depth-- == 0 || spot.type == world_.handle || type.is_cell || is_weak) return;
  switch (type.kind) {
    case TypeKind::Struct:
      for (uint32_t field = 0; field < type.variants[0].fields.size(); ++field)
        offer(then(spot, {StepKind::Field, field}), depth);
      break;
    case TypeKind::Array:
      offer(then(spot, {StepKind::Field, random_.below(type.length)}), depth);
      [[fallthrough]];
    case TypeKind::Slice: offer(then(spot, {StepKind::Element, kNoId}), depth); break;
    case TypeKind::Box:
    case TypeKind::Buffer: offer(then(spot, {StepKind::Inner}), depth); break;
    case TypeKind::View: offer(then(spot, {StepKind::Target}), depth); break;
    default: break;
  }
}

/// Of two that pass the test it takes the later, so that new variables are used most.
std::optional<Spot> Author::pick(Test test) {
  std::vector<const Spot*> fitting;
  for (const Spot& spot : spots_) {
    if (test(spot)) fitting.push_back(&spot);
  }
  if (fitting.empty()) return std::nullopt;
  const Spot* first = random_.pick(fitting);
  return *std::max(first, random_.pick(fitting));
}

/// Gives each element step that has none an index.
PlaceId Author::place(Spot spot) {
  for (Step& step : spot.steps) {
    if (step.kind == StepKind::Element && step.first == kNoId)
      step.first = index_of(compute(Op::Use, world_.index, small_index()));
  }
  return draft_.body.add_place(spot.local, spot.steps);
}

Operand Author::taken(const Spot& spot) {
  return operand(world_[spot.type].is_copy ? OperandKind::Copy : OperandKind::Move, spot);
}

LocalId Author::compute(Op op, TypeId type, List<Operand> operands, uint32_t index) {
  const LocalId temporary = draft_.add_local(type, false);
  statement_.temporaries.push_back(temporary);
  emit(op, draft_.body.add_place(temporary), operands, index);
  return temporary;
}

Spot Author::declare(Operand value, TypeId type) {
  const LocalId variable = draft_.add_local(type, true);
  statement_.declared.push_back(variable);
  emit(Op::Use, draft_.body.add_place(variable), value);
  return spot_of(variable);
}

Operand Author::value(TypeId type) {
  const llvm::SaveAndRestore deeper(nesting_, nesting_ + 1);
  const std::optional<Operand> existing =
      nesting_ <= kDeepestValue && random_.percent(55) ? existing_value(type) : std::nullopt;
  return existing ? *existing : new_value(type);
}

std::optional<Operand> Author::existing_value(TypeId type) {
  switch (random_.below(8)) {
    case 0:
    case 1: {
      std::vector<FunctionId> makers;
      llvm::copy_if(repertoire_.callees, std::back_inserter(makers),
                    [&](FunctionId id) { return world_.program.functions[id].result == type; });
      if (!makers.empty() && nesting_ <= 2) return call(random_.pick(makers));
      break;
    }
    case 2:
      if (const auto list = pick([&](const Spot& spot) {
            return spot.is_writable && world_[spot.type].kind == TypeKind::Buffer &&
                   world_[spot.type].element == type;
          })) {
        return computed(Op::BufferPop, type, operand(OperandKind::Inout, *list));
      }
      break;
    case 3:
      if (const auto old = pick([&](const Spot& spot) { return spot.is_writable && spot.type == type; })) {
        return computed(Op::Replace, type, {operand(OperandKind::Inout, *old), value(type)});
      }
      break;
    default: break;
  }
  const auto source =
      pick([&](const Spot& spot) { return spot.type == type && (spot.is_owned || world_[type].is_copy); });
  return source ? std::optional(taken(*source)) : std::nullopt;
}

Operand Author::new_value(TypeId id) {
  const Type type = world_[id];
  if (id == world_.handle) return new_thread();
  std::vector<Operand> parts;
  switch (type.kind) {
    case TypeKind::View: return new_view(id);
    case TypeKind::Box: return new_box(id);
    case TypeKind::Buffer: return new_buffer(id);
    case TypeKind::Array:
      while (parts.size() < type.length) parts.push_back(value(type.element));
      return computed(Op::Make, id, parts);
    case TypeKind::Struct:
    case TypeKind::Enum: {
      const uint32_t variant = nesting_ > kDeepestValue + 2 ? 0 : random_.below(type.variants.size());
      for (const Field& field : type.variants[variant].fields) parts.push_back(value(field.type));
      return computed(Op::Make, id, parts, variant);
    }
    default: return draft_.literal(id, random_.below(10));
  }
}

Operand Author::new_view(TypeId id) {
  const bool is_exclusive = world_[id].is_exclusive;
  const TypeId target = world_[id].element;
  const OperandKind kind = is_exclusive ? OperandKind::Inout : OperandKind::Lent;
  if (world_[target].kind == TypeKind::Dyn && random_.percent(60)) {
    return computed(Op::Unsize, id,
                    new_view(world_.view_of(random_.pick(world_[target].members).type, is_exclusive)));
  }
  Spot spot = some_place(target, is_exclusive);
  if (world_[target].kind == TypeKind::Slice && random_.percent(30)) {
    const LocalId start = compute(Op::Use, world_.index, draft_.literal(world_.index, 0));
    const LocalId end = compute(Op::Len, world_.index, operand(OperandKind::Lent, spot));
    spot.steps.push_back({StepKind::Range, index_of(start), index_of(end)});
  }
  return computed(Op::View, id, operand(kind, spot));
}

Operand Author::new_box(TypeId id) {
  const TypeId content = world_[id].element;
  if (world_[id].box_kind == BoxKind::WeakArc) return call(world_.function("weaken"));
  if (world_[content].kind != TypeKind::Dyn) return computed(Op::BoxNew, id, value(content));
  return computed(Op::Unsize, id, value(world_.box_of(random_.pick(world_[content].members).type)));
}

Operand Author::new_buffer(TypeId id) {
  const Spot list = spot_of(compute(Op::BufferNew, id, {}));
  for (int count = 0; count < 2; ++count) {
    emit(Op::BufferPush, PlaceId::None, {operand(OperandKind::Inout, list), value(world_[id].element)});
  }
  return taken(list);
}

Operand Author::new_thread() {
  const Operand job = new_box(world_.type("Job"));
  const uint32_t run = draft_.callee_slot(world_.function("run"));
  return computed(Op::Make, world_.handle, computed(Op::Spawn, world_.type("Running"), job, run));
}

/// A place of the type, in a new variable if need be.
Spot Author::some_place(TypeId type, bool must_be_writable) {
  const auto known =
      pick([&](const Spot& spot) { return spot.type == type && (spot.is_writable || !must_be_writable); });
  if (known && random_.percent(85)) return *known;
  if (!world_[type].is_unsized()) return declare(value(type), type);
  const auto owner = llvm::find_if(world_.program.types.ids(), [&](TypeId id) {
    const TypeKind kind = world_[id].kind;
    return (kind == TypeKind::Box || kind == TypeKind::Buffer) &&
           world_.program.step_type(id, {StepKind::Inner}) == type;
  });
  return then(declare(value(*owner), *owner), {StepKind::Inner});
}

Operand Author::call(FunctionId id) {
  const llvm::SaveAndRestore deeper(nesting_, nesting_ + 1);
  const Function& callee = world_.program.functions[id];
  std::vector<Operand> operands;
  for (const Param& param : llvm::drop_end(callee.params)) {
    const bool is_inout = param.mode == Mode::Inout;
    operands.push_back(param.mode == Mode::Sink ? value(param.type)
                                                : operand(is_inout ? OperandKind::Inout : OperandKind::Lent,
                                                          some_place(param.type, is_inout)));
  }
  operands.push_back(taken(spot_of(draft_.choices())));
  return computed(Op::Call, callee.result, operands, draft_.callee_slot(id));
}

}  // namespace tenure::generate
