// Patterns that compare with literals and constants.

#include <bit>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/check/exhaustiveness.h"
#include "sema/traits/queries.h"

namespace tenure::sema {

/// The literal that a scalar constant comes to; null after an error.
const LiteralExpr* Checker::scalar_of(const Expr* value, Span span) {
  if (value->type->has(Type::HasError)) return nullptr;
  if (value->is<LiteralExpr>()) return &value->as<LiteralExpr>();
  std::optional<Callee> constant;
  if (const auto* global = value->try_as<GlobalExpr>(); global != nullptr && !global->value->is_static)
    constant = Callee{global->value, {}};
  if (const auto* call = value->try_as<CallExpr>(); call != nullptr && call->callee.item->is<Value>()) {
    obligations_.settle();
    const Args args = inference_.resolve(call->callee.args);
    if (!types_.tuple(args)->has(Type::HasParam | Type::HasVariable)) {
      const Target target = resolve_callee(context_, {call->callee.item, args}, nullptr);
      if (target.kind == Target::Kind::Item) constant = Callee{target.item, target.args};
    }
  }
  if (!constant || !is_scalar(settled(value->type))) {
    error("bad-pattern", span, "a pattern needs a literal here, or a constant made of literals")
        .help("bind a name, and compare it in a guard");
    return nullptr;
  }
  const std::optional<Uint128> bits = context_.evaluate(*constant);
  return bits ? &build_.literal(*bits, value->type, span)->as<LiteralExpr>() : nullptr;
}

Pattern* Checker::check_value_pattern(Syntax& syntax, Ty type) {
  return pattern_of(check(syntax, type), type, syntax.span);
}

Pattern* Checker::pattern_of(const Expr* value, Ty type, Span span) {
  type = settled(type);
  if (const auto* global = value->try_as<GlobalExpr>();
      global != nullptr && !global->value->is_static && !is_scalar(settled(value->type))) {
    const Body* body = context_.body(*global->value);
    value = body == nullptr ? build_.error(span) : body->code.expr;
  }
  if (const auto* text = value->try_as<TextExpr>()) {
    Ty own = text->type->args[0];
    if (inference_.is_unknown(type)) inference_.unify(type, text->type);
    if (inference_.shallow(type)->is(TypeKind::View)) {
      auto* step = build_.make<DerefPattern>(type, span);
      step->inner = pattern_of(value, inference_.shallow(type)->args[0], span);
      return step;
    }
    expect_pattern_type(
        type, type->is(TypeKind::Slice) && own->is(TypeKind::Array) ? types_.slice(own->args[0]) : own, span);
    auto* node = build_.make<TextPattern>(type, span);
    node->text = text->text;
    return node;
  }
  if (const auto* made = value->try_as<MakeExpr>(); made != nullptr && !made->type->is(TypeKind::Array)) {
    expect_pattern_type(type, made->type, span);
    llvm::SmallVector<PartsPattern::Part, 4> parts;
    for (const MakeExpr::Part& part : made->parts)
      parts.push_back({part.field, pattern_of(part.value, part.value->type, span)});
    auto* node = build_.make<PartsPattern>(type, span);
    node->variant = made->variant;
    node->parts = context_.arena.copy(parts);
    return node;
  }
  const LiteralExpr* literal = scalar_of(value, span);
  if (literal == nullptr || !expect_pattern_type(type, literal->type, span))
    return build_.make<WildPattern>(types_.error(), span);
  auto* node = build_.make<RangePattern>(type, span);
  // A float's bits are known only once its type is.
  final_checks_.emplace_back([node, literal] { node->low = node->high = literal->bits; });
  return node;
}

Pattern* Checker::check_range_pattern(const ast::RangePattern& syntax, Ty type) {
  std::array<const LiteralExpr*, 2> ends{};
  for (size_t i = 0; i < ends.size(); ++i) {
    Syntax* written = i == 0 ? syntax.low : syntax.high;
    if (written == nullptr) continue;
    ends[i] = scalar_of(check(*written, type), written->span);
    if (ends[i] == nullptr || !expect_pattern_type(type, ends[i]->type, written->span))
      return build_.make<WildPattern>(types_.error(), syntax.span);
  }
  auto* node = build_.make<RangePattern>(type, syntax.span);
  final_checks_.emplace_back(
      [this, node, ends, excludes_high = !syntax.is_inclusive && syntax.high != nullptr] {
        if (node->type->kind > TypeKind::Char) {
          error("bad-pattern", node->span, concat("a range cannot match ", quoted(node->type)));
          return;
        }
        constexpr double kInfinity = std::numeric_limits<double>::infinity();
        const ScalarRange all = node->type->is_float() ? ScalarRange{std::bit_cast<uint64_t>(-kInfinity),
                                                                     std::bit_cast<uint64_t>(kInfinity)}
                                                       : range_of(node->type);
        node->low = ends[0] == nullptr ? all.low : ends[0]->bits;
        node->high = ends[1] == nullptr ? all.high : ends[1]->bits;
        node->excludes_high = excludes_high && node->type->is_float();
        if (node->type->is_float()) return;
        // Counting from the type's least value orders signed and unsigned numbers alike.
        if (node->low - all.low > node->high - all.low || (excludes_high && node->low == node->high))
          error("bad-pattern", node->span, "this range is empty");
        if (excludes_high) --node->high;
      });
  return node;
}

}  // namespace tenure::sema
