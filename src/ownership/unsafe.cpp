#include <llvm/ADT/DenseSet.h>

#include "ownership/assumptions.h"

namespace tenure::ownership {

std::vector<Reached> reachable_from(Frame& frame, const Place& place, bool is_writable) {
  std::vector<Reached> found;
  llvm::DenseSet<std::pair<NameId, unsigned>> seen;
  auto look_in = [&](List<NameId> homes, core::TypeId type, bool is_home_writable) {
    const List<Slot> slots = frame.slots_of(type);
    for (uint32_t slot = 0; slot < slots.size(); ++slot) {
      const bool is_target_writable = is_home_writable && slots[slot].kind.is_exclusive();
      for (const NameId root : frame.loans[frame.held(homes, type, slot)]) {
        if (seen.insert({root, is_target_writable}).second) found.push_back({root, is_target_writable});
      }
    }
  };
  look_in(place.names, place.type, is_writable);
  for (size_t next = 0; next < found.size(); ++next) {
    const Reached reached = found[next];
    const core::TypeId type = frame.names[reached.root].type;
    if (type != core::TypeId::None) look_in(reached.root, type, reached.is_writable);
  }
  return found;
}

WorstCase::WorstCase(Frame& frame) : frame_(frame) {
  frame.state = State::Empty;
  frame.doing(Action::Change, frame.function->span);
  for (uint32_t param = 0; param < frame.function->params.size(); ++param) {
    const Place place = frame.find(core::Body::param(param));
    const bool is_writable = frame.function->params[param].mode != Mode::Lent;
    given_.push_back({place.written, is_writable});
    llvm::append_range(given_, reachable_from(frame, place, is_writable));
  }
  for (const Reached& given : given_) {
    if (frame.names[given.root].is_entry()) frame.record(given.root, Claim::Use);
    if (frame.names[given.root].type == core::TypeId::None) continue;
    frame.record(given.root, given.is_writable ? Claim::Write : Claim::Read);
    add_sources(given);
  }
  frame.is_type_dependent = true;
}

void WorstCase::add_sources(const Reached& holder) {
  const core::TypeId type = frame_.names[holder.root].type;
  const List<Slot> slots = frame_.slots_of(type);
  for (uint32_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot].kind.is_exclusive() && !holder.is_writable) continue;
    const LoansId views = frame_.held(holder.root, type, slot);
    Sources& sources = sources_[slots[slot].kind.bits()];
    sources.all = frame_.loans.unite(sources.all, views);
    if (slots[slot].is_behind_raw) sources.behind_raw = frame_.loans.unite(sources.behind_raw, views);
  }
}

/// Core has no type parameters, so in generic code any two views of one type may have come from one.
LoansId WorstCase::moved_into(const Slot& slot) const {
  const Sources sources = sources_.lookup(slot.kind.bits());
  const bool is_generic = frame_.function->requested_by != core::FunctionId::None;
  return is_generic || slot.is_behind_raw ? sources.all : sources.behind_raw;
}

void WorstCase::move_views_outside() {
  for (const Reached& given : given_) {
    const core::TypeId type = frame_.names[given.root].type;
    if (!given.is_writable || !frame_.names[given.root].is_outside || type == core::TypeId::None) continue;
    const List<Slot> slots = frame_.slots_of(type);
    for (uint32_t slot = 0; slot < slots.size(); ++slot)
      frame_.add(given.root, type, slot, moved_into(slots[slot]));
  }
}

void WorstCase::move_views_into(Value result) {
  const List<Slot> slots = frame_.slots_of(result.type);
  for (uint32_t slot = 0; slot < slots.size(); ++slot) {
    LoansId& views = frame_.slot_of(result, slot);
    views = frame_.loans.unite(views, moved_into(slots[slot]));
  }
}

}  // namespace tenure::ownership
