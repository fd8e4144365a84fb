#include "n0/plan.h"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/STLExtras.h>

namespace tenure::n0 {
namespace {

/// Visits the target of each Tail that lies in no Handle, and so may replace its function.
template <typename Visit>
void for_each_tail(const Program& program, TermId id, const Visit& visit) {
  if (id == TermId::None || program.terms[id].tag == TermTag::Handle) return;
  const Term& term = program.terms[id];
  if (term.tag == TermTag::Tail) visit(term.id);
  for_each_tail(program, term.next, visit);
  for_each_tail(program, term.otherwise, visit);
  for (const Arm& arm : term.arms) for_each_tail(program, arm.body, visit);
}

}  // namespace

Plan::Plan(const Program& program) : program(program), types(program.types) {
  llvm::IntEqClasses classes(program.functions.size());
  for (const auto [index, function] : llvm::enumerate(program.functions)) {
    for_each_tail(program, function.body, [&](uint32_t target) {
      classes.join(index, program.find(target) - program.functions.data());
    });
  }
  classes.compress();
  for (const auto [index, function] : llvm::enumerate(program.functions)) {
    group_of_[function.id] = classes[index];
    groups[classes[index]].push_back(&function);
  }
  has_regions = llvm::any_of(program.terms, [](const Term& term) { return term.tag == TermTag::Region; });
}

uint32_t Plan::reach(uint32_t function) {
  const uint32_t group = group_of_.at(function);
  if (reached_.insert(group).second) reached_groups.push_back(group);
  return group;
}

void Plan::call(CoreFunction& out, std::string_view result, const Function& callee, std::string_view context,
                List<std::string> arguments) {
  const uint32_t group = reach(callee.id);
  const std::string type = concat("call", group);
  out.put(out.local(type, type), " = make f", callee.id, "(", join(arguments), ")");
  out.attempt(result, " = call group", group, "(inout m, ", context, ", move ", type, ")");
}

void end_run(CoreFunction& out, Ending ending) {
  if (ending == Ending::OutOfSteps) out.put("m.fuel = use(u64 0)");
  out.attempt("call answer(inout m, u64 ", index_of(ending), ")");
  out.put("goto stop");
}

}  // namespace tenure::n0
