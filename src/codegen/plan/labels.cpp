// Ids shift with every edit. The numbers that code holds in their place come from names, so a unit that the
// edit did not touch stays the same, and is found in the cache.
#include <llvm/Support/xxhash.h>

#include "codegen/plan/plan.h"

namespace tenure::codegen {
namespace {

/// Turns hashes into short numbers that differ. One depends on those before it only if their hashes end
/// alike.
class Numbering {
 public:
  uint32_t next(Symbol name, uint64_t hash) {
    const uint32_t ending = hash % kEndings;
    return ending + (kEndings * counts_[{name, ending}]++);
  }

 private:
  static constexpr uint32_t kEndings = 1000;
  llvm::DenseMap<std::pair<Symbol, uint32_t>, uint32_t> counts_;
};

void number_functions(Plan& plan, List<FunctionId> order) {
  Numbering numbering;
  for (const FunctionId id : order) {
    const Function& function = plan.program.functions[id];
    uint64_t hash = plan.shapes[function.result].hash;
    for (const Param& param : function.params) hash = mix(hash, plan.shapes[param.type].hash);
    plan.functions[id].label = numbering.next(function.name, hash);
  }
}

/// The table of `blamed` is a hash table, in which the instances of a function share a slot.
void place_blame(Plan& plan, List<FunctionId> order, const Sources& sources) {
  const auto users = llvm::make_filter_range(order, [&](FunctionId id) {
    return !plan.program.functions[id].is_library && plan.program.functions[id].span.is_known();
  });
  auto key_of = [&](FunctionId id) {
    const Function& function = plan.program.functions[id];
    return std::pair(function.name, &sources.file_at(function.span.begin));
  };
  plan.blamed.assign(std::bit_ceil(1 + (2 * llvm::range_size(users))), FunctionId::None);
  for (const FunctionId id : users) {
    size_t slot = llvm::xxh3_64bits(key_of(id).first.text()) % plan.blamed.size();
    while (plan.blamed[slot] != FunctionId::None && key_of(plan.blamed[slot]) != key_of(id))
      slot = (slot + 1) % plan.blamed.size();
    plan.blamed[slot] = id;
    plan.functions[id].blame_index = slot;
  }
}

}  // namespace

void assign_labels(Plan& plan, List<FunctionId> order, const Sources& sources) {
  Numbering numbering;
  for (const Shape& shape : plan.shapes) plan.type_labels.add(numbering.next({}, shape.hash));
  for (const Global& global : plan.program.globals)
    plan.global_labels.add(numbering.next(global.name, plan.shapes[global.type].hash));
  number_functions(plan, order);
  place_blame(plan, order, sources);
}

}  // namespace tenure::codegen
