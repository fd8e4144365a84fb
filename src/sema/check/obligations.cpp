#include "sema/check/obligations.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/names/derive.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

void report_call(Context& context, Inference& inference, Solver& solver, const Predicate& goal) {
  Ty self = inference.shallow(goal.args[0]);
  Predicates ignored;
  const std::optional<Callable> own = solver.callable(self, goal.span, ignored);
  const std::string wanted = concat(goal.trait->name, inference.describe(goal.args[1]));
  Diagnostics& diagnostics = context.diagnostics;
  if (!own) {
    diagnostics.error(
        "missing-impl", goal.span,
        concat("expected something to call, an `", wanted, "`, found `", inference.describe(self), "`"));
  } else if (solver.evaluate({&context.trait(Known::FnOnce), goal.args}) == Answer::No) {
    diagnostics.error("type-mismatch", goal.span,
                      concat("expected something that takes `", inference.describe(goal.args[1]),
                             "`, but this takes `", inference.describe(own->params), "`"));
  } else {
    const bool moves = own->self_mode == Mode::Sink;
    Diagnostic& error = diagnostics.error(moves ? "move-from-lent" : "not-mutable", goal.span,
                                          concat("this must be an `", wanted, "`, but it ",
                                                 moves ? "gives away" : "changes", " what it captures"));
    error.help(moves ? "it may be called many times, so clone the value inside it"
                     : "an `Fn` only reads its captures; take an `FnMut` as `sink` or `inout`");
    if (self->is(TypeKind::Closure))
      error.label(self->closure().decided_at, moves ? "it is moved here" : "it is changed here");
  }
}

void report_thread_safety(Context& context, Inference& inference, const Predicate& goal,
                          const Predicate& cause) {
  const bool is_send = cause.trait == &context.known(Known::Send);
  const std::string part = inference.describe(cause.args[0]);
  Diagnostic& error = context.diagnostics.error(
      is_send ? "not-send" : "not-sync", goal.span,
      concat("`", part, "` cannot be ", is_send ? "sent to" : "shared with", " another thread"));
  Ty whole = inference.resolve(goal.args[0]);
  if (whole != inference.resolve(cause.args[0])) {
    error.here(whole->is(TypeKind::Closure) ? "this closure captures one"
                                            : concat("`", inference.describe(whole), "` holds one"));
  }
  if (inference.shallow(cause.args[0])->is(TypeKind::Param)) {
    error.help(concat("add the bound `", part, ": ", cause.trait->name, "`"));
  } else if (!is_send) {
    error.help("move it to the thread, or share it through an `Arc` or a `Locked`");
  }
}

}  // namespace

void report_unmet(Context& context, Inference& inference, Solver& solver, const Predicate& goal) {
  const Predicate cause = solver.root_cause(goal);
  Ty self = inference.resolve(cause.args[0]);
  const Trait& trait = *cause.trait;
  if (cause.associated != nullptr) {
    Predicates ignored;
    Ty actual = solver.normalize(context.types.of_item(TypeKind::Projection, *cause.associated, cause.args),
                                 goal.span, ignored);
    const std::string what =
        is_fn_trait(context, trait) ? "the result" : concat("the `", cause.associated->name, "`");
    context.diagnostics.error(
        "type-mismatch", goal.span,
        concat("expected ", what, " of `", inference.describe(self), "` to be `",
               inference.describe(cause.value), "`, found `", inference.describe(actual), "`"));
    return;
  }
  if (is_fn_trait(context, trait)) return report_call(context, inference, solver, cause);
  if (&trait == &context.known(Known::Send) || &trait == &context.known(Known::Sync))
    return report_thread_safety(context, inference, goal, cause);

  const Args others = cause.args.drop_front();
  const bool is_plain = llvm::all_of(others, [&](Ty other) {
    return inference.is_unknown(inference.shallow(other)) || inference.resolve(other) == self;
  });
  const std::string bound =
      inference.describe(context.types.of_item(TypeKind::Bound, trait, is_plain ? Args() : others));
  Diagnostic& error = context.diagnostics.error(
      "missing-impl", goal.span, concat("`", inference.describe(self), "` does not implement `", bound, "`"));
  if (self != inference.resolve(goal.args[0])) {
    error.here(concat("needed so that `", inference.describe(goal.args[0]), "` implements `",
                      goal.trait->name, "`"));
  }
  const bool is_users = self->is(TypeKind::Adt) && !self->item<Adt>().is_library;
  if (self->is(TypeKind::Param)) {
    error.help(concat("add the bound `", self->param().name, ": ", bound, "`"));
  } else if (is_users && is_plain && trait.is_library && !derivable_trait(trait.name).empty()) {
    error.help(concat("add `#[derive(", trait.name, ")]` to `", self->item<Adt>().name, "`"));
  } else if (trait.is_library && trait.name == "Display") {
    error.help(concat("print it with `{…:?}`", is_users ? ", or write an `impl Display` for it" : ""));
  } else if (trait.is_library && trait.name == "Share") {
    error.help(concat("a `Weak` names the whole share, as in `Weak<Rc<", inference.describe(self), ">>`"));
  } else if (trait.is_library && (inference.numbers_of(self) & kFloats) != 0 &&
             (trait.name == "Ord" || trait.name == "Eq" || trait.name == "Hash")) {
    error.help(
        "NaN equals nothing: order floats with `total_cmp`, as in `sort_by(f64::total_cmp)`, and hash their "
        "`to_bits()`");
  } else if (is_users) {
    error.help(concat("write an `impl ", bound, " for ", inference.describe(self), "`"));
  }
}

void Obligations::add(const Predicate& goal) {
  ready_.push_back(entries_.size());
  entries_.push_back({goal, State::Ready});
}

void Obligations::add(List<Predicate> goals) {
  for (const Predicate& goal : goals) add(goal);
}

void Obligations::wake_changed() {
  for (; changes_seen_ < inference_.change_count(); ++changes_seen_) {
    auto waiting = waiters_.find(inference_.changed_variable(changes_seen_));
    if (waiting == waiters_.end()) continue;
    for (const uint32_t index : waiting->second) {
      if (entries_[index].state != State::Waiting) continue;
      entries_[index].state = State::Ready;
      ready_.push_back(index);
    }
    waiters_.erase(waiting);
  }
}

void Obligations::settle() {
  for (wake_changed(); !ready_.empty(); wake_changed()) {
    for (const uint32_t index : std::exchange(ready_, {})) attempt(index);
  }
}

void Obligations::retry_all() {
  for (uint32_t index = 0; index < entries_.size(); ++index) {
    if (entries_[index].state == State::Waiting) attempt(index);
  }
  settle();
}

void Obligations::attempt(uint32_t index) {
  const Predicate goal = entries_[index].goal;
  Predicates nested;
  const Answer answer = solver_.solve(goal, nested);
  entries_[index].state = answer == Answer::Maybe ? State::Waiting : State::Done;
  if (answer == Answer::Yes) return add(nested);
  if (answer == Answer::Maybe) {
    for (Ty argument : goal.args) wait_for_variables(argument, index);
    return;
  }
  if (std::exchange(last_reported_, goal.span) != goal.span)
    report_unmet(context_, inference_, solver_, goal);
  // Whatever depends on it is no news.
  inference_.unify(context_.types.tuple(goal.args), context_.types.error());
  if (goal.value != nullptr) inference_.unify(goal.value, context_.types.error());
}

void Obligations::wait_for_variables(Ty type, uint32_t index) {
  type = inference_.shallow(type);
  if (type->is(TypeKind::Variable)) waiters_[type->value].push_back(index);
  if (!type->has(Type::HasVariable)) return;
  for (Ty part : type->args) wait_for_variables(part, index);
}

Predicates Obligations::waiting_for(Ty variable) const {
  Predicates goals;
  if (auto waiting = waiters_.find(variable->value); waiting != waiters_.end()) {
    for (const uint32_t index : waiting->second) {
      if (entries_[index].state == State::Waiting) goals.push_back(entries_[index].goal);
    }
  }
  return goals;
}

const Predicate* Obligations::first_open() const {
  auto open = llvm::find_if(entries_, [](const Entry& entry) { return entry.state != State::Done; });
  return open == entries_.end() ? nullptr : &open->goal;
}

}  // namespace tenure::sema
