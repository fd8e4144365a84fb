// The generic parameters of items, and their bounds.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/context.h"
#include "sema/names/type_resolver.h"

namespace tenure::sema {
namespace {

using ImplTraits = llvm::SmallVector<const ast::ImplType*, 2>;

void find_in_path(const ast::Path& path, llvm::SmallVectorImpl<const ast::ImplType*>& out) {
  for (const ast::Segment& segment : path.segments) {
    for (const ast::Type* argument : segment.arguments) find_impl_traits(argument, out);
    for (const ast::AssociatedBinding& binding : segment.bindings) {
      if (!binding.is_bound) find_impl_traits(binding.type, out);
    }
    if (segment.signature != nullptr) find_impl_traits(segment.signature->result, out);
  }
}

ImplTraits in_parameters(const Item& item) {
  ImplTraits found;
  if (const auto* function = item.try_as<Function>()) {
    for (const ast::Param& param : function->decl().params) find_impl_traits(param.type, found);
  }
  return found;
}

bool lifts_sized(List<ast::Bound> bounds) {
  return llvm::any_of(bounds, [](const ast::Bound& bound) { return bound.is_optional; });
}

bool names_param(const ast::Type& type, Symbol name) {
  const auto* path = type.try_as<ast::PathType>();
  return path != nullptr && path->path.segments.size() == 1 && path->path.segments[0].name.symbol == name;
}

bool has_arguments(const ast::Bound& bound) {
  const ast::Segment& last = bound.trait.segments.back();
  return !last.arguments.empty() || last.signature != nullptr;
}

}  // namespace

void find_impl_traits(const ast::Type* type, llvm::SmallVectorImpl<const ast::ImplType*>& out) {
  if (type == nullptr) return;
  switch (type->kind) {
    case ast::TypeKind::Impl:
      out.push_back(&type->as<ast::ImplType>());
      for (const ast::Bound& bound : out.back()->bounds) find_in_path(bound.trait, out);
      return;
    case ast::TypeKind::Path: return find_in_path(type->as<ast::PathType>().path, out);
    case ast::TypeKind::View: return find_impl_traits(type->as<ast::ViewType>().target, out);
    case ast::TypeKind::Raw: return find_impl_traits(type->as<ast::RawType>().target, out);
    case ast::TypeKind::Array: return find_impl_traits(type->as<ast::ArrayType>().element, out);
    case ast::TypeKind::Tuple:
      for (const ast::Type* part : type->as<ast::TupleType>().parts) find_impl_traits(part, out);
      return;
    default: return;
  }
}

const Generics& Collector::params(const Item& item) {
  if (item.generics_ != nullptr) return *item.generics_;
  llvm::SmallVector<GenericParam*, 8> params;
  if (item.parent != nullptr) llvm::append_range(params, this->params(*item.parent).params);
  const auto inherited = static_cast<uint32_t>(params.size());
  auto add = [&](GenericParam declared) {
    GenericParam* param = context_.arena.make(declared);
    param->type = context_.types.get(TypeKind::Param, {}, params.size(), param);
    params.push_back(param);
    return param->type;
  };
  if (item.is<Trait>()) {
    add({.name = Symbol("Self"),
         .span = item.span,
         .may_be_unsized = true,
         .numbers = item.as<Trait>().numbers});
  }
  const ast::Generics written = item.syntax == nullptr ? ast::Generics() : item.syntax->generics;
  for (const ast::GenericParam& param : written.params) {
    const auto* twin =
        llvm::find_if(params, [&](const GenericParam* other) { return other->name == param.name.symbol; });
    if (twin != params.end()) {
      context_.diagnostics
          .error("duplicate-name", param.name.span,
                 concat("there is already a generic parameter `", param.name.symbol, "`"))
          .label((*twin)->span, "declared here")
          .help("use that one, or give this one another name");
    }
    const bool may_be_unsized =
        lifts_sized(param.bounds) || llvm::any_of(written.clauses, [&](const ast::WhereClause& clause) {
          return names_param(*clause.subject, param.name.symbol) && lifts_sized(clause.bounds);
        });
    add({param.name.symbol, param.name.span, nullptr, param.const_type != nullptr, may_be_unsized, 0,
         &param});
  }
  for (const ast::ImplType* type : in_parameters(item)) {
    const Symbol name(context_.sources.text(type->span));
    impl_trait_types_[type] =
        add({.name = name, .span = type->span, .may_be_unsized = lifts_sized(type->bounds)});
  }
  const auto identity = llvm::map_to_vector(params, [](const GenericParam* param) { return param->type; });
  item.generics_ =
      context_.arena.make(Generics{context_.arena.copy(params), inherited, context_.arena.copy(identity)});
  return *item.generics_;
}

const Generics& Collector::generics(const Item& item) {
  auto& generics = const_cast<Generics&>(params(item));
  if (!item.has_predicates_) {
    item.has_predicates_ = true;
    collect_predicates(item, generics);
  }
  return generics;
}

void Collector::collect_predicates(const Item& item, Generics& generics) {
  if (item.parent != nullptr) generics.predicates = this->generics(*item.parent).predicates;
  struct Written {
    const ast::Type* subject_syntax;
    Ty subject;
    List<ast::Bound> bounds;
  };
  llvm::SmallVector<Written, 4> written;
  if (item.is<Trait>())
    written.push_back({nullptr, generics.identity[0], item.syntax->as<ast::TraitItem>().supertraits});
  for (const GenericParam* param : generics.params.drop_front(generics.inherited)) {
    if (param->syntax != nullptr && !param->syntax->bounds.empty())
      written.push_back({nullptr, param->type, param->syntax->bounds});
  }
  for (const ast::ImplType* type : in_parameters(item))
    written.push_back({nullptr, impl_trait_type(*type), type->bounds});
  if (item.syntax != nullptr) {
    for (const ast::WhereClause& clause : item.syntax->generics.clauses)
      written.push_back({clause.subject, nullptr, clause.bounds});
  }
  if (written.empty()) return;

  Predicates predicates(generics.predicates);
  if (item.is<Trait>())
    predicates.push_back({.trait = &item.as<Trait>(), .args = generics.identity, .span = item.span});
  // `T::Item` is found through the bounds of `T`, wherever they are written. So those that need no other
  // type go first, and each result is at once visible to the rest.
  TypeResolver resolver(context_, item, *item.module);
  struct Resolved {
    const ast::Bound* bound;
    Predicate predicate;
  };
  llvm::SmallVector<Resolved, 4> resolved;
  for (const bool with_arguments : {false, true}) {
    for (Written& entry : written) {
      for (const ast::Bound& bound : entry.bounds) {
        const auto* path =
            entry.subject_syntax == nullptr ? nullptr : entry.subject_syntax->try_as<ast::PathType>();
        const bool is_plain =
            entry.subject_syntax == nullptr || (path != nullptr && path->path.segments.size() == 1);
        if (bound.is_optional || with_arguments != (has_arguments(bound) || !is_plain)) continue;
        generics.predicates = predicates;
        if (entry.subject == nullptr) entry.subject = resolver.resolve(*entry.subject_syntax);
        if (const auto predicate = resolver.resolve_trait(bound.trait, entry.subject)) {
          predicates.push_back(*predicate);
          resolved.push_back({&bound, *predicate});
          const bool is_own =
              entry.subject->is(TypeKind::Param) && entry.subject->value >= generics.inherited;
          if (is_own && predicate->trait->numbers != 0 && !item.is<Trait>()) {
            NumberSet& numbers = generics.params[entry.subject->value]->numbers;
            numbers = numbers == 0 ? predicate->trait->numbers : numbers & predicate->trait->numbers;
          }
        }
      }
    }
  }
  for (const Resolved& entry : resolved) {
    Predicates bindings;
    generics.predicates = predicates;
    resolver.resolve_bindings(entry.bound->trait, entry.predicate, bindings);
    predicates.append(bindings);
  }
  generics.predicates = context_.arena.copy(predicates);
}

List<Predicate> Collector::supertraits(const Trait& trait) {
  const List<Predicate> all = generics(trait).predicates;
  return all.empty() ? all : all.drop_front();
}

List<Predicate> Collector::bounds_of(const Alias& alias) {
  auto [entry, is_new] = bounds_.try_emplace(&alias);
  if (!is_new) return entry->second;
  Predicates bounds;
  Ty subject = context_.types.of_item(TypeKind::Projection, alias, params(*alias.parent).identity);
  TypeResolver(context_, *alias.parent, *alias.module)
      .resolve_bounds(alias.syntax->as<ast::AliasItem>().bounds, subject, bounds);
  return bounds_[&alias] = context_.arena.copy(bounds);
}

Predicate Collector::substitute(const Predicate& predicate, Args args) {
  Predicate result = predicate;
  // The interned tuple lends its storage.
  result.args = context_.types.substitute(context_.types.tuple(predicate.args), args)->args;
  if (predicate.value != nullptr) result.value = context_.types.substitute(predicate.value, args);
  return result;
}

void Collector::elaborate(const Predicate& predicate, Predicates& out) {
  constexpr size_t kMostBounds = 1000;
  const bool is_known = llvm::any_of(out, [&](const Predicate& other) {
    return other.trait == predicate.trait && other.associated == predicate.associated &&
           other.args == predicate.args;
  });
  if (is_known || out.size() > kMostBounds) return;
  out.push_back(predicate);
  if (predicate.associated != nullptr) return;
  // A copy, since the trait's own list may still be growing.
  for (const Predicate& super : Predicates(supertraits(*predicate.trait))) {
    Ty subject = super.args[0];
    while (subject->is(TypeKind::Projection)) subject = subject->args[0];
    if (subject->is(TypeKind::Param) && subject->value == 0)
      elaborate(substitute(super, predicate.args), out);
  }
}

}  // namespace tenure::sema
