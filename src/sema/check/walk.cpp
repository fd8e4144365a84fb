#include "sema/check/walk.h"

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

void for_each_binding(const Pattern& pattern, llvm::function_ref<void(const BindPattern&)> visit) {
  auto inner = [&](const Pattern* part) {
    if (part != nullptr) for_each_binding(*part, visit);
  };
  switch (pattern.kind) {
    case PatternKind::Wild:
    case PatternKind::Range:
    case PatternKind::Text: return;
    case PatternKind::Bind: visit(pattern.as<BindPattern>()); return inner(pattern.as<BindPattern>().inner);
    case PatternKind::Parts:
      for (const PartsPattern::Part& part : pattern.as<PartsPattern>().parts) inner(part.pattern);
      return;
    case PatternKind::Deref: return inner(pattern.as<DerefPattern>().inner);
    case PatternKind::Slice:
      llvm::for_each(pattern.as<SlicePattern>().before, inner);
      inner(pattern.as<SlicePattern>().rest);
      llvm::for_each(pattern.as<SlicePattern>().after, inner);
      return;
    case PatternKind::Or: llvm::for_each(pattern.as<OrPattern>().choices, inner); return;
  }
}

}  // namespace tenure::sema
