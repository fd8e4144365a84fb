// Where a program starts from, and the loop that completes it.

#include "base/text.h"
#include "lower/instances.h"
#include "lower/lower.h"

namespace tenure::lower {

Lowering::Lowering(sema::Sema& sema, core::Program& program, Diagnostics& diagnostics)
    : instances_(std::make_unique<Instances>(sema, program, diagnostics)) {}
Lowering::~Lowering() = default;

void Lowering::add_root(const sema::Body& body) { instances_->add_root(body); }
void Lowering::add_entry(const sema::Function& main) { instances_->add_entry(main); }
FunctionId Lowering::initializer_of(const sema::Callee& constant) {
  return instances_->initializer_of(constant);
}
void Lowering::use_stand_ins() { instances_->use_stand_ins(); }
void Lowering::replace_stand_ins() { instances_->replace_stand_ins(); }
bool Lowering::complete_so_far() { return instances_->complete_so_far(); }
void Lowering::finish() { instances_->finish(); }

/// The instance of an item that is called as it is declared.
FunctionId Instances::root(const sema::Item& item, Ty args, const Env* env) {
  const auto* function = item.try_as<sema::Function>();
  Shape shape = function != nullptr ? shape_of(sema_.signature(*function).params,
                                               sema_.signature(*function).result, args->args, env)
                                    : shape_of({}, sema_.type_of(item.as<sema::Value>()), args->args, env);
  // A trait's own default is meant here, with its own `impl Trait`, not whatever a call through the trait
  // would find.
  if (env != nullptr && template_of(item, nullptr).body != nullptr)
    shape.result = types_.of(template_of(item, nullptr).result, args->args, env);
  return env != nullptr ? instance(item, nullptr, args, shape, {env}) : resolve(item, args, shape, {});
}

/// Generic functions are checked with the type parameters of the first one that declares just the same. So
/// they share their instances, where each would otherwise need its own of all that it calls.
const sema::Item* Instances::first_with_generics_of(const sema::Item& item) {
  const sema::Generics& own = sema_.generics(item);
  if (own.params.empty()) return &item;
  sema::TypeTable& types = sema_.types();
  auto spell_bounds = [&](sema::Args args) {
    std::vector<uintptr_t> words;
    auto add = [&](const auto*... parts) { (words.push_back(reinterpret_cast<uintptr_t>(parts)), ...); };
    for (const sema::Predicate& bound : own.predicates) {
      add(bound.trait, types.substitute(types.tuple(bound.args), args), bound.associated,
          bound.value == nullptr ? nullptr : types.substitute(bound.value, args));
    }
    return words;
  };
  std::string names;
  for (const sema::GenericParam* param : own.params) {
    if (param->is_const) return &item;
    names += concat(param->name, param->may_be_unsized ? '?' : ' ');
  }
  const sema::Args first = generics_by_names_.try_emplace(names, own.identity).first->second;
  return generics_by_bounds_.try_emplace({names, spell_bounds(first)}, &item).first->second;
}

void Instances::add_root(const sema::Body& body) {
  const sema::Item& item = *body.owner;
  roots_.push_back(&body);
  const sema::Item& model = *first_with_generics_of(item);
  const FunctionId id = root(item, sema_.types().tuple(sema_.generics(model).identity), sema_.env(model));
  // Its errors are its own, even if a caller has asked for it first.
  program_.functions[id].requested_by = FunctionId::None;
  // A constant is evaluated, and may fail, even if nothing uses it.
  if (item.is<sema::Value>() && sema_.generics(item).identity.empty())
    services_.globals.global(item.as<sema::Value>());
}

/// A closure that nothing calls is checked all the same.
void Instances::add_closure_root(const sema::Closure& closure) {
  const sema::Item& item = *closure.enclosing->owner;
  const Template& code = template_of(item, &closure);
  if (code.body == nullptr) return;
  const sema::Item& model = *first_with_generics_of(item);
  const sema::Args identity = sema_.generics(model).identity;
  const Env* env = sema_.env(model);
  instance(item, &closure, sema_.types().tuple(identity), shape_of(code.params, code.result, identity, env),
           {env});
}

void Instances::add_entry(const sema::Function& main) {
  main_ = root(main, sema_.types().unit(), nullptr);
  const Ty result = types_.instantiate(sema_.signature(main).result, {}, nullptr);
  program_.entry = root(sema_.library_item("rt::start"), sema_.types().tuple(result), nullptr);
}

void Instances::complete_global(core::GlobalId id) {
  if (program_.globals[id].initializer != FunctionId::None) return;
  const Globals::Source source = services_.globals.source_of(id);
  const FunctionId initializer =
      source.closure == nullptr
          ? root(*source.value, source.args, nullptr)
          : closure_pointer(sema_.types().get(sema::TypeKind::Closure, source.args->args,
                                              sema::Type::kRevealed, source.closure),
                            {{}, program_.globals[id].type}, {});
  program_.globals[id].initializer = initializer;
}

void Instances::drain() {
  while (!pending_.empty() || completed_globals_ < program_.globals.size()) {
    if (pending_.empty()) {
      complete_global(static_cast<core::GlobalId>(completed_globals_++));
      continue;
    }
    const FunctionId next = pending_.back();
    pending_.pop_back();
    complete(next);
  }
}

bool Instances::complete_so_far() {
  drain();
  return pooled_.empty();
}

void Instances::finish() {
  has_all_roots_ = true;
  drain();
  for (const sema::Body* body : roots_) {
    for (const sema::Closure* closure : llvm::reverse(body->closures)) {
      if (templates_.contains(closure)) continue;
      add_closure_root(*closure);
      drain();
    }
  }
  if (uses_stand_ins_) replace_stand_ins_in_constants();
  // The rules of pools ask what each call does with memory.
  pooled_.empty() ? finish_crossings() : replace_stand_ins();
  program_.libraries = sema_.linked_libraries();
  // A type that can own itself through a share is refused even if no code mentions it.
  if (!services_.diagnostics.has_errors()) {
    for (const Ty type : sema_.program_types()) types_.of(type, nullptr);
  }
  refuse_share_cycles(program_, types_, services_.diagnostics);
  finish_pools();
  order_startup(program_, services_.diagnostics);
}

FunctionId Instances::initializer_of(const sema::Callee& constant) {
  const FunctionId id = root(*constant.item, sema_.types().tuple(constant.args), nullptr);
  return complete_reachable(id) ? id : FunctionId::None;
}

/// Completes only what `start` can reach, since other pending code may need the constant that is being
/// evaluated. False if any of it has errors.
bool Instances::complete_reachable(FunctionId start) {
  std::vector<FunctionId> reached{start};
  llvm::DenseSet<FunctionId> seen{start};
  auto reach = [&](FunctionId function) {
    if (seen.insert(function).second) reached.push_back(function);
  };
  // A function late in one round may give a member to a dispatch function early in it.
  for (size_t known = 0; known != reached.size();) {
    known = reached.size();
    for (size_t i = 0; i < reached.size(); ++i) {
      complete(reached[i]);
      const core::Function& function = program_.functions[reached[i]];
      if (function.kind == core::FunctionKind::Unknown) return false;
      if (llvm::is_contained(under_way_, reached[i])) {
        report_const_cycle(function.name, function.span);
        return false;
      }
      llvm::SmallVector<core::GlobalId, 4> globals;
      for_each_dependency(program_, reached[i], reach,
                          [&](core::GlobalId global) { globals.push_back(global); });
      for (const core::GlobalId global : globals) {
        complete_global(global);
        reach(program_.globals[global].initializer);
      }
    }
  }
  return true;
}

}  // namespace tenure::lower
