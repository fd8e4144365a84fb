// The members of each `dyn` and function pointer type, and the functions that switch on them.

#include "lower/blame.h"
#include "lower/instances.h"

namespace tenure::lower {

FunctionId Instances::dispatcher(Symbol name, const Shape& shape, AddTargets job, const Site& site) {
  const FunctionId id = declare(core::FunctionKind::Dispatch, name, shape, site);
  dyns_[shape.params[0].type].dispatchers.push_back(id);
  schedule(id, {job, site});
  return id;
}

Shape Instances::pointer_shape(TypeId pointer) const {
  const core::Type& type = program_.types[pointer];
  return {{type.params.begin(), type.params.end()}, type.element};
}

FunctionId Instances::pointer_dispatcher(Ty pointer, const Site& asked) {
  const Site site = asked.narrowed_to(pointer);
  return once({&kPointerCall, pointer, site.env, 0}, [&] {
    const TypeId type = types_.of(pointer, site.env);
    Shape shape = pointer_shape(type);
    shape.params.insert(shape.params.begin(), {Mode::Sink, type});
    const FunctionId id = declare(core::FunctionKind::Dispatch, Symbol("call"), shape, site);
    if (pointer->contract() != nullptr)
      program_.functions[id].contracts.push_back(contract(pointer->contract()));
    return id;
  });
}

void Instances::add_member(Ty dyn, Ty member, const Site& site) {
  // Generic code is never run, so it must add nothing to a type that real code dispatches on.
  if (member->has(sema::Type::HasParam) && !dyn->has(sema::Type::HasParam)) return;
  const TypeId id = types_.of(dyn, site.env);
  const core::Member added{.type = types_.of(member, site.env),
                           .converted_at = users_span(program_, site.caller, site.span),
                           .tag = types_.of(member_tag(sema_.types(), member), site.env)};
  Dyn& known = dyns_[id];
  if (!known.known.insert(member).second) return;
  known.members.push_back(member);
  program_.types[id].members.push_back(added);
  llvm::append_range(pending_, known.dispatchers);
}

void Instances::add_pointer_member(Ty pointer, FunctionId function, const Site& site) {
  if (program_.functions[function].is_generic && !pointer->has(sema::Type::HasParam)) return;
  const TypeId id = types_.of(pointer, site.env);
  if (pointer_members_.insert({id, function}).second) {
    program_.types[id].members.push_back({.function = function, .converted_at = site.span});
  }
  // A `from` is checked with the dispatch function, and binds the member even if nothing calls it.
  if (pointer->contract() != nullptr) pointer_dispatcher(pointer, site);
}

void Instances::add_targets(FunctionId id, const AddTargets& job, const Site& site) {
  Shape shape{program_.functions[id].params, program_.functions[id].result};
  const TypeId dyn = shape.params[0].type;
  for (size_t i = program_.functions[id].targets.size(); i < dyns_[dyn].members.size();
       i = program_.functions[id].targets.size()) {
    const core::Member member = program_.types[dyn].members[i];
    shape.params[0].type = member.type;
    const FunctionId found = target(job, dyns_[dyn].members[i], shape, {site.env, id, member.converted_at});
    // Evaluating a constant on the way may have added it already.
    program_.functions[id].targets.resize(std::max(i + 1, program_.functions[id].targets.size()), found);
  }
}

FunctionId Instances::target(const AddTargets& job, Ty member, const Shape& shape, const Site& site) {
  switch (job.kind) {
    case AddTargets::Kind::Method: {
      llvm::SmallVector<Ty, 4> args(job.types->args);
      args[0] = member;
      return resolve(*job.method, sema_.types().tuple(args), shape, site);
    }
    case AddTargets::Kind::Drop:
    case AddTargets::Kind::Release: {
      const TypeId type = shape.params[0].type;
      if (program_.types[type].needs_glue)
        return glue(type, job.kind == AddTargets::Kind::Drop ? GlueKind::Drop : GlueKind::Release, site);
      const Site narrowed = site.narrowed_to(member);
      return once({&kPlainDrop, member, narrowed.env, 0}, [&] { return drop_plainly(shape, narrowed); });
    }
    case AddTargets::Kind::Visit: return visitor(shape.params[0].type, shape, site);
    case AddTargets::Kind::Upcast:
    case AddTargets::Kind::Rescue: return convert_member(job, member, shape, site);
  }
  llvm_unreachable("every kind is handled");
}

}  // namespace tenure::lower
