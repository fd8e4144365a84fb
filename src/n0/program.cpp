#include "n0/program.h"

#include <algorithm>

namespace tenure::n0 {

TypeId Types::intern(Type type) {
  const auto [entry, is_new] = ids_.try_emplace(std::move(type));
  if (!is_new) return entry->second;
  const Type& stored = entry->first;
  Holds all{stored.tag == TypeTag::Ref, stored.is_owner(), stored.tag == TypeTag::Closure};
  stored.for_each_part([&](TypeId part) {
    all.ref |= holds(part).ref;
    all.owner |= holds(part).owner;
    all.closure |= holds(part).closure;
  });
  return entry->second = entries_.add({&stored, all});
}

const Function* Program::find(uint32_t id) const {
  const auto found = std::ranges::lower_bound(functions, id, {}, &Function::id);
  return found != functions.end() && found->id == id ? &*found : nullptr;
}

}  // namespace tenure::n0
