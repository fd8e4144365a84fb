// `match`, and the binding of patterns wherever they stand.

#include "base/text.h"
#include "lower/builder.h"
#include "sema/walk.h"

namespace tenure::lower {

using namespace sema;

/// The `match` of a `for`, whose one arm only names the iterator.
void Builder::iterate(const MatchExpr& expr, LocalId result) {
  with_temporaries(expr.span, [&] {
    const Local& iterator = *expr.arms[0].pattern->as<BindPattern>().local;
    const LocalId local = evaluate(*expr.scrutinee);
    scopes_.add(temporaries_, locals_[&iterator] = local);
    lower(*expr.arms[0].body, result);
  });
}

void Builder::match(const MatchExpr& expr, LocalId result) {
  if (expr.origin == MatchExpr::Origin::For) return iterate(expr, result);
  scopes_.open();
  const Path subject = scrutinee(*expr.scrutinee, expr.origin == MatchExpr::Origin::Written);

  Cases cases;
  llvm::SmallVector<size_t, 4> ends;
  for (const MatchExpr::Arm& arm : expr.arms) {
    if (expr.origin == MatchExpr::Origin::Written)
      last_uses_.check_discards(*expr.scrutinee, *arm.pattern, true);
    add_cases(*arm.pattern, arm.guard != nullptr, cases);
    ends.push_back(cases.size());
  }
  decide(*this, subject, cases);  // A new block traps, so the label where nothing matches needs no code.

  Label end;
  scopes_.conditionally([&] {
    for (const auto [i, arm] : llvm::enumerate(expr.arms)) {
      const auto own = llvm::MutableArrayRef(cases).take_front(ends[i]).drop_front(i == 0 ? 0 : ends[i - 1]);
      if (arm.guard == nullptr) {
        lower_arm(expr, arm, subject, own, result);
        out_.go_to(end);
        continue;
      }
      for (Case& taken : own) {
        lower_guarded_arm(arm, subject, taken, result);
        out_.go_to(end);
      }
    }
  });
  out_.enter(end.block);
  scopes_.close(end_of(expr.span));
}

void Builder::lower_arm(const MatchExpr& expr, const MatchExpr::Arm& arm, const Path& subject,
                        List<Case> cases, LocalId result) {
  const ScopeId scope = scopes_.open();
  declare_bindings(*arm.pattern);
  bind_cases(subject, cases);
  if (expr.origin == MatchExpr::Origin::Try && &arm != expr.arms.begin()) rescue_bindings(*arm.pattern);
  add_bindings(scope, *arm.pattern);
  with_temporaries(arm.body->span, [&] { lower(*arm.body, result); });
  scopes_.close(end_of(arm.body->span));
}

/// Nothing may leave the subject until the guard has passed, since the later arms still need it.
void Builder::lower_guarded_arm(const MatchExpr::Arm& arm, const Path& subject, Case& taken, LocalId result) {
  if (!taken.matched.is_reached()) return;
  out_.enter(taken.matched.block);
  Target retry = scopes_.target();
  const ScopeId scope = scopes_.open();
  declare_bindings(*arm.pattern);
  llvm::SmallVector<const BindPattern*, 2> moved;
  find_bindings(*this, subject, taken, [&](const BindPattern& binding, const Path& source) {
    if (binding.mode != Mode::Sink || core_type(binding.type).is_copy) return bind(binding, source);
    aliases_[binding.local] = source;
    moved.push_back(&binding);
  });
  with_temporaries(arm.body->span, [&] {
    as_statement(arm.guard->span, [&] { scopes_.conditionally([&] { require(*arm.guard, true, retry); }); });
    for (const BindPattern* binding : moved) {
      bind(*binding, aliases_.lookup(binding->local));
      aliases_.erase(binding->local);
    }
    add_bindings(scope, *arm.pattern);
    with_temporaries(arm.body->span, [&] { lower(*arm.body, result); });
  });
  scopes_.close(end_of(arm.body->span));
  const BlockId done = out_.enter(retry.label.block);
  if (repeat_depth_ > 0) end_bindings(*arm.pattern);
  out_.go_to(taken.retry);
  out_.enter(done);
}

/// A value joins the innermost scope, which is to end with the construct that tests it.
Path Builder::scrutinee(const Expr& expr, bool may_end_temporaries) {
  if (expr.is_place() && !is_fresh_const(expr)) {
    const Path path = place(expr, Effect::Writes);
    check_bounds(path, expr);
    return path;
  }
  const ScopeId scope = scopes_.innermost();
  LocalId local = LocalId::None;
  if (may_end_temporaries && !shows_view(expr.type)) {
    local = temporary(expr.type, expr.span);
    scopes_.open();
    scopes_.guard(local);
    with_extension(nullptr, [&] { with_temporaries(expr.span, [&] { lower(expr, local); }); });
    scopes_.close({});
  } else {
    local = evaluate(expr);
  }
  scopes_.add(scope, local);
  return local;
}

void Builder::add_cases(const Pattern& pattern, bool has_guard, Cases& cases) {
  std::optional<llvm::SmallVector<Choices, 1>> ways = choices_of(pattern);
  if (!ways) {
    error("pattern-limit", pattern.span,
          concat("this pattern binds its names in more than ", kMaxCombinations, " ways"))
        .help("match some of its parts separately");
    return;
  }
  for (Choices& choices : *ways) cases.push_back({&pattern, std::move(choices), has_guard});
}

/// Tests and binds one pattern. `otherwise` is null if it cannot fail.
void Builder::destructure(const Pattern& pattern, const Path& subject, Target* otherwise) {
  Cases cases;
  add_cases(pattern, false, cases);
  out_.enter(decide(*this, subject, cases).block);
  if (otherwise != nullptr) scopes_.jump(*otherwise, pattern.span);
  bind_cases(subject, cases);
}

/// Binds in each case that is reached, and goes on where they all meet.
void Builder::bind_cases(const Path& subject, List<Case> cases) {
  Label bound;
  for (const Case& taken : cases) {
    if (!taken.matched.is_reached()) continue;
    out_.enter(taken.matched.block);
    auto write = [&] {
      find_bindings(*this, subject, taken,
                    [&](const BindPattern& binding, const Path& source) { bind(binding, source); });
    };
    cases.size() == 1 ? write() : scopes_.conditionally(write);
    out_.go_to(bound);
  }
  out_.enter(bound.block);
}

void Builder::bind(const BindPattern& pattern, const Path& source) {
  const PlaceId local = out_.place(locals_.at(pattern.local));
  const bool is_view = pattern.mode != Mode::Sink;
  const Operand bound = is_view ? out_.operand(operand_kind(pattern.mode), source, pattern.span)
                                : take(source, pattern.type, pattern.span);
  scopes_.emit_infallible(out_.instruction(is_view ? Op::View : Op::Use, local, bound, pattern.span));
}

LocalId Builder::take_elements(const Path& array, uint32_t first, const Pattern& rest) {
  Operands elements;
  for (uint32_t i = 0; i < rest.type->args[1]->value; ++i) {
    // One at a time, since to the view check all elements are one place.
    const Ty type = rest.type->args[0];
    const Operand element = take(array.then(StepKind::Field, first + i), type, rest.span);
    elements.push_back(take(compute(Op::Use, type, element, rest.span), type, rest.span));
  }
  const LocalId taken = compute(Op::Make, rest.type, elements, rest.span);
  scopes_.add(scopes_.innermost(), taken);
  return taken;
}

void Builder::declare_bindings(const Pattern& pattern) {
  for_each_binding(pattern, [&](const BindPattern& binding) { declare(*binding.local); });
}

void Builder::add_bindings(ScopeId scope, const Pattern& pattern) {
  for_each_binding(pattern, [&](const BindPattern& binding) { add_binding(scope, *binding.local); });
}

/// For bindings that a failed guard leaves behind, none of which owns anything.
void Builder::end_bindings(const Pattern& pattern) {
  for_each_binding(pattern, [&](const BindPattern& binding) {
    emit(Op::End, LocalId::None, out_.operand(OperandKind::Inout, locals_.at(binding.local), binding.span),
         binding.span);
  });
}

}  // namespace tenure::lower
