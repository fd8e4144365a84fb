// Fitting arguments to their parameters.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/traits/queries.h"

namespace tenure::sema {

/// What `param` would be if the call's `result` were the `hint`.
Ty Checker::hint_through(Ty param, Ty result, Ty hint) {
  param = inference_.resolve(param);
  if (hint == nullptr || !param->has(Type::HasVariable)) return param;
  llvm::SmallDenseMap<Ty, Ty, 4> values;
  auto pair_up = [&](auto& self, Ty own, Ty wanted) -> void {
    own = inference_.shallow(own);
    wanted = inference_.shallow(wanted);
    if (inference_.is_unknown(own)) values.try_emplace(own, wanted);
    if (own->kind != wanted->kind || own->owner != wanted->owner || own->args.size() != wanted->args.size())
      return;
    for (size_t i = 0; i < own->args.size(); ++i) self(self, own->args[i], wanted->args[i]);
  };
  pair_up(pair_up, result, hint);
  auto replace = [&](auto& self, Ty type) -> Ty {
    if (!type->has(Type::HasVariable)) return type;
    if (Ty value = values.lookup(type); value != nullptr && !inference_.is_unknown(value)) return value;
    return types_.with_args(type, llvm::map_to_vector(type->args, [&](Ty part) { return self(self, part); }));
  };
  return values.empty() ? param : replace(replace, param);
}

/// A lent or `inout` parameter cannot be given away, but its view can be called, iterated, read or written
/// in its place.
/// Nor does searching for a `String` use it up.
bool Checker::is_passed_as_view(const Expr* argument, Param param) {
  if (param.mode != Mode::Sink) return false;
  const bool is_lent = param_mode(argument) != Mode::Sink;
  const bool is_text =
      argument->is_place() && inference_.shallow(argument->type)->owner == &context_.known(Known::String);
  if (!is_lent && !is_text) return false;
  Ty type = settled(param.type);
  if (!inference_.is_unknown(type) || is_copy(argument->type)) return false;
  return llvm::any_of(obligations_.waiting_for(type), [&](const Predicate& bound) {
    if (inference_.shallow(bound.args[0]) != type) return false;
    if (!bound.trait->is_library) return false;
    constexpr std::string_view kUsedInPlace[] = {"Iterator", "IntoIterator", "Read", "BufRead", "Write"};
    return bound.trait->name == "Pattern" ||
           (is_lent && (is_fn_trait(context_, *bound.trait) ||
                        llvm::is_contained(kUsedInPlace, bound.trait->name.text())));
  });
}

/// With `has_receiver`, the first argument has been fitted to its parameter already.
llvm::SmallVector<Argument, 6> Checker::check_arguments(const Signature& signature, List<Given> arguments,
                                                        Ty hint, bool has_receiver) {
  llvm::SmallVector<Argument, 6> checked(arguments.size());
  if (has_receiver) {
    const auto [mode, type] = signature.params[0];
    Expr* receiver = arguments[0].checked;
    checked[0] = {mode, inference_.unify(receiver->type, type) ? receiver : mismatch(receiver, type)};
  }
  // Closures go last, when the other arguments have told what their parameters are.
  for (const bool takes_closures : {false, true}) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Param param = signature.params[i];
      if (checked[i].expr != nullptr || (!takes_closures && needs_signature(arguments[i], param.type)))
        continue;
      Ty wanted = nullptr;
      Expr* argument = arguments[i].checked;
      if (argument == nullptr) {
        Syntax& syntax = *arguments[i].syntax;
        prepare_parameter(param, syntax);
        wanted = hint_through(param.type, signature.result, hint);
        argument =
            check(syntax, takes_closures && !expected_callable(wanted, syntax.span) ? param.type : wanted);
      }
      // In `Box::new(f)`, only the type expected of the call says how `f` will be called.
      const bool is_for_dyn = wanted != nullptr && wanted->is(TypeKind::Dyn);
      argument = adapt_callable(argument, {param.mode, is_for_dyn ? wanted : param.type});
      if (i + 1 < arguments.size() && is_replaced(param, signature.params[i + 1], arguments[i + 1])) {
        Expr* value = check_replacement(argument, param.type, *arguments[i + 1].syntax);
        checked[i] = pass(argument, param, nullptr);
        checked[i + 1] = pass(value, signature.params[i + 1], nullptr);
      } else {
        checked[i] = pass(argument, param, wanted);
      }
    }
  }
  return checked;
}

/// Whether it is a closure, or a function that is to stand for one.
bool Checker::needs_signature(const Given& argument, Ty type) {
  if (argument.checked != nullptr) return false;
  Syntax* syntax = argument.syntax;
  if (const auto* view = syntax->try_as<ast::ViewExpr>()) syntax = view->operand;
  return syntax->is<ast::ClosureExpr>() ||
         (syntax->is<ast::PathExpr>() && expected_callable(type, syntax->span));
}

/// Learns what can be learnt of a parameter's type before its argument is checked.
void Checker::prepare_parameter(Param param, Syntax& argument) {
  // Knowing that it is an array picks the impl, through which `Vec::from([…])` gets a hint for its elements.
  if (const auto* array = argument.try_as<ast::ArrayExpr>();
      array != nullptr && param.mode == Mode::Sink && inference_.is_unknown(settled(param.type))) {
    inference_.unify(param.type, types_.array(inference_.fresh(argument.span, 0, true),
                                              types_.constant(array->elements.size())));
  }
  if (param.type->has(Type::HasVariable)) obligations_.settle();
}

/// Whether the two parameters are as those of `mem::replace`.
bool Checker::is_replaced(Param place, Param value, const Given& given) {
  return place.mode == Mode::Inout && value.mode == Mode::Sink && place.type == value.type &&
         given.checked == nullptr && inference_.is_unknown(inference_.shallow(place.type));
}

/// The new value says whether a box or a guard is replaced, or what is in it.
Expr* Checker::check_replacement(Expr* place, Ty variable, Syntax& syntax) {
  auto steps = deref_steps(place->type, place->span);
  if (steps.size() > 1 && steps[0]->is(TypeKind::View) && param_mode(place) != Mode::Inout)
    steps.erase(steps.begin());
  Expr* value = check(syntax, steps[0]);
  const auto* fitting = llvm::find_if(
      steps, [&](Ty step) { return is_sized(step) && inference_.can_unify(step, value->type); });
  if (fitting != steps.end() && fitting != steps.begin() && !steps[0]->is(TypeKind::View))
    inference_.unify(variable, *fitting);
  return value;
}

/// `wanted` is what the type expected of the call would make of the parameter's, or null.
Argument Checker::pass(Expr* argument, Param param, Ty wanted) {
  const bool is_wanted = wanted != nullptr && wanted != inference_.resolve(param.type) &&
                         !inference_.is_unknown(inference_.shallow(wanted));
  if (param.mode != Mode::Sink) {
    if (is_wanted && wanted->is(TypeKind::View) && param.mode == Mode::Lent &&
        inference_.can_unify(argument->type, wanted) && inference_.is_unknown(settled(param.type)) &&
        meets_bounds(settled(param.type), wanted))
      inference_.unify(param.type, wanted);
    return {param.mode, lend(argument, param.type, param.mode)};
  }
  if (is_passed_as_view(argument, param)) argument = view_of(argument, param_mode(argument) == Mode::Inout);
  if (is_wanted) {
    if (Expr* converted = try_coerce(argument, wanted, argument->is<LiteralExpr>())) argument = converted;
  }
  if (is_passed_as_target(argument, param.type)) argument = peel_views(argument);
  return {Mode::Sink, coerce(argument, param.type)};
}

/// Whether the parameter's bounds take a number and not its view, as in `u32::from(byte)`.
bool Checker::is_passed_as_target(const Expr* argument, Ty type) {
  if (!inference_.shallow(argument->type)->is(TypeKind::View) || !is_scalar(target_of(argument->type)))
    return false;
  type = settled(type);
  return inference_.is_unknown(type) && !meets_bounds(type, argument->type) &&
         meets_bounds(type, target_of(argument->type));
}

Expr* Checker::lend(Expr* argument, Ty type, Mode mode) {
  if (inference_.shallow(argument->type)->is(TypeKind::Never)) return coerce(argument, type);
  Expr* place = argument;
  const bool is_written_view = argument->is<ViewExpr>() && argument->type->is(TypeKind::View);
  if (is_written_view) place = argument->as<ViewExpr>().place;
  // In `seen.contains(&word)`, a view of a view says what the empty collection is to hold, as in Rust.
  const bool is_from_receiver = inference_.shallow(type) != type;
  type = settled(type);
  if (is_from_receiver && is_written_view && mode == Mode::Lent && inference_.is_unknown(type) &&
      settled(place->type)->is(TypeKind::View) && meets_bounds(type, place->type)) {
    inference_.unify(type, place->type);
    type = settled(type);
  }
  // No value has an unsized type, so one that is yet unknown can only be a view.
  if (!is_sized(type) && inference_.is_unknown(settled(argument->type)))
    inference_.unify(argument->type, types_.view(type, mode == Mode::Inout));
  Ty given = settled(argument->type);
  if (mode == Mode::Inout) {
    const bool is_exclusive = given->is(TypeKind::View) && given->is_exclusive();
    const bool is_passed_on = param_mode(argument) == Mode::Inout;
    if (!is_exclusive && !is_passed_on && !given->has(Type::HasError)) {
      Diagnostic& diagnostic = error(
          given->is(TypeKind::View) || param_mode(argument) == Mode::Lent ? "not-mutable" : "needs-mut-view",
          argument->span, "this argument is for an `inout` parameter, which the call may change");
      if (is_written_view || (argument->is_place() && !given->is(TypeKind::View) && is_writable(argument))) {
        diagnostic.help("write `&mut` before it")
            .fix({argument->span.begin, argument->span.begin + (is_written_view ? 1 : 0)}, "&mut ");
      } else {
        diagnostic.here(argument->is_place() ? "but it is only lent for reading" : "")
            .help("pass `&mut` of a place that may be changed");
      }
    }
    if (is_exclusive && !is_written_view && !is_passed_on) place = deref(argument);
  }
  Expr* reached = !inference_.is_unknown(type) ? try_reach(place, type, mode == Mode::Inout)
                  : mode == Mode::Lent         ? lend_to_unknown(place, type)
                                               : change_as_unknown(place, type);
  // A callee that could only replace such a view, as `mem::swap` would, would leave its target as it was.
  if (reached == nullptr && mode == Mode::Inout && inference_.is_unknown(type) &&
      !is_changed_by_bound(type)) {
    error("unsized", place->span,
          concat("the size of ", quoted(place->type), " is not known, so it cannot be replaced"))
        .help("pass its owner, or a variable that holds its view");
    return build_.error(argument->span);
  }
  if (reached == nullptr) reached = try_coerce(argument, type, true);
  if (reached == nullptr) return mismatch(place, type);
  if (mode == Mode::Inout) make_mutable(reached);
  return reached;
}

/// Whether one of the variable's bounds has a method that takes `inout self`.
bool Checker::is_changed_by_bound(Ty variable) {
  Predicates bounds;
  for (const Predicate& bound : obligations_.waiting_for(variable))
    context_.collector.elaborate(bound, bounds);
  return llvm::any_of(bounds, [](const Predicate& bound) {
    return llvm::any_of(bound.trait->members, [](const Item* member) {
      const auto* method = member->try_as<Function>();
      return method != nullptr && method->decl().has_self && method->decl().params[0].mode == Mode::Inout;
    });
  });
}

bool Checker::meets_bounds(Ty variable, Ty type) {
  const Predicates bounds = obligations_.waiting_for(variable);
  return inference_.probe([&] {
    return inference_.unify(variable, type) && (bounds.empty() || solver_.solve_all(bounds) != Answer::No);
  });
}

/// A box or a guard is read through if only its target meets the parameter's bounds.
Expr* Checker::change_as_unknown(Expr* place, Ty variable) {
  if (!meets_bounds(variable, place->type)) {
    const auto steps = deref_steps(place->type, place->span);
    const auto* fitting = llvm::find_if(steps, [&](Ty step) { return meets_bounds(variable, step); });
    if (fitting != steps.end()) inference_.unify(variable, *fitting);
  }
  return try_reach(place, variable, true);
}

/// A view gives a type parameter its target's type, unless the parameter's bounds refuse that.
Expr* Checker::lend_to_unknown(Expr* place, Ty variable) {
  Ty given = settled(place->type);
  auto fits = [&](Ty type) { return meets_bounds(variable, type); };
  llvm::SmallVector<Ty, 4> views{given};
  while (views.back()->is(TypeKind::View)) views.push_back(settled(views.back()->args[0]));
  auto take = [&](Expr* chosen) { return inference_.unify(variable, chosen->type) ? chosen : nullptr; };
  for (size_t i = views.size(); i-- > 0;) {
    if (fits(views[i])) return take(deref(place, i));
  }
  if (fits(types_.view(given))) return take(view_of(place, false));
  const auto steps = deref_steps(given, place->span);
  for (size_t i = views.size(); i < steps.size(); ++i) {
    if (fits(steps[i])) return take(deref(place, i));
    if (fits(types_.view(steps[i]))) return take(view_of(deref(place, i), false));
  }
  if (steps.back()->is(TypeKind::Array) && fits(types_.slice(steps.back()->args[0])))
    return take(whole_slice(deref(place, steps.size() - 1)));
  // Nothing fits, so the error will name the plainest type.
  Expr* target = deref(place, views.size() - 1);
  return inference_.can_unify(variable, target->type) ? take(target) : take(view_of(target, false));
}

}  // namespace tenure::sema
