#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <vector>

#include "sema/sema.h"

namespace tenure::sema {

struct Env {
  /// With their supertraits.
  List<Predicate> assumptions;
};

/// Answers about types without inference variables. A goal is keyed by a Bound type that includes Self.
struct TraitMemo {
  using Key = std::pair<Ty, const Env*>;

  llvm::DenseMap<const Item*, const Env*> envs;
  llvm::DenseMap<Key, bool> holds;
  llvm::DenseSet<Key> under_way;
  /// Goals that held on the assumption that one under way does.
  std::vector<Key> provisional;
  llvm::DenseMap<Key, Ty> projections;
  llvm::DenseMap<Key, Ty> instantiated;
  llvm::DenseMap<Key, Target> targets;
  llvm::DenseMap<std::pair<Key, unsigned>, bool> properties;

  /// Traits that the user wrote after `dyn`, to be checked once signatures can be asked for.
  std::vector<std::pair<const Trait*, Span>> dyn_uses;
};

}  // namespace tenure::sema
