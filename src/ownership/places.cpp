// Finding places, and what is known of their variants.

#include <llvm/ADT/STLExtras.h>

#include "ownership/frame.h"

namespace tenure::ownership {

using core::LocalId;
using core::Step;
using core::StepKind;
using core::TypeKind;

Place Frame::find(core::PlaceId place) {
  return find(function->body->places[place].local, function->body->steps_of(place));
}

Place Frame::find(LocalId local, List<Step> steps) {
  const NameId root = Names::local(local);
  Place place{.written = root, .type = names[root].type, .names = {root}};
  for (size_t taken = 0; taken < steps.size(); ++taken) {
    const Step step = steps[taken];
    if (step.kind == StepKind::Payload) require_variant(place, local, steps.take_front(taken), step.second);
    if (step.kind == StepKind::Element || step.kind == StepKind::Range) {
      place.is_indexed = true;
      access(find(static_cast<LocalId>(step.first)), Access::Read);
      if (step.kind == StepKind::Range) access(find(static_cast<LocalId>(step.second)), Access::Read);
    }
    if (step.kind != StepKind::Field) place.anchor = place.written;
    take_step(place, step);
    place.type = program.step_type(place.type, step);
  }
  return place;
}

void Frame::take_step(Place& place, Step step) {
  place.is_indirect |= step.kind != StepKind::Field && step.kind != StepKind::Payload;
  if (step.kind == StepKind::Target) return follow_step(place);
  if (step.kind == StepKind::Range) return;
  const Part part = part_of(step, program.types[place.type]);
  const NameId written = names.child(place.written, part);
  for (NameId& name : place.names) name = name == place.written ? written : names.extend(name, part);
  place.written = written;
}

void Frame::follow_step(Place& place) {
  const core::Type& pointer = program.types[place.type];
  now.place = place.written;
  if (!place.is_detached) end_conflicts(names.child(place.written, {PartKind::Cell}), Access::Read);
  for (const NameId name : place.names) {
    if (names[name].is_outside && names[name].is_home())
      record(names.extend(name, {PartKind::Cell}), Claim::Read);
  }
  const bool is_raw = pointer.kind == TypeKind::Raw;
  LoansId view = is_raw ? loans.of(names.special(PartKind::Raw)) : held(place.names, place.type, 0);
  follow(view);
  view = loans.is_ended(view) ? LoansId::Empty : without_idle_routes(view);

  const NameId written = names.child(place.written, {PartKind::Through});
  if (is_raw || !pointer.is_exclusive) {
    check_guards(place);
    place.names.clear();
    place.is_detached = true;
    place.guard_count = 0;
  }
  for (NameId& name : place.names)
    name = name == place.written ? written : names.extend(name, {PartKind::Through});
  llvm::append_range(place.names, loans[view]);
  place.written = written;
  if (place.names.size() > loans[view].size() + 1) place.names = NameList(loans[loans.of(place.names)]);

  if (place.guard_count++ == 0) place.first_guard = values_.size();
  values_.push_back({view, ViewKind::of(place.type, pointer.is_exclusive)});
}

void Frame::check_guards(const Place& place) {
  for (const Carried& guard : List<Carried>(values_).slice(place.first_guard, place.guard_count)) {
    if (loans.is_ended(guard.loans)) report({.kind = ProblemKind::Followed, .loans = guard.loans});
  }
}

/// A route through a local that is never used again can end nothing. Leaving those out changes no verdict,
/// and keeps a long chain of views, each made through the last, from costing the square of its length.
LoansId Frame::without_idle_routes(LoansId view) {
  constexpr size_t kWorthShortening = 8;
  if (loans[view].size() < kWorthShortening || function->body == nullptr) return view;
  if (!last_uses_) last_uses_.emplace(*function->body);
  NameList rest(loans[view]);
  llvm::erase_if(rest, [&](NameId loan) {
    const NameId root = names[loan].root;
    return names[loan].is_route() && names.is_local(root) && index_of(root) > function->params.size() &&
           !program.types[names[root].type].needs_drop &&
           last_uses_->is_past(static_cast<LocalId>(root), now.block, now.position);
  });
  return rest.size() == loans[view].size() ? view : loans.of(std::move(rest));
}

/// All elements have one name, so the spelling adds the indices.
Key Frame::variant_key(LocalId local, List<Step> steps, NameId written, uint32_t variant) {
  auto spell = [&](uint32_t before, Part part) {
    return spellings_.try_emplace(link_key(before, part), spellings_.size()).first->second;
  };
  uint32_t number = spell(kNoId, {PartKind::Payload, index_of(written), variant});
  core::TypeId type = names[Names::local(local)].type;
  for (const Step& step : steps) {
    if (step.kind == StepKind::Element) number = spell(number, {PartKind::Element, step.first});
    if (step.kind == StepKind::Range) number = spell(number, {PartKind::Inner, step.first, step.second});
    if (step.kind == StepKind::Field && program.types[type].kind == TypeKind::Array) {
      number = spell(number, {PartKind::Field, step.first});
    }
    type = program.step_type(type, step);
  }
  return {Key::kVariant | number};
}

void Frame::learn_variant(core::PlaceId id, const Place& place, uint32_t variant) {
  const std::vector<core::Variant>& variants = program.types[place.type].variants;
  const NameId home = exact_home(place.names, place.type);
  const Shape& shape = shapes[place.type];
  // A view with one home may point to a constant instead, whose variant says nothing of that home.
  if (home == place.written && !names[home].is_outside && !shape.field_starts.empty()) {
    auto start_of = [&](uint32_t index) -> uint32_t {
      const bool has_fields =
          index < variants.size() && shape.variant_starts[index] < shape.field_starts.size();
      return has_fields ? shape.field_starts[shape.variant_starts[index]] : shape.slots.size();
    };
    for (uint32_t slot = 0; slot < shape.slots.size(); ++slot) {
      if (slot < start_of(variant) || slot >= start_of(variant + 1))
        set(key_of(names[home], slot), LoansId::Empty);
    }
  }
  if (variants[variant].fields.empty() || variants.size() == 1) return;

  // It is a shared view of the tag and of the indices, so a change to any of them ends it.
  const List<Step> steps = function->body->steps_of(id);
  NameList watched{names.child(place.written, {PartKind::Cell})};
  for (const Step& step : steps) {
    if (step.kind == StepKind::Element || step.kind == StepKind::Range)
      watched.push_back(static_cast<NameId>(step.first));
    if (step.kind == StepKind::Range) watched.push_back(static_cast<NameId>(step.second));
  }
  const Key key = variant_key(function->body->places[id].local, steps, place.written, variant);
  state = states.put(state, key, mark_made(loans.of(std::move(watched)), place.written));
}

void Frame::require_variant(const Place& place, LocalId local, List<Step> steps, uint32_t variant) {
  if (program.types[place.type].variants.size() == 1) return;
  const LoansId known = states.find(state, variant_key(local, steps, place.written, variant));
  if (known != LoansId::None && !loans.is_ended(known)) return;
  now.place = place.written;
  report({.kind = ProblemKind::UnknownVariant, .loans = known == LoansId::None ? LoansId::Empty : known});
}

}  // namespace tenure::ownership
