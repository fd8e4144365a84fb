// Blocks, statements, branches and early exits.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/check/exhaustiveness.h"
#include "sema/check/item_checks.h"
#include "sema/walk.h"

namespace tenure::sema {
namespace {

/// Whether no arm may fit after all, because a guard has changed what an earlier test had looked at.
bool may_run_out(List<MatchExpr::Arm> arms) {
  if (arms.empty() || (arms.back().guard == nullptr && arms.back().pattern->is<WildPattern>())) return false;
  bool may_write = false;
  for (const MatchExpr::Arm& arm : arms) {
    if (arm.guard == nullptr) continue;
    walk(*arm.guard, [&](const Expr& part) {
      may_write |= part.is<CallExpr>() || part.is<BlockExpr>() || part.is<AssignExpr>();
    });
  }
  return may_write;
}

}  // namespace

Expr* Checker::check_block(const ast::BlockExpr& syntax, Ty hint) {
  const llvm::SaveAndRestore module(
      module_, syntax.items.empty() ? module_ : &context_.modules.declare_block(*module_, syntax.items));
  const llvm::SaveAndRestore in_unsafe(is_in_unsafe_,
                                       is_in_unsafe_ || syntax.flavor == ast::BlockFlavor::Unsafe);
  frame_.code->is_unsafe |= is_in_unsafe_;
  const size_t outer_locals = shadowed_.size();
  const bool diverged = std::exchange(diverges_, false);

  auto* node = build_.make<BlockExpr>(types_.unit(), syntax.span);
  node->is_pool = syntax.flavor == ast::BlockFlavor::Pool;
  node->is_break_target = !syntax.label.symbol.empty();
  Merge values{.hint = hint};
  if (node->is_break_target) frame_.breakables.push_back({syntax.label.symbol, node, &values});
  llvm::SmallVector<Stmt, 8> statements;
  for (const ast::Stmt* statement : syntax.statements) statements.push_back(check_statement(*statement));
  node->statements = context_.arena.copy(statements);
  if (syntax.result != nullptr) {
    node->result = check(*syntax.result, hint);
    merge(values, node->result);
  } else if (!diverges_ && values.type != nullptr) {
    node->result = build_.unit({syntax.span.end - 1, syntax.span.end});
    merge(values, node->result);
  }
  if (node->result != nullptr || diverges_) node->type = merged_type(values);
  if (node->is_break_target && frame_.breakables.pop_back_val().is_left) diverges_ = false;
  diverges_ |= diverged;
  forget_locals(outer_locals);
  return node;
}

Stmt Checker::check_statement(const ast::Stmt& syntax) {
  if (const auto* let = syntax.try_as<ast::LetStmt>()) return check_let(*let);
  if (const auto* deferred = syntax.try_as<ast::DeferStmt>()) {
    const llvm::SaveAndRestore frame(frame_, Frame{.code = frame_.code, .is_in_defer = true});
    const llvm::SaveAndRestore diverges(diverges_, false);
    return {.kind = StmtKind::Defer, .span = syntax.span, .expr = as_value(check(*deferred->body, nullptr))};
  }
  const auto& statement = syntax.as<ast::ExprStmt>();
  Expr* expr = statement.has_semicolon ? as_value(check(*statement.expr, nullptr))
                                       : check_as(*statement.expr, types_.unit());
  return {.kind = StmtKind::Expr, .span = syntax.span, .expr = expr};
}

Stmt Checker::check_let(const ast::LetStmt& syntax) {
  Stmt let{.kind = StmtKind::Let, .span = syntax.span, .is_nodrop = syntax.is_nodrop};
  let.is_lexical_drop = find_attribute(syntax.attributes, "lexical_drop") != nullptr;
  if (const ast::Attribute* misplaced = find_attribute(syntax.attributes, "nll_drop"))
    warn_of_misplaced_nll_drop(context_, *misplaced);
  Ty declared = syntax.type == nullptr
                    ? nullptr
                    : written_type(resolver().resolve_sized(*syntax.type), syntax.type->span);
  const ast::NamePattern* name = as_binding(*syntax.pattern);
  Subject subject{declared};
  if (syntax.value == nullptr) {
    if (declared == nullptr) subject.type = inference_.fresh(syntax.pattern->span, 0, true);
  } else if (name != nullptr && name->inner == nullptr) {
    let.expr =
        declared != nullptr ? check_as(*syntax.value, declared) : as_value(check(*syntax.value, nullptr));
    if (declared == nullptr) subject.type = let.expr->type;
    // After `let x = todo();`, the uses of `x` say what it is.
    if (declared == nullptr && subject.type->is(TypeKind::Never)) {
      subject.type = inference_.fresh(syntax.pattern->span, 0, true);
      let.expr = coerce(let.expr, subject.type);
    }
  } else if (declared != nullptr) {
    let.expr = check_as(*syntax.value, declared);
    subject = subject_of(let.expr);
    if (subject.type->is(TypeKind::Never)) subject.type = declared;
  } else {
    subject = check_scrutinee(*syntax.value, let.expr);
  }
  if (syntax.otherwise != nullptr) {
    const llvm::SaveAndRestore diverges(diverges_, false);
    let.otherwise = check(*syntax.otherwise, nullptr);
    if (!diverges_ && !let.otherwise->type->has(Type::HasError)) {
      error("type-mismatch", syntax.otherwise->span, "the `else` of a `let` must not go on")
          .help("end it with `return`, `break`, `continue` or `panic(…)`");
    }
  }
  let.pattern = declare_pattern(*syntax.pattern, subject);
  for_each_binding(*let.pattern,
                   [&](const BindPattern& binding) { binding.local->is_nodrop = let.is_nodrop; });
  if (syntax.otherwise == nullptr) require_irrefutable(let.pattern, "a `let`");
  return let;
}

Expr* Checker::check_if(const ast::IfExpr& syntax, Ty hint) {
  const size_t outer_locals = shadowed_.size();
  auto& node =
      build_
          .branch(check_as(*syntax.condition, types_.boolean()), nullptr, nullptr, types_.unit(), syntax.span)
          ->as<IfExpr>();
  const bool diverged = std::exchange(diverges_, false);
  node.then = check(*syntax.then, hint);
  forget_locals(outer_locals);
  const bool then_diverges = std::exchange(diverges_, false);
  if (syntax.otherwise == nullptr) {
    if (Expr* unit = try_coerce(node.then, types_.unit())) {
      node.then = unit;
    } else {
      error("type-mismatch", syntax.span,
            concat("this `if` gives ", quoted(node.then->type), ", but nothing when its condition is false"))
          .help("add an `else`, or end its last expression with `;`");
      node.type = types_.error();
    }
  } else {
    Merge values{.hint = hint};
    merge(values, node.then);
    node.otherwise =
        check(*syntax.otherwise,
              values.type != nullptr && !settled(values.type)->is(TypeKind::View) ? values.type : hint);
    merge(values, node.otherwise);
    node.type = merged_type(values);
  }
  diverges_ = diverged || (then_diverges && diverges_);
  return &node;
}

Expr* Checker::check_match(const ast::MatchExpr& syntax, Ty hint) {
  auto* node = build_.make<MatchExpr>(types_.never(), syntax.span);
  const Subject subject = check_scrutinee(*syntax.scrutinee, node->scrutinee);
  node->arms = context_.arena.copy(std::vector<MatchExpr::Arm>(syntax.arms.size()));
  const bool diverged = diverges_;
  bool all_diverge = true;
  Merge values{.hint = hint};
  for (auto&& [arm, written] : llvm::zip(node->arms, syntax.arms)) {
    const size_t outer_locals = shadowed_.size();
    arm.pattern = declare_pattern(*written.pattern, subject);
    if (written.guard != nullptr) arm.guard = check_as(*written.guard, types_.boolean());
    diverges_ = false;
    arm.body =
        check(*written.body,
              values.type != nullptr && !settled(values.type)->is(TypeKind::View) ? values.type : hint);
    merge(values, arm.body);
    all_diverge &= diverges_;
    forget_locals(outer_locals);
  }
  diverges_ = diverged || all_diverge;
  node->type = merged_type(values);
  final_checks_.emplace_back([this, node] { require_exhaustive(*node); });
  return node;
}

void Checker::require_exhaustive(MatchExpr& match) {
  llvm::SmallVector<const Pattern*, 8> patterns;
  for (const MatchExpr::Arm& arm : match.arms) {
    if (arm.guard == nullptr) patterns.push_back(arm.pattern);
  }
  Ty type = match.scrutinee->type;
  if (const auto missing = find_unmatched(context_, env_, type, patterns, match.span)) {
    error("not-exhaustive", match.scrutinee->span, concat("this `match` does not cover `", *missing, "`"))
        .help(concat("add an arm for it", patterns.size() < match.arms.size()
                                              ? "; an arm with a guard covers nothing for sure"
                                              : ", or one for `_`"));
  }
  if (!may_run_out(match.arms)) return;
  Expr* failure = build_.call({&context_.known(Known::NoArmFits), {}}, {}, types_.never(), match.span);
  llvm::SmallVector<MatchExpr::Arm, 8> arms(match.arms);
  arms.push_back({build_.make<WildPattern>(type, match.span), nullptr, failure});
  match.arms = context_.arena.copy(arms);
}

bool Checker::may_leave(Span span, std::string_view how) {
  if (!frame_.is_in_defer && (owner_.is<Function>() || frame_.code != &body_->code)) return true;
  error("bad-jump", span,
        concat(how, " cannot leave ", frame_.is_in_defer ? "a `defer`" : "a constant's initialiser"));
  return false;
}

Expr* Checker::check_return(const ast::ReturnExpr& syntax) {
  auto* node = build_.make<ReturnExpr>(types_.never(), syntax.span);
  Ty result = may_leave(syntax.span, "`return`") ? frame_.code->result : types_.error();
  node->value =
      syntax.value != nullptr ? check_as(*syntax.value, result) : coerce(build_.unit(syntax.span), result);
  return node;
}

/// `x?` is `match x { Ok(value) => value, Err(cause) => return Err(From::from(cause)) }`, and likewise for
/// `Option` and `ControlFlow`.
Expr* Checker::check_try(const ast::TryExpr& syntax) {
  const Span span = syntax.span;
  Expr* operand = check(*syntax.operand, nullptr);
  if (known(operand->type, operand->span)->is(TypeKind::View)) operand = peel_views(operand);
  Ty type = known(operand->type, operand->span);
  if (type->is(TypeKind::Error) || !may_leave(span, "`?`")) return build_.error(span);
  Ty result = result_for_try(type, operand->span, span);
  if (result == nullptr) return build_.error(span);

  const bool is_option = context_.is_adt(type, Known::Option);
  const uint32_t success = is_option ? 1 : 0;
  auto payload = [&](Ty of, uint32_t variant) {
    return field_type({of->item<Adt>().variants[variant], of->args}, 0, span);
  };
  Local* value = build_.temporary(payload(type, success), span);
  Local* cause = is_option ? nullptr : build_.temporary(payload(type, 1), span);
  llvm::SmallVector<Expr*, 1> failure;
  if (cause != nullptr) failure.push_back(convert_cause(build_.use(cause, span), payload(result, 1)));
  // Nothing says what `Err(cause)?;` would have given.
  if (operand->is<MakeExpr>()) inference_.prefer(value->type, types_.unit());
  auto* leave = build_.make<ReturnExpr>(types_.never(), span);
  leave->value = build_.construct(result, 1 - success, failure, span);
  return build_.match(
      MatchExpr::Origin::Try, operand,
      {{build_.variant(type, success, build_.bind(value), span), nullptr, build_.use(value, span)},
       {build_.variant(type, 1 - success, cause == nullptr ? nullptr : build_.bind(cause), span), nullptr,
        leave}},
      value->type, span);
}

/// The function's result, which must be of the same enum as the operand of its `?`. Null after an error.
Ty Checker::result_for_try(Ty type, Span operand, Span span) {
  const Span mark{span.end - 1, span.end};
  const bool is_option = context_.is_adt(type, Known::Option);
  const bool is_result = context_.is_adt(type, Known::Result);
  if (!is_option && !is_result && !context_.is_adt(type, Known::ControlFlow)) {
    error("type-mismatch", operand, concat("`?` needs a `Result` or an `Option`, not ", quoted(type)))
        .help("remove the `?`")
        .fix(mark, "");
    return nullptr;
  }
  Ty actual = settled(frame_.code->result);
  Ty result = types_.with_args(type, inference_.fresh_args(type->item<Adt>(), span));
  if (inference_.unify(actual, result)) return result;
  const std::string_view exit = is_option ? "`None`" : is_result ? "an `Err`" : "a `Break`";
  error("type-mismatch", mark,
        concat("this `?` would return ", exit, ", but the function's result is ", quoted(actual)))
      .help(is_option && context_.is_adt(actual, Known::Result) ? "give it a cause first: `.context(\"…\")?`"
            : is_result && context_.is_adt(actual, Known::Option)
                ? "drop the cause first: `.ok()?`"
                : concat("declare the result as `", type->item<Adt>().name, is_result ? "<…, Error>" : "<…>",
                         "`, or handle it here"));
  return nullptr;
}

Expr* Checker::convert_cause(Expr* cause, Ty type) {
  if (inference_.resolve(cause->type) == inference_.resolve(type)) return cause;
  const Named from{context_.trait(Known::From).member(Symbol("from")),
                   types_.tuple({type, cause->type})->args};
  Expr* converted = call_named(from, {{.checked = cause}}, nullptr, cause->span);
  inference_.prefer(type, cause->type);
  inference_.prefer(cause->type, type);
  return converted;
}

}  // namespace tenure::sema
