#include "sema/walk.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVectorExtras.h>

namespace tenure::sema {

void for_each_child(Expr& expr, llvm::function_ref<void(Expr*&, Use, List<Pattern*>)> visit) {
  auto child = [&](Expr*& slot, Use use = Use::Value, List<Pattern*> patterns = {}) {
    if (slot != nullptr) visit(slot, use, patterns);
  };
  switch (expr.kind) {
    case ExprKind::Local:
    case ExprKind::Capture:
    case ExprKind::Global:
    case ExprKind::Literal:
    case ExprKind::Text:
    case ExprKind::ConstParam:
    case ExprKind::FnPointer:
    case ExprKind::Continue: return;
    case ExprKind::Field: return child(expr.as<FieldExpr>().base, Use::Base);
    case ExprKind::Deref: return child(expr.as<DerefExpr>().base, Use::Base);
    case ExprKind::Element:
      child(expr.as<ElementExpr>().base, Use::Base);
      return child(expr.as<ElementExpr>().index);
    case ExprKind::Subslice:
      child(expr.as<SubsliceExpr>().base, Use::Base);
      child(expr.as<SubsliceExpr>().low);
      return child(expr.as<SubsliceExpr>().high);
    case ExprKind::View:
      return child(expr.as<ViewExpr>().place, expr.type->is_exclusive() ? Use::Change : Use::Read);
    case ExprKind::Operator: child(expr.as<OperatorExpr>().left); return child(expr.as<OperatorExpr>().right);
    case ExprKind::Logical: child(expr.as<LogicalExpr>().left); return child(expr.as<LogicalExpr>().right);
    case ExprKind::Cast:
      return child(expr.as<CastExpr>().operand,
                   expr.as<CastExpr>().cast == CastKind::Discriminant ? Use::Read : Use::Value);
    case ExprKind::Assign:
      child(expr.as<AssignExpr>().place, Use::Change);
      return child(expr.as<AssignExpr>().value);
    case ExprKind::Call:
      for (Argument& argument : expr.as<CallExpr>().arguments) {
        child(argument.expr, argument.mode == Mode::Lent    ? Use::Read
                             : argument.mode == Mode::Inout ? Use::Change
                                                            : Use::Value);
      }
      return;
    case ExprKind::Make:
      for (MakeExpr::Part& part : expr.as<MakeExpr>().parts) child(part.value);
      return;
    case ExprKind::Repeat: return child(expr.as<RepeatExpr>().element);
    case ExprKind::Closure:
      for (Closure::Capture& capture : expr.as<ClosureExpr>().closure->captures) child(capture.value);
      return;
    case ExprKind::Matches:
      return child(expr.as<MatchesExpr>().scrutinee, Use::Read, expr.as<MatchesExpr>().pattern);
    case ExprKind::Block:
      for (Stmt& statement : expr.as<BlockExpr>().statements) {
        if (statement.pattern != nullptr) child(statement.expr, Use::Read, statement.pattern);
        if (statement.pattern == nullptr) child(statement.expr);
        child(statement.otherwise);
      }
      return child(expr.as<BlockExpr>().result);
    case ExprKind::If:
      child(expr.as<IfExpr>().condition);
      child(expr.as<IfExpr>().then);
      return child(expr.as<IfExpr>().otherwise);
    case ExprKind::Match: {
      auto& match = expr.as<MatchExpr>();
      child(match.scrutinee, Use::Read,
            llvm::map_to_vector(match.arms, [](const MatchExpr::Arm& arm) { return arm.pattern; }));
      for (MatchExpr::Arm& arm : match.arms) {
        child(arm.guard);
        child(arm.body);
      }
      return;
    }
    case ExprKind::Loop: return child(expr.as<LoopExpr>().body);
    case ExprKind::Break: return child(expr.as<BreakExpr>().value);
    case ExprKind::Return: return child(expr.as<ReturnExpr>().value);
  }
}

void walk(const Expr& expr, llvm::function_ref<void(const Expr&)> visit) {
  llvm::SmallVector<const Expr*, 32> pending{&expr};
  while (!pending.empty()) {
    const Expr* next = pending.pop_back_val();

    visit(*next);
    for_each_child(const_cast<Expr&>(*next),
                   [&](Expr*& child, Use, List<Pattern*>) { pending.push_back(child); });
  }
}

void for_each_part(const Pattern& pattern, llvm::function_ref<void(const Pattern&)> visit) {
  auto visit_all = [&](List<Pattern*> parts) {
    for (const Pattern* part : parts) {
      if (part != nullptr) visit(*part);
    }
  };
  switch (pattern.kind) {
    case PatternKind::Wild:
    case PatternKind::Range:
    case PatternKind::Text: return;
    case PatternKind::Bind: return visit_all(pattern.as<BindPattern>().inner);
    case PatternKind::Deref: return visit_all(pattern.as<DerefPattern>().inner);
    case PatternKind::Or: return visit_all(pattern.as<OrPattern>().choices);
    case PatternKind::Parts:
      for (const PartsPattern::Part& part : pattern.as<PartsPattern>().parts) visit(*part.pattern);
      return;
    case PatternKind::Slice:
      visit_all(pattern.as<SlicePattern>().before);
      visit_all(pattern.as<SlicePattern>().rest);
      return visit_all(pattern.as<SlicePattern>().after);
  }
}

void for_each_binding(const Pattern& pattern, llvm::function_ref<void(const BindPattern&)> visit) {
  if (const auto* choice = pattern.try_as<OrPattern>()) return for_each_binding(*choice->choices[0], visit);
  if (const auto* binding = pattern.try_as<BindPattern>()) visit(*binding);
  for_each_part(pattern, [&](const Pattern& part) { for_each_binding(part, visit); });
}

bool has_bindings(const Pattern& pattern) {
  bool found = false;
  for_each_binding(pattern, [&](const BindPattern&) { found = true; });
  return found;
}

bool for_each_result(const Expr& expr, llvm::function_ref<void(const Expr&)> visit) {
  if (const auto* block = expr.try_as<BlockExpr>()) {
    if (block->result != nullptr) visit(*block->result);
  } else if (const auto* choice = expr.try_as<IfExpr>()) {
    visit(*choice->then);
    if (choice->otherwise != nullptr) visit(*choice->otherwise);
  } else if (const auto* match = expr.try_as<MatchExpr>()) {
    for (const MatchExpr::Arm& arm : match->arms) visit(*arm.body);
  } else {
    return false;
  }
  return true;
}

Expr* base_of(const Expr& expr) {
  if (const auto* field = expr.try_as<FieldExpr>()) return field->base;
  if (const auto* deref = expr.try_as<DerefExpr>()) return deref->base;
  if (const auto* element = expr.try_as<ElementExpr>()) return element->base;
  if (const auto* subslice = expr.try_as<SubsliceExpr>()) return subslice->base;
  return nullptr;
}

Local* root_of(const Expr& place) {
  const Expr* root = &place;
  while (const Expr* base = base_of(*root)) root = base;
  return root->is<LocalExpr>() ? root->as<LocalExpr>().local : nullptr;
}

bool is_same_step(const Expr& a, const Expr& b) {
  if (a.kind != b.kind) return false;
  if (a.is<LocalExpr>()) return a.as<LocalExpr>().local == b.as<LocalExpr>().local;
  return !a.is<FieldExpr>() || a.as<FieldExpr>().field == b.as<FieldExpr>().field;
}

const CallExpr* overloaded_step(const Expr& expr) {
  const auto* deref = expr.try_as<DerefExpr>();
  return deref != nullptr && deref->is_overloaded ? deref->base->try_as<CallExpr>() : nullptr;
}

}  // namespace tenure::sema
