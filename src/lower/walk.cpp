#include "lower/walk.h"

#include <llvm/ADT/SmallVector.h>

namespace tenure::lower {
namespace {

using namespace sema;

void push_children(const Expr& expr, llvm::SmallVectorImpl<const Expr*>& out) {
  switch (expr.kind) {
    case ExprKind::Local:
    case ExprKind::Capture:
    case ExprKind::Global:
    case ExprKind::Literal:
    case ExprKind::Text:
    case ExprKind::ConstParam:
    case ExprKind::FnPointer:
    case ExprKind::Continue: return;
    case ExprKind::Field:
    case ExprKind::Deref: return out.push_back(base_of(expr));
    case ExprKind::Element: return out.append({base_of(expr), expr.as<ElementExpr>().index});
    case ExprKind::Subslice:
      return out.append({base_of(expr), expr.as<SubsliceExpr>().low, expr.as<SubsliceExpr>().high});
    case ExprKind::View: return out.push_back(expr.as<ViewExpr>().place);
    case ExprKind::Operator: return out.append({expr.as<OperatorExpr>().left, expr.as<OperatorExpr>().right});
    case ExprKind::Logical: return out.append({expr.as<LogicalExpr>().left, expr.as<LogicalExpr>().right});
    case ExprKind::Cast: return out.push_back(expr.as<CastExpr>().operand);
    case ExprKind::Assign: return out.append({expr.as<AssignExpr>().place, expr.as<AssignExpr>().value});
    case ExprKind::Call:
      for (const Argument& argument : expr.as<CallExpr>().arguments) out.push_back(argument.expr);
      return;
    case ExprKind::Make:
      for (const MakeExpr::Part& part : expr.as<MakeExpr>().parts) out.push_back(part.value);
      return;
    case ExprKind::Repeat: return out.push_back(expr.as<RepeatExpr>().element);
    case ExprKind::Closure:
      for (const Closure::Capture& capture : expr.as<ClosureExpr>().closure->captures)
        out.push_back(capture.value);
      return;
    case ExprKind::Matches: return out.push_back(expr.as<MatchesExpr>().scrutinee);
    case ExprKind::Block:
      for (const Stmt& statement : expr.as<BlockExpr>().statements)
        out.append({statement.expr, statement.otherwise});
      return out.push_back(expr.as<BlockExpr>().result);
    case ExprKind::If:
      return out.append({expr.as<IfExpr>().condition, expr.as<IfExpr>().then, expr.as<IfExpr>().otherwise});
    case ExprKind::Match:
      for (const MatchExpr::Arm& arm : expr.as<MatchExpr>().arms) out.append({arm.guard, arm.body});
      return out.push_back(expr.as<MatchExpr>().scrutinee);
    case ExprKind::Loop: return out.push_back(expr.as<LoopExpr>().body);
    case ExprKind::Break: return out.push_back(expr.as<BreakExpr>().value);
    case ExprKind::Return: return out.push_back(expr.as<ReturnExpr>().value);
  }
}

}  // namespace

void walk(const Expr& expr, llvm::function_ref<void(const Expr&)> visit) {
  llvm::SmallVector<const Expr*, 32> pending{&expr};
  while (!pending.empty()) {
    const Expr* next = pending.pop_back_val();
    if (next == nullptr) continue;
    visit(*next);
    push_children(*next, pending);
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

const Expr* base_of(const Expr& expr) {
  if (const auto* field = expr.try_as<FieldExpr>()) return field->base;
  if (const auto* deref = expr.try_as<DerefExpr>()) return deref->base;
  if (const auto* element = expr.try_as<ElementExpr>()) return element->base;
  if (const auto* subslice = expr.try_as<SubsliceExpr>()) return subslice->base;
  return nullptr;
}

const CallExpr* overloaded_step(const Expr& expr) {
  const auto* deref = expr.try_as<DerefExpr>();
  return deref != nullptr && deref->is_overloaded ? deref->base->try_as<CallExpr>() : nullptr;
}

}  // namespace tenure::lower
