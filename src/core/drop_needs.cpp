#include "core/drop_needs.h"

namespace tenure::core {
namespace {

using Owners = Store<TypeId, llvm::SmallVector<TypeId, 2>>;

/// Sets `flag` on every type that owns one that has it.
void spread_to_owners(Program& program, const Owners& owners, bool Type::* flag) {
  std::vector<TypeId> pending;
  for (const TypeId id : program.types.ids()) {
    if (program.types[id].*flag) pending.push_back(id);
  }
  while (!pending.empty()) {
    const TypeId part = pending.back();
    pending.pop_back();
    for (const TypeId owner : owners[part]) {
      if (!std::exchange(program.types[owner].*flag, true)) pending.push_back(owner);
    }
  }
}

}  // namespace

void complete_types(Program& program) {
  for (const TypeId id : program.types.ids()) {
    const Type& type = program.types[id];
    if (type.kind == TypeKind::Array || type.kind == TypeKind::Buffer) program.slice_type(type.element);
  }
  Owners owners(program.types.size());
  for (const TypeId id : program.types.ids()) {
    Type& type = program.types[id];
    type.needs_glue =
        type.has_destructor || type.kind == TypeKind::Dyn || (type.kind == TypeKind::Opaque && !type.is_copy);
    type.needs_drop = type.needs_glue || type.kind == TypeKind::Box || type.kind == TypeKind::Buffer;
    for_each_owned_type(type, [&](TypeId part) { owners[part].push_back(id); });
  }
  spread_to_owners(program, owners, &Type::needs_drop);
  spread_to_owners(program, owners, &Type::needs_glue);
}

}  // namespace tenure::core
