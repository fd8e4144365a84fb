#pragma once

#include <llvm/ADT/DenseMap.h>

#include "lower/types.h"

namespace tenure::lower {

/// Whether it is one of the functions of the crossing check, which the compiler writes for each type.
bool is_crossing_intrinsic(const sema::Item& item);

/// Finds the types in which the crossing check may meet an `Rc`.
class HandleSearch {
 public:
  explicit HandleSearch(const core::Program& program) : program_(program) {}

  bool may_hold(TypeId type);
  /// From now on no dyn gains a member. Until then, each may hold anything.
  void close_world() {
    is_closed_ = true;
    known_.clear();
  }

 private:
  const core::Program& program_;
  llvm::DenseMap<TypeId, bool> known_;
  bool is_closed_ = false;
};

/// Reports each group of types that own one another through a share that can change.
void refuse_share_cycles(const core::Program& program, const TypeMap& types, Diagnostics& diagnostics);

}  // namespace tenure::lower
