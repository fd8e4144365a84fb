// What to say when a bound does not hold.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/obligations.h"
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

constexpr std::string_view kItemsAreViews =
    "the items are views; `.copied()` or `.cloned()` gives values to keep";

void report_associated(Context& context, Inference& inference, Solver& solver, const Predicate& cause,
                       Span span) {
  Predicates ignored;
  Ty actual = inference.resolve(solver.normalize(
      context.types.of_item(TypeKind::Projection, *cause.associated, cause.args), span, ignored));
  const bool is_item = cause.associated->name == "Item";
  const std::string what =
      is_item ? "the items"
      : is_fn_trait(context, *cause.trait)
          ? concat("the result of `", inference.describe(cause.args[0]), "`")
          : concat("the `", cause.associated->name, "` of `", inference.describe(cause.args[0]), "`");
  Diagnostic& error =
      context.diagnostics.error("type-mismatch", span,
                                concat("expected ", what, " to be `", inference.describe(cause.value),
                                       "`, found `", inference.describe(actual), "`"));
  if (actual->is(TypeKind::View) && inference.can_unify(actual->args[0], cause.value))
    error.help(
        std::string(is_item ? kItemsAreViews : "the first value given was not a view; write `&` before it"));
}

/// For a trait of the library. Empty if there is nothing particular to say.
std::string cure_for(Context& context, Inference& inference, const Predicate& cause) {
  const Symbol trait = cause.trait->name;
  Ty self = inference.resolve(cause.args[0]);
  Ty other = cause.args.size() > 1 ? inference.resolve(cause.args[1]) : self;
  const bool is_users = self->is(TypeKind::Adt) && !self->item<Adt>().is_library;
  const NumberSet numbers = inference.numbers_of(self);
  if (trait == "Display")
    return concat("print it with `{…:?}`", is_users ? ", or write an `impl Display` for it" : "");
  if (trait == "Share")
    return concat("a `Weak` names the whole share, as in `Weak<Rc<", inference.describe(self), ">>`");
  if ((numbers & kFloats) != 0 && (trait == "Ord" || trait == "Eq" || trait == "Hash")) {
    return "NaN equals nothing: order floats with `total_cmp`, as in `sort_by(f64::total_cmp)`, and hash "
           "their "
           "`to_bits()`";
  }
  if ((trait == "IntoIterator" || trait == "Iterator") && numbers != 0)
    return "to count up to it, write a range, as in `0..n`";
  if (trait == "IntoIterator" && (context.is_adt(self, Known::String) || self->is(TypeKind::Str)))
    return "say what to go through: `.chars()`, `.bytes()` or `.lines()`";
  if ((trait == "Sum" || trait == "Product" || trait == "FromIterator") && other->is_unit())
    return "the items are `()`: a closure's last expression may end with a `;` that it should not have";
  if (trait == "Join")
    return "only texts and lists are joined; first `.map(|x| x.to_string())` and `.collect()`";
  if ((trait == "FromIterator" || trait == "Extend") && other->is(TypeKind::View) && !is_users)
    return std::string(kItemsAreViews);
  if (trait == "From" && other->is(TypeKind::Adt) && other->item<Adt>().name.text().ends_with("Error") &&
      !is_users)
    return "convert it with `.map_err(…)`, or let the function fail with `Error`, which takes any cause";
  return "";
}

}  // namespace

void report_unmet(Context& context, Inference& inference, Solver& solver, const Predicate& goal) {
  const Predicate cause = solver.root_cause(goal);
  Ty self = inference.resolve(cause.args[0]);
  const Trait& trait = *cause.trait;
  if (cause.associated != nullptr) return report_associated(context, inference, solver, cause, goal.span);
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
  std::string cure = trait.is_library ? cure_for(context, inference, cause) : "";
  if (self->is(TypeKind::Param)) {
    cure = concat("add the bound `", self->param().name, ": ", bound, "`");
  } else if (is_users && is_plain && trait.is_library && !derivable_trait(trait.name).empty()) {
    cure = concat("add `#[derive(", trait.name, ")]` to `", self->item<Adt>().name, "`");
  } else if (is_users && cure.empty()) {
    cure = concat("write an `impl ", bound, " for ", inference.describe(self), "`");
  }
  error.help(std::move(cure));
}

}  // namespace tenure::sema
