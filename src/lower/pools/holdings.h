#pragma once

#include <llvm/ADT/DenseMap.h>

#include "core/program.h"

namespace tenure::lower {

/// What the rules of pools ask of types.
class Holdings {
 public:
  explicit Holdings(const core::Program& program) : program_(program) {}

  /// It owns a box or a buffer that could lie in a pool. A share never does.
  bool holds_memory(core::TypeId type) { return (of(type) & kMemory) != 0; }
  /// It holds an exclusive view or a guard, through which memory could be stored somewhere else.
  bool reaches_memory(core::TypeId type) { return (of(type) & kReach) != 0; }
  /// It owns a value that has both a destructor and memory of its own.
  bool destructor_holds_memory(core::TypeId type);
  bool holds_guard(core::TypeId type) { return (of(type) & kGuard) != 0; }
  bool holds_share(core::TypeId type) { return (of(type) & kShare) != 0; }
  bool holds_raw(core::TypeId type) { return (of(type) & kRaw) != 0; }

  /// Visits `type` and each type that it owns, through a `dyn` too but not a share, once.
  void for_each_owned(core::TypeId type, llvm::function_ref<void(core::TypeId)> visit) const {
    for_each_held(type, false, visit);
  }

 private:
  enum Flag : uint8_t { kMemory = 1, kReach = 2, kGuard = 4, kShare = 8, kRaw = 16 };

  uint8_t of(core::TypeId type);
  [[nodiscard]] uint8_t own_flags(core::TypeId type) const;
  void for_each_held(core::TypeId type, bool follows_views,
                     llvm::function_ref<void(core::TypeId)> visit) const;

  const core::Program& program_;
  llvm::DenseMap<core::TypeId, uint8_t> known_;
};

}  // namespace tenure::lower
