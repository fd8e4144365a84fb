#include "codegen/plan/plan.h"

#include "base/components.h"

namespace tenure::codegen {
namespace {

std::vector<FunctionId> find_roots(const Plan& plan) {
  const Program& program = plan.program;
  std::vector<FunctionId> roots;
  if (plan.options.output != Output::StaticLibrary) roots.push_back(program.entry);
  for (const GlobalId global : program.startup) roots.push_back(program.globals[global].initializer);
  for (const FunctionId id : program.functions.ids()) {
    if (program.functions[id].has_c_abi && program.functions[id].kind == FunctionKind::Defined)
      roots.push_back(id);
  }
  for (const Type& type : program.types) {
    for (const Member& member : type.members) roots.push_back(member.function);
  }
  llvm::erase_if(roots, [&](FunctionId root) { return !plan.is_runnable(root); });
  return roots;
}

/// Plans each function after its callees, so that it knows which of them may panic and which are inlined.
class Planner {
 public:
  explicit Planner(Plan& plan) : plan_(plan), program_(plan.program), is_root_(program_.functions.size()) {
    for (const FunctionId root : plan.roots) is_root_[root] = 1;
  }

  std::vector<FunctionId> run() {
    for_each_component<FunctionId>(
        program_.functions.size(), plan_.roots,
        [&](FunctionId function, std::vector<FunctionId>& list) {
          for_each_reference(program_.functions[function],
                             [&](FunctionId callee) { list.push_back(callee); });
        },
        [&](List<FunctionId> members, bool is_cycle) {
          if (members.size() == 1 && find_twin(members[0])) return;
          components_.push_back({static_cast<uint32_t>(members.size()), is_cycle});
          llvm::append_range(order_, members);
        });
    count_call_sites();
    List<FunctionId> rest = order_;
    for (const auto [size, is_cycle] : components_) {
      is_cycle ? plan_cycle(rest.take_front(size)) : plan_alone(rest[0]);
      rest = rest.drop_front(size);
    }
    return std::move(order_);
  }

 private:
  struct Component {
    uint32_t size;
    bool is_cycle;
  };

  /// Visits a function once for each instruction that names it.
  void for_each_reference(const Function& function, llvm::function_ref<void(FunctionId)> visit) const {
    auto add = [&](FunctionId callee) {
      if (plan_.is_runnable(callee)) visit(callee);
    };
    llvm::for_each(function.targets, add);
    if (function.kind != FunctionKind::Defined) return;
    for (const Block& block : function.body->blocks) {
      for (const Instruction& instruction : block.instructions) {
        if (instruction.op == Op::Call || instruction.op == Op::Spawn) {
          add(function.callees[static_cast<CalleeSlot>(instruction.index)]);
        } else if (instruction.op == Op::Drop) {
          add(program_.types[program_.operand_type(function, function.body->operands_of(instruction)[0])]
                  .glue);
        }
      }
    }
  }

  void count_call_sites() {
    plan_.call_sites.resize(program_.functions.size());
    for (const FunctionId id : order_) {
      for_each_reference(program_.functions[id], [&](FunctionId callee) {
        uint8_t& count = plan_.call_sites[plan_.twin(callee)];
        count = std::min(count + 1, 2);
      });
    }
  }

  /// Looks for an earlier instance of the same body whose types and callees are twins of this one's.
  bool find_twin(FunctionId id) {
    const Function& function = program_.functions[id];
    if (function.kind != FunctionKind::Defined || is_root_[id] != 0 || plan_.is_debugged(function))
      return false;
    llvm::SmallVector<uint64_t, 32> key{reinterpret_cast<uintptr_t>(function.body)};
    for (const Param& param : function.params) key.push_back(index_of(param.mode));
    for (const TypeId type : function.types)
      key.push_back(index_of(type == TypeId::None ? type : plan_.shapes[type].twin));
    for (const FunctionId callee : function.callees) {
      key.push_back(callee == id || callee == FunctionId::None ? kNoId : index_of(plan_.twin(callee)));
    }
    plan_.twins[id] = firsts_.find_or_add(key, id);
    return plan_.twins[id] != id;
  }

  void plan_alone(FunctionId id) {
    plan_.functions[id] = plan_function(plan_, id);
    if (is_root_[id] != 0) plan_.functions[id].is_inlined = false;
  }

  /// First supposes that none of them panics. If one does, any may.
  void plan_cycle(List<FunctionId> members) {
    for (const bool may_panic : {false, true}) {
      for (const FunctionId id : members) plan_.functions[id] = {.may_panic = may_panic, .may_return = true};
      llvm::SmallVector<FunctionPlan, 1> plans;
      for (const FunctionId id : members) plans.push_back(plan_function(plan_, id));
      if (!may_panic && llvm::any_of(plans, [](const FunctionPlan& plan) { return plan.may_panic; }))
        continue;
      for (auto [id, plan] : llvm::zip(members, plans)) {
        const Function& function = program_.functions[id];
        plan.may_panic = may_panic;
        plan.may_return = true;
        plan.is_inlined = false;
        plan.guards_stack =
            function.is_glue && function.kind == FunctionKind::Defined && function.params.size() == 1 &&
            !program_.types[function.params[0].type].is_unsized() && plan_.layout(function.result).size == 0;
        plan_.functions[id] = std::move(plan);
      }
      return;
    }
  }

  Plan& plan_;
  const Program& program_;
  Store<FunctionId, uint8_t> is_root_;
  FirstOfKind<FunctionId> firsts_;
  std::vector<FunctionId> order_;
  /// The runs of `order_`.
  std::vector<Component> components_;
};

void plan_pointers(Plan& plan) {
  for (const TypeId id : plan.program.types.ids()) {
    const Type& type = plan.program.types[id];
    if (type.kind != TypeKind::FnPointer) continue;
    FunctionPlan& common = plan.pointers[id] = {.may_panic = true, .may_return = true};
    common.locals.resize(type.params.size() + 1);
    for (const Member& member : type.members) {
      if (!plan.is_runnable(member.function)) continue;
      for (auto [all, own] : llvm::zip(common.locals, plan.of(member.function).locals))
        all.is_viewed |= own.is_viewed;
    }
  }
}

}  // namespace

Plan::Plan(const Program& program, const Sources& sources, const Options& options)
    : program(program),
      options(options),
      layouts(program),
      shapes(find_shapes(program)),
      functions(program.functions.size()) {
  for (const TypeId type : program.types.ids()) layouts.of(type);
  for (const FunctionId function : program.functions.ids()) twins.add(function);
  roots = find_roots(*this);
  has_threads = llvm::any_of(roots, [&](FunctionId root) { return program.functions[root].has_c_abi; });
  const std::vector<FunctionId> order = Planner(*this).run();
  assign_labels(*this, order, sources);
  partition(*this, order);
  plan_pointers(*this);
}

bool Plan::in_registers(TypeId type) const {
  // Unoptimised code copies three words more cheaply than it loads and stores them.
  const Layout& found = layout(type);
  return found.has_parts && found.parts.size() <= (is_release() ? kMaxParts : 2) &&
         !program.types[type].is_unsized();
}

bool Plan::is_c_pointer(TypeId fn_pointer) const { return program.types[fn_pointer].is_repr_c; }

bool Plan::is_runnable(FunctionId function) const {
  return function != FunctionId::None && !program.functions[function].is_generic &&
         program.functions[function].kind != FunctionKind::Unknown;
}

}  // namespace tenure::codegen
