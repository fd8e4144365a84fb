#include "sema/type.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>

#include "base/text.h"
#include "sema/items.h"

namespace tenure::sema {
namespace {

uint8_t own_flags(TypeKind kind) {
  switch (kind) {
    case TypeKind::Variable: return Type::HasVariable;
    case TypeKind::Param: return Type::HasParam;
    case TypeKind::Projection: return Type::HasProjection;
    case TypeKind::Opaque: return Type::HasOpaque;
    case TypeKind::Error: return Type::HasError;
    case TypeKind::Closure: return Type::HasClosure;
    case TypeKind::FnPointer:
    case TypeKind::Params: return Type::HasFnType;
    default: return 0;
  }
}

}  // namespace

unsigned Type::bits() const {
  static constexpr std::array<uint8_t, 14> kBits = {8, 16, 32, 64, 128, 64, 8, 16, 32, 64, 128, 64, 32, 64};
  return kBits[static_cast<size_t>(kind)];
}

unsigned TypeTable::Hashing::getHashValue(Ty type) {
  constexpr uint64_t kMix = 0x9E3779B97F4A7C15;
  uint64_t hash = (static_cast<uint64_t>(type->kind) + (type->value << 8)) * kMix;
  hash = (hash ^ reinterpret_cast<uintptr_t>(type->owner)) * kMix;
  for (Ty argument : type->args) hash = ((hash >> 29) ^ hash ^ argument->id) * kMix;
  return hash >> 32;
}

bool TypeTable::Hashing::isEqual(Ty a, Ty b) {
  if (a == b) return true;
  if (b == getEmptyKey() || b == getTombstoneKey() || a == getEmptyKey() || a == getTombstoneKey())
    return false;
  return a->kind == b->kind && a->value == b->value && a->owner == b->owner && a->args == b->args;
}

TypeTable::TypeTable() : types_(4096), unit_(nullptr) {
  for (size_t kind = 0; kind < primitives_.size(); ++kind)
    primitives_[kind] = get(static_cast<TypeKind>(kind));
  unit_ = tuple({});
}

Ty TypeTable::get(TypeKind kind, Args args, uint64_t value, const void* owner) {
  Type type{.kind = kind, .value = value, .owner = owner, .args = args};
  if (auto found = types_.find(&type); found != types_.end()) return *found;
  type.flags = own_flags(kind);
  for (Ty argument : args) {
    type.flags |= argument->flags;
    type.depth = std::max<uint16_t>(type.depth, std::min(argument->depth + 1, UINT16_MAX));
  }
  type.id = types_.size();
  type.args = arena_.copy(args);
  return *types_.insert(arena_.make(type)).first;
}

Ty TypeTable::substitute(Ty type, Args args) {
  if (!type->has(Type::HasParam)) return type;
  if (type->is(TypeKind::Param)) return type->value < args.size() ? args[type->value] : type;
  llvm::SmallVector<Ty, 4> parts;
  for (Ty part : type->args) parts.push_back(substitute(part, args));
  return with_args(type, parts);
}

}  // namespace tenure::sema
