#pragma once

#include <set>

#include "n0/core_text.h"
#include "n0/run.h"

namespace tenure::n0 {

/// What every lowered function is given before its arguments: the depth that is left, its store, and the
/// innermost handler in force.
inline constexpr std::string_view kContext =
    "inout m: Machine, sink depth: u64, sink store: u64, sink handler: u64";

/// What the lowerings of all the bodies share.
///
/// Functions that Tail into each other form a *group*, which is one Core function in which a Tail is a jump.
/// It takes an enum `call<group>`, with a variant for each member's arguments.
class Plan {
 public:
  explicit Plan(const Program& program);

  /// Gives the function's group, and sees to it that it gets lowered.
  uint32_t reach(uint32_t function);
  /// Calls `callee` with the given context and arguments.
  void call(CoreFunction& out, std::string_view result, const Function& callee, std::string_view context,
            List<std::string> arguments);

  const Program& program;
  CoreTypes types;
  /// The members of each group.
  std::map<uint32_t, std::vector<const Function*>> groups;
  /// Without a Region there is no Ref, and so no store to choose.
  bool has_regions = false;

  // Gathered from the bodies, for the code that is written after them.
  std::vector<uint32_t> reached_groups;
  std::vector<const Term*> handles;
  std::set<TypeId> applied;
  std::set<TypeId> performed;

 private:
  std::map<uint32_t, uint32_t> group_of_;
  std::set<uint32_t> reached_;
};

/// Appends the Ending to the answer and unwinds.
void end_run(CoreFunction& out, Ending ending);

/// Further parameters `a0`, `a1` and so on, each after a comma.
std::string parameters(Plan& plan, List<TypeId> types);

/// The Core function of a group.
std::string lower_group(Plan& plan, uint32_t group);
/// The Core function `clause<handle>_<operation>`, which takes the number of its captures before its
/// arguments.
std::string lower_clause(Plan& plan, uint32_t handle, const Arm& clause);

}  // namespace tenure::n0
