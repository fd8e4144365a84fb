#include "sema/traits/solver.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

/// Bounds such as `impl<T> A for T where Box<T>: A` never end.
constexpr unsigned kDeepestGoal = 256;

}  // namespace

Answer Solver::solve(const Predicate& goal, Predicates& nested) {
  if (goal.associated != nullptr) {
    Ty value = nullptr;
    const Answer answer = project(context_.types.of_item(TypeKind::Projection, *goal.associated, goal.args),
                                  goal.span, nested, value);
    return answer == Answer::Yes && !inference_.unify(value, goal.value) ? Answer::No : answer;
  }
  Ty key = inference_.resolve(context_.types.of_item(TypeKind::Bound, *goal.trait, goal.args));
  if (key->has(Type::HasError))
    return inference_.unify(key, context_.types.error()) ? Answer::Yes : Answer::No;
  const Predicate resolved{.trait = goal.trait, .args = key->args, .span = goal.span};
  if (is_closed(key)) return holds_closed(resolved, key) ? Answer::Yes : Answer::No;
  if (inference_.recall(key) != nullptr) return Answer::Yes;
  if (key->depth > kDeepestGoal) return Answer::No;
  const Answer answer = select(resolved, nested).answer;
  if (answer == Answer::Yes) inference_.remember(key, key);
  return answer;
}

/// Once one goal goes too deep, so do all others under the same outermost one: trying each would take for
/// ever.
bool Solver::is_too_deep() {
  has_overflowed_ = depth_ != 0 && (has_overflowed_ || depth_ > kDeepestGoal);
  return has_overflowed_;
}

Answer Solver::solve_all(Predicates goals) {
  if (is_too_deep()) return Answer::No;
  const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  Predicates stalled;
  size_t changes = inference_.change_count();
  while (true) {
    for (size_t i = 0; i < goals.size(); ++i) {
      const Predicate goal = goals[i];
      const Answer answer = solve(goal, goals);
      if (answer == Answer::No) return answer;
      if (answer == Answer::Maybe) stalled.push_back(goal);
    }
    if (stalled.empty()) return Answer::Yes;
    if (std::exchange(changes, inference_.change_count()) == inference_.change_count()) return Answer::Maybe;
    goals = std::exchange(stalled, {});
  }
}

Answer Solver::evaluate(const Predicate& goal) {
  return inference_.probe([&] { return solve_all({goal}); });
}

bool Solver::holds_closed(const Predicate& goal, Ty key) {
  TraitMemo& memo = context_.memo;
  const TraitMemo::Key entry{key, key->has(Type::HasParam) ? env_ : nullptr};
  if (auto known = memo.holds.find(entry); known != memo.holds.end()) return known->second;
  // A recursive type is `Send` if all else in it is; any other goal cannot rest on itself.
  if (!memo.under_way.insert(entry).second) return is_auto_trait(context_, *goal.trait);
  const size_t first_provisional = memo.provisional.size();
  const bool holds = inference_.probe([&] {
    Predicates nested;
    return select(goal, nested).answer == Answer::Yes && solve_all(std::move(nested)) != Answer::No;
  });
  memo.under_way.erase(entry);
  for (; !holds && memo.provisional.size() > first_provisional; memo.provisional.pop_back())
    memo.holds.erase(memo.provisional.back());
  if (holds && is_auto_trait(context_, *goal.trait)) memo.provisional.push_back(entry);
  if (memo.under_way.empty()) memo.provisional.clear();
  return memo.holds[entry] = holds;
}

Solver::Selection Solver::select(const Predicate& goal, Predicates& nested) {
  Ty self = inference_.shallow(goal.args[0]);
  if (const std::optional<Answer> answer = solve_intrinsic(goal, nested)) return {*answer};
  if (inference_.is_unknown(self)) return {Answer::Maybe};
  if (const Selection assumed = select_assumed(goal, nested, nullptr); assumed.answer != Answer::No)
    return assumed;
  if (const std::optional<Answer> answer = solve_structural(goal, nested)) return {*answer};
  return select_impl(goal, nested);
}

Predicates Solver::assumptions_on(Ty self) {
  Collector& collector = context_.collector;
  Predicates found;
  if (self->is(TypeKind::Projection)) {
    for (const Predicate& bound : collector.bounds_of(self->item<Alias>()))
      collector.elaborate(collector.substitute(bound, self->args), found);
  } else if (self->is(TypeKind::Opaque)) {
    for (const Predicate& bound : collector.signature(self->item<Function>()).opaque_bounds[self->value]) {
      collector.elaborate(collector.substitute(bound, self->args), found);
    }
  } else if (self->is(TypeKind::Dyn)) {
    found = bounds_of_dyn(context_, self, self, true);
  }
  if (self->is(TypeKind::Projection)) {
    // `impl Iterator<Item: Display>` bounds a projection of the opaque type.
    for (const Predicate& bound : assumptions_on(inference_.shallow(self->args[0]))) {
      if (bound.args[0] == self) found.push_back(bound);
    }
  }
  for (const Predicate& assumption : env_ == nullptr ? List<Predicate>() : env_->assumptions) {
    Ty subject = assumption.args[0];
    if (subject->kind == self->kind && subject->owner == self->owner) found.push_back(assumption);
  }
  return found;
}

/// With `value`, looks for an assumption that gives the goal's associated type.
Solver::Selection Solver::select_assumed(const Predicate& goal, Predicates& nested, Ty* value) {
  Ty self = inference_.shallow(goal.args[0]);
  const bool has_own_bounds =
      self->is(TypeKind::Projection) || self->is(TypeKind::Opaque) || self->is(TypeKind::Dyn);
  if (env_ == nullptr && !has_own_bounds) return {Answer::No};
  auto matches = [&](const Predicate& assumption, Predicates& out) {
    if (!inference_.unify(assumption.args[0], self)) return false;
    for (size_t i = 1; i < goal.args.size(); ++i) {
      Ty argument = has_own_bounds ? normalize(assumption.args[i], goal.span, out) : assumption.args[i];
      if (!inference_.unify(argument, goal.args[i])) return false;
    }
    return true;
  };
  std::optional<Predicate> chosen;
  for (const Predicate& assumption : assumptions_on(self)) {
    if (assumption.trait != goal.trait ||
        assumption.associated != (value == nullptr ? nullptr : goal.associated))
      continue;
    Predicates ignored;
    if (!inference_.probe([&] { return matches(assumption, ignored); })) continue;
    if (chosen && chosen->args != assumption.args &&
        inference_.resolve(context_.types.tuple(goal.args))->has(Type::HasVariable)) {
      return {Answer::Maybe};
    }
    chosen = assumption;
  }
  if (!chosen) return {Answer::No};
  matches(*chosen, nested);
  if (value != nullptr) *value = chosen->value;
  return {.answer = Answer::Yes, .is_assumed = true};
}

bool Solver::may_match(Args offered, Args wanted) {
  return llvm::equal(offered, wanted, [&](Ty pattern, Ty type) {
    type = inference_.shallow(type);
    if (inference_.is_unknown(type) || type->is(TypeKind::Error)) return true;
    if (pattern->is(TypeKind::Projection) || pattern->is(TypeKind::Error)) return true;
    if (pattern->is(TypeKind::Param))
      return pattern->param().numbers == 0 || inference_.numbers_of(type) != 0;
    if (type->is(TypeKind::Variable))
      return (inference_.numbers_of(type) & inference_.numbers_of(pattern)) != 0;
    return pattern->kind == type->kind && pattern->owner == type->owner &&
           (pattern->value == type->value || pattern->has_modes()) && may_match(pattern->args, type->args);
  });
}

std::optional<Args> Solver::match_impl(const Impl& impl, const Predicate& goal, Predicates& nested) {
  const Args args = inference_.fresh_args(impl, goal.span);
  for (size_t i = 0; i < goal.args.size(); ++i) {
    if (!inference_.unify(normalize(context_.types.substitute(impl.args[i], args), goal.span, nested),
                          goal.args[i]))
      return std::nullopt;
  }
  return args;
}

Solver::Selection Solver::select_impl(const Predicate& goal, Predicates& nested) {
  Ty self = inference_.shallow(goal.args[0]);
  auto impls = context_.impls.candidates(goal.trait, self, inference_.numbers_of(self));
  auto keep_those = [&](bool whose_bounds_hold) {
    llvm::erase_if(impls, [&](const Impl* impl) {
      return !inference_.probe([&] {
        Predicates bounds;
        const std::optional<Args> args = match_impl(*impl, goal, bounds);
        if (!args || !whose_bounds_hold) return args.has_value();
        add_bounds(*impl, *args, goal.span, bounds);
        return solve_all(std::move(bounds)) != Answer::No;
      });
    });
  };
  llvm::erase_if(impls, [&](const Impl* impl) { return !may_match(impl->args, goal.args); });
  if (impls.size() > 1) keep_those(false);
  if (impls.size() > 1) keep_those(true);
  if (llvm::any_of(impls, [](const Impl* impl) { return impl->is_negative; })) return {Answer::No};
  if (impls.size() > 1) {
    if (inference_.resolve(context_.types.tuple(goal.args))->has(Type::HasVariable)) return {Answer::Maybe};
    impls[0] = *llvm::min_element(
        impls, [](const Impl* a, const Impl* b) { return !a->is_fallback && b->is_fallback; });
  }
  if (impls.empty()) return {Answer::No};
  const size_t nested_before = nested.size();
  const std::optional<Args> args = inference_.try_to([&] { return match_impl(*impls[0], goal, nested); });
  if (!args) {
    nested.truncate(nested_before);
    return {Answer::No};
  }
  add_bounds(*impls[0], *args, goal.span, nested);
  return {Answer::Yes, impls[0], *args};
}

void Solver::add_bounds(const Item& item, Args args, Span span, Predicates& nested, size_t first) {
  for (const Predicate& bound : context_.collector.generics(item).predicates.drop_front(first)) {
    const Predicate goal = normalize(context_.collector.substitute(bound, args), span, nested);
    nested.push_back(goal);
  }
}

Predicate Solver::normalize(Predicate goal, Span span, Predicates& nested) {
  goal.args = normalize(context_.types.tuple(goal.args), span, nested)->args;
  if (goal.value != nullptr) goal.value = normalize(goal.value, span, nested);
  goal.span = span;
  return goal;
}

Ty Solver::normalize(Ty type, Span span, Predicates& nested) {
  if (!type->has(Type::HasProjection)) return type;
  llvm::SmallVector<Ty, 4> parts;
  for (Ty part : type->args) parts.push_back(normalize(part, span, nested));
  type = context_.types.with_args(type, parts);
  if (!type->is(TypeKind::Projection)) return type;
  Ty value = nullptr;
  if (project(type, span, nested, value) == Answer::Yes) return value;
  value = inference_.fresh(span);
  const auto& associated = type->item<Item>();
  nested.push_back({&associated.parent->as<Trait>(), type->args, &associated, value, span});
  return value;
}

Answer Solver::project(Ty projection, Span span, Predicates& nested, Ty& value) {
  projection = inference_.resolve(projection);
  value = projection->has(Type::HasError) ? context_.types.error() : inference_.recall(projection);
  if (value != nullptr) return Answer::Yes;
  if (is_too_deep()) return Answer::No;
  const llvm::SaveAndRestore deeper(depth_, depth_ + 1);

  if (is_closed(projection)) {
    const TraitMemo::Key entry{projection, projection->has(Type::HasParam) ? env_ : nullptr};
    value = context_.memo.projections.lookup(entry);
    if (value != nullptr) return Answer::Yes;
    value = inference_.probe([&]() -> Ty {
      Predicates bounds;
      Ty found = nullptr;
      if (project_afresh(projection, span, bounds, found) != Answer::Yes ||
          solve_all(std::move(bounds)) == Answer::No)
        return nullptr;
      found = inference_.resolve(found);
      return found->has(Type::HasVariable) ? nullptr : found;
    });
    if (value == nullptr) return Answer::No;
    context_.memo.projections[entry] = value;
    return Answer::Yes;
  }
  const Answer answer = project_afresh(projection, span, nested, value);
  if (answer == Answer::Yes) inference_.remember(projection, value);
  return answer;
}

Answer Solver::project_afresh(Ty projection, Span span, Predicates& nested, Ty& value) {
  const auto& associated = projection->item<Item>();
  const Predicate goal{&associated.parent->as<Trait>(), projection->args, &associated, nullptr, span};
  if (inference_.is_unknown(goal.args[0])) return Answer::Maybe;
  if (&associated == &context_.known(Known::FnOutput)) {
    // A closure's result is known long before it is known whether a view of it can be called.
    if (solve_call(goal, nested) == Answer::No) return Answer::No;
    const std::optional<Callable> called = callable(goal.args[0], span, nested);
    if (called) value = called->result;
    return called ? Answer::Yes : Answer::Maybe;
  }
  if (const Answer given = select_assumed(goal, nested, &value).answer; given != Answer::No) {
    if (given == Answer::Yes && value != projection) value = normalize(value, span, nested);
    return given;
  }
  const Selection selection = select({.trait = goal.trait, .args = goal.args, .span = span}, nested);
  if (selection.answer != Answer::Yes) return selection.answer;
  if (selection.impl == nullptr) {
    value = inference_.resolve(projection);
    return Answer::Yes;
  }
  const Item* member = context_.modules.member_named(*selection.impl, associated.name);
  const bool is_given = member != nullptr && member->is<Alias>();
  Ty declared = context_.collector.type_of((is_given ? *member : associated).as<Alias>());
  value = declared == nullptr
              ? context_.types.error()
              : normalize(context_.types.substitute(declared, is_given ? selection.impl_args : goal.args),
                          span, nested);
  return Answer::Yes;
}

Predicate Solver::root_cause(const Predicate& goal) {
  Predicate cause = goal;
  for (unsigned depth = 0; depth < kDeepestGoal; ++depth) {
    Predicates nested;
    const Predicate plain{.trait = cause.trait, .args = inference_.resolve(cause.args), .span = goal.span};
    if (cause.associated != nullptr && evaluate(plain) != Answer::No) break;
    cause = plain;
    const Selection selection = select(plain, nested);
    // An impl for every type says nothing of what the user meant, unless it is the only way there is.
    const bool is_catch_all = selection.impl != nullptr && selection.impl->args[0]->is(TypeKind::Param) &&
                              selection.impl->is_library;
    if (selection.answer != Answer::Yes || is_catch_all) break;
    const auto* failing =
        llvm::find_if(nested, [&](const Predicate& each) { return evaluate(each) == Answer::No; });
    if (failing == nested.end()) break;
    // Being `Copy` is only one way to be `Clone`.
    if (selection.impl == nullptr && cause.trait == &context_.trait(Known::Clone) &&
        failing->trait != cause.trait)
      break;
    cause = *failing;
  }
  return cause;
}

}  // namespace tenure::sema
