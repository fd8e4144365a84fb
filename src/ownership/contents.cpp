// Moving loans between slots.

#include <llvm/ADT/STLExtras.h>

#include "ownership/frame.h"

namespace tenure::ownership {

using core::TypeId;
using core::TypeKind;

/// Whether two types have the same slots in the same order, by their structure.
bool Frame::are_alike(TypeId a, TypeId b) const {
  if (a == b) return true;
  auto is_list = [&](TypeId type) {
    const TypeKind kind = program.types[type].kind;
    return !shapes[type].is_folded &&
           (kind == TypeKind::Array || kind == TypeKind::Slice || kind == TypeKind::Buffer);
  };
  return is_list(a) && is_list(b) && program.types[a].element == program.types[b].element;
}

NameId Frame::exact_home(List<NameId> list, TypeId type) const {
  NameId home = NameId::None;
  for (const NameId name : list) {
    if (!names[name].is_home() || name == home) continue;
    if (home != NameId::None || !names[name].is_exact || names[name].type != type) return NameId::None;
    home = name;
  }
  return home;
}

Key Frame::key_of(const Name& home, uint32_t slot) const {
  const ViewKind kind = slots_of(home.region)[slot].kind;
  const bool is_incoming = home.is_outside || names.is_parameter(home.root);
  return {(home.first_slot + slot) | (kind.is_exclusive() ? Key::kExclusive : 0) |
          (kind.is_pinned() ? Key::kPinned : 0) | (is_incoming ? Key::kIncoming : 0)};
}

void Frame::for_each_of_kind(TypeId type, ViewKind kind, llvm::function_ref<void(uint32_t)> visit) {
  is_type_dependent = true;
  const List<Slot> slots = slots_of(type);
  if (shapes[type].is_folded) {
    const Slot* found = llvm::partition_point(slots, [&](const Slot& slot) { return slot.kind < kind; });
    if (found != slots.end() && found->kind == kind) visit(found - slots.begin());
    return;
  }
  for (uint32_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot].kind == kind) visit(slot);
  }
}

void Frame::for_each_key(List<NameId> list, TypeId type, uint32_t slot, llvm::function_ref<void(Key)> visit) {
  for (const NameId name : list) {
    const Name& home = names[name];
    if (!home.is_home() || home.region == TypeId::None) continue;
    if (!home.is_inside && are_alike(home.region, type)) {
      visit(key_of(home, slot));
    } else {
      for_each_of_kind(home.region, slots_of(type)[slot].kind,
                       [&](uint32_t found) { visit(key_of(names[name], found)); });
    }
  }
}

LoansId Frame::on_entry(Key key) {
  const NameId root = names.owner_of(key.number());
  const NameId target = names.entry(root, key.number() - names[root].first_slot);
  is_type_dependent |= names[target].part.kind == PartKind::Beyond;
  return loans.of(target);
}

LoansId Frame::get(Key key) {
  const LoansId found = states.find(state, key);
  if (found != LoansId::None) return found;
  return key.has(Key::kIncoming) ? on_entry(key) : LoansId::Empty;
}

void Frame::set(Key key, LoansId view) {
  if (trace != nullptr && !loans.is_ended(view)) {
    LoansId& ever = trace->held[static_cast<core::LocalId>(names.owner_of(key.number()))];
    ever = loans.unite(ever, view);
  }
  state = states.put(state, key, view == LoansId::Empty && !key.has(Key::kIncoming) ? LoansId::None : view);
}

State Frame::join(State a, State b) {
  return states.join(a, b, [&](Key key, LoansId view) { return loans.unite(view, on_entry(key)); });
}

LoansId Frame::held(List<NameId> list, TypeId type, uint32_t slot) {
  LoansId all = LoansId::Empty;
  for_each_key(list, type, slot, [&](Key key) { all = loans.unite(all, get(key)); });
  return all;
}

void Frame::add(List<NameId> list, TypeId type, uint32_t slot, LoansId view) {
  if (view == LoansId::Empty) return;
  for_each_key(list, type, slot, [&](Key key) { set(key, loans.unite(get(key), view)); });
}

void Frame::clear(List<NameId> list, TypeId type, uint32_t slot) {
  const NameId home = exact_home(list, type);
  if (home != NameId::None) set(key_of(names[home], slot), LoansId::Empty);
}

Value Frame::new_value(TypeId type) {
  const Value value{type, static_cast<uint32_t>(values_.size())};
  for (const Slot& slot : slots_of(type)) values_.push_back({LoansId::Empty, slot.kind});
  return value;
}

Value Frame::convert(Value value, TypeId type) {
  const bool are_views =
      program.types[value.type].kind == TypeKind::View && program.types[type].kind == TypeKind::View;
  if (are_views || are_alike(value.type, type)) return {type, value.first};
  const Value result = new_value(type);
  const List<Slot> slots = slots_of(value.type);
  for (uint32_t slot = 0; slot < slots.size(); ++slot) {
    for_each_of_kind(type, slots[slot].kind, [&](uint32_t found) {
      slot_of(result, found) = loans.unite(slot_of(result, found), slot_of(value, slot));
    });
  }
  return result;
}

Value Frame::load(const Place& place) {
  const Value value = new_value(place.type);
  for (uint32_t slot = 0; slot < slots_of(place.type).size(); ++slot) {
    slot_of(value, slot) = held(place.names, place.type, slot);
  }
  return value;
}

void Frame::clear(const Place& place) {
  for (uint32_t slot = 0; slot < slots_of(place.type).size(); ++slot) clear(place.names, place.type, slot);
}

void Frame::add(const Place& place, Value value) {
  for (uint32_t slot = 0; slot < slots_of(value.type).size(); ++slot)
    add(place.names, value.type, slot, slot_of(value, slot));
}

void Frame::store(const Place& place, Value value) {
  access(place, Access::Discard);
  const List<Slot> slots = slots_of(place.type);
  if (slots.empty()) return;
  const NameId home = exact_home(place.names, place.type);
  if (home == NameId::None) return add(place, value);
  if (home != place.written &&
      llvm::any_of(slots, [](const Slot& slot) { return slot.kind.is_exclusive(); })) {
    delete_routes(home);
  }
  for (uint32_t slot = 0; slot < slots.size(); ++slot) set(key_of(names[home], slot), slot_of(value, slot));
}

}  // namespace tenure::ownership
