// Conditions, branches, loops and jumps.

#include "lower/builder.h"

namespace tenure::lower {

using namespace sema;

void Builder::choose(const IfExpr& first, LocalId result) {
  Label end;
  scopes_.conditionally([&] {
    // A chain of `else if` is followed by a loop, since it may be very long.
    const Expr* next = &first;
    while (next != nullptr && next->is<IfExpr>() && out_.is_reachable()) {
      const auto& expr = next->as<IfExpr>();
      Target otherwise = scopes_.target();
      with_temporaries(expr.then->span, [&] {
        as_statement(expr.condition->span, [&] { require(*expr.condition, true, otherwise); });
        with_temporaries(expr.then->span, [&] { lower(*expr.then, result); });
      });
      out_.go_to(end);
      out_.enter(otherwise.label.block);
      next = expr.otherwise;
    }
    if (next != nullptr) with_temporaries(next->span, [&] { lower(*next, result); });
  });
  out_.meet(end);
}

void Builder::loop(const LoopExpr& expr, LocalId result) {
  Target end = scopes_.target();
  Target next = scopes_.target();
  const BlockId head = out_.block_of(next.label);
  out_.go_to(head);
  out_.enter(head);
  breakables_.push_back({&expr, result, &end, &next});
  ++repeat_depth_;
  scopes_.conditionally([&] {
    with_extension(nullptr, [&] { with_temporaries(expr.body->span, [&] { discard(*expr.body); }); });
  });
  --repeat_depth_;
  breakables_.pop_back();
  out_.go_to(head);
  out_.enter(end.label.block);
}

const Builder::Breakable& Builder::breakable(const Expr* expr) {
  return *llvm::find_if(llvm::reverse(breakables_),
                        [&](const Breakable& around) { return around.expr == expr; });
}

/// A `break` or a `return`.
void Builder::leave(const Expr& expr, const Expr* value, LocalId result, Target& target) {
  if (value != nullptr) {
    as_statement(expr.span, [&] { lower(*value, result); });
  } else if (result != LocalId::None) {
    emit(Op::Make, result, {}, expr.span);
  }
  scopes_.jump(target, expr.span);
}

/// A condition as a `bool`.
void Builder::truth(const Expr& expr, LocalId result) {
  // Outside a condition, the temporaries of an `is` last to the end of the statement.
  const auto* test = expr.try_as<MatchesExpr>();
  std::optional<Path> subject;
  if (test != nullptr) {
    with_extension(nullptr, [&] { subject = place(*test->scrutinee, Effect::Writes); });
    check_bounds(*subject, *test->scrutinee);
  }
  Target otherwise = scopes_.target();
  Label end;
  scopes_.conditionally(
      [&] { subject ? destructure(*test->pattern, *subject, &otherwise) : require(expr, true, otherwise); });
  emit(Op::Use, result, literal(1, expr.type, expr.span), expr.span);
  out_.go_to(end);
  out_.enter(otherwise.label.block);
  emit(Op::Use, result, literal(0, expr.type, expr.span), expr.span);
  out_.meet(end);
}

/// Goes on if the condition is as expected, and else jumps. What a `let` in it binds joins the innermost
/// scope.
void Builder::require(const Expr& condition, bool expected, Target& otherwise) {
  if (!out_.is_reachable()) return;
  if (const auto* logical = condition.try_as<LogicalExpr>())
    return require_logical(*logical, expected, otherwise);
  if (const auto* test = condition.try_as<MatchesExpr>()) return require_match(*test, expected, otherwise);
  if (const auto* negation = condition.try_as<OperatorExpr>();
      negation != nullptr && negation->op == Operator::Not) {
    return require(*negation->left, !expected, otherwise);
  }
  Operand subject;
  // A place may lie in a temporary, or be out of bounds, so only a plain one is left for the branch to read.
  const Effect later = condition.is<LocalExpr>() ? Effect::None : Effect::Writes;
  with_extension(nullptr,
                 [&] { with_temporaries(condition.span, [&] { subject = operand(condition, later); }); });
  if (!out_.is_reachable()) return;
  const BlockId onward = out_.add_block();
  const BlockId away = scopes_.edge_to(otherwise, condition.span);
  out_.end_block({.kind = core::ExitKind::Branch,
                  .subject = subject,
                  .targets = {expected ? onward : away, expected ? away : onward},
                  .span = condition.span});
  out_.enter(onward);
}

void Builder::require_logical(const LogicalExpr& condition, bool expected, Target& otherwise) {
  if (condition.is_and == expected) {
    require(*condition.left, expected, otherwise);
    return require(*condition.right, expected, otherwise);
  }
  Target settled = scopes_.target();
  require(*condition.left, !expected, settled);
  scopes_.conditionally([&] { require(*condition.right, expected, otherwise); });
  out_.meet(settled.label);
}

void Builder::require_match(const MatchesExpr& condition, bool expected, Target& otherwise) {
  const Pattern& pattern = *condition.pattern;
  if (condition.is_let) {
    last_uses_.check_discards(*condition.scrutinee, pattern, true);
    const Path subject = scrutinee(*condition.scrutinee, true);
    declare_bindings(pattern);
    destructure(pattern, subject, &otherwise);
    return add_bindings(scopes_.innermost(), pattern);
  }
  Target missed = scopes_.target();
  with_extension(nullptr, [&] {
    with_temporaries(condition.span, [&] {
      const Path subject = scrutinee(*condition.scrutinee, false);
      Case only{.pattern = &pattern};
      const Label failed = decide(*this, subject, only);
      out_.enter(failed.block);
      scopes_.jump(expected ? otherwise : missed, condition.span);
      out_.enter(only.matched.block);
    });
  });
  if (expected) return;
  scopes_.jump(otherwise, condition.span);
  out_.enter(missed.label.block);
}

}  // namespace tenure::lower
