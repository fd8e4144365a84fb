// The types that items declare.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include "base/text.h"
#include "sema/context.h"
#include "sema/names/type_resolver.h"
#include "sema/traits/queries.h"

namespace tenure::sema {

Ty Collector::self_type(const Item& item) {
  if (item.is<Adt>()) return context_.types.of_adt(item, params(item).identity);
  if (item.is<Trait>()) return params(item).identity[0];
  if (const auto* impl = item.try_as<Impl>()) return context_.impls.self_type(*impl);
  return item.parent == nullptr ? nullptr : self_type(*item.parent);
}

bool Collector::is_copy_as_declared(Ty type, const Item& scope) {
  if (type->is_unsized()) return false;
  if (type->kind <= TypeKind::Error) return true;
  return is_copy(context_, type, env_of(context_, scope));
}

/// Null unless `function` implements a trait's, which lends that parameter or copies it.
Ty Collector::type_lent_by_trait(const Function& function, size_t index) {
  const auto* impl = function.parent == nullptr ? nullptr : function.parent->try_as<Impl>();
  const Item* wanted =
      impl == nullptr || impl->trait == nullptr ? nullptr : impl->trait->member(function.name);
  if (wanted == nullptr || !wanted->is<Function>()) return nullptr;
  const List<ast::Param> written = wanted->as<Function>().decl().params;
  if (index >= written.size() || written[index].mode != Mode::Lent) return nullptr;
  llvm::SmallVector<Ty, 6> args(impl->args);
  llvm::append_range(args, generics(function).identity.drop_front(generics(function).inherited));
  return context_.types.substitute(signature(wanted->as<Function>()).params[index].type, args);
}

const Signature& Collector::signature(const Function& function) {
  if (function.cached_signature != nullptr) return *function.cached_signature;
  const ast::FunctionItem& decl = function.decl();
  const Generics& own = generics(function);
  TypeResolver resolver(context_, function, *function.module);

  llvm::SmallVector<Param, 6> params;
  llvm::SmallVector<std::pair<ast::Name, Ty>, 6> named;
  bool unboxes_self = false;
  for (const ast::Param& param : decl.params) {
    Ty type = param.type != nullptr ? resolver.resolve(*param.type) : self_type(function);
    if (type == nullptr) {
      context_.diagnostics.error("bad-item", param.span,
                                 "only a function in an `impl` or a trait can take `self`");
      type = context_.types.error();
    }
    const bool is_self = decl.has_self && params.empty();
    // A `dyn` dispatches on what its box holds, so a trait's `self: Box<Self>` takes that, and boxes it anew.
    const bool is_of_trait = is_self && function.parent != nullptr &&
                             (function.parent->is<Trait>() || function.parent->as<Impl>().trait != nullptr);
    if (is_of_trait && param.mode == Mode::Sink && builtin_of(type) == Builtin::Box &&
        type->args[0] == self_type(function)) {
      type = type->args[0];
      unboxes_self = true;
    }
    // `other: &Self` meets a trait's `other: Self`, and the body makes the view.
    const bool is_viewed = param.mode == Mode::Lent && type->is(TypeKind::View) && !type->is_exclusive() &&
                           type->args[0] == type_lent_by_trait(function, params.size());
    if (is_viewed) type = type->args[0];
    const bool is_copy =
        param.mode == Mode::Lent && !is_self && !is_viewed && is_copy_as_declared(type, function);
    params.push_back({is_copy ? Mode::Sink : param.mode, type});
    const auto* name = param.pattern->try_as<ast::NamePattern>();
    named.emplace_back(name == nullptr ? ast::Name() : name->name, type);
  }

  llvm::SmallVector<const ast::ImplType*, 1> hidden;
  find_impl_traits(decl.result, hidden);
  for (size_t i = 0; i < hidden.size(); ++i) {
    impl_trait_types_[hidden[i]] = context_.types.of_item(TypeKind::Opaque, function, own.identity, i);
  }
  llvm::SmallVector<List<Predicate>, 1> opaque_bounds;
  for (const ast::ImplType* type : hidden) {
    Predicates bounds;
    resolver.resolve_bounds(type->bounds, impl_trait_type(*type), bounds);
    opaque_bounds.push_back(context_.arena.copy(bounds));
  }

  function.cached_signature = context_.arena.make(
      Signature{.params = context_.arena.copy(params),
                .result = decl.result == nullptr ? context_.types.unit() : resolver.resolve(*decl.result),
                .contract = contract(decl.from, named),
                .opaque_bounds = context_.arena.copy(opaque_bounds),
                .unboxes_self = unboxes_self});
  return *function.cached_signature;
}

const Contract* Collector::contract(const ast::FromClause* clause, List<std::pair<ast::Name, Ty>> params) {
  if (clause == nullptr) return nullptr;
  llvm::SmallVector<Contract::Source, 2> sources;
  for (const ast::FromSource& source : clause->sources) {
    const ast::Name first = source.path.front();
    const auto* param =
        llvm::find_if(params, [&](const auto& each) { return each.first.symbol == first.symbol; });
    if (param == params.end()) {
      context_.diagnostics.error("unknown-name", first.span,
                                 concat("there is no parameter `", first.symbol, "`"));
      return nullptr;
    }
    context_.mentions.note(first.span, Local{first.symbol, param->first.span, param->second, 0});
    llvm::SmallVector<Projection, 2> path;
    Ty type = param->second;
    for (const ast::Name name : source.path.drop_front()) {
      for (; type->is(TypeKind::View) || builtin_of(type) == Builtin::Box; type = type->args[0]) {
        path.push_back({Projection::kDeref, type});
      }
      const std::optional<FieldInfo> field = find_field(context_, type, name.symbol);
      if (!field) {
        context_.diagnostics.error("unknown-name", name.span,
                                   concat("`", to_string(type), "` has no field `", name.symbol, "`"));
        return nullptr;
      }
      context_.mentions.note(name.span, field->decl, field->type);
      path.push_back({field->index, type});
      type = field->type;
    }
    sources.push_back(
        {static_cast<uint32_t>(param - params.begin()), context_.arena.copy(path), source.only_held});
  }
  return context_.arena.make(Contract{context_.arena.copy(sources), clause->span});
}

const Contract* Collector::intern(const Contract* contract) {
  if (contract == nullptr) return nullptr;
  const auto* same = llvm::find_if(type_contracts_, [&](const Contract* other) {
    return llvm::equal(contract->sources, other->sources,
                       [](const Contract::Source& a, const Contract::Source& b) {
                         return a.param == b.param && a.only_held == b.only_held &&
                                llvm::equal(a.path, b.path, [](const Projection& x, const Projection& y) {
                                  return x.field == y.field && x.base->kind == y.base->kind;
                                });
                       });
  });
  return same != type_contracts_.end() ? *same : type_contracts_.emplace_back(contract);
}

Args Collector::field_types(const Variant& variant) {
  if (variant.cached_fields.size() == variant.decl->fields.size()) return variant.cached_fields;
  TypeResolver resolver(context_, *variant.parent, *variant.module);
  llvm::SmallVector<Ty, 8> types;
  for (const ast::FieldDecl& field : variant.decl->fields) types.push_back(resolver.resolve(*field.type));
  return variant.cached_fields = context_.arena.copy(types);
}

Ty Collector::report_cycle(const Item& item) {
  context_.diagnostics
      .error("definition-cycle", item.span,
             concat("the ", describe(item), " `", item.name, "` is defined by itself"))
      .help(item.is<Alias>() ? "a recursive type must be a struct or an enum" : "");
  return context_.types.error();
}

Ty Collector::type_of(const Value& value) {
  if (value.cached_type != nullptr) return value.cached_type;
  if (!resolving_.insert(&value).second) return value.cached_type = report_cycle(value);
  return value.cached_type =
             TypeResolver(context_, value, *value.module).resolve(*value.syntax->as<ast::ValueItem>().type);
}

Ty Collector::type_of(const Alias& alias) {
  const ast::Type* written = alias.syntax->as<ast::AliasItem>().type;
  if (alias.cached_type != nullptr || written == nullptr) return alias.cached_type;
  if (!resolving_.insert(&alias).second) return alias.cached_type = report_cycle(alias);
  return alias.cached_type = TypeResolver(context_, alias, *alias.module).resolve(*written);
}

const Value& Collector::anonymous_constant(const ast::Expr& value, Ty type, const Item& scope,
                                           const Module& module) {
  ast::ValueItem syntax;
  syntax.span = value.span;
  syntax.type = nullptr;
  syntax.value = &value;
  Value constant;
  constant.name = Symbol("{constant}");
  constant.span = value.span;
  constant.is_library = scope.is_library;
  constant.syntax = context_.arena.make(syntax);
  constant.module = &module;
  constant.cached_type = type;
  const Item* parent = scope.is<Impl>() ? nullptr : scope.parent;
  if (parent != nullptr && params(*parent).params.empty()) constant.parent = parent;
  return *context_.arena.make(constant);
}

int64_t Collector::discriminant(const Variant& variant) {
  const Adt& adt = variant.parent->as<Adt>();
  auto is_written = [](const Variant* each) { return each->decl->discriminant != nullptr; };
  auto [entry, is_new] = discriminants_.try_emplace(&adt);
  if (!is_new || llvm::none_of(adt.variants, is_written))
    return entry->second.empty() ? variant.index : entry->second[variant.index];

  llvm::SmallVector<int64_t, 16> values;
  Ty type = context_.types.primitive(TypeKind::Isize);
  if (const ast::Attribute* repr = adt.attribute("repr"); repr != nullptr && !repr->arguments.empty()) {
    if (Ty named = context_.primitive_named(repr->arguments[0].key.symbol);
        named != nullptr && named->is_integer())
      type = named;
  }
  const unsigned bits = std::min(type->bits(), 64U) - (type->is_signed() ? 1 : 0);
  uint64_t next = 0;
  for (const Variant* each : adt.variants) {
    if (is_written(each)) {
      const Value& constant = anonymous_constant(*each->decl->discriminant, type, adt, *adt.module);
      next = static_cast<uint64_t>(context_.evaluate({&constant, {}}).value_or(next));
    } else if (!values.empty() && next - 1 == llvm::maxUIntN(bits)) {
      context_.diagnostics
          .error("bad-item", each->span,
                 concat("the value of `", each->name, "` does not fit in `", to_string(type), "`"))
          .help("it is one more than the variant before; give it a value, or the enum a wider `repr`");
    }
    values.push_back(static_cast<int64_t>(next++));
  }
  discriminants_[&adt] = context_.arena.copy(values);
  return values[variant.index];
}

std::optional<uint32_t> Collector::derefs_field(Ty type) {
  if (!type->is(TypeKind::Adt) || !type->item<Adt>().is_library || type->item<Adt>().is_enum)
    return std::nullopt;
  const List<ast::FieldDecl> fields = type->item<Adt>().variants[0]->decl->fields;
  for (uint32_t i = 0; i < fields.size(); ++i) {
    if (find_attribute(fields[i].attributes, "derefs") != nullptr) return i;
  }
  return std::nullopt;
}

Ty Collector::content_of(Ty type) {
  if (type->is(TypeKind::View)) return type->args[0];
  switch (builtin_of(type)) {
    case Builtin::None:
    case Builtin::WeakRc:
    case Builtin::WeakArc:
    case Builtin::Thread: return nullptr;
    case Builtin::Text: return context_.types.primitive(TypeKind::Str);
    case Builtin::Buffer:
    case Builtin::Deque:
    case Builtin::Inline: return context_.types.slice(type->args[0]);
    default: return type->args[0];
  }
}

}  // namespace tenure::sema
