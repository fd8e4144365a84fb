#include "core/access.h"
#include "verify/body.h"

namespace tenure::verify {

using core::StepKind;
using core::TypeKind;
using Kind = Location::Kind;

namespace {

/// What lies before a view's target is only read on the way to it.
bool has_target(List<core::Step> steps) {
  return llvm::any_of(steps, [](const core::Step& step) { return step.kind == StepKind::Target; });
}

}  // namespace

Body::VariantKey Body::key_of(core::LocalId local, List<core::Step> steps, uint32_t variant) {
  VariantKey key{index_of(local), variant};
  for (const core::Step& step : steps)
    key.append({static_cast<uint32_t>(step.kind), step.first, step.second});
  return key;
}

int Body::owned_steps(core::PlaceId place) const {
  const core::LocalId local = body_.places[place].local;
  if (core::mode_of(function_, local) != Mode::Sink) return -1;
  core::TypeId type = function_.types[body_.locals[local].type];
  int count = 0;
  for (const core::Step& step : body_.steps_of(place)) {
    if (step.kind > StepKind::Inner || types_[types_.of(type)].shape == Types::Shape::List) break;
    type = program_.step_type(type, step);
    ++count;
  }
  return count;
}

bool Body::is_owned(core::PlaceId place) const {
  return owned_steps(place) == std::ssize(body_.steps_of(place));
}

void Body::note_variants(core::PlaceId place, bool is_written) {
  const core::LocalId local = body_.places[place].local;
  const List<core::Step> steps = body_.steps_of(place);
  const int owned = owned_steps(place);
  core::TypeId type = function_.types[body_.locals[local].type];
  for (int index = 0; index < std::ssize(steps); type = program_.step_type(type, steps[index++])) {
    if (index < owned || steps[index].kind != StepKind::Payload || program_.types[type].variants.size() == 1)
      continue;
    const auto [found, is_new] =
        variants_.try_emplace(key_of(local, steps.take_front(index), steps[index].second));
    found->second.is_written |= is_written && !has_target(steps.drop_front(index));
    if (!is_new) continue;
    if (owned >= 0) ways_.insert({local, {&found->second, steps.take_front(owned)}});
    for (const core::Step& step : steps.take_front(index)) {
      if (step.kind >= StepKind::Element) ways_.insert({core::LocalId{step.first}, {&found->second, {}}});
      if (step.kind == StepKind::Range) ways_.insert({core::LocalId{step.second}, {&found->second, {}}});
    }
  }
}

const Slot& Body::variant_view(Variant& variant, KernelType fields) {
  if (variant.view.local == kNoId)
    variant.view = frame_.temporary(types_.view_of(fields, variant.is_written));
  return variant.view;
}

/// Once a view or an index on the way to an enum has changed, the same spelling may mean another enum.
void Body::forget_variants(core::PlaceId written) {
  if (!is_owned(written)) return;
  const List<core::Step> steps = body_.steps_of(written);
  for (const auto& [local, way] : llvm::make_range(ways_.equal_range(body_.places[written].local))) {
    const auto& [variant, prefix] = way;
    if (variant->view.local != kNoId && prefix.take_front(steps.size()) == steps)
      code_.emit("clear", variant->view);
  }
}

Location Body::behind(const Slot& view, core::TypeId type) {
  return {program_.types[type].kind == TypeKind::Dyn ? Kind::Member : Kind::Behind, view, {}, type};
}

Location Body::locate(core::PlaceId place, bool is_written) {
  const core::LocalId local = body_.places[place].local;
  const List<core::Step> steps = body_.steps_of(place);
  core::TypeId type = function_.types[body_.locals[local].type];
  Location found{.slot = locals_[local], .type = type};
  if (core::mode_of(function_, local) != Mode::Sink) found = behind(locals_[local], type);

  // It starts from the last variant that a switch has left a view of.
  size_t start = 0;
  for (const auto [index, step] : llvm::enumerate(steps)) {
    const core::TypeId whole = std::exchange(type, program_.step_type(type, step));
    if (step.kind != StepKind::Payload) continue;
    const auto variant = variants_.find(key_of(local, steps.take_front(index), step.second));
    if (variant == variants_.end()) continue;
    found = {Kind::Behind,
             variant_view(variant->second, types_.part(types_.of(whole), step.second)),
             {step.first},
             type};
    start = index + 1;
  }
  for (size_t index = start; index < steps.size(); ++index)
    found = step_into(std::move(found), steps[index], is_written && !has_target(steps.drop_front(index)));
  return found;
}

Location Body::step_into(Location from, core::Step step, bool is_written) {
  const core::Type& whole = program_.types[from.type];
  const core::TypeId type = program_.step_type(from.type, step);
  auto part = [&](std::initializer_list<uint32_t> path) {
    (from.kind == Kind::Owned ? from.slot.path : from.path).append(path);
    from.type = type;
    return from;
  };
  switch (step.kind) {
    case StepKind::Field:
      if (types_[types_.of(from.type)].shape != Types::Shape::List) return part({step.first});
      return behind(frame_.element(from, is_written, code_.impossible()), type);
    case StepKind::Payload: return part({step.second, step.first});
    case StepKind::Inner: return part({0});
    case StepKind::Target: {
      if (whole.kind == TypeKind::Raw) return through_raw(type);
      if (from.kind == Kind::Owned) return behind(from.slot, type);
      const Slot view = frame_.temporary(types_.of(from.type));
      frame_.copy(view, from);
      return behind(view, type);
    }
    case StepKind::Element:
      code_.emit("inspect", locals_[core::LocalId{step.first}]);
      return behind(frame_.element(from, is_written, panicked_), type);
    case StepKind::Range: {
      for (const uint32_t bound : {step.first, step.second})
        code_.emit("inspect", locals_[core::LocalId{bound}]);
      const Slot slice = frame_.temporary(types_.view_of(type, is_written));
      frame_.view(slice, from);
      code_.choose(panicked_);
      return behind(slice, type);
    }
  }
  return from;
}

/// What a raw pointer points to is taken to be some plain data that lasts as long as this call.
Location Body::through_raw(core::TypeId type) {
  frame_.unit.trust(concat("the raw pointers that `", function_.name, "` follows"), code_.span);
  const Slot value = frame_.temporary(types_.of(type));
  frame_.make_any(value);
  return {.slot = value, .type = type};
}

}  // namespace tenure::verify
