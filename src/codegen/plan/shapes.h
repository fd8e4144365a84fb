#pragma once

#include <llvm/ADT/StringMap.h>

#include <bit>

#include "core/program.h"

namespace tenure::codegen {

/// Gives equal lists of words the id that came with the first of them.
template <typename Id>
class FirstOfKind {
 public:
  Id find_or_add(List<uint64_t> key, Id id) {
    const llvm::StringRef bytes(reinterpret_cast<const char*>(key.data()), key.size() * sizeof(uint64_t));
    return firsts_.try_emplace(bytes, id).first->second;
  }

 private:
  llvm::StringMap<Id> firsts_;
};

struct Shape {
  /// Types with the same twin differ only in name, so the same machine code serves them all.
  core::TypeId twin = core::TypeId::None;
  /// A value of it may lead to another.
  bool is_recursive = false;
  /// Of its name and its parts. Unlike its id, it does not depend on the rest of the program.
  uint64_t hash = 0;
  bool may_hold_exclusive_view = false;
};

inline uint64_t mix(uint64_t hash, uint64_t next) {
  return std::rotl((hash ^ next) * 0x9E3779B97F4A7C15, 32);
}

Store<core::TypeId, Shape> find_shapes(const core::Program& program);

}  // namespace tenure::codegen
