// Literals and the expressions that put values together.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/checker.h"

namespace tenure::sema {

Expr* Checker::check(Syntax& syntax, Ty hint) {
  if (hint != nullptr) hint = inference_.shallow(hint);
  Expr* expr = dispatch(syntax, hint);
  diverges_ |= inference_.shallow(expr->type)->is(TypeKind::Never);
  return expr;
}

Expr* Checker::dispatch(Syntax& syntax, Ty hint) {
  using Kind = ast::ExprKind;
  switch (syntax.kind) {
    case Kind::Literal: return check_literal(syntax.as<ast::LiteralExpr>(), hint);
    case Kind::Format: return check_format(syntax.as<ast::FormatExpr>());
    case Kind::Path: return check_path(syntax.as<ast::PathExpr>().path, hint);
    case Kind::Unary: return check_unary(syntax.as<ast::UnaryExpr>(), hint);
    case Kind::View: return check_view(syntax.as<ast::ViewExpr>(), hint);
    case Kind::Binary: return check_binary(syntax.as<ast::BinaryExpr>());
    case Kind::Assign: return check_assign(syntax.as<ast::AssignExpr>());
    case Kind::Cast: return check_cast(syntax.as<ast::CastExpr>());
    case Kind::Is:
      return check_matches(*syntax.as<ast::IsExpr>().operand, *syntax.as<ast::IsExpr>().pattern, false,
                           syntax.span);
    case Kind::Let:
      return check_matches(*syntax.as<ast::LetExpr>().operand, *syntax.as<ast::LetExpr>().pattern, true,
                           syntax.span);
    case Kind::Range: return check_range(syntax.as<ast::RangeExpr>(), hint);
    case Kind::Call: return check_call(syntax.as<ast::CallExpr>(), hint);
    case Kind::MethodCall: return check_method_call(syntax.as<ast::MethodCallExpr>(), hint);
    case Kind::Field: return check_field(syntax.as<ast::FieldExpr>());
    case Kind::Index: return check_index(syntax.as<ast::IndexExpr>());
    case Kind::Try: return check_try(syntax.as<ast::TryExpr>());
    case Kind::Tuple: return check_tuple(syntax.as<ast::TupleExpr>(), hint);
    case Kind::Array: return check_array(syntax.as<ast::ArrayExpr>(), hint);
    case Kind::Repeat: return check_repeat(syntax.as<ast::RepeatExpr>(), hint);
    case Kind::Struct: return check_struct(syntax.as<ast::StructExpr>(), hint);
    case Kind::Closure: return check_closure(syntax.as<ast::ClosureExpr>(), hint);
    case Kind::Block: {
      const auto& block = syntax.as<ast::BlockExpr>();
      return block.flavor == ast::BlockFlavor::Const ? check_const_block(block, hint)
                                                     : check_block(block, hint);
    }
    case Kind::If: return check_if(syntax.as<ast::IfExpr>(), hint);
    case Kind::Match: return check_match(syntax.as<ast::MatchExpr>(), hint);
    case Kind::Loop: return check_loop(syntax.as<ast::LoopExpr>(), hint);
    case Kind::While: return check_while(syntax.as<ast::WhileExpr>());
    case Kind::For: return check_for(syntax.as<ast::ForExpr>());
    case Kind::Break: return check_break(syntax.as<ast::BreakExpr>());
    case Kind::Continue: return check_continue(syntax.as<ast::ContinueExpr>());
    case Kind::Return: return check_return(syntax.as<ast::ReturnExpr>());
    case Kind::Wild:
      error("bad-expression", syntax.span,
            "`_` has no value; it can only stand on the left of an assignment");
      break;
    case Kind::Error: break;
  }
  return build_.error(syntax.span);
}

Expr* Checker::check_literal(const ast::LiteralExpr& syntax, Ty hint, bool is_negated) {
  const Span span = syntax.span;
  Ty byte = types_.primitive(TypeKind::U8);
  switch (syntax.literal) {
    case ast::LiteralKind::Bool: return build_.literal(syntax.value, types_.boolean(), span);
    case ast::LiteralKind::Char: return build_.literal(syntax.value, types_.primitive(TypeKind::Char), span);
    case ast::LiteralKind::Byte: return build_.literal(syntax.value, byte, span);
    case ast::LiteralKind::Text: return build_.text(syntax.text, span);
    case ast::LiteralKind::Bytes: {
      Expr* bytes = build_.text(syntax.text, span);
      bytes->type = types_.view(types_.array(byte, types_.constant(syntax.text.size())));
      return bytes;
    }
    case ast::LiteralKind::CText: {
      Expr* bytes = build_.text(context_.arena.copy_text(concat(syntax.text, '\0')), span);
      bytes->type = types_.view(types_.of_adt(context_.library_item("ffi::CStr"), {}));
      return bytes;
    }
    case ast::LiteralKind::Int:
    case ast::LiteralKind::Float: break;
  }
  const bool is_float = syntax.literal == ast::LiteralKind::Float;
  const NumberSet numbers = is_float ? kFloats : kIntegers;
  auto is_suitable = [&](Ty type) {
    return type != nullptr && type->kind <= TypeKind::F64 && (inference_.numbers_of(type) & numbers) != 0;
  };
  Ty type = syntax.suffix.empty() ? hint : context_.primitive_named(syntax.suffix);
  if (!syntax.suffix.empty() && !is_suitable(type)) {
    error("bad-expression", span, concat("`", syntax.suffix, "` is not a suffix for this number"));
    return build_.error(span);
  }
  auto& literal = build_
                      .literal(is_negated ? -syntax.value : syntax.value,
                               is_suitable(type) ? type : inference_.fresh(span, numbers), span)
                      ->as<LiteralExpr>();
  if (is_float) literal.digits = syntax.text;
  numbers_.push_back({&literal, is_negated});
  return &literal;
}

/// A part of a tuple or an array: converted to the hint if it can be.
Expr* Checker::check_element(Syntax& syntax, Ty hint) {
  Expr* element = check(syntax, hint);
  Expr* converted = hint == nullptr || inference_.is_unknown(inference_.shallow(hint))
                        ? nullptr
                        : try_coerce(element, hint, element->is<LiteralExpr>());
  return converted != nullptr ? converted : as_value(element);
}

Expr* Checker::check_tuple(const ast::TupleExpr& syntax, Ty hint) {
  const bool has_hints =
      hint != nullptr && hint->is(TypeKind::Tuple) && hint->args.size() == syntax.parts.size();
  llvm::SmallVector<Expr*, 4> parts;
  llvm::SmallVector<Ty, 4> types;
  for (Syntax* part : syntax.parts) {
    Ty part_hint = has_hints ? hint->args[parts.size()] : nullptr;
    parts.push_back(check_element(*part, part_hint));
    types.push_back(parts.back()->type->is(TypeKind::Never) && has_hints ? part_hint : parts.back()->type);
  }
  return build_.construct(types_.tuple(types), 0, parts, syntax.span);
}

Ty Checker::element_hint(Ty hint) {
  if (hint != nullptr && hint->is(TypeKind::View)) hint = inference_.shallow(hint->args[0]);
  return hint != nullptr && (hint->is(TypeKind::Array) || hint->is(TypeKind::Slice)) ? hint->args[0]
                                                                                     : nullptr;
}

Expr* Checker::check_array(const ast::ArrayExpr& syntax, Ty hint) {
  std::vector<Expr*> elements(syntax.elements.size());
  Merge merged{.hint = element_hint(hint)};
  for (size_t i = 0; i < elements.size(); ++i) {
    elements[i] = check(*syntax.elements[i], merged.type != nullptr ? merged.type : merged.hint);
    merge(merged, elements[i]);
  }
  Ty element = merged.type != nullptr   ? merged.type
               : merged.hint != nullptr ? merged.hint
                                        : inference_.fresh(syntax.span, 0, true);
  return build_.construct(types_.array(element, types_.constant(elements.size())), 0, elements, syntax.span);
}

Expr* Checker::check_repeat(const ast::RepeatExpr& syntax, Ty hint) {
  Expr* element = check_element(*syntax.element, element_hint(hint));
  if (const auto* path = syntax.count->try_as<ast::PathExpr>();
      path != nullptr && find_local(path->path) != nullptr) {
    error("bad-expression", syntax.count->span, "an array's length must be a constant")
        .help("use `Vec::filled(value, count)`");
    return build_.error(syntax.span);
  }
  Ty length = resolver().resolve_constant(*syntax.count, types_.usize());
  Ty type = types_.array(element->type, length);
  // A constant is made afresh for each element, so it need not be `Copy`.
  const auto* block = syntax.element->try_as<ast::BlockExpr>();
  const bool is_constant = (block != nullptr && block->flavor == ast::BlockFlavor::Const) ||
                           (element->is<GlobalExpr>() && !element->as<GlobalExpr>().value->is_static) ||
                           (element->is<MakeExpr>() && element->as<MakeExpr>().parts.empty()) ||
                           (element->is<CallExpr>() && element->as<CallExpr>().arguments.empty());
  if (is_constant && !is_copy(element->type)) {
    Expr* make = wrap_call({types_.get(TypeKind::Params, types_.usize()), element->type}, false, syntax.span,
                           [&](List<Given>) { return element; });
    const Item& from_fn = context_.library_item("array::from_fn");
    return coerce(call_named({&from_fn, inference_.fresh_args(from_fn, syntax.span)}, {{.checked = make}},
                             type, syntax.span),
                  type);
  }
  require(context_.trait(Known::Copy), element->type, syntax.element->span);
  auto* node = build_.make<RepeatExpr>(type, syntax.span);
  node->element = element;
  return node;
}

Expr* Checker::check_range(const ast::RangeExpr& syntax, Ty hint) {
  llvm::SmallVector<Expr*, 2> bounds;
  Ty bound_hint =
      hint != nullptr && hint->is(TypeKind::Adt) && hint->args.size() == 1 ? hint->args[0] : nullptr;
  for (Syntax* written : {syntax.low, syntax.high}) {
    if (written == nullptr) continue;
    Expr* bound = check(*written, bounds.empty() ? bound_hint : bounds[0]->type);
    Expr* target = settled(bound->type)->is(TypeKind::View) ? peel_views(bound) : bound;
    bound = is_scalar(settled(target->type)) ? target : as_value(bound);
    bounds.push_back(bounds.empty() ? bound : coerce(bound, bounds[0]->type));
  }
  const Args args = bounds.empty() ? Args() : types_.tuple(bounds[0]->type)->args;
  if (syntax.is_inclusive && bounds.size() == 2) {
    return call_named({&context_.known(Known::RangeInclusiveNew), args},
                      {{.checked = bounds[0]}, {.checked = bounds[1]}}, nullptr, syntax.span);
  }
  const Known kind = bounds.size() == 2       ? Known::Range
                     : bounds.empty()         ? Known::RangeFull
                     : syntax.high == nullptr ? Known::RangeFrom
                     : syntax.is_inclusive    ? Known::RangeToInclusive
                                              : Known::RangeTo;
  return build_.construct(types_.of_item(TypeKind::Adt, context_.known(kind), args), 0, bounds, syntax.span);
}

Expr* Checker::check_struct(const ast::StructExpr& syntax, Ty hint) {
  const Named named = resolve_variant(syntax.path);
  if (named.item == nullptr) {
    for (const ast::StructExpr::Field& field : syntax.fields) check(*field.value, types_.error());
    return build_.error(syntax.span);
  }
  const auto& variant = named.item->as<Variant>();
  Ty type = type_of_variant(named);
  require_bounds(*variant.parent, named.args, syntax.path.span);

  llvm::SmallVector<MakeExpr::Part, 8> parts;
  llvm::SmallVector<bool, 16> is_given(variant.decl->fields.size());
  bool are_names_sound = true;
  for (const ast::StructExpr::Field& field : syntax.fields) {
    const std::optional<uint32_t> index = expect_field(variant, field.name);
    if (index && std::exchange(is_given[*index], true))
      error("duplicate-name", field.name.span, concat("`", field.name.symbol, "` is given twice"));
    are_names_sound &= index.has_value();
    Ty declared = index ? field_type(named, *index, field.name.span) : types_.error();
    Expr* value = check_element(*field.value, hint_through(declared, type, hint));
    parts.push_back({index.value_or(0), coerce(adapt_callable(value, {Mode::Sink, declared}), declared)});
  }
  llvm::SmallVector<uint32_t, 8> missing;
  std::string names;
  for (uint32_t i = 0; i < is_given.size(); ++i) {
    if (is_given[i]) continue;
    missing.push_back(i);
    names += concat(names.empty() ? "`" : ", `", variant.decl->fields[i].name.symbol, "`");
  }
  auto* made = build_.make<MakeExpr>(type, syntax.span);
  made->variant = variant.index;
  made->parts = context_.arena.copy(parts);
  if (syntax.base != nullptr) return complete_from_base(made, *syntax.base, variant, missing);
  if (!missing.empty() && are_names_sound)
    error("missing-field", syntax.path.span, concat("this `", variant.name, "` lacks ", names));
  return made;
}

/// `S { a: x, ..base }` is `match x { a => match base { S { b, .. } => S { a, b } } }`.
Expr* Checker::complete_from_base(Expr* made, Syntax& base_syntax, const Variant& variant,
                                  List<uint32_t> missing) {
  const Span span = base_syntax.span;
  if (variant.parent->as<Adt>().is_enum) {
    error("bad-expression", span, "only a struct can be completed with `..`");
    return build_.error(span);
  }
  Expr* base = check(base_syntax, made->type);
  Expr* reached = try_reach(base, made->type, false);
  base = reached != nullptr ? reached : mismatch(base, made->type);

  auto& make = made->as<MakeExpr>();
  llvm::SmallVector<MakeExpr::Part, 8> parts(make.parts);
  llvm::SmallVector<Stmt, 8> evaluated;
  llvm::SmallVector<PartsPattern::Part, 8> taken;
  for (MakeExpr::Part& part : parts) {
    Local* value = build_.temporary(part.value->type, part.value->span);
    evaluated.push_back(build_.let(value, part.value));
    part.value = build_.use(value, value->span);
  }
  for (const uint32_t index : missing) {
    expect_field(variant, {variant.decl->fields[index].name.symbol, span});
    Local* value = build_.temporary(field_type({&variant, made->type->args}, index, span), span);
    taken.push_back({index, build_.bind(value)});
    parts.push_back({index, build_.use(value, span)});
  }
  make.parts = context_.arena.copy(parts);
  auto* pattern = build_.make<PartsPattern>(made->type, span);
  pattern->parts = context_.arena.copy(taken);
  return build_.sequence(
      evaluated,
      build_.match(MatchExpr::Origin::Try, base, {{pattern, nullptr, made}}, made->type, made->span),
      made->span);
}

}  // namespace tenure::sema
