#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <optional>

#include "n0/faults.h"

namespace tenure::n0 {

/// Any u32 may be an id, and the sets and maps keep two keys for themselves.
using IdSet = llvm::DenseSet<uint64_t>;

/// The rules for types, rows and signatures as they are written, and what each profile admits.
class TypeRules {
 public:
  TypeRules(const Program& program, Faults& faults)
      : program_(program), types_(program.types), faults_(faults) {}

  /// Checks a function's regions, row, result and parameters. Its regions then count as declared.
  void check_heading(const Function& function);

  void check_type(TypeId type, uint32_t level = 0);
  void check_declared(uint32_t region);
  void check_reference(Mutability mutability, TypeId element);
  void require_profile(Profile least, std::string_view feature);
  void fence(bool is_crossed, std::string_view rule);

  /// Checks that `key` rises strictly over `items`.
  template <typename Items, typename Key>
  void check_ids(const Items& items, Key key, std::string_view what) {
    llvm::SmallVector<uint32_t> ids;
    for (const auto& item : items) ids.push_back(key(item));
    if (std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end()) return;
    faults_.add("NonCanonicalOrder", "the ids of the ", what, " must rise strictly");
    std::ranges::sort(ids);
    const auto twice = std::ranges::adjacent_find(ids);
    if (twice != ids.end()) faults_.add("DuplicateId", "two ", what, " have the id ", *twice);
  }

 private:
  void check_row(const Row& row, uint32_t level);
  void check_sum(const Type& sum);
  void check_signature(TypeId signature);
  void check_result(const Function& function);

  const Program& program_;
  const Types& types_;
  Faults& faults_;
  IdSet declared_;
  std::map<uint32_t, TypeId> signatures_;
};

}  // namespace tenure::n0
