#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <numeric>

#include "codegen/plan/plan.h"

namespace tenure::codegen {
namespace {

// These do not depend on the machine, so that a build gives the same bytes everywhere.
constexpr uint64_t kReleaseUnitCost = 24'000;
constexpr uint64_t kMaxReleaseUnits = 16;
/// Two units are worth their overhead much sooner. Only the user's code counts for this, since a small
/// program gains more from being seen whole.
constexpr uint64_t kLeastSplitCost = 3'000;
/// The range of the most that an unoptimised unit may cost, but in a huge program.
constexpr uint64_t kSmallDebugUnitCost = 4'096;
constexpr uint64_t kLargeDebugUnitCost = 16'384;
/// With all that it calls and is copied.
constexpr uint64_t kMaxCopiedWeight = 300;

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

uint64_t count_release_units(const Plan& plan, List<FunctionId> live) {
  uint64_t total = 0;
  uint64_t users = 0;
  for (const FunctionId function : live) {
    total += plan.of(function).cost;
    if (!plan.program.functions[function].is_library) users += plan.of(function).cost;
  }
  if (plan.options.output != Output::Executable || users < kLeastSplitCost) return 1;
  return std::bit_floor(std::clamp<uint64_t>(total / kReleaseUnitCost, 2, kMaxReleaseUnits));
}

/// Marks what is copied, and gives for each function its cost with that of the copies that it brings along.
Store<FunctionId, uint64_t> weigh(Plan& plan, List<FunctionId> live) {
  Store<FunctionId, uint64_t> weights(plan.functions.size());
  for (const FunctionId id : live) {
    FunctionPlan& function = plan.functions[id];
    uint64_t weight = function.cost;
    for (const FunctionId callee : function.calls) weight += plan.of(callee).is_copied ? weights[callee] : 0;
    const bool is_light = weight <= kMaxCopiedWeight || plan.program.functions[id].wants_inlining;
    function.is_copied = is_light && function.may_return && !function.is_shared;
    weights[id] = function.is_copied ? std::min(weight, kMaxCopiedWeight) : weight;
  }
  return weights;
}

/// Callees come just before their first caller, so cutting the order into equal runs cuts few calls.
void cut_for_inlining(Plan& plan, List<FunctionId> live) {
  plan.units.resize(count_release_units(plan, live));
  const Store<FunctionId, uint64_t> weights = weigh(plan, live);
  uint64_t total = 1;
  for (const FunctionId function : live) total += plan.of(function).is_copied ? 0 : weights[function];
  uint64_t before = 0;
  for (const FunctionId function : live) {
    if (plan.of(function).is_copied) continue;
    plan.functions[function].unit = (before + (weights[function] / 2)) * plan.units.size() / total;
    before += weights[function];
  }
}

uint64_t cost_of(const Plan& plan, List<FunctionId> run) {
  return std::accumulate(run.begin(), run.end(), uint64_t{0},
                         [&](uint64_t sum, FunctionId function) { return sum + plan.of(function).cost; });
}

/// Cuts before the function with the least hash, unless that leaves a tiny unit. An edit seldom moves such a
/// cut.
void cut_by_names(Plan& plan, List<FunctionId> run, uint64_t limit) {
  const uint64_t total = cost_of(plan, run);
  std::pair<uint64_t, size_t> cut{UINT64_MAX, 0};
  uint64_t before = 0;
  for (const auto [index, function] : llvm::enumerate(run)) {
    if (total > limit && std::min(before, total - before) >= limit / 4) {
      const uint64_t hash = llvm::xxh3_64bits(plan.program.functions[function].name.text());
      cut = std::min(cut, {mix(hash, plan.of(function).label), index});
    }
    before += plan.of(function).cost;
  }
  if (cut.second != 0) {
    cut_by_names(plan, run.take_front(cut.second), limit);
    cut_by_names(plan, run.drop_front(cut.second), limit);
    return;
  }
  for (const FunctionId function : run) plan.functions[function].unit = plan.units.size();
  plan.units.emplace_back();
}

/// Puts the user's code in the order of its files, and the library's after it, so that an edit changes few
/// units.
void cut_for_reuse(Plan& plan, std::vector<FunctionId>& live) {
  auto rank = [&](FunctionId id) {
    const Function& function = plan.program.functions[id];
    return std::tuple(function.is_library ? UINT32_MAX : function.span.begin, function.name.text(),
                      plan.of(id).label);
  };
  llvm::sort(live, [&](FunctionId a, FunctionId b) { return rank(a) < rank(b); });
  const uint64_t size = std::bit_floor(cost_of(plan, live));
  const uint64_t limit = std::max(std::clamp(size / 4, kSmallDebugUnitCost, kLargeDebugUnitCost), size / 64);
  cut_by_names(plan, live, plan.options.output == Output::Executable ? limit : UINT64_MAX);
}

}  // namespace

void partition(Plan& plan, List<FunctionId> order) {
  std::vector<FunctionId> live = find_live(plan, order);
  for (const FunctionId root : plan.roots) plan.functions[root].is_shared = true;
  plan.is_release() ? cut_for_inlining(plan, live) : cut_for_reuse(plan, live);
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
