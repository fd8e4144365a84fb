// Patterns that compare with literals and constants.

#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/check/exhaustiveness.h"
#include "sema/traits/queries.h"

namespace tenure::sema {

/// The `const` that `value` names, if it does and no generic parameter has a say in it.
std::optional<Callee> Checker::constant_of(const Expr* value) {
  if (const auto* global = value->try_as<GlobalExpr>(); global != nullptr && !global->value->is_static)
    return Callee{global->value, {}};
  const auto* call = value->try_as<CallExpr>();
  if (call == nullptr || !call->callee.item->is<Value>()) return std::nullopt;
  obligations_.settle();
  const Args args = inference_.resolve(call->callee.args);
  if (types_.tuple(args)->has(Type::HasParam | Type::HasVariable)) return std::nullopt;
  const Target target = resolve_callee(context_, {call->callee.item, args}, nullptr);
  return target.kind == Target::Kind::Item ? std::optional(Callee{target.item, target.args}) : std::nullopt;
}

/// The literal that a scalar constant comes to; null after an error.
const LiteralExpr* Checker::scalar_of(const Expr* value, Span span) {
  if (value->type->has(Type::HasError)) return nullptr;
  if (value->is<LiteralExpr>()) return &value->as<LiteralExpr>();
  const std::optional<Callee> constant = constant_of(value);
  if (!constant || !is_scalar(settled(value->type))) {
    error("bad-pattern", span, "a pattern needs a literal here, or a constant made of numbers and texts")
        .help("bind a name, and compare it in a guard");
    return nullptr;
  }
  const std::optional<Uint128> bits = context_.evaluate(*constant);
  return bits ? &build_.literal(*bits, value->type, span)->as<LiteralExpr>() : nullptr;
}

/// The expression of literals that gives this value; null if there is none.
Expr* Checker::spell(const Evaluated& value, Ty type, Span span) {
  if (type->kind <= TypeKind::Char) return build_.literal(value.bits, type, span);
  if (type->is(TypeKind::View)) {
    Ty target = type->args[0];
    if (!target->is(TypeKind::Str) && (target->kind < TypeKind::Array || target->kind > TypeKind::Slice ||
                                       !target->args[0]->is(TypeKind::U8)))
      return nullptr;
    std::string bytes;
    for (const Evaluated& byte : value.parts[0].parts) bytes += static_cast<char>(byte.bits);
    Expr* text = build_.text(context_.arena.copy_text(bytes), span);
    text->type = type;
    return text;
  }
  if (!type->is(TypeKind::Adt) && !type->is(TypeKind::Tuple) && !type->is(TypeKind::Array)) return nullptr;
  const auto variant = static_cast<uint32_t>(value.bits);
  llvm::SmallVector<Expr*, 4> parts;
  for (const auto [index, part] : llvm::enumerate(value.parts)) {
    Ty own = type->is(TypeKind::Adt)
                 ? field_type({type->item<Adt>().variants[variant], type->args}, index, span)
                 : type->args[type->is(TypeKind::Array) ? 0 : index];
    parts.push_back(spell(part, inference_.resolve(own), span));
  }
  return llvm::is_contained(parts, nullptr) ? nullptr : build_.construct(type, variant, parts, span);
}

Pattern* Checker::check_value_pattern(Syntax& syntax, Ty type) {
  const auto* path = syntax.try_as<ast::PathExpr>();
  if (path == nullptr || path->path.segments.size() == 1)
    return pattern_of(check(syntax, type), type, syntax.span);
  const Named named = resolve_value(path->path);
  const auto* variant = named.item == nullptr ? nullptr : named.item->try_as<Variant>();
  if (variant == nullptr || variant->decl->shape == ast::VariantShape::Unit)
    return pattern_of(use_named(named, type, syntax.span), type, syntax.span);
  const std::string rest = variant->decl->shape == ast::VariantShape::Tuple ? "(..)" : " { .. }";
  error("bad-pattern", syntax.span, concat("`", variant->name, "` has fields, which this pattern leaves out"))
      .help(concat("write `", context_.sources.text(syntax.span), rest, "`"))
      .fix({syntax.span.end, syntax.span.end}, rest);
  return build_.make<WildPattern>(types_.error(), syntax.span);
}

Pattern* Checker::pattern_of(const Expr* value, Ty type, Span span) {
  type = settled(type);
  if (const std::optional<Callee> constant = constant_of(value)) {
    Ty own = inference_.resolve(value->type);
    const bool is_plain = !own->has(Type::HasFnType) && !needs_drop(context_, own, nullptr);
    const std::optional<Evaluated> whole = is_plain ? context_.evaluate_whole(*constant) : std::nullopt;
    if (!whole && context_.diagnostics.has_errors()) return build_.make<WildPattern>(types_.error(), span);
    if (const Expr* spelled = whole ? spell(*whole, own, span) : nullptr) {
      value = spelled;
    } else if (const Body* body = context_.body(*constant->item);
               body != nullptr && constant->args.empty() && !is_scalar(own)) {
      // Such as the `None` of an `Option<String>`.
      value = body->code.expr;
    }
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
  if (const auto* made = value->try_as<MakeExpr>(); made != nullptr && made->type->is(TypeKind::Array)) {
    expect_pattern_type(type, made->type, span);
    auto* node = build_.make<SlicePattern>(type, span);
    node->before = context_.arena.copy(llvm::map_to_vector(made->parts, [&](const MakeExpr::Part& part) {
      return pattern_of(part.value, part.value->type, span);
    }));
    return node;
  }
  if (const auto* made = value->try_as<MakeExpr>()) {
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
