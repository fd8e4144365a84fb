// The order in which globals are made.

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "lower/globals.h"

namespace tenure::lower {
namespace {

using core::FunctionId;
using core::GlobalId;

class Startup {
 public:
  Startup(core::Program& program, Diagnostics& diagnostics)
      : program_(program), diagnostics_(diagnostics), states_(program.globals.size(), State::New) {}

  void order() {
    std::vector<GlobalId> all(program_.globals.ids().begin(), program_.globals.ids().end());
    sort_by_declaration(all);
    for (const GlobalId global : all) make(global);
  }

 private:
  enum class State : uint8_t { New, Waiting, Made };

  struct Visit {
    GlobalId global;
    std::vector<GlobalId> needs;
    size_t next = 0;
  };

  void sort_by_declaration(std::vector<GlobalId>& globals) const {
    llvm::sort(globals, [&](GlobalId a, GlobalId b) {
      return program_.globals[a].span.begin < program_.globals[b].span.begin;
    });
  }

  /// The globals named in the code that the initialiser can reach.
  [[nodiscard]] std::vector<GlobalId> needs_of(GlobalId global) const {
    std::vector<GlobalId> needs;
    llvm::SmallDenseSet<FunctionId, 16> seen;
    llvm::SmallVector<FunctionId, 16> pending;
    auto reach = [&](FunctionId function) {
      if (function != FunctionId::None && seen.insert(function).second) pending.push_back(function);
    };
    reach(program_.globals[global].initializer);
    while (!pending.empty()) {
      for_each_dependency(program_, pending.pop_back_val(), reach,
                          [&](GlobalId need) { needs.push_back(need); });
    }
    sort_by_declaration(needs);
    needs.erase(llvm::unique(needs), needs.end());
    return needs;
  }

  void start(GlobalId global) {
    if (states_[global] != State::New || program_.globals[global].value != core::ConstantId::None) return;
    states_[global] = State::Waiting;
    stack_.push_back({global, needs_of(global)});
  }

  void make(GlobalId root) {
    start(root);
    while (!stack_.empty()) {
      Visit& visit = stack_.back();
      if (visit.next == visit.needs.size()) {
        states_[visit.global] = State::Made;
        program_.startup.push_back(visit.global);
        stack_.pop_back();
      } else if (const GlobalId need = visit.needs[visit.next++]; states_[need] == State::Waiting) {
        report_cycle(need);
      } else {
        start(need);
      }
    }
  }

  void report_cycle(GlobalId first) {
    const core::Global& global = program_.globals[first];
    Diagnostic& error =
        diagnostics_
            .error("global-cycle", global.span, concat("`", global.name, "` is needed to make itself"))
            .help(
                "a global is made after all that its initialiser can reach: pass the value as an argument "
                "instead");
    const auto cycle = llvm::find_if(stack_, [&](const Visit& visit) { return visit.global == first; });
    for (auto visit = cycle; visit != stack_.end(); ++visit) {
      const GlobalId need = visit + 1 == stack_.end() ? first : (visit + 1)->global;
      std::string text = concat("its initialiser can reach `", program_.globals[need].name, "`");
      if (visit == cycle) {
        error.here(std::move(text));
      } else {
        error.label(program_.globals[visit->global].span, std::move(text));
      }
    }
  }

  core::Program& program_;
  Diagnostics& diagnostics_;
  Store<GlobalId, State> states_;
  std::vector<Visit> stack_;
};

}  // namespace

void for_each_dependency(const core::Program& program, FunctionId id,
                         llvm::function_ref<void(FunctionId)> visit_function,
                         llvm::function_ref<void(GlobalId)> visit_global, Pointers pointers) {
  const core::Function& function = program.functions[id];
  if (pointers == Pointers::Follow) llvm::for_each(function.callees, visit_function);
  for (const FunctionId target : function.targets) visit_function(target);
  if (function.kind == core::FunctionKind::Dispatch) {
    for (const core::Member& member : program.types[function.params[0].type].members) {
      if (member.function != FunctionId::None) visit_function(member.function);
    }
  }
  if (function.body == nullptr) return;
  for (const core::Block& block : function.body->blocks) {
    for (const core::Instruction& instruction : block.instructions) {
      if (instruction.op == core::Op::ViewGlobal) visit_global(static_cast<GlobalId>(instruction.index));
      if (pointers == Pointers::Skip &&
          (instruction.op == core::Op::Call || instruction.op == core::Op::Spawn))
        visit_function(function.callees[static_cast<core::CalleeSlot>(instruction.index)]);
      if (instruction.op != core::Op::Drop) continue;
      const TypeId dropped = program.operand_type(function, function.body->operands_of(instruction)[0]);
      if (program.types[dropped].glue != FunctionId::None) visit_function(program.types[dropped].glue);
    }
  }
}

void order_startup(core::Program& program, Diagnostics& diagnostics) {
  Startup(program, diagnostics).order();
}

}  // namespace tenure::lower
