#include "sema/type.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <bit>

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

uint32_t hash_of(TypeKind kind, Args args, uint64_t value, const void* owner) {
  constexpr uint64_t kMix = 0x9E3779B97F4A7C15;
  auto mix = [](uint64_t hash, const void* next) {
    return (std::rotl(hash, 29) ^ reinterpret_cast<uintptr_t>(next)) * kMix;
  };
  uint64_t hash = mix((static_cast<uint64_t>(kind) + std::rotl(value, 8)) * kMix, owner);
  for (Ty argument : args) hash = mix(hash, argument);
  return hash >> 32;
}

}  // namespace

unsigned Type::bits() const {
  static constexpr std::array<uint8_t, 14> kBits = {8, 16, 32, 64, 128, 64, 8, 16, 32, 64, 128, 64, 32, 64};
  return kBits[static_cast<size_t>(kind)];
}

TypeTable::TypeTable() {
  for (size_t kind = 0; kind < primitives_.size(); ++kind)
    primitives_[kind] = get(static_cast<TypeKind>(kind));
  unit_ = tuple({});
}

Ty TypeTable::get(TypeKind kind, Args args, uint64_t value, const void* owner) {
  auto matches = [&](const Type& known) {
    // With a predicate the few arguments are compared in place, not by a call of `memcmp`.
    return known.kind == kind && known.value == value && known.owner == owner &&
           std::ranges::equal(known.args, args, [](Ty a, Ty b) { return a == b; });
  };
  return types_.intern(hash_of(kind, args, value, owner), matches, [&] {
    Type type{kind, own_flags(kind), 0, types_.size(), value, owner, arena_.copy(args)};
    for (Ty argument : args) {
      type.flags |= argument->flags;
      type.depth = std::max<uint16_t>(type.depth, std::min(argument->depth + 1, UINT16_MAX));
    }
    return arena_.make(type);
  });
}

Ty TypeTable::of_adt(const Item& adt, Args args) {
  return of_item(adt.as<Adt>().builtin == Builtin::Str ? TypeKind::Str : TypeKind::Adt, adt, args);
}

Ty TypeTable::substitute_in_args(Ty type, Args args) {
  // A deep type may be exponentially larger than the set of its parts.
  constexpr uint16_t kWorthRemembering = 12;
  Ty key = type->depth >= kWorthRemembering ? tuple({type, tuple(args)}) : nullptr;
  if (Ty known = key == nullptr ? nullptr : substituted_.lookup(key)) return known;
  llvm::SmallVector<Ty, 6> parts;
  for (Ty part : type->args) parts.push_back(substitute(part, args));
  Ty result = with_args(type, parts);
  if (key != nullptr) substituted_[key] = result;
  return result;
}

}  // namespace tenure::sema
