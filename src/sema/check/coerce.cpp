// Fitting a value to the type that is expected of it.

#include <llvm/ADT/STLExtras.h>

#include "sema/check/checker.h"
#include "sema/traits/queries.h"

namespace tenure::sema {

/// An unsized place used as a value is its view.
Expr* Checker::as_value(Expr* expr) {
  // It is too late to make a view once the type is known, so it has to be one that has a size.
  if (inference_.is_unknown(inference_.shallow(expr->type)))
    inference_.unify(expr->type, inference_.fresh(expr->span, 0, true));
  return expr->is_place() && !is_sized(inference_.shallow(expr->type))
             ? view_of(expr, param_mode(expr) == Mode::Inout)
             : expr;
}

Expr* Checker::coerce(Expr* expr, Ty type) {
  Expr* converted = try_coerce(expr, type, true);
  return converted != nullptr ? converted : mismatch(expr, type);
}

Expr* Checker::try_coerce(Expr* expr, Ty type, bool may_view_temporary) {
  Ty from = inference_.shallow(expr->type);
  Ty to = inference_.shallow(type);
  if (from == to && !from->is(TypeKind::View) && is_sized(from)) return expr;
  if (from->is(TypeKind::Never)) {
    if (inference_.is_unknown(to)) inference_.prefer(to, types_.unit());
    return expr;
  }
  from = settled(from);
  to = settled(to);
  if (inference_.is_unknown(from) || inference_.is_unknown(to) || from->is(TypeKind::Error) ||
      to->is(TypeKind::Error)) {
    expr = as_value(expr);
    return inference_.unify(expr->type, to) ? expr : nullptr;
  }
  if (to->is(TypeKind::View)) return try_coerce_to_view(expr, to, may_view_temporary);
  if (!is_sized(to)) return nullptr;
  if (inference_.unify(from, to)) return expr;
  if (to->is(TypeKind::Raw)) return try_coerce_to_raw(expr, to);
  if (to->is(TypeKind::FnPointer) && from->is(TypeKind::Closure)) return try_coerce_to_pointer(expr, to);
  if (is_pointer_like(to) && from->owner == to->owner) {
    const Ty content = settled(from->args[0]);
    const Ty wanted = settled(to->args[0]);
    if (content->is(TypeKind::Array) && wanted->is(TypeKind::Slice)) {
      return inference_.unify(content->args[0], wanted->args[0]) ? build_.cast(CastKind::Unsize, expr, to)
                                                                 : nullptr;
    }
    const std::optional<CastKind> kind = try_unsize(from->args[0], to->args[0], expr->span);
    return kind ? build_.cast(*kind, expr, to) : nullptr;
  }
  if (from->is(TypeKind::View)) {
    Ty target = from;
    while (target->is(TypeKind::View)) target = settled(target->args[0]);
    if (inference_.can_unify(target, to) && (is_copy(target) || is_copy(to))) {
      inference_.unify(target, to);
      return peel_views(expr);
    }
  }
  return nullptr;
}

Expr* Checker::try_coerce_to_view(Expr* expr, Ty view, bool may_view_temporary) {
  Ty from = settled(expr->type);
  Ty target = settled(view->args[0]);
  const bool is_exclusive = view->is_exclusive();
  if (!from->is(TypeKind::View)) {
    const bool may_view =
        is_exclusive ? param_mode(expr) == Mode::Inout : expr->is_place() || may_view_temporary;
    Expr* place = may_view ? try_reach(expr, target, is_exclusive) : nullptr;
    return place == nullptr ? nullptr : view_of(place, is_exclusive);
  }
  if (is_exclusive && !from->is_exclusive()) return nullptr;
  // An exclusive view in a place is viewed anew, so that it is not moved.
  if (from->is_exclusive() == is_exclusive && !(is_exclusive && expr->is_place()) &&
      inference_.unify(from, view))
    return expr;
  Expr* start = expr->is<ViewExpr>() ? expr->as<ViewExpr>().place : deref(expr);
  Expr* place = try_reach(start, target, is_exclusive);
  // `&&T` is expected and a `&T` is at hand.
  if (place == nullptr && !is_exclusive && (expr->is_place() || may_view_temporary))
    place = try_reach(expr, target, false);
  if (place == nullptr) return nullptr;
  // What unsizing has made is a view already.
  if (auto* step = place->try_as<DerefExpr>();
      step != nullptr && step->base->is<CastExpr>() && inference_.unify(step->base->type, view))
    return step->base;
  Expr* result = view_of(place, is_exclusive);
  result->span = expr->span;
  return result;
}

/// Where a raw pointer is wanted, a lent or `inout` parameter stands for its view.
Expr* Checker::as_address(Expr* expr, Ty raw) {
  const Mode mode = param_mode(expr);
  Ty type = settled(expr->type);
  const bool is_target = mode != Mode::Sink && !type->is(TypeKind::View) && !type->is(TypeKind::Raw) &&
                         inference_.can_unify(type, raw->args[0]);
  return is_target ? view_of(expr, mode == Mode::Inout && raw->is_exclusive()) : expr;
}

Expr* Checker::try_coerce_to_raw(Expr* expr, Ty raw) {
  expr = as_address(expr, raw);
  Ty from = settled(expr->type);
  const bool is_pointer = from->is(TypeKind::View) || from->is(TypeKind::Raw);
  if (!is_pointer || (raw->is_exclusive() && !from->is_exclusive()) ||
      !inference_.unify(from->args[0], raw->args[0]))
    return nullptr;
  if (from->is(TypeKind::Raw)) return build_.cast(CastKind::Scalar, expr, raw);
  Expr* pointer =
      view_of(expr->is<ViewExpr>() ? expr->as<ViewExpr>().place : deref(expr), raw->is_exclusive());
  pointer->type = raw;
  return pointer;
}

Expr* Checker::try_coerce_to_pointer(Expr* expr, Ty pointer) {
  const Args call = types_
                        .tuple({expr->type, types_.get(TypeKind::Params, pointer->args.drop_back(),
                                                       pointer->value & ~(Type::kUnsafeFn | Type::kCAbiFn))})
                        ->args;
  const Predicate goal{&context_.trait(Known::FnOnce), call, &context_.known(Known::FnOutput),
                       pointer->args.back(), expr->span};
  if (solver_.evaluate(goal) == Answer::No) return nullptr;
  obligations_.add(goal);
  pointed_closures_.emplace_back(&inference_.shallow(expr->type)->closure(), expr->span);
  return build_.cast(CastKind::FnPointer, expr, pointer);
}

std::optional<CastKind> Checker::try_unsize(Ty from, Ty to, Span span) {
  from = settled(from);
  to = settled(to);
  if (!to->is(TypeKind::Dyn) || inference_.is_unknown(from) || (!is_sized(from) && !from->is(TypeKind::Dyn)))
    return std::nullopt;
  Predicates bounds = bounds_of_dyn(context_, to, from, false);
  // A thread bound that fails is worth its own message.
  auto fails = [&](const Predicate& bound) {
    return !is_auto_trait(context_, *bound.trait) && solver_.evaluate(bound) == Answer::No;
  };
  if (llvm::any_of(bounds, fails)) return std::nullopt;
  for (Predicate& bound : bounds) bound.span = span;
  obligations_.add(bounds);
  return from->is(TypeKind::Dyn) ? CastKind::Upcast : CastKind::Unsize;
}

Expr* Checker::try_reach(Expr* place, Ty type, bool is_exclusive) {
  type = settled(type);
  if (inference_.unify(settled(place->type), type)) return place;
  const auto steps = deref_steps(place->type, place->span);
  for (size_t i = 1; i < steps.size(); ++i) {
    if (inference_.unify(steps[i], type)) return deref(place, i);
  }
  if (type->is(TypeKind::Slice) && steps.back()->is(TypeKind::Array) &&
      inference_.unify(steps.back()->args[0], type->args[0])) {
    return whole_slice(deref(place, steps.size() - 1));
  }
  if (!type->is(TypeKind::Dyn)) return nullptr;
  auto unsized = [&](CastKind kind, Expr* value) {
    return deref(build_.cast(kind, view_of(value, is_exclusive), types_.view(type, is_exclusive)));
  };
  // A view serves as the member only if its target cannot, as with `str`.
  for (const bool of_views : {false, true}) {
    for (size_t i = 0; i < steps.size(); ++i) {
      if (steps[i]->is(TypeKind::View) != of_views) continue;
      if (const std::optional<CastKind> kind = try_unsize(steps[i], type, place->span))
        return unsized(*kind, deref(place, i));
    }
  }
  if (is_sized(steps[0])) return nullptr;
  const std::optional<CastKind> kind = try_unsize(types_.view(steps[0]), type, place->span);
  return kind ? unsized(*kind, view_of(place, false)) : nullptr;
}

void Checker::merge(Merge& merged, Expr*& slot) {
  if (inference_.shallow(slot->type)->is(TypeKind::Never)) return;
  if (merged.type == nullptr) {
    const bool has_hint = merged.hint != nullptr && !inference_.is_unknown(settled(merged.hint));
    Expr* converted = has_hint ? try_coerce(slot, merged.hint) : nullptr;
    slot = converted != nullptr ? converted : as_value(slot);
    merged.type = converted != nullptr ? merged.hint : slot->type;
  } else if (Expr* converted = settled(merged.type)->is(TypeKind::View) && is_scalar(settled(slot->type)) &&
                                       merged.type != merged.hint
                                   ? nullptr
                                   : try_coerce(slot, merged.type)) {
    slot = converted;
  } else {
    // The earlier ones may fit this one: a `&String` before a `&str`, or a view before a number.
    slot = as_value(slot);
    Ty type = settled(slot->type);
    if (type->is(TypeKind::Closure) && settled(merged.type)->is(TypeKind::Closure)) {
      Predicates nested;
      const Callable signature =
          solver_.callable(type, slot->span, nested).value_or(Callable{types_.error(), types_.error()});
      llvm::SmallVector<Ty, 4> parts(signature.params->args);
      parts.push_back(signature.result);
      type = types_.get(TypeKind::FnPointer, parts, signature.params->value);
    }
    if (merged.type != merged.hint && try_coerce(*merged.slots[0], type) != nullptr) {
      for (Expr** earlier : merged.slots) *earlier = coerce(*earlier, type);
      merged.type = type;
    }
    slot = coerce(slot, merged.type);
  }
  merged.slots.push_back(&slot);
}

}  // namespace tenure::sema
