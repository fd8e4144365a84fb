#include "lower/pools/holdings.h"

#include <llvm/ADT/SetVector.h>

#include "core/drop_needs.h"

namespace tenure::lower {

using namespace core;

namespace {

bool is_share(const Type& type) { return type.kind == TypeKind::Box && type.box_kind != BoxKind::Unique; }

}  // namespace

void Holdings::for_each_held(TypeId start, bool follows_views, llvm::function_ref<void(TypeId)> visit) const {
  llvm::SmallSetVector<TypeId, 16> seen;
  seen.insert(start);
  for (size_t i = 0; i < seen.size(); ++i) {
    visit(seen[i]);
    const Type& type = program_.types[seen[i]];
    if (!is_share(type)) for_each_owned_type(type, [&](TypeId part) { seen.insert(part); });
    if (follows_views && type.kind == TypeKind::View && type.is_exclusive) seen.insert(type.element);
    if (type.kind != TypeKind::Dyn) continue;
    for (const Member& member : type.members) seen.insert(member.type);
  }
}

uint8_t Holdings::own_flags(TypeId id) const {
  const Type& type = program_.types[id];
  if (type.is_guard) return kMemory | kGuard | kReach;
  if (is_share(type)) return kShare;
  if (type.kind == TypeKind::Raw || type.has_any_bytes) return kRaw;
  return type.kind == TypeKind::Box || type.kind == TypeKind::Buffer ? kMemory : 0;
}

bool Holdings::destructor_holds_memory(TypeId id) {
  bool found = false;
  for_each_owned(id, [&](TypeId part) {
    found |= program_.types[part].has_destructor && !program_.types[part].is_guard && holds_memory(part);
  });
  return found;
}

uint8_t Holdings::of(TypeId id) {
  if (program_.types[id].is_scalar()) return 0;
  if (auto known = known_.find(id); known != known_.end()) return known->second;
  uint8_t flags = 0;
  for_each_owned(id, [&](TypeId part) {
    flags |= own_flags(part);
    const Type& type = program_.types[part];
    if (type.kind != TypeKind::View || !type.is_exclusive) return;
    for_each_held(type.element, true, [&](TypeId behind) {
      const uint8_t found = own_flags(behind);
      flags |= (found & kGuard) | ((found & kMemory) != 0 ? kReach : 0);
    });
  });
  return known_[id] = flags;
}

}  // namespace tenure::lower
