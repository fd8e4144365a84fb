// Loops, all of which become `loop`.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/text.h"
#include "sema/check/checker.h"

namespace tenure::sema {

Expr* Checker::check_loop(const ast::LoopExpr& syntax, Ty hint) {
  const llvm::SaveAndRestore outermost(outermost_loop_,
                                       outermost_loop_.is_known() ? outermost_loop_ : syntax.span);
  const llvm::SaveAndRestore diverges(diverges_);
  auto* loop = build_.make<LoopExpr>(types_.never(), syntax.span);
  Merge values{.hint = hint};
  frame_.breakables.push_back({syntax.label.symbol, loop, &values});
  loop->body = check_as(*syntax.body, types_.unit());
  frame_.breakables.pop_back();
  loop->type = merged_type(values);
  return loop;
}

Expr* Checker::check_loop_body(const ast::BlockExpr& body, Symbol label, Expr* loop) {
  const llvm::SaveAndRestore diverges(diverges_);
  frame_.breakables.push_back({label, loop, nullptr});
  Expr* checked = check_as(body, types_.unit());
  frame_.breakables.pop_back();
  return checked;
}

/// `loop { if condition { … } else { break } }`
Expr* Checker::check_while(const ast::WhileExpr& syntax) {
  const llvm::SaveAndRestore outermost(outermost_loop_,
                                       outermost_loop_.is_known() ? outermost_loop_ : syntax.span);
  auto* loop = build_.make<LoopExpr>(types_.unit(), syntax.span);
  const size_t outer_locals = shadowed_.size();
  Expr* condition = check_as(*syntax.condition, types_.boolean());
  Expr* body = check_loop_body(*syntax.body, syntax.label.symbol, loop);
  forget_locals(outer_locals);
  loop->body =
      build_.branch(condition, body, build_.leave(loop, syntax.condition->span), types_.unit(), syntax.span);
  return loop;
}

/// What a `for` hands to `into_iter`: a view of a place that the function does not own, else the value.
Expr* Checker::iterated(Expr* operand) {
  const Trait& trait = context_.trait(Known::IntoIterator);
  Ty type = known(operand->type, operand->span);
  const bool is_view = type->is(TypeKind::View);
  if (!is_view && is_owned(operand) && is_sized(type) && may_implement(type, trait)) return operand;
  if (is_view && !(type->is_exclusive() && operand->is_place()) && may_implement(type, trait)) return operand;

  const bool may_change = is_view ? type->is_exclusive() && is_writable(operand) : is_writable(operand);
  const bool prefers_exclusive = may_change && (is_view || param_mode(operand) == Mode::Inout);
  const auto steps = deref_steps(type, operand->span);
  for (size_t i = is_view ? 1 : 0; i < steps.size(); ++i) {
    if (steps[i]->is(TypeKind::View)) continue;
    auto iterates = [&](bool is_exclusive) {
      return may_implement(types_.view(steps[i], is_exclusive), trait);
    };
    if (prefers_exclusive && iterates(true)) return view_of(deref(operand, i), true);
    if (iterates(false)) return view_of(deref(operand, i), false);
    if (is_copy(steps[i]) && may_implement(steps[i], trait)) return deref(operand, i);
    if (may_change && iterates(true)) return view_of(deref(operand, i), true);
  }
  return as_value(operand);
}

/// `match into_iter(operand) { iterator => loop { match iterator.next() { Some(pattern) => …, None => break }
/// } }`
Expr* Checker::check_for(const ast::ForExpr& syntax) {
  const Span span = syntax.operand->span;
  Expr* operand = check(*syntax.operand, nullptr);
  const llvm::SaveAndRestore outermost(outermost_loop_,
                                       outermost_loop_.is_known() ? outermost_loop_ : syntax.span);
  const auto* range = syntax.operand->try_as<ast::RangeExpr>();
  if (range != nullptr && range->low != nullptr && range->high != nullptr &&
      !operand->type->has(Type::HasError)) {
    const NumberSet numbers = inference_.numbers_of(settled(operand->type->args[0]));
    if (numbers != 0 && (numbers & kFloats) == 0) {
      auto bound = [&](size_t i) {
        return range->is_inclusive ? operand->as<CallExpr>().arguments[i].expr
                                   : operand->as<MakeExpr>().parts[i].value;
      };
      return check_counting_for(syntax, bound(0), bound(1), range->is_inclusive);
    }
  }
  operand = iterated(operand);
  const Trait& iterator_trait = context_.trait(Known::Iterator);
  if (!may_implement(settled(operand->type), iterator_trait))
    operand = call_trait(context_.trait(Known::IntoIterator), "into_iter", operand, span);
  Local* iterator = build_.temporary(operand->type, span);
  Expr* next = call_trait(iterator_trait, "next", build_.use(iterator, span), span);
  Ty item = next->type->is(TypeKind::Adt) ? settled(next->type->args[0]) : types_.error();

  auto* loop = build_.make<LoopExpr>(types_.unit(), syntax.span);
  const size_t outer_locals = shadowed_.size();
  Pattern* pattern = declare_pattern(*syntax.pattern, {item});
  require_irrefutable(pattern, "a `for`");
  Expr* body = check_loop_body(*syntax.body, syntax.label.symbol, loop);
  forget_locals(outer_locals);
  loop->body =
      build_.match(MatchExpr::Origin::Written, next,
                   {{build_.variant(next->type, 1, pattern, span), nullptr, body},
                    {build_.variant(next->type, 0, nullptr, span), nullptr, build_.leave(loop, span)}},
                   types_.unit(), syntax.span);
  return with_operand(iterator, operand, loop);
}

/// Runs `loop` with `operand` in `local`. The operand's temporaries last to the end of the loop.
Expr* Checker::with_operand(Local* local, Expr* operand, Expr* loop) {
  return build_.match(MatchExpr::Origin::For, operand, {{build_.bind(local), nullptr, loop}}, types_.unit(),
                      loop->span);
}

/// A loop over a written range of integers needs no iterator, which makes it quick to compile and to run
/// unoptimised.
Expr* Checker::check_counting_for(const ast::ForExpr& syntax, Expr* low, Expr* high, bool is_inclusive) {
  const Span span = syntax.operand->span;
  Ty type = low->type;
  Local* next = build_.temporary(type, span);
  Local* end = build_.temporary(type, span);
  auto use = [&](Local* local) { return build_.use(local, span); };
  auto compare = [&](Operator op) { return build_.operate(op, use(next), use(end), types_.boolean(), span); };
  llvm::SmallVector<Stmt, 1> before;

  auto* loop = build_.make<LoopExpr>(types_.unit(), syntax.span);
  const size_t outer_locals = shadowed_.size();
  Pattern* pattern = declare_pattern(*syntax.pattern, {type});
  require_irrefutable(pattern, "a `for`");
  llvm::SmallVector<Stmt, 4> turn{
      {.kind = StmtKind::Let, .span = span, .expr = use(next), .pattern = pattern}};
  Expr* goes_on = compare(is_inclusive ? Operator::Le : Operator::Lt);
  if (is_inclusive) {
    // The end may be the type's largest value, so the counter alone cannot tell when to stop.
    Local* has_more = build_.temporary(types_.boolean(), span);
    before.push_back(build_.let(has_more, std::exchange(goes_on, use(has_more))));
    turn.push_back(Builder::statement(build_.assign(use(has_more), compare(Operator::Lt), span)));
  }
  turn.push_back(Builder::statement(build_.assign(
      use(next), build_.operate(Operator::WrappingAdd, use(next), build_.literal(1, type, span), type, span),
      span)));
  Expr* body = check_loop_body(*syntax.body, syntax.label.symbol, loop);
  forget_locals(outer_locals);
  loop->body = build_.branch(goes_on, build_.block(turn, body, syntax.body->span), build_.leave(loop, span),
                             types_.unit(), syntax.span);
  Expr* counting = before.empty() ? static_cast<Expr*>(loop) : build_.block(before, loop, syntax.span);
  return with_operand(next, low, with_operand(end, high, counting));
}

Checker::Breakable* Checker::find_breakable(ast::Name label, Span span) {
  for (Breakable& breakable : llvm::reverse(frame_.breakables)) {
    if (label.symbol.empty() ? breakable.node->is<LoopExpr>() : breakable.label == label.symbol)
      return &breakable;
  }
  const std::string_view within = frame_.is_in_defer            ? " within the `defer`"
                                  : frame_.code != &body_->code ? " within the closure"
                                                                : "";
  error("bad-jump", span,
        concat("there is no loop ", label.symbol.empty() ? "" : concat("labelled `'", label.symbol, "` "),
               "around this", within));
  return nullptr;
}

Expr* Checker::check_break(const ast::BreakExpr& syntax) {
  Breakable* target = find_breakable(syntax.label, syntax.span);
  if (target == nullptr) return build_.error(syntax.span);
  target->is_left = true;
  auto& node = build_.leave(target->node, syntax.span)->as<BreakExpr>();
  if (Merge* values = target->values) {
    node.value = syntax.value != nullptr
                     ? check(*syntax.value, values->type != nullptr ? values->type : values->hint)
                     : build_.unit(syntax.span);
    merge(*values, node.value);
  } else if (syntax.value != nullptr) {
    error("bad-jump", syntax.span, "only a `loop` or a labelled block can be left with a value");
  }
  return &node;
}

Expr* Checker::check_continue(const ast::ContinueExpr& syntax) {
  const Breakable* target = find_breakable(syntax.label, syntax.span);
  if (target == nullptr) return build_.error(syntax.span);
  if (!target->node->is<LoopExpr>()) error("bad-jump", syntax.span, "only a loop can be continued");
  auto* node = build_.make<ContinueExpr>(types_.never(), syntax.span);
  node->target = target->node;
  return node;
}

}  // namespace tenure::sema
