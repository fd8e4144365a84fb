#include "sema/names/type_resolver.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/text.h"
#include "sema/names/left_out.h"
#include "sema/traits/inference.h"

namespace tenure::sema {

Ty TypeResolver::fail(std::string_view code, Span span, std::string message, std::string help) {
  context_.diagnostics.error(code, span, std::move(message)).help(std::move(help));
  return context_.types.error();
}

Ty TypeResolver::resolve(const ast::Type& syntax) {
  const llvm::SaveAndRestore in_type(is_in_type_, true);
  TypeTable& types = context_.types;
  switch (syntax.kind) {
    case ast::TypeKind::Path: return resolve_path(syntax.as<ast::PathType>().path);
    case ast::TypeKind::View: {
      const auto& view = syntax.as<ast::ViewType>();
      return types.view(resolve(*view.target), view.is_exclusive);
    }
    case ast::TypeKind::Raw: {
      const auto& raw = syntax.as<ast::RawType>();
      return types.get(TypeKind::Raw, resolve(*raw.target), raw.is_exclusive ? 1 : 0);
    }
    case ast::TypeKind::Tuple:
      return types.tuple(llvm::map_to_vector(syntax.as<ast::TupleType>().parts,
                                             [&](const ast::Type* part) { return resolve_sized(*part); }));
    case ast::TypeKind::Array: {
      const auto& array = syntax.as<ast::ArrayType>();
      Ty element = resolve_sized(*array.element);
      return array.length == nullptr ? types.slice(element)
                                     : types.array(element, resolve_constant(*array.length, types.usize()));
    }
    case ast::TypeKind::Fn: return resolve_signature(syntax.as<ast::FnType>(), TypeKind::FnPointer);
    case ast::TypeKind::Dyn: return resolve_dyn(syntax.as<ast::DynType>());
    case ast::TypeKind::Impl:
      if (Ty type = context_.collector.impl_trait_type(syntax)) return type;
      return fail("bad-type", syntax.span, "`impl Trait` can only stand in a function's parameters or result",
                  "use a type parameter, or `Box<dyn Trait>`");
    case ast::TypeKind::Never: return types.never();
    case ast::TypeKind::Infer:
      if (inference_ != nullptr) return inference_->fresh(syntax.span);
      return fail("bad-type", syntax.span, "an item's types are not inferred",
                  "write the type in place of `_`");
    case ast::TypeKind::Const: return fail("bad-type", syntax.span, "expected a type, found a value");
    case ast::TypeKind::Error: break;
  }
  return types.error();
}

Ty TypeResolver::resolve_sized(const ast::Type& syntax) {
  Ty type = resolve(syntax);
  if (is_sized(type)) return type;
  const std::string name = to_string(type);
  return fail("unsized", syntax.span,
              concat("the size of `", name, "` is not known, so it cannot be stored here"),
              concat("use a view, `&", name, "`, or an owner such as `",
                     type->is(TypeKind::Str) ? "String" : concat("Box<", name, ">"), "`"));
}

Ty TypeResolver::resolve_signature(const ast::FnType& syntax, TypeKind kind) {
  if (syntax.params.size() > kMaxFnTypeParams) {
    return fail("limit", syntax.span,
                concat("a function type may have at most ", kMaxFnTypeParams, " parameters"));
  }
  llvm::SmallVector<Ty, 4> parts;
  // A call's first operand is what is called.
  llvm::SmallVector<std::pair<ast::Name, Ty>, 4> operands(1);
  uint64_t value = (syntax.is_unsafe ? Type::kUnsafeFn : 0) | (syntax.has_c_abi ? Type::kCAbiFn : 0);
  for (const ast::FnType::Param& param : syntax.params) {
    value |= mode_bits(parts.size(), param.mode);
    parts.push_back(param.mode == Mode::Sink ? resolve_sized(*param.type) : resolve(*param.type));
    operands.emplace_back(param.name, parts.back());
  }
  if (kind == TypeKind::FnPointer)
    parts.push_back(syntax.result == nullptr ? context_.types.unit() : resolve_sized(*syntax.result));
  return context_.types.get(kind, parts, value,
                            context_.collector.intern(context_.collector.contract(syntax.from, operands)));
}

// Paths

const GenericParam* TypeResolver::find_param(Symbol name) const {
  for (const GenericParam* param : llvm::reverse(context_.collector.params(scope_).params)) {
    if (param->name == name) return param;
  }
  return nullptr;
}

Ty TypeResolver::resolve_path(const ast::Path& path) {
  const Prefix prefix = resolve_prefix(path, path.segments.size());
  if (prefix.type != nullptr) {
    if (!prefix.type->is(TypeKind::Param) || !prefix.type->param().is_const) return prefix.type;
    return fail("bad-type", path.span,
                concat("expected a type, found the constant `", prefix.type->param().name, "`"));
  }
  if (prefix.item == nullptr) return context_.types.error();
  // `use std::str;` does not hide the type `str`.
  if (Ty primitive = context_.primitive_named(prefix.item->name);
      primitive != nullptr && prefix.item->is<Module>())
    return primitive;
  const Symbol name = prefix.item->name;
  return fail("bad-type", path.span,
              concat("expected a type, found the ", describe(*prefix.item), " `", name, "`"),
              prefix.item->is<Trait>() ? concat("write `impl ", name, "` or `dyn ", name, "`") : "");
}

TypeResolver::Prefix TypeResolver::resolve_prefix(const ast::Path& path, size_t length) {
  Prefix prefix;
  size_t next = 0;
  if (path.self_type == nullptr) {
    prefix = first_segment(path.segments[next++]);
  } else if (path.as_trait != nullptr && length > 0) {
    prefix.type = resolve_qualified(path);
    ++next;
  } else {
    prefix.type = resolve(*path.self_type);
  }
  for (; next < length; ++next) {
    const ast::Segment& segment = path.segments[next];
    if (prefix.type != nullptr) {
      const bool is_of_self = next == 1 && path.segments[0].name.symbol == "Self";
      prefix.type = resolve_associated(prefix.type, segment.name, is_of_self);
    } else if (prefix.item == &context_.modules.library() &&
               context_.primitive_named(segment.name.symbol) != nullptr &&
               !context_.modules.member(*prefix.item, segment.name.symbol, Namespace::Types)) {
      // `std::i64::MAX` is the older spelling of `i64::MAX`.
      prefix = {.type = context_.primitive_named(segment.name.symbol)};
    } else if (prefix.item != nullptr) {
      const Item* member =
          context_.modules.expect_member(*prefix.item, segment.name, Namespace::Types, module_);
      prefix = member == nullptr ? Prefix() : of_item(*member, segment);
    }
  }
  return prefix;
}

TypeResolver::Prefix TypeResolver::first_segment(const ast::Segment& segment) {
  const Symbol name = segment.name.symbol;
  Ty type = nullptr;
  if (const GenericParam* param = find_param(name)) {
    context_.mentions.note(segment.name.span, *param);
    type = param->type;
  } else if (name == "Self") {
    type = context_.collector.self_type(scope_);
    if (type == nullptr)
      type = fail("unknown-name", segment.name.span,
                  "`Self` means something only in an `impl`, a trait or a type");
  } else if (const Found found = context_.modules.in_scope(module_, name, Namespace::Types)) {
    context_.mentions.note(segment.name.span, found.item);
    return found.item == nullptr ? Prefix() : of_item(*found.item, segment);
  } else {
    type = context_.primitive_named(name);
    if (type == nullptr) context_.modules.report_unknown(module_, segment.name, Namespace::Types);
  }
  if (type != nullptr && !segment.arguments.empty()) {
    type = fail("generic-arguments", segment.name.span, concat("`", name, "` takes no generic arguments"));
  }
  return {.type = type};
}

TypeResolver::Prefix TypeResolver::of_item(const Item& item, const ast::Segment& segment) {
  if (!item.is<Adt>() && !item.is<Alias>()) return {.item = &item};
  const Args args = resolve_arguments(item, &segment, {}, segment.name.span);
  if (item.is<Adt>()) return {.type = context_.types.of_adt(item, args)};
  Ty aliased = context_.collector.type_of(item.as<Alias>());
  return {.type = aliased == nullptr ? context_.types.error() : context_.types.substitute(aliased, args)};
}

Ty TypeResolver::resolve_qualified(const ast::Path& path) {
  const std::optional<Predicate> trait = resolve_trait(*path.as_trait, resolve(*path.self_type));
  if (!trait) return context_.types.error();
  const ast::Name name = path.segments[0].name;
  const std::optional<Predicate> owner = find_associated(*trait, name.symbol);
  if (!owner)
    return fail("unknown-name", name.span,
                concat("`", trait->trait->name, "` has no associated type `", name.symbol, "`"));
  return context_.types.of_item(TypeKind::Projection, *owner->associated, owner->args);
}

std::optional<Predicate> TypeResolver::find_associated(const Predicate& trait, Symbol name) {
  auto with_member = [&](Predicate candidate) -> std::optional<Predicate> {
    candidate.associated = candidate.trait->member(name);
    if (candidate.associated == nullptr || !candidate.associated->is<Alias>()) return std::nullopt;
    return candidate;
  };
  if (auto own = with_member(trait)) return own;
  Predicates all;
  context_.collector.elaborate({trait.trait, trait.args}, all);
  for (const Predicate& super : all) {
    if (auto inherited = with_member(super); inherited && super.args[0] == trait.args[0]) return inherited;
  }
  return std::nullopt;
}

Ty TypeResolver::resolve_associated(Ty subject, ast::Name name, bool is_of_self) {
  if (subject->has(Type::HasError)) return context_.types.error();
  Collector& collector = context_.collector;
  Predicates bounds;
  const Item& container = scope_.parent != nullptr ? *scope_.parent : scope_;
  if (const auto* impl = container.try_as<Impl>(); is_of_self && impl != nullptr && impl->trait != nullptr)
    bounds.push_back({impl->trait, impl->args});
  if (const auto* trait = container.try_as<Trait>())
    bounds.push_back({trait, collector.params(*trait).identity});
  llvm::append_range(bounds, collector.generics(scope_).predicates);
  if (subject->is(TypeKind::Projection)) {
    for (const Predicate& bound : collector.bounds_of(subject->item<Alias>()))
      bounds.push_back(collector.substitute(bound, subject->args));
  }
  for (const Predicate& bound : bounds) {
    if (bound.args[0] != subject) continue;
    if (const auto owner = find_associated(bound, name.symbol)) {
      context_.mentions.note(name.span, owner->associated);
      return context_.types.of_item(TypeKind::Projection, *owner->associated, owner->args);
    }
  }
  return fail(
      "unknown-name", name.span,
      concat("no bound gives `", to_string(subject), "` an associated type `", name.symbol, "`"),
      concat("add a bound, or name the trait: `<", to_string(subject), " as Trait>::", name.symbol, "`"));
}

// Generic arguments

Args TypeResolver::resolve_arguments(const Item& item, const ast::Segment* segment, Args inherited,
                                     Span span) {
  // Bounds narrow what a variable may become, so they must be known before one is made.
  const Generics& generics =
      inference_ != nullptr ? context_.collector.generics(item) : context_.collector.params(item);
  const List<GenericParam*> own = generics.params.drop_front(inherited.size());
  const List<const ast::Type*> written = segment == nullptr ? List<const ast::Type*>() : segment->arguments;
  const bool infers = inference_ != nullptr && !is_in_type_;
  bool is_miscounted = written.size() > own.size();
  llvm::SmallVector<Ty, 6> args(inherited);
  for (size_t i = 0; i < own.size(); ++i) {
    const GenericParam& param = *own[i];
    const ast::Type* fallback = param.syntax == nullptr ? nullptr : param.syntax->default_value;
    auto by_default = [&] {
      return context_.types.substitute(
          TypeResolver(context_, item, *item.module).resolve_argument(*fallback, item, param), args);
    };
    if (i < written.size()) {
      args.push_back(resolve_argument(*written[i], item, param));
    } else if (infers && (fallback == nullptr || written.empty())) {
      Ty variable = inference_->fresh_for(param, span);
      if (fallback != nullptr && item.is<Adt>()) inference_->prefer(variable, by_default());
      args.push_back(variable);
    } else if (fallback != nullptr) {
      args.push_back(by_default());
    } else {
      is_miscounted = true;
      args.push_back(context_.types.error());
    }
  }
  if (is_miscounted) {
    Diagnostic& error =
        context_.diagnostics.error("generic-arguments", span,
                                   concat("`", item.name, "` takes ", own.size(), " generic argument",
                                          own.size() == 1 ? "" : "s", ", but has ", written.size(), " here"));
    if (item.is_library) advise_on_left_out(error, item.name, item.name);
  }
  return context_.types.tuple(args)->args;
}

Ty TypeResolver::type_of_const_param(const GenericParam& param) { return resolve(*param.syntax->const_type); }

Ty TypeResolver::resolve_argument(const ast::Type& syntax, const Item& item, const GenericParam& param) {
  if (syntax.kind == ast::TypeKind::Infer && inference_ != nullptr)
    return inference_->fresh_for(param, syntax.span);
  if (!param.is_const)
    return param.may_be_unsized || item.is<Alias>() || item.is<Trait>() ? resolve(syntax)
                                                                        : resolve_sized(syntax);
  Ty type = TypeResolver(context_, item, *item.module).type_of_const_param(param);
  if (const auto* constant = syntax.try_as<ast::ConstType>()) return resolve_constant(*constant->value, type);
  if (const auto* path = syntax.try_as<ast::PathType>()) return resolve_named_constant(path->path, type);
  // A shape of one extent reads as a slice type.
  if (const auto* list = syntax.try_as<ast::ArrayType>(); list != nullptr && list->length == nullptr) {
    if (const auto* path = list->element->try_as<ast::PathType>())
      return context_.types.tuple(resolve_named_constant(path->path, context_.types.usize()));
    if (const auto* extent = list->element->try_as<ast::ConstType>())
      return context_.types.tuple(resolve_constant(*extent->value, context_.types.usize()));
  }
  return fail("bad-type", syntax.span, concat("expected a constant for `", param.name, "`, found a type"));
}

Ty TypeResolver::resolve_named_constant(const ast::Path& path, Ty type) {
  ast::PathExpr expr;
  expr.span = path.span;
  expr.path = path;
  return resolve_constant(*context_.arena.make(expr), type);
}

Ty TypeResolver::resolve_constant(const ast::Expr& syntax, Ty type) {
  TypeTable& types = context_.types;
  if (const auto* literal = syntax.try_as<ast::LiteralExpr>();
      literal != nullptr && literal->literal == ast::LiteralKind::Int && type == types.usize() &&
      literal->value <= INT64_MAX) {
    return types.constant(static_cast<uint64_t>(literal->value));
  }
  if (const auto* path = syntax.try_as<ast::PathExpr>(); path != nullptr && path->path.segments.size() == 1) {
    if (const GenericParam* param = find_param(path->path.segments[0].name.symbol);
        param != nullptr && param->is_const) {
      Ty own = type_of_const_param(*param);
      if (own == type || own->has(Type::HasError) || type->has(Type::HasError)) return param->type;
      return fail(
          "type-mismatch", syntax.span,
          concat("expected `", to_string(type), "`, but `", param->name, "` is a `", to_string(own), "`"));
    }
  }
  if (const auto* block = syntax.try_as<ast::BlockExpr>();
      block != nullptr && block->statements.empty() && block->result != nullptr) {
    return resolve_constant(*block->result, type);
  }
  if (syntax.kind == ast::ExprKind::Wild && inference_ != nullptr) return inference_->fresh(syntax.span);
  if (const auto* shape = syntax.try_as<ast::ArrayExpr>(); shape != nullptr && type->kind > TypeKind::Error) {
    return types.tuple(llvm::map_to_vector(
        shape->elements, [&](const ast::Expr* extent) { return resolve_constant(*extent, types.usize()); }));
  }
  if (type->kind > TypeKind::Char || type->is_float()) {
    return type->has(Type::HasError)
               ? type
               : fail("bad-type", syntax.span,
                      "a generic constant is an integer, a `bool`, a `char` or a list of extents");
  }
  const std::optional<Uint128> value =
      context_.evaluate({&context_.collector.anonymous_constant(syntax, type, scope_, module_), {}});
  return value ? types.constant(static_cast<uint64_t>(*value)) : types.error();
}

}  // namespace tenure::sema
