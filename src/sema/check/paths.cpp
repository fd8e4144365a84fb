// Paths that name values.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/names/suggest.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

bool is_literal(const ast::Expr* value) {
  if (const auto* negated = value->try_as<ast::UnaryExpr>()) value = negated->operand;
  return value->is<ast::LiteralExpr>();
}

}  // namespace

Local* Checker::find_local(const ast::Path& path) {
  return path.self_type == nullptr && path.segments.size() == 1 ? locals_.lookup(path.segments[0].name.symbol)
                                                                : nullptr;
}

Expr* Checker::check_path(const ast::Path& path, Ty hint) {
  if (Local* local = find_local(path)) {
    context_.mentions.note(path.span, *local);
    return build_.use(local, path.span);
  }
  const GenericParam* param = path.segments.size() == 1 && path.self_type == nullptr
                                  ? resolver().find_param(path.segments[0].name.symbol)
                                  : nullptr;
  if (param != nullptr && param->is_const) {
    context_.mentions.note(path.span, *param);
    auto* node = build_.make<ConstParamExpr>(resolver().type_of_const_param(*param), path.span);
    node->param = param->type;
    return node;
  }
  return use_named(resolve_value(path), hint, path.span);
}

Expr* Checker::use_named(const Named& named, Ty hint, Span span) {
  if (named.item == nullptr) return build_.error(span);
  if (Expr* place = use_foreign_variable(*named.item, span)) return place;
  if (const auto* value = named.item->try_as<Value>()) return use_value(*value, named.args, span);
  const auto* variant = named.item->try_as<Variant>();
  if (variant == nullptr || variant->decl->shape == ast::VariantShape::Tuple)
    return function_as_value(named, hint, span);
  if (variant->decl->shape == ast::VariantShape::Named) {
    error("bad-expression", span, concat("`", variant->name, "` has named fields"))
        .help(concat("write `", variant->name, " { … }`"));
    return build_.error(span);
  }
  if (variant->parent->as<Adt>().builtin != Builtin::None) {
    error("private", span, concat("a `", variant->name, "` is made by its functions, such as `new`"));
    return build_.error(span);
  }
  return build_.construct(type_of_variant(named), variant->index, {}, span);
}

Expr* Checker::use_foreign_variable(const Item& item, Span span) {
  const auto* function = item.try_as<Function>();
  if (function == nullptr || !function->decl().is_variable) return nullptr;
  require_unsafe(span, concat("using C's variable `", item.name, "`"));
  Ty address = normalize(context_.collector.signature(*function).result, span);
  if (!address->is(TypeKind::Raw)) return build_.error(span);
  return build_.deref(build_.call({&item, {}}, {}, address, span), address->args[0]);
}

Expr* Checker::use_value(const Value& value, Args args, Span span) {
  Ty type = normalize(types_.substitute(context_.collector.type_of(value), args), span);
  if (!args.empty()) {
    require_bounds(value, args, span);
    return build_.call({&value, args}, {}, type, span);
  }
  Syntax* written = value.syntax->as<ast::ValueItem>().value;
  if (!value.is_static && written != nullptr && is_literal(written)) {
    const Body* body = context_.body(value);
    if (body == nullptr) return build_.error(span);
    if (const auto* literal = body->code.expr->try_as<LiteralExpr>())
      return build_.literal(literal->bits, type, span);
    if (const auto* text = body->code.expr->try_as<TextExpr>()) {
      Expr* copy = build_.text(text->text, span);
      copy->type = type;
      return copy;
    }
  }
  auto* node = build_.make<GlobalExpr>(type, span);
  node->value = &value;
  return node;
}

Checker::Named Checker::with_own_arguments(const Item& item, Args inherited, const ast::Segment& segment) {
  const Span span = segment.name.span;
  context_.mentions.note(span, &item);
  const Item& generic = item.is<Variant>() ? *item.parent : item;
  const Args args =
      normalize(types_.tuple(resolver().resolve_arguments(generic, &segment, inherited, span)), span)->args;
  return {item.is<Adt>() ? item.as<Adt>().variants[0] : &item, args};
}

Checker::Named Checker::resolve_value(const ast::Path& path) {
  const ast::Segment& last = path.segments.back();
  const ast::Name name = last.name;
  Modules& modules = context_.modules;
  if (path.self_type == nullptr && path.segments.size() == 1) {
    if (name.symbol == "Self") return resolve_variant(path);
    const Found found = modules.in_scope(*module_, name.symbol, Namespace::Values);
    if (found) return found.item == nullptr ? Named() : with_own_arguments(*found.item, {}, last);
    report_unknown_value(name);
    return {};
  }

  std::optional<Predicate> trait;
  if (path.as_trait != nullptr && path.segments.size() == 1) {
    trait = resolver().resolve_trait(*path.as_trait, resolve_type(*path.self_type));
    if (!trait) return {};
  } else {
    const TypeResolver::Prefix prefix = resolver().resolve_prefix(path, path.segments.size() - 1);
    if (prefix.type != nullptr) return resolve_on_type(normalize(prefix.type, path.span), last);
    if (prefix.item == nullptr) return {};
    if (!prefix.item->is<Trait>()) {
      // After `use std::f64;`, `f64::MAX` still means the type's.
      Ty primitive = context_.primitive_named(prefix.item->name);
      if (primitive != nullptr && !modules.member(*prefix.item, name.symbol, Namespace::Values))
        return resolve_on_type(primitive, last);
      const Item* member = modules.expect_member(*prefix.item, name, Namespace::Values, *module_);
      return member == nullptr ? Named() : with_own_arguments(*member, {}, last);
    }
    const ast::Segment& segment = path.segments[path.segments.size() - 2];
    trait = Predicate{
        &prefix.item->as<Trait>(),
        resolver().resolve_arguments(*prefix.item, &segment, inference_.fresh(name.span), name.span)};
  }
  Predicates implied;
  context_.collector.elaborate(*trait, implied);
  for (const Predicate& each : implied) {
    const Item* member = each.trait->member(name.symbol);
    if (member != nullptr && !member->is<Alias>()) return with_own_arguments(*member, each.args, last);
  }
  error("unknown-name", name.span, concat("the trait `", trait->trait->name, "` has no `", name.symbol, "`"));
  return {};
}

void Checker::report_unknown_value(ast::Name name) {
  if (name.symbol == "self") {
    error("unknown-name", name.span, "this function has no `self`")
        .help("a method's first parameter is `self`, `inout self` or `sink self`");
    return;
  }
  if (const Item* type = context_.modules.in_scope(*module_, name.symbol, Namespace::Types).item) {
    const bool is_struct = type->is<Adt>() && !type->as<Adt>().is_enum;
    error("bad-expression", name.span,
          concat("expected a value, found the ", describe(*type), " `", name.symbol, "`"))
        .help(concat(is_struct ? concat("make one with `", name.symbol, " { … }`; ") : "",
                     "what belongs to it is reached with `", name.symbol, "::`"));
    return;
  }
  llvm::SmallVector<Symbol, 16> names;
  for (const auto& [local_name, local] : locals_) names.push_back(local == nullptr ? Symbol() : local_name);
  Diagnostic& diagnostic = context_.modules.report_unknown(*module_, name, Namespace::Values, names);
  Ty self = context_.collector.self_type(owner_);
  const Item* member = self == nullptr ? nullptr : find_inherent(self, name.symbol, false);
  if (member != nullptr || (self != nullptr && find_field(context_, self, name.symbol))) {
    const bool takes_self =
        member == nullptr || (member->is<Function>() && member->as<Function>().decl().has_self);
    const std::string spelling = concat(takes_self ? "self." : "Self::", name.symbol);
    diagnostic.fixes.clear();
    diagnostic.help(concat("write `", spelling, "`")).fix(name.span, spelling);
  } else if (owner_.module->outer != nullptr && diagnostic.cure.empty()) {
    diagnostic.help("an item inside a function cannot use that function's variables; a closure can");
  }
}

Checker::Named Checker::resolve_on_type(Ty type, const ast::Segment& segment) {
  type = known(type, segment.name.span);
  if (type->has(Type::HasError)) return {};
  if (type->is(TypeKind::Adt)) {
    if (const Item* variant =
            context_.modules.member(type->item<Adt>(), segment.name.symbol, Namespace::Values).item) {
      context_.mentions.note(segment.name.span, variant);
      if (!segment.arguments.empty())
        inference_.unify(with_own_arguments(*variant, {}, segment).args, type->args);
      return {variant, type->args};
    }
  }
  for (const bool from_any_trait : {false, true}) {
    const Member member = find_member(type, segment.name.symbol, false, from_any_trait);
    if (member.item != nullptr) return instantiate_member(member, type, segment);
  }
  // `String::len` and `Vec::len` are methods of what those types dereference to.
  if (Ty content = context_.collector.content_of(type)) {
    const Member member = find_member(inference_.shallow(content), segment.name.symbol, true, false);
    if (member.item != nullptr && !inference_.is_unknown(inference_.shallow(content)))
      return instantiate_member(member, content, segment);
  }
  report_no_member(type, segment.name, false);
  return {};
}

Checker::Named Checker::resolve_variant(const ast::Path& path) {
  const ast::Segment& last = path.segments.back();
  TypeResolver::Prefix prefix;
  if (path.segments.size() > 1) prefix = resolver().resolve_prefix(path, path.segments.size() - 1);
  if (path.segments.size() > 1 && prefix.type == nullptr && prefix.item == nullptr) return {};
  if (prefix.type != nullptr && prefix.type->is(TypeKind::Adt) && prefix.type->item<Adt>().is_enum) {
    const Item* variant =
        context_.modules.expect_member(prefix.type->item<Adt>(), last.name, Namespace::Types, *module_);
    return {variant, normalize(prefix.type, path.span)->args};
  }
  prefix = resolver().resolve_prefix(path, path.segments.size());
  if (prefix.item != nullptr && prefix.item->is<Variant>()) return with_own_arguments(*prefix.item, {}, last);
  Ty type = prefix.type == nullptr ? nullptr : settled(normalize(prefix.type, path.span));
  if (type != nullptr && type->is(TypeKind::Adt) && !type->item<Adt>().is_enum &&
      builtin_of(type) == Builtin::None) {
    return {type->item<Adt>().variants[0], type->args};
  }
  if (prefix.item != nullptr || (type != nullptr && !type->has(Type::HasError))) {
    error("bad-expression", path.span, concat("`", last.name.symbol, "` is not a struct or a variant"));
  }
  return {};
}

Ty Checker::field_type(const Named& variant, uint32_t field, Span span) {
  return normalize(
      types_.substitute(context_.collector.field_types(variant.item->as<Variant>())[field], variant.args),
      span);
}

bool Checker::is_visible(const Variant& variant, const ast::FieldDecl& field) {
  return variant.parent->as<Adt>().is_enum ||
         Modules::is_visible(field.visibility, *variant.module, *module_);
}

std::optional<uint32_t> Checker::expect_field(const Variant& variant, ast::Name name) {
  const List<ast::FieldDecl> fields = variant.decl->fields;
  const auto* field =
      llvm::find_if(fields, [&](const ast::FieldDecl& each) { return each.name.symbol == name.symbol; });
  if (field == fields.end()) {
    context_.mentions.note({.span = name.span, .container = &variant});
    Suggestion suggestion(name);
    for (const ast::FieldDecl& each : fields) suggestion.consider(each.name.symbol);
    suggestion.offer(
        error("unknown-name", name.span, concat("`", variant.name, "` has no field `", name.symbol, "`")));
    return std::nullopt;
  }
  context_.mentions.note(name.span, field);
  if (!is_visible(variant, *field)) {
    Diagnostic& diagnostic =
        error("private", name.span,
              concat("the field `", name.symbol, "` of `", variant.name, "` is private to its file"));
    if (!variant.is_library) diagnostic.label(field->name.span, "declared here").help("mark it `pub`");
  }
  return field - fields.begin();
}

}  // namespace tenure::sema
