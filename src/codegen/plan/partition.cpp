#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "codegen/plan/plan.h"

namespace tenure::codegen {
namespace {

// These do not depend on the machine, so that a build gives the same bytes everywhere.
constexpr uint64_t kDebugUnitCost = 3'000;
constexpr uint64_t kReleaseUnitCost = 40'000;
constexpr uint64_t kMaxUnits = 16;

/// Those of `order` that a root reaches by calls which are really made.
std::vector<FunctionId> find_live(const Plan& plan, List<FunctionId> order) {
  Store<FunctionId, uint8_t> is_live(plan.functions.size());
  std::vector<FunctionId> pending = plan.roots;
  while (!pending.empty()) {
    const FunctionId function = pending.back();
    pending.pop_back();
    if (std::exchange(is_live[function], 1) == 0) llvm::append_range(pending, plan.of(function).calls);
  }
  std::vector<FunctionId> live;
  llvm::copy_if(order, std::back_inserter(live), [&](FunctionId function) {
    const FunctionKind kind = plan.program.functions[function].kind;
    return is_live[function] != 0 && (kind == FunctionKind::Defined || kind == FunctionKind::Dispatch);
  });
  return live;
}

uint64_t count_units(const Plan& plan, uint64_t cost) {
  if (plan.options.output != Output::Executable) return 1;
  const uint64_t wanted = cost / (plan.is_release() ? kReleaseUnitCost : kDebugUnitCost);
  return std::bit_floor(std::clamp<uint64_t>(wanted, 1, kMaxUnits));
}

}  // namespace

void partition(Plan& plan, List<FunctionId> order) {
  const std::vector<FunctionId> live = find_live(plan, order);
  uint64_t total = 1;
  for (const FunctionId function : live) total += plan.of(function).cost;
  plan.units.resize(count_units(plan, total));

  uint64_t before = 0;
  for (const FunctionId function : live) {
    plan.functions[function].unit = before * plan.units.size() / total;
    before += plan.of(function).cost;
  }
  for (const FunctionId root : plan.roots) plan.functions[root].is_shared = true;
  for (const FunctionId function : live) {
    for (const FunctionId callee : plan.of(function).calls) {
      plan.functions[callee].is_shared |= plan.of(callee).unit != plan.of(function).unit;
    }
  }
  for (const FunctionId function : live) {
    if (plan.of(function).is_shared) plan.units[plan.of(function).unit].push_back(function);
  }
}

}  // namespace tenure::codegen
