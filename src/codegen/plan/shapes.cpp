#include "codegen/plan/shapes.h"

#include <llvm/Support/xxhash.h>

#include "base/components.h"

namespace tenure::codegen {
namespace {

using core::Type;
using core::TypeId;
using core::TypeKind;

void add_parts(const Type& type, std::vector<TypeId>& parts) {
  if (type.element != TypeId::None) parts.push_back(type.element);
  for (const core::Variant& variant : type.variants) {
    for (const core::Field& field : variant.fields) parts.push_back(field.type);
  }
}

/// The types that code tells apart by more than their structure.
Store<TypeId, uint8_t> find_nominal(const core::Program& program) {
  Store<TypeId, uint8_t> is_nominal(program.types.size());
  for (const TypeId id : program.types.ids()) {
    const Type& type = program.types[id];
    if (type.needs_glue || type.kind == TypeKind::Dyn || type.kind == TypeKind::FnPointer) is_nominal[id] = 1;
    for (const core::Member& member : type.members) {
      if (member.type != TypeId::None) is_nominal[member.type] = 1;
      if (member.tag != TypeId::None) is_nominal[member.tag] = 1;
    }
  }
  return is_nominal;
}

llvm::SmallVector<uint64_t, 16> structure_of(const Type& type, const Store<TypeId, Shape>& shapes) {
  uint64_t traits = 0;
  for (const uint8_t trait :
       {index_of(type.kind), index_of(type.layout), index_of(type.box_kind), uint32_t{type.bits}}) {
    traits = traits << 8 | trait;
  }
  for (const bool flag :
       {type.is_signed, type.is_cell, type.has_any_bytes, type.is_repr_c, type.is_copy, type.needs_drop}) {
    traits = traits << 1 | (flag ? 1 : 0);
  }
  const TypeId element = type.element == TypeId::None ? TypeId::None : shapes[type.element].twin;
  llvm::SmallVector<uint64_t, 16> key{traits, type.length, index_of(element)};
  for (const core::Variant& variant : type.variants) {
    key.append({static_cast<uint64_t>(variant.discriminant), variant.fields.size()});
    for (const core::Field& field : variant.fields) key.push_back(index_of(shapes[field.type].twin));
  }
  return key;
}

uint64_t hash_of(const Type& type, bool is_recursive, const Store<TypeId, Shape>& shapes) {
  uint64_t hash = mix(llvm::xxh3_64bits(type.name.text()), (index_of(type.kind) << 8) + type.bits);
  if (is_recursive) return hash;
  std::vector<TypeId> parts;
  add_parts(type, parts);
  for (const TypeId part : parts) hash = mix(hash, shapes[part].hash);
  return hash;
}

bool may_hold_exclusive_view(const Type& type, const Store<TypeId, Shape>& shapes) {
  std::vector<TypeId> parts;
  add_parts(type, parts);
  return type.is_exclusive || type.is_guard || type.kind == TypeKind::Dyn ||
         llvm::any_of(parts, [&](TypeId part) { return shapes[part].may_hold_exclusive_view; });
}

}  // namespace

Store<TypeId, Shape> find_shapes(const core::Program& program) {
  const Store<TypeId, uint8_t> is_nominal = find_nominal(program);
  Store<TypeId, Shape> shapes(program.types.size());
  FirstOfKind<TypeId> twins;
  for_each_component<TypeId>(
      program.types.size(),
      [&](TypeId type, std::vector<TypeId>& parts) { add_parts(program.types[type], parts); },
      [&](List<TypeId> members, bool is_cycle) {
        const bool is_exclusive = llvm::any_of(
            members, [&](TypeId type) { return may_hold_exclusive_view(program.types[type], shapes); });
        for (const TypeId type : members) {
          const bool is_unique = is_cycle || is_nominal[type] != 0;
          shapes[type] = {
              is_unique ? type : twins.find_or_add(structure_of(program.types[type], shapes), type), is_cycle,
              hash_of(program.types[type], is_cycle, shapes), is_exclusive};
        }
      });
  return shapes;
}

}  // namespace tenure::codegen
