// Expressions as places.

#include "lower/builder.h"
#include "sema/walk.h"
#include "sema/whole_closure.h"

namespace tenure::lower {
namespace {

using namespace sema;

/// How far into an expression the search for its effect goes before assuming the worst.
constexpr int kMaxEffectDepth = 6;

}  // namespace

/// `later` is the effect of what runs between now and the instruction that names the place.
Path Builder::place(const Expr& expr, Effect later) {
  if (std::optional<Path> held = take_held(expr)) return *held;
  switch (expr.kind) {
    case ExprKind::Local: {
      const Local* local = expr.as<LocalExpr>().local;
      if (auto alias = aliases_.find(local); alias != aliases_.end()) return alias->second;
      return locals_.at(local);
    }
    case ExprKind::Capture:
      if (expr.as<CaptureExpr>().index == kWholeClosure) return core::Body::param(0);
      return Path(core::Body::param(0)).then(StepKind::Field, expr.as<CaptureExpr>().index);
    case ExprKind::Global:
      if (is_made_at_each_use(expr)) return materialize(expr);
      return view_global(services_.globals.global(*expr.as<GlobalExpr>().value), expr);
    case ExprKind::Field:
      return place(*base_of(expr), later).then(StepKind::Field, expr.as<FieldExpr>().field);
    case ExprKind::Deref:
      return place(*base_of(expr), later).then(deref_step(instantiated(base_of(expr)->type)));
    case ExprKind::Element: {
      const Expr& position = *expr.as<ElementExpr>().index;
      const Path base = place(*base_of(expr), std::max(later, value_effect(position)));
      return base.then(StepKind::Element, index_of(index(position, later)));
    }
    case ExprKind::Subslice: return subslice(expr.as<SubsliceExpr>(), later);
    case ExprKind::Call:
      // A table is not copied to be looked into.
      if (expr.as<CallExpr>().callee.item->is<Value>() && expr.type->is(TypeKind::Array) &&
          core_type(expr.type).is_copy) {
        return view_associated_const(expr.as<CallExpr>());
      }
      return materialize(expr);
    default: return materialize(expr);
  }
}

Path Builder::subslice(const SubsliceExpr& expr, Effect later) {
  const Effect after_low = std::max(later, expr.high == nullptr ? Effect::None : value_effect(*expr.high));
  const Path base =
      place(*expr.base, std::max(after_low, expr.low == nullptr ? Effect::None : value_effect(*expr.low)));
  const LocalId low = expr.low != nullptr
                          ? index(*expr.low, after_low)
                          : compute(Op::Use, usize(), literal(0, usize(), expr.span), expr.span);
  const LocalId high = expr.high != nullptr ? index(*expr.high, later) : temporary(usize(), expr.span);
  if (expr.high == nullptr)
    emit(Op::Len, high, out_.operand(OperandKind::Lent, base, expr.base->span), expr.span);
  return base.then(StepKind::Range, index_of(low), index_of(high));
}

/// A local that keeps the value of `expr` through `later`.
LocalId Builder::index(const Expr& expr, Effect later) {
  if (const std::optional<Path> held = take_held(expr)) return held->local;
  if (const auto* named = expr.try_as<LocalExpr>(); named != nullptr && named->local->mode == Mode::Sink) {
    if (later != Effect::Writes || !named->local->is_mutable) return locals_.at(named->local);
  }
  return evaluate(expr);
}

/// Stores a value in a temporary, which lasts to the end of its statement unless a `let` extends it.
LocalId Builder::materialize(const Expr& expr) {
  const LocalId local = evaluate(expr);
  const bool is_extended =
      extension_ != nullptr &&
      (extension_->extended.contains(&expr) ||
       (extension_->keeps_memory && services_.sema.only_owns_memory(instantiated(expr.type), env_)));
  scopes_.add(is_extended ? extension_->scope : temporaries_, local);
  return local;
}

/// A place about to be changed is found only after all its indices are known, since they may read it.
Path Builder::changed_place(const Expr& expr) {
  if (is_found_by_code(expr)) evaluate_indices(expr);
  return place(expr);
}

/// Whether finding the place takes instructions, not only steps.
bool Builder::is_found_by_code(const Expr& expr) {
  for (const Expr* step = &expr; step != nullptr; step = base_of(*step)) {
    const auto* range = step->try_as<SubsliceExpr>();
    if (overloaded_step(*step) != nullptr || (range != nullptr && range->high == nullptr)) return true;
  }
  return false;
}

/// Evaluates the values in a place, and holds them until `place` finds it.
void Builder::evaluate_indices(const Expr& expr) {
  auto hold = [&](const Expr* value) {
    if (value == nullptr || held_.contains(value)) return;
    const LocalId local = materialize(*value);
    held_[value] = local;
  };
  if (!expr.is_place()) return hold(&expr);
  if (const CallExpr* step = overloaded_step(expr)) {
    for (const Argument& argument : step->arguments) {
      argument.mode == Mode::Sink ? hold(argument.expr) : evaluate_indices(*argument.expr);
    }
    return;
  }
  if (const Expr* base = base_of(expr)) evaluate_indices(*base);
  if (const auto* element = expr.try_as<ElementExpr>()) hold(element->index);
  if (const auto* range = expr.try_as<SubsliceExpr>()) {
    hold(range->low);
    hold(range->high);
  }
}

std::optional<Path> Builder::take_held(const Expr& expr) {
  if (held_.empty()) return std::nullopt;
  const auto held = held_.find(&expr);
  if (held == held_.end()) return std::nullopt;
  Path path = std::move(held->second);
  held_.erase(held);
  return path;
}

/// For a place that no other instruction may come to name.
void Builder::check_bounds(const Path& path, const Expr& expr) {
  if (!path.is_indexed()) return;
  const LocalId unused = temporary(types().view(expr.type), expr.span);
  emit(Op::View, unused, out_.operand(OperandKind::Lent, path, expr.span), expr.span);
}

Effect Builder::place_effect(const Expr& expr, int depth) {
  if (depth > kMaxEffectDepth) return Effect::Writes;
  auto of_index = [&](const Expr* index) {
    return index == nullptr ? Effect::Reads : std::max(Effect::Reads, value_effect(*index, depth + 1));
  };
  switch (expr.kind) {
    case ExprKind::Local:
    case ExprKind::Capture: return Effect::None;
    case ExprKind::Global: return is_made_at_each_use(expr) ? Effect::Writes : Effect::None;
    case ExprKind::Field:
    case ExprKind::Deref: return place_effect(*base_of(expr), depth);
    case ExprKind::Element:
      return std::max(place_effect(*base_of(expr), depth), of_index(expr.as<ElementExpr>().index));
    case ExprKind::Subslice: {
      const auto& range = expr.as<SubsliceExpr>();
      return std::max({place_effect(*range.base, depth), of_index(range.low), of_index(range.high)});
    }
    default: return value_effect(expr, depth + 1);
  }
}

Effect Builder::value_effect(const Expr& expr, int depth) {
  if (depth > kMaxEffectDepth) return Effect::Writes;
  if (expr.is_place()) return core_type(expr.type).is_copy ? place_effect(expr, depth) : Effect::Writes;
  auto reading = [&](const Expr* part) {
    return part == nullptr ? Effect::Reads : std::max(Effect::Reads, value_effect(*part, depth + 1));
  };
  switch (expr.kind) {
    case ExprKind::Literal:
    case ExprKind::Text:
    case ExprKind::FnPointer: return Effect::None;
    case ExprKind::ConstParam: return Effect::Reads;
    case ExprKind::Operator:
      return std::max(reading(expr.as<OperatorExpr>().left), reading(expr.as<OperatorExpr>().right));
    case ExprKind::Cast: return reading(expr.as<CastExpr>().operand);
    case ExprKind::Make: {
      Effect effect = Effect::Reads;
      for (const MakeExpr::Part& part : expr.as<MakeExpr>().parts)
        effect = std::max(effect, reading(part.value));
      return effect;
    }
    case ExprKind::View:
      if (expr.type->is_exclusive()) return Effect::Writes;
      return std::max(Effect::Reads, place_effect(*expr.as<ViewExpr>().place, depth + 1));
    default: return Effect::Writes;
  }
}

}  // namespace tenure::lower
