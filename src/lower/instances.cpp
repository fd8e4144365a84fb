// From a call to the function that it comes to.

#include "lower/instances.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>

#include "base/text.h"
#include "lower/intrinsics.h"

namespace tenure::lower {
namespace {

using core::FunctionKind;

constexpr uint32_t kMaxFunctions = 2'000'000;

bool same_modes(List<sema::Param> declared, List<core::Param> called) {
  return llvm::equal(declared, called,
                     [](const sema::Param& a, const core::Param& b) { return a.mode == b.mode; });
}

/// Two bits for each mode, or for a list too long for that the address of its interned spelling.
template <typename Param>
uint64_t pack_modes(List<Param> params) {
  uint64_t packed = 0;
  if (params.size() <= 32) {
    for (const Param& param : params) packed = packed << 2 | index_of(param.mode);
    return packed;
  }
  std::string spelling;
  for (const Param& param : params) spelling += static_cast<char>('0' + index_of(param.mode));
  return reinterpret_cast<uintptr_t>(Symbol(spelling).text().data());
}

}  // namespace

Instances::Key Instances::key(const void* what, Ty types, const Env* env, List<core::Param> params) {
  return {what, types, env, pack_modes(params)};
}

FunctionId Instances::declare(FunctionKind kind, Symbol name, const Shape& shape, const Site& site) {
  const FunctionId id = program_.functions.add({.kind = kind,
                                                .name = name,
                                                .params = shape.params,
                                                .result = shape.result,
                                                .is_library = true,
                                                .is_generic = site.env != nullptr,
                                                .requested_by = site.caller,
                                                .requested_at = site.span});
  jobs_.resize(program_.functions.size());
  return id;
}

void Instances::schedule(FunctionId function, Job job) {
  jobs_[function] = job;
  pending_.push_back(function);
}

void Instances::complete(FunctionId function) {
  const Job job = jobs_[function];
  const Site site{job.site.env, function, job.site.span};
  // A dispatch function is never done, since its dyn may gain members.
  if (const auto* targets = std::get_if<AddTargets>(&job.work)) return add_targets(function, *targets, site);
  jobs_[function] = {};
  under_way_.push_back(function);
  const llvm::scope_exit done([&] { under_way_.pop_back(); });
  if (const auto* slots = std::get_if<FillSlots>(&job.work)) return fill_slots(function, *slots, site.env);
  if (const auto* walk = std::get_if<WriteCrossing>(&job.work)) return write_crossing(function, *walk, site);
  if (const auto* glue = std::get_if<WriteGlue>(&job.work)) return write_glue(function, glue->kind, site);
  if (const auto* real = std::get_if<ReplaceStandIn>(&job.work))
    return replace_stand_in(function, *real, job.site);
  if (std::holds_alternative<WriteRescuer>(job.work)) return write_rescuer(function, site);
  if (std::holds_alternative<FindGlue>(job.work)) {
    find_glue(function, dropped_places(*program_.functions[function].body), site);
  }
}

Shape Instances::shape_of(List<sema::Param> params, Ty result, sema::Args args, const Env* env) {
  Shape shape;
  for (const sema::Param& param : params)
    shape.params.push_back({param.mode, types_.of(param.type, args, env)});
  shape.result = types_.of(result, args, env);
  return shape;
}

/// `args` is a tuple of instantiated types.
FunctionId Instances::resolve(const sema::Item& item, Ty args, const Shape& shape, const Site& asked) {
  const Site site = asked.narrowed_to(args);
  return once(key(&item, args, site.env, shape.params),
              [&] { return resolve_anew(item, args, shape, site); });
}

FunctionId Instances::resolve_anew(const sema::Item& item, Ty args, const Shape& shape, const Site& site) {
  if (args->has(sema::Type::HasError) || !is_within_limits(item, args, site))
    return unknown(item, shape, site);
  const sema::Target target = sema_.resolve({&item, args->args}, site.env);
  // Any other constant is made afresh at each use.
  const bool may_be_data = site.env == nullptr && program_.types[shape.result].is_copy;
  switch (target.kind) {
    case sema::Target::Kind::Item:
      // Each instance of a constant is evaluated, so that an assertion in it refuses the program.
      if (may_be_data && target.item->is<sema::Value>() && !target.item->is_library && !target.args.empty())
        services_.globals.global(target.item->as<sema::Value>(), sema_.types().tuple(target.args));
      return instance(*target.item, nullptr, sema_.types().tuple(target.args), shape, site);
    case sema::Target::Kind::Closure: {
      const sema::Closure& closure = target.self->closure();
      if (may_be_data && closure.is_const) return const_block(target.self, shape, site);
      return instance(*closure.enclosing->owner, &closure, sema_.types().tuple(target.self->args), shape,
                      site);
    }
    case sema::Target::Kind::Dyn: {
      const FunctionId id =
          dispatcher(Symbol(item.qualified_name()), shape, {AddTargets::Kind::Method, &item, args}, site);
      add_contract(id, item);
      const Ty signature = args->args.back();
      if (signature->is(sema::TypeKind::Params) && signature->contract() != nullptr)
        program_.functions[id].contracts = {contract(signature->contract())};
      return id;
    }
    case sema::Target::Kind::FnPointer: return adapt(pointer_dispatcher(target.self, site), shape, site);
    case sema::Target::Kind::Forward: return forward(item, args, shape, site);
    case sema::Target::Kind::Copy: return copy(shape, site);
    case sema::Target::Kind::Fieldwise: return clone_fieldwise(item, target.self, shape, site);
    case sema::Target::Kind::Unknown: break;
  }
  return unknown(item, shape, site);
}

FunctionId Instances::instance(const sema::Item& item, const sema::Closure* closure, Ty args,
                               const Shape& shape, const Site& asked) {
  const Site site = asked.narrowed_to(args);
  if (const auto* function = item.try_as<sema::Function>(); function != nullptr && closure == nullptr) {
    switch (function->source) {
      case sema::Function::Source::Written: break;
      case sema::Function::Source::Required: return unknown(item, shape, site);
      case sema::Function::Source::Intrinsic:
        if (describes_type(item)) return type_description(item, args->args[0], shape, site);
        return is_crossing_intrinsic(item) ? crossing(item, args, shape, site)
                                           : intrinsic(item, args, shape, site);
      case sema::Function::Source::Host:
      case sema::Function::Source::Foreign: return external(*function, shape);
    }
    if (may_stand_in(item, args, site)) return stand_in(item, args, shape, site);
  }
  return written_instance(item, closure, args, shape, site);
}

FunctionId Instances::written_instance(const sema::Item& item, const sema::Closure* closure, Ty args,
                                       const Shape& shape, const Site& site) {
  const Template& code = template_of(item, closure);
  return once(key(&code, args, site.env, shape.params), [&] {
    if (code.body == nullptr) return unknown(item, shape, site);
    if (same_modes(code.params, shape.params) || can_adopt(code, shape))
      return instantiate(item, code, args, shape, site);
    Shape declared = shape;
    for (const auto [param, own] : llvm::zip_equal(declared.params, code.params)) param.mode = own.mode;
    return adapt(written_instance(item, closure, args, declared, site), shape, site);
  });
}

/// Whether the body is right as it stands for parameters in other modes than it declares.
bool Instances::can_adopt(const Template& code, const Shape& shape) const {
  for (const auto [own, is_changed, param] : llvm::zip_equal(code.params, code.changes_param, shape.params)) {
    const core::Type& type = program_.types[param.type];
    if (own.mode == param.mode) continue;
    if (param.mode == Mode::Sink ? type.needs_drop || type.is_unsized() : is_changed) return false;
    // A generic body moves and drops what only this instance could copy.
    if (own.mode == Mode::Sink && (!type.is_copy || own.type->has(sema::Type::HasParam))) return false;
  }
  return true;
}

FunctionId Instances::instantiate(const sema::Item& item, const Template& code, Ty args, const Shape& shape,
                                  const Site& site) {
  const FunctionId id = declare(FunctionKind::Defined, code.name, shape, args->args.empty() ? Site{} : site);
  core::Function& function = program_.functions[id];
  function.span = code.span;
  function.body = code.body;
  function.contracts = code.contracts;
  function.is_library = item.is_library;
  if (!code.is_closure) {
    function.has_c_abi = item.is<sema::Function>() && item.as<sema::Function>().decl().has_c_abi;
    function.is_glue = dismantles(item);
    const ast::Attribute* hint = item.attribute("inline");
    function.forbids_inlining =
        hint != nullptr && !hint->arguments.empty() && hint->arguments[0].key.symbol == "never";
    function.wants_inlining = hint != nullptr && !function.forbids_inlining;
    function.is_cold = item.attribute("cold") != nullptr;
  }
  schedule(id, {FillSlots{&code, args}, site});
  return id;
}

FunctionId Instances::external(const sema::Function& item, Shape shape) {
  return once({&item, nullptr, nullptr, 0}, [&] {
    const ast::FunctionItem& declared = item.decl();
    if (declared.is_variadic) shape.params.truncate(declared.params.size());
    const bool is_host = item.source == sema::Function::Source::Host;
    const ast::Attribute* renamed = item.attribute("link_name");
    const Symbol name =
        renamed == nullptr || renamed->arguments.empty() ? item.name : Symbol(renamed->arguments[0].value);
    const FunctionId id = declare(is_host ? FunctionKind::Host : FunctionKind::Foreign, name, shape, {});
    add_contract(id, item);
    core::Function& function = program_.functions[id];
    function.span = item.span;
    function.is_library = item.is_library;
    function.is_variadic = declared.is_variadic;
    function.is_variable = declared.is_variable;
    function.has_c_abi = !is_host;
    return id;
  });
}

/// A call through a bound, or of something that has errors.
FunctionId Instances::unknown(const sema::Item& item, const Shape& shape, const Site& site) {
  const FunctionId id = declare(FunctionKind::Unknown, Symbol(item.qualified_name()), shape, site);
  program_.functions[id].span = item.span;
  add_contract(id, item);
  return id;
}

bool Instances::is_within_limits(const sema::Item& item, Ty args, const Site& site) {
  is_over_limit_ |= types_.has_overflowed();
  const bool is_too_deep = args->depth >= TypeMap::kMaxDepth / 2;
  if (is_over_limit_ || (!is_too_deep && program_.functions.size() < kMaxFunctions)) return !is_over_limit_;
  is_over_limit_ = true;
  // The user's own call is nearer to the cause than the library's.
  Site blamed = site;
  for (const core::Function* caller = nullptr; blamed.caller != FunctionId::None;) {
    caller = &program_.functions[blamed.caller];
    if (!caller->is_library || caller->requested_by == FunctionId::None) break;
    blamed = {nullptr, caller->requested_by, caller->requested_at};
  }
  const Span span = blamed.span.is_known() ? blamed.span : item.span;
  if (is_too_deep) {
    services_.diagnostics.error("instance-limit", span, "this call needs endlessly many instances")
        .here(concat("the type arguments of `", item.name, "` nest more than ", TypeMap::kMaxDepth / 2,
                     " deep"))
        .help("make the recursive call with the same type arguments, for example by passing a `dyn`")
        .shadow = kEverywhere;
  } else {
    services_.diagnostics
        .error("instance-limit", span, concat("the program needs more than ", kMaxFunctions, " functions"))
        .here(concat("this instance of `", item.name, "` is one too many"))
        .help("let some generic function take a `dyn` instead")
        .shadow = kEverywhere;
  }
  return false;
}

void Instances::fill_slots(FunctionId id, const FillSlots& job, const Env* env) {
  const Template& code = *job.code;
  const sema::Args args = job.args->args;
  Store<core::TypeSlot, TypeId> types;
  types.reserve(code.types.size());
  for (const Ty type : code.types) types.add(types_.of(type, args, env));
  program_.functions[id].types = std::move(types);

  Store<core::CalleeSlot, FunctionId> callees;
  callees.reserve(code.callees.size());
  for (const CalleeUse& use : code.callees) callees.add(callee(use, args, {env, id, use.span}));
  program_.functions[id].callees = std::move(callees);

  for (const Conversion& conversion : code.conversions) {
    add_member(types_.instantiate(conversion.dyn, args, env),
               types_.instantiate(conversion.source, args, env), {env, id, conversion.span});
  }
  find_glue(id, code.dropped, {env, id, code.span});
  if (!code.body->pooled.empty()) prepare_pools(id, {env, id, code.span});
}

FunctionId Instances::callee(const CalleeUse& use, sema::Args args, const Site& site) {
  const Ty subject = use.subject == nullptr ? nullptr : types_.instantiate(use.subject, args, site.env);
  auto shape = [&] { return shape_of(use.params, use.result, args, site.env); };
  switch (use.kind) {
    case CalleeUse::Kind::Call: {
      // Most calls have been seen before, and need no shape.
      const auto known = functions_.find(
          {use.item, subject, site.narrowed_to(subject).env, pack_modes<sema::Param>(use.params)});
      return known != functions_.end() ? known->second : resolve(*use.item, subject, shape(), site);
    }
    case CalleeUse::Kind::Pointer:
    case CalleeUse::Kind::ClosurePointer: {
      const Ty pointer = types_.instantiate(use.result, args, site.env);
      const Shape called = pointer_shape(types_.of(pointer, site.env));
      const FunctionId member = use.item != nullptr ? resolve(*use.item, subject, called, site)
                                                    : closure_pointer(subject, called, site);
      add_pointer_member(pointer, member, site);
      return member;
    }
    case CalleeUse::Kind::Upcast: {
      const Ty result = types_.instantiate(use.result, args, site.env);
      const Ty both = sema_.types().tuple({types_.instantiate(use.params[0].type, args, site.env), result});
      const Site narrowed = site.narrowed_to(both);
      return once({&kUpcast, both, narrowed.env, 0}, [&] {
        return dispatcher(Symbol("upcast"), shape(), {AddTargets::Kind::Upcast, nullptr, result}, narrowed);
      });
    }
    case CalleeUse::Kind::ConstParam: return constant(subject, shape(), site);
    case CalleeUse::Kind::ConstView: return const_view(*use.item, subject, shape(), site);
    case CalleeUse::Kind::Rescue: return rescuer(types_.of(subject, site.env), site);
    case CalleeUse::Kind::Main:
      return site.env == nullptr ? main_ : declare(FunctionKind::Unknown, Symbol("main"), shape(), site);
  }
  llvm_unreachable("every kind is handled");
}

}  // namespace tenure::lower
