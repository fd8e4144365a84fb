#include "sema/check/builder.h"

#include "sema/traits/inference.h"

namespace tenure::sema {

Local* Builder::local(Symbol name, Ty type, Span span) {
  return locals_.emplace_back(
      context_.arena.make(Local{name, span, type, static_cast<uint32_t>(locals_.size())}));
}

Local* Builder::temporary(Ty type, Span span) {
  Local* made = local(Symbol(), type, span);
  made->is_mutable = true;
  return made;
}

Expr* Builder::literal(Uint128 bits, Ty type, Span span) {
  auto* node = make<LiteralExpr>(type, span);
  node->bits = bits;
  return node;
}

Expr* Builder::text(std::string_view text, Span span) {
  auto* node = make<TextExpr>(context_.types.view(context_.types.primitive(TypeKind::Str)), span);
  node->text = text;
  return node;
}

Expr* Builder::use(Local* local, Span span) {
  auto* node = make<LocalExpr>(local->type, span);
  node->local = local;
  return node;
}

Expr* Builder::field(Expr* base, uint32_t index, Ty type, Span span) {
  auto* node = make<FieldExpr>(type, span);
  node->base = base;
  node->field = index;
  return node;
}

Expr* Builder::deref(Expr* base, Ty type) {
  auto* node = make<DerefExpr>(type, base->span);
  node->base = base;
  return node;
}

Expr* Builder::view(Expr* place, bool is_exclusive) {
  auto* node = make<ViewExpr>(context_.types.view(place->type, is_exclusive), place->span);
  node->place = place;
  return node;
}

Expr* Builder::cast(CastKind kind, Expr* operand, Ty type) {
  auto* node = make<CastExpr>(type, operand->span);
  node->cast = kind;
  node->operand = operand;
  return node;
}

Expr* Builder::operate(Operator op, Expr* left, Expr* right, Ty type, Span span) {
  auto* node = make<OperatorExpr>(type, span);
  node->op = op;
  node->left = left;
  node->right = right;
  return node;
}

Expr* Builder::assign(Expr* place, Expr* value, Span span) {
  auto* node = make<AssignExpr>(context_.types.unit(), span);
  node->place = place;
  node->value = value;
  return node;
}

CallExpr* Builder::call(Callee callee, List<Argument> arguments, Ty type, Span span) {
  auto* node = make<CallExpr>(type, span);
  node->callee = callee;
  node->arguments = context_.arena.copy(arguments);
  return node;
}

Expr* Builder::construct(Ty type, uint32_t variant, List<Expr*> fields, Span span) {
  llvm::SmallVector<MakeExpr::Part, 8> parts;
  for (Expr* value : fields) parts.push_back({static_cast<uint32_t>(parts.size()), value});
  auto* node = make<MakeExpr>(type, span);
  node->variant = variant;
  node->parts = context_.arena.copy(parts);
  return node;
}

BlockExpr* Builder::block(List<Stmt> statements, Expr* result, Span span) {
  auto* node = make<BlockExpr>(result == nullptr ? context_.types.unit() : result->type, span);
  node->statements = context_.arena.copy(statements);
  node->result = result;
  return node;
}

BlockExpr* Builder::sequence(List<Stmt> statements, Expr* result, Span span) {
  BlockExpr* node = block(statements, result, span);
  node->is_transparent = true;
  return node;
}

Expr* Builder::branch(Expr* condition, Expr* then, Expr* otherwise, Ty type, Span span) {
  auto* node = make<IfExpr>(type, span);
  node->condition = condition;
  node->then = then;
  node->otherwise = otherwise;
  return node;
}

Expr* Builder::match(MatchExpr::Origin origin, Expr* scrutinee, List<MatchExpr::Arm> arms, Ty type,
                     Span span) {
  auto* node = make<MatchExpr>(type, span);
  node->origin = origin;
  node->scrutinee = scrutinee;
  node->arms = context_.arena.copy(arms);
  return node;
}

Expr* Builder::leave(const Expr* target, Span span) {
  auto* node = make<BreakExpr>(context_.types.never(), span);
  node->target = target;
  return node;
}

Pattern* Builder::bind(Local* local) {
  auto* node = make<BindPattern>(local->type, local->span);
  node->local = local;
  return node;
}

Pattern* Builder::variant(Ty type, uint32_t index, Pattern* only, Span span) {
  auto* node = make<PartsPattern>(type, span);
  node->variant = index;
  if (only != nullptr) node->parts = context_.arena.copy(std::array{PartsPattern::Part{0, only}});
  return node;
}

Stmt Builder::let(Local* local, Expr* value) {
  return {.kind = StmtKind::Let, .span = value->span, .expr = value, .pattern = bind(local)};
}

Ty Builder::resolve_types(Inference& inference) {
  Ty unresolved = nullptr;
  auto resolve = [&](Ty& type) {
    if (type->has(Type::HasVariable)) type = inference.resolve(type);
    if (type->has(Type::HasError) || (unresolved == nullptr && type->has(Type::HasVariable)))
      unresolved = type;
  };
  auto resolve_callee = [&](Callee& callee) {
    if (callee.args.empty()) return;
    Ty args = context_.types.tuple(callee.args);
    resolve(args);
    callee.args = args->args;
  };
  for (Local* each : locals_) resolve(each->type);
  for (Pattern* pattern : patterns_) resolve(pattern->type);
  for (Expr* expr : exprs_) {
    resolve(expr->type);
    if (auto* node = expr->try_as<CallExpr>()) resolve_callee(node->callee);
    if (auto* node = expr->try_as<FnPointerExpr>()) resolve_callee(node->callee);
  }
  return unresolved;
}

}  // namespace tenure::sema
