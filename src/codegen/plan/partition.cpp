#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "codegen/plan/plan.h"

namespace tenure::codegen {
namespace {

// These do not depend on the machine, so that a build gives the same bytes everywhere.
constexpr uint64_t kDebugUnitCost = 12'000;
constexpr uint64_t kReleaseUnitCost = 24'000;
/// Two units are worth their overhead much sooner. An optimised build counts only the user's code for this,
/// since a small program gains more from being seen whole.
constexpr uint64_t kLeastSplitCost = 3'000;
/// With all that it calls and is copied.
constexpr uint64_t kMaxCopiedWeight = 300;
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

uint64_t count_units(const Plan& plan, List<FunctionId> live) {
  uint64_t total = 0;
  uint64_t users = 0;
  for (const FunctionId function : live) {
    total += plan.of(function).cost;
    if (!plan.program.functions[function].is_library) users += plan.of(function).cost;
  }
  if (plan.options.output != Output::Executable || (plan.is_release() ? users : total) < kLeastSplitCost)
    return 1;
  return std::bit_floor(
      std::clamp<uint64_t>(total / (plan.is_release() ? kReleaseUnitCost : kDebugUnitCost), 2, kMaxUnits));
}

/// Marks what is copied, and gives for each function its cost with that of the copies that it brings along.
Store<FunctionId, uint64_t> weigh(Plan& plan, List<FunctionId> live) {
  Store<FunctionId, uint64_t> weights(plan.functions.size());
  for (const FunctionId id : live) {
    FunctionPlan& function = plan.functions[id];
    uint64_t weight = function.cost;
    for (const FunctionId callee : function.calls) weight += plan.of(callee).is_copied ? weights[callee] : 0;
    const bool is_light = weight <= kMaxCopiedWeight || plan.program.functions[id].wants_inlining;
    function.is_copied = plan.is_release() && is_light && function.may_return && !function.is_shared;
    weights[id] = function.is_copied ? std::min(weight, kMaxCopiedWeight) : weight;
  }
  return weights;
}

}  // namespace

void partition(Plan& plan, List<FunctionId> order) {
  const std::vector<FunctionId> live = find_live(plan, order);
  plan.units.resize(count_units(plan, live));
  for (const FunctionId root : plan.roots) plan.functions[root].is_shared = true;
  const Store<FunctionId, uint64_t> weights = weigh(plan, live);
  uint64_t total = 1;
  for (const FunctionId function : live) total += plan.of(function).is_copied ? 0 : weights[function];

  // Callees come just before their first caller, so cutting the order into runs cuts few calls.
  uint64_t before = 0;
  for (const FunctionId function : live) {
    if (plan.of(function).is_copied) continue;
    plan.functions[function].unit = (before + (weights[function] / 2)) * plan.units.size() / total;
    before += weights[function];
  }
  for (const FunctionId function : live) {
    for (const FunctionId callee : plan.of(function).calls) {
      plan.functions[callee].is_shared |=
          !plan.of(callee).is_copied && plan.of(callee).unit != plan.of(function).unit;
    }
  }
  for (const FunctionId function : live) {
    if (plan.of(function).is_shared) plan.units[plan.of(function).unit].push_back(function);
  }
}

}  // namespace tenure::codegen
