#include "ownership/names.h"

#include <llvm/ADT/STLExtras.h>

#include "base/diagnostic.h"
#include "core/access.h"

namespace tenure::ownership {

using core::LocalId;
using core::Step;
using core::StepKind;
using core::TypeId;
using core::TypeKind;

Part part_of(Step step, const core::Type& base) {
  switch (step.kind) {
    case StepKind::Field:
      return base.kind == TypeKind::Array ? Part{PartKind::Element} : Part{PartKind::Field, step.first};
    case StepKind::Payload: return {PartKind::Payload, step.first, step.second};
    case StepKind::Inner: return {PartKind::Inner};
    case StepKind::Target: return {PartKind::Through};
    case StepKind::Element: return {PartKind::Element};
    case StepKind::Range: break;
  }
  internal_error("a range is no part of a name");
}

Step step_of(Part part) {
  switch (part.kind) {
    case PartKind::Field: return {StepKind::Field, part.first};
    case PartKind::Payload: return {StepKind::Payload, part.first, part.second};
    case PartKind::Inner: return {StepKind::Inner};
    case PartKind::Element: return {StepKind::Element};
    case PartKind::Through: return {StepKind::Target};
    default: internal_error("a part of a name that is no step");
  }
}

void Names::reset(const core::Function& function) {
  names_.clear();
  index_.clear();
  slot_owners_.clear();
  slot_count_ = 0;
  param_count_ = function.params.size();
  local_count_ = function.body != nullptr ? function.body->locals.size() : param_count_ + 1;
  for (uint32_t index = 0; index < local_count_; ++index) {
    const auto local = static_cast<LocalId>(index);
    const TypeId type = index > param_count_ ? function.types[function.body->locals[local].type]
                        : index == 0         ? function.result
                                             : function.params[index - 1].type;
    add_root({.part = {PartKind::Local, index},
              .type = type,
              .is_outside = core::mode_of(function, local) != Mode::Sink});
  }
}

template <typename Make>
NameId Names::intern(NameId parent, Part part, Make make) {
  const auto [entry, is_new] = index_.try_emplace(link_key(index_of(parent), part));
  if (is_new) entry->second = make();
  return entry->second;
}

NameId Names::add_root(Name root) {
  root.root = root.closed = static_cast<NameId>(names_.size());
  root.region = root.type;
  root.first_slot = slot_count_;
  if (root.type != TypeId::None) {
    const Shape& shape = shapes_[root.type];
    root.is_saturated = shape.is_one_place;
    if (!shape.slots.empty()) slot_owners_.push_back(root.root);
    slot_count_ += shape.slots.size();
    if (slot_count_ >> kSlotBits != 0) internal_error("a function has too many views");
  }
  return names_.add(root);
}

NameId Names::special(PartKind kind, uint32_t number) {
  return intern(NameId::None, {kind, number},
                [&] { return add_root({.part = {kind, number}, .is_exact = false}); });
}

NameId Names::entry(NameId root, uint32_t slot) {
  const Name& holder = names_[root];
  const Slot& stored = shapes_[holder.type].slots[slot];
  const bool is_beyond = holder.ends_chain;
  const NameId parent = holder.part.kind == PartKind::Beyond ? holder.parent : root;
  const Part part = is_beyond ? Part{PartKind::Beyond, stored.kind.bits()} : Part{PartKind::Entry, slot};
  return intern(parent, part, [&] {
    Name name{.part = part,
              .parent = parent,
              .views_deep = static_cast<uint8_t>(holder.views_deep + 1),
              .is_outside = true};
    name.is_exact = !is_beyond && holder.is_exact && !stored.is_many;
    if (!stored.kind.is_pinned()) {
      name.type = program_.types[stored.kind.view()].element;
      name.ends_chain =
          is_beyond || name.views_deep == kMostViewsDeep || shapes_[stored.kind.view()].is_recursive;
    }
    return add_root(name);
  });
}

NameId Names::owner_of(uint32_t slot_number) const {
  return *(llvm::partition_point(slot_owners_,
                                 [&](NameId root) { return names_[root].first_slot <= slot_number; }) -
           1);
}

/// Behind a view of a dyn, a name may have another type than the place that it is a name of: the dyn, or
/// another of its members.
bool Names::accepts(const Name& parent, Part part) const {
  const core::Type& type = program_.types[parent.type];
  auto has_field = [&](uint32_t variant) {
    return variant < type.variants.size() && part.first < type.variants[variant].fields.size();
  };
  switch (part.kind) {
    case PartKind::Field: return has_field(0);
    case PartKind::Payload: return has_field(part.second);
    case PartKind::Inner: return type.kind == TypeKind::Box || type.kind == TypeKind::Buffer;
    case PartKind::Element: return type.kind == TypeKind::Array || type.kind == TypeKind::Slice;
    case PartKind::Through: return type.kind == TypeKind::View || type.kind == TypeKind::Raw;
    default: return true;
  }
}

NameId Names::child(NameId parent, Part part) {
  const Name& base = names_[parent];
  if (base.type == TypeId::None) {
    const bool starts_route =
        base.part.kind == PartKind::Any && part.kind == PartKind::Through && !base.is_route();
    if (!starts_route) return parent;
  } else if (!accepts(base, part)) {
    return child(child(parent, {PartKind::Any}), part);
  }
  return intern(parent, part, [&] { return add_step(parent, part); });
}

NameId Names::extend(NameId parent, Part part) {
  if (names_[parent].is_saturated && part.kind != PartKind::Cell) parent = child(parent, {PartKind::Any});
  return child(parent, part);
}

NameId Names::add_step(NameId parent, Part part) {
  const Name& base = names_[parent];
  Name name = base;
  name.part = part;
  name.parent = parent;
  name.type = TypeId::None;
  name.throughs += part.kind == PartKind::Through ? 1 : 0;
  const bool is_open = part.kind == PartKind::Any || base.part.kind == PartKind::Any;
  if (is_open) {
    name.is_inside = true;
    name.is_exact = false;
    return names_.add(name);
  }
  name.closed = static_cast<NameId>(names_.size());
  ++name.depth;
  if (part.kind != PartKind::Cell) locate(name, base, step_of(part));
  return names_.add(name);
}

void Names::locate(Name& name, const Name& parent, Step step) const {
  name.type = program_.step_type(parent.type, step);
  name.fields += step.kind == StepKind::Field || step.kind == StepKind::Payload ? 1 : 0;
  name.has_element |= step.kind == StepKind::Element;
  name.is_inside |= shapes_[parent.type].is_folded;
  name.is_exact &= !name.has_element && !name.is_inside;
  if (!name.is_inside) {
    name.region = name.type;
    name.first_slot += shapes_.offset_of(parent.type, step);
  }
  name.is_saturated = name.is_saturated || name.fields >= kMostFields || shapes_[name.type].is_one_place ||
                      repeats_type(name);
}

bool Names::repeats_type(const Name& name) const {
  if (!shapes_[name.type].is_recursive) return false;
  for (const Name* outer = &name; outer->depth != 0;) {
    outer = &names_[outer->parent];
    if (outer->type == name.type) return true;
  }
  return false;
}

bool Names::is_within(NameId inner, NameId outer) const {
  if (names_[inner].root != names_[outer].root) return false;
  outer = names_[outer].closed;
  inner = names_[inner].closed;
  while (names_[inner].depth > names_[outer].depth) inner = names_[inner].parent;
  return inner == outer;
}

PathId Names::path_of(NameId name, Paths& paths) const {
  const NameId parent = names_[name].parent;
  return paths.child(parent == NameId::None ? PathId::None : path_of(parent, paths), names_[name].part);
}

}  // namespace tenure::ownership
