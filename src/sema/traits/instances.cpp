// What generic types and calls come to in one instance.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/text.h"
#include "sema/traits/queries.h"
#include "sema/traits/solver.h"

namespace tenure::sema {
namespace {

/// Null if a projection has no value.
Ty normalize_closed(Context& context, Ty type, const Env* env) {
  if (!type->has(Type::HasProjection)) return type;
  Inference inference(context, env);
  Predicates nested;
  type = Solver(context, inference, env, false).normalize(type, {}, nested);
  return type->has(Type::HasVariable) ? nullptr : type;
}

Ty hidden_type(Context& context, Ty opaque, const Env* env) {
  const Item* function = &opaque->item<Item>();
  Args args = opaque->args;
  if (function->parent != nullptr && function->parent->is<Trait>()) {
    const Target target = resolve_callee(context, {function, args}, env);
    if (target.kind != Target::Kind::Item) return opaque;
    if (target.item != function) {
      Ty result = context.collector.signature(target.item->as<Function>()).result;
      return counterpart(context, opaque, context.types.substitute(result, target.args),
                         [&](Ty type) { return instantiate(context, type, {}, env); });
    }
  }
  const Body* body = context.body(*function);
  return body == nullptr ? context.types.error()
                         : instantiate(context, body->hidden_types[opaque->value], args, env);
}

/// Gives `Copy` parameters one spelling, so that equal signatures are one type.
Ty with_plain_modes(Context& context, Ty type, const Env* env) {
  uint64_t value = type->value;
  const size_t count = type->args.size() - (type->is(TypeKind::FnPointer) ? 1 : 0);
  const Mode for_copies = (value & Type::kCAbiFn) != 0 ? Mode::Sink : Mode::Lent;
  for (size_t i = 0; i < count; ++i) {
    if (type->mode(i) == Mode::Inout || type->mode(i) == for_copies || !is_copy(context, type->args[i], env))
      continue;
    value ^= mode_bits(i, Mode::Sink);
  }
  return context.types.get(type->kind, type->args, value, type->owner);
}

Ty reveal(Context& context, Ty type, const Env* env) {
  if (!type->has(Type::kToReveal)) return type;
  const TraitMemo::Key key{type, type->has(Type::HasParam) ? env : nullptr};
  // The entry stands as an error meanwhile, which ends an `impl Trait` that hides itself.
  auto [entry, is_new] = context.memo.instantiated.try_emplace(key, nullptr);
  if (!is_new && entry->second == nullptr && type->is(TypeKind::Opaque)) {
    report_endless_result(context, type->item<Item>());
    entry->second = context.types.error();
  }
  if (!is_new && entry->second != nullptr) return entry->second;
  type = context.types.with_args(
      type, llvm::map_to_vector(type->args, [&](Ty part) { return reveal(context, part, env); }));
  if (type->is(TypeKind::Opaque)) {
    type = hidden_type(context, type, env);
  } else if (type->is(TypeKind::Projection)) {
    Ty value = normalize_closed(context, type, env);
    if (value == nullptr && !type->has(Type::HasParam)) value = context.types.error();
    if (value != nullptr && value != type) type = reveal(context, value, env);
  } else if (type->is(TypeKind::Closure)) {
    type = context.types.get(type->kind, type->args, Type::kRevealed, type->owner);
  } else if (type->has_modes()) {
    type = with_plain_modes(context, type, env);
  }
  return context.memo.instantiated[key] = type;
}

Target resolve_call_of(Ty callable) {
  if (callable->is(TypeKind::Closure)) return {.kind = Target::Kind::Closure, .self = callable};
  if (callable->is(TypeKind::FnPointer)) return {.kind = Target::Kind::FnPointer, .self = callable};
  if (callable->is(TypeKind::Dyn)) return {.kind = Target::Kind::Dyn, .self = callable};
  const bool forwards = callable->is(TypeKind::View) || builtin_of(callable) == Builtin::Box;
  return {.kind = forwards ? Target::Kind::Forward : Target::Kind::Unknown, .self = callable};
}

Target resolve_member(Context& context, const Callee& callee, const Trait& trait, const Env* env) {
  Ty self = callee.args[0];
  if (is_fn_trait(context, trait)) return resolve_call_of(self);
  const size_t trait_args = context.collector.params(trait).params.size();
  const Target by_default{.kind = Target::Kind::Item, .item = callee.item, .args = callee.args};
  const Target unknown{.kind = Target::Kind::Unknown, .self = self};
  const bool is_clone = &trait == &context.trait(Known::Clone) && callee.item->name == "clone";
  // A user's `clone` of a `Copy` type may do more than copy.
  if (is_clone && !self->is(TypeKind::Adt) && is_copy(context, self, env) && !self->has(Type::HasParam)) {
    return {.kind = Target::Kind::Copy, .self = self};
  }

  Inference inference(context, env);
  Solver solver(context, inference, env, false);
  Predicates nested;
  const Solver::Selection selection = solver.select({&trait, callee.args.take_front(trait_args)}, nested);
  if (selection.answer != Answer::Yes) return unknown;
  if (selection.is_assumed) {
    if (!self->is(TypeKind::Dyn)) return unknown;
    return is_dispatchable(context, *callee.item) ? Target{.kind = Target::Kind::Dyn, .self = self}
                                                  : by_default;
  }
  if (selection.impl == nullptr) {
    if (!is_clone) return by_default;
    return {.kind = is_copy(context, self, env) ? Target::Kind::Copy : Target::Kind::Fieldwise, .self = self};
  }
  const Item* member = context.modules.member_named(*selection.impl, callee.item->name);
  if (member == nullptr) {
    const auto* function = callee.item->try_as<Function>();
    return function != nullptr && function->source == Function::Source::Required ? unknown : by_default;
  }
  // A parameter of the impl may be known only through a bound, as `R` in `F: Fn() -> R`.
  if (inference.resolve(context.types.tuple(selection.impl_args))->has(Type::HasVariable))
    solver.solve_all(std::move(nested));
  llvm::SmallVector<Ty, 6> args(inference.resolve(selection.impl_args));
  llvm::append_range(args, callee.args.drop_front(trait_args));
  Ty all = context.types.tuple(args);
  if (all->has(Type::HasVariable) || member->kind != callee.item->kind ||
      args.size() != context.collector.params(*member).params.size()) {
    return unknown;
  }
  return {.kind = Target::Kind::Item, .item = member, .args = reveal(context, all, env)->args};
}

}  // namespace

void report_endless_result(Context& context, const Item& function) {
  context.diagnostics
      .error("definition-cycle", function.span,
             concat("the result type of `", function.name, "` contains itself"))
      .help("return a `Box<dyn Trait>`");
}

Ty counterpart(Context& context, Ty opaque, Ty result, llvm::function_ref<Ty(Ty)> normalize) {
  const Signature& signature = context.collector.signature(opaque->item<Function>());
  // The impl's result has the shape of the trait's, so the two can be walked in step.
  auto find = [&](auto& self, Ty declared, Ty actual) -> Ty {
    if (!declared->is(TypeKind::Opaque)) {
      for (size_t i = 0; i < declared->args.size() && i < actual->args.size(); ++i) {
        if (Ty found = self(self, declared->args[i], actual->args[i])) return found;
      }
      return nullptr;
    }
    if (declared->value == opaque->value) return actual;
    // It may lie in another's bounds, as in `impl Iterator<Item = impl Display>`.
    for (const Predicate& bound : signature.opaque_bounds[declared->value]) {
      if (bound.value == nullptr || !bound.value->has(Type::HasOpaque)) continue;
      llvm::SmallVector<Ty, 4> args(context.collector.substitute(bound, opaque->args).args);
      args[0] = actual;
      Ty value = normalize(context.types.of_item(TypeKind::Projection, *bound.associated, args));
      if (Ty found = self(self, bound.value, value)) return found;
    }
    return nullptr;
  };
  Ty found = find(find, signature.result, normalize(result));
  return found == nullptr ? context.types.error() : found;
}

const Env* env_of(Context& context, const Item& item) {
  if (context.collector.params(item).params.empty()) return nullptr;
  const Generics& generics = context.collector.generics(item);
  if (item.parent != nullptr &&
      generics.predicates.size() == context.collector.generics(*item.parent).predicates.size() &&
      generics.params.size() == generics.inherited) {
    return env_of(context, *item.parent);
  }
  if (const Env* known = context.memo.envs.lookup(&item)) return known;
  Predicates assumptions;
  for (const Predicate& predicate : generics.predicates) context.collector.elaborate(predicate, assumptions);
  const Env* env = make_env(context, std::move(assumptions));
  return context.memo.envs[&item] = env;
}

const Env* make_env(Context& context, Predicates assumptions) {
  const Env* env = context.arena.make(Env{context.arena.copy(assumptions)});
  // Goals are compared with assumptions after both have had their associated types worked out. Each round
  // may let the next go one projection deeper.
  constexpr int kRounds = 3;
  for (int round = 0; round < kRounds; ++round) {
    bool has_changed = false;
    for (Predicate& assumption : assumptions) {
      Ty args = normalize_closed(context, context.types.tuple(assumption.args), env);
      has_changed |= args != nullptr && args->args != assumption.args;
      if (args != nullptr) assumption.args = args->args;
    }
    if (!has_changed) break;
    env = context.arena.make(Env{context.arena.copy(assumptions)});
  }
  return env;
}

Ty instantiate(Context& context, Ty type, Args args, const Env* env) {
  return reveal(context, context.types.substitute(type, args), env);
}

Target resolve_callee(Context& context, const Callee& callee, const Env* env) {
  const auto* trait = callee.item->parent == nullptr ? nullptr : callee.item->parent->try_as<Trait>();
  if (trait == nullptr) return {.kind = Target::Kind::Item, .item = callee.item, .args = callee.args};
  Ty call = context.types.of_item(TypeKind::Bound, *callee.item, callee.args);
  const TraitMemo::Key key{call, call->has(Type::HasParam) ? env : nullptr};
  if (auto known = context.memo.targets.find(key); known != context.memo.targets.end()) return known->second;
  const Target target = resolve_member(context, {callee.item, call->args}, *trait, env);
  return context.memo.targets[key] = target;
}

}  // namespace tenure::sema
