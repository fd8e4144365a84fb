// `(a, b) = value` is `{ let (x, y) = value; a = x; b = y; }`.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/checker.h"

namespace tenure::sema {
namespace {

/// No name that can be written.
Symbol part_name(size_t index) { return Symbol(concat("part ", index)); }

template <typename Node>
Node* make_pattern(Arena& arena, Span span) {
  Node* node = arena.make(Node());
  node->span = span;
  return node;
}

}  // namespace

bool Checker::is_destructuring(Syntax& target) {
  const auto* call = target.try_as<ast::CallExpr>();
  if (call == nullptr) {
    return target.is<ast::TupleExpr>() || target.is<ast::ArrayExpr>() || target.is<ast::StructExpr>() ||
           target.kind == ast::ExprKind::Wild;
  }
  const auto* callee = call->callee->try_as<ast::PathExpr>();
  if (callee == nullptr || find_local(callee->path) != nullptr) return false;
  const Item* item = resolve_value(callee->path).item;
  return item != nullptr && item->is<Variant>();
}

/// Binds the part that goes to each of `places` under the name of its position.
const ast::Pattern* Checker::pattern_for(Syntax& target, llvm::SmallVectorImpl<Syntax*>& places) {
  Arena& arena = context_.arena;
  const auto* range = target.try_as<ast::RangeExpr>();
  const bool is_rest = range != nullptr && range->low == nullptr && range->high == nullptr;
  if (is_rest || target.kind == ast::ExprKind::Wild) {
    return arena.make(
        ast::Pattern{.kind = is_rest ? ast::PatternKind::Rest : ast::PatternKind::Wild, .span = target.span});
  }
  if (!is_destructuring(target)) {
    auto* binding = make_pattern<ast::NamePattern>(arena, target.span);
    binding->name = {part_name(places.size()), target.span};
    places.push_back(&target);
    return binding;
  }
  auto patterns_for = [&](List<Syntax*> parts) {
    return arena.copy(llvm::map_to_vector(parts, [&](Syntax* part) { return pattern_for(*part, places); }));
  };
  if (const auto* array = target.try_as<ast::ArrayExpr>()) {
    auto* node = make_pattern<ast::SlicePattern>(arena, target.span);
    node->parts = patterns_for(array->elements);
    return node;
  }
  if (const auto* literal = target.try_as<ast::StructExpr>()) {
    if (literal->base != nullptr) error("bad-pattern", literal->base->span, "a base cannot be assigned to");
    auto* node = make_pattern<ast::StructPattern>(arena, target.span);
    node->path = literal->path;
    node->fields = arena.copy(llvm::map_to_vector(literal->fields, [&](const ast::StructExpr::Field& field) {
      return ast::StructPattern::Field{field.name, pattern_for(*field.value, places)};
    }));
    return node;
  }
  auto* node = make_pattern<ast::TuplePattern>(arena, target.span);
  const auto* call = target.try_as<ast::CallExpr>();
  if (call != nullptr) node->path = &call->callee->as<ast::PathExpr>().path;
  node->parts = patterns_for(call != nullptr ? call->arguments : target.as<ast::TupleExpr>().parts);
  return node;
}

Expr* Checker::check_destructuring(const ast::AssignExpr& syntax) {
  llvm::SmallVector<Syntax*, 4> places;
  const ast::Pattern& written = *pattern_for(*syntax.place, places);
  const size_t outer_locals = shadowed_.size();
  Stmt let{.kind = StmtKind::Let, .span = syntax.span};
  let.expr = check(*syntax.value, nullptr);
  let.pattern = declare_pattern(written, subject_of(let.expr));
  require_irrefutable(let.pattern, "an assignment");
  llvm::SmallVector<Stmt, 4> steps{let};
  for (const auto [index, target] : llvm::enumerate(places)) {
    Expr* place = check_assigned_place(*target);
    make_mutable(place);
    Local* part = locals_.lookup(part_name(index));
    part->name = Symbol();
    part->is_mutable = true;
    steps.push_back(Builder::statement(
        build_.assign(place, coerce(build_.use(part, target->span), place->type), target->span)));
  }
  forget_locals(outer_locals);
  return build_.sequence(steps, nullptr, syntax.span);
}

}  // namespace tenure::sema
