#include "sema/traits/impl_index.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/text.h"
#include "sema/names/derive.h"
#include "sema/names/type_resolver.h"

namespace tenure::sema {
namespace {

/// Null for a type that any impl may be for.
const void* head_of(Ty type) {
  // Any distinct addresses serve for the kinds that have no item.
  static constexpr std::array<char, static_cast<size_t>(TypeKind::Params) + 1> kKinds{};
  if (type != nullptr && type->is(TypeKind::Str) && type->owner != nullptr) return type->owner;
  switch (type == nullptr ? TypeKind::Param : type->kind) {
    case TypeKind::Adt: return type->owner;
    case TypeKind::Dyn: return type->args[0]->owner;
    case TypeKind::Param:
    case TypeKind::Projection: return nullptr;
    default: return &kKinds[static_cast<size_t>(type->kind)];
  }
}

std::pair<Symbol, Symbol> shelf_spelled_by(const ast::ImplItem& impl) {
  const Symbol trait = impl.trait == nullptr ? Symbol() : impl.trait->segments.back().name.symbol;
  const auto* self = impl.self_type->try_as<ast::PathType>();
  if (self == nullptr) return {trait, {}};
  const Symbol name = self->path.segments.back().name.symbol;
  auto has_name = [&](const ast::GenericParam& param) { return param.name.symbol == name; };
  return {trait, llvm::any_of(impl.generics.params, has_name) ? Symbol() : name};
}

}  // namespace

ImplIndex::Shelf ImplIndex::shelf_for(const Trait* trait, Ty self) const {
  Shelf shelf{trait == nullptr ? Symbol() : trait->name, {}};
  if (self == nullptr || (self->kind > TypeKind::Str && !self->is(TypeKind::Adt))) return shelf;
  shelf.second =
      self->owner != nullptr ? self->item<Adt>().name : Symbol(kPrimitiveNames[index_of(self->kind)]);
  return shelf;
}

void ImplIndex::add(Impl& impl) {
  has_news_ = true;
  if (impl.module->is_library) {
    shelves_[shelf_spelled_by(impl.syntax->as<ast::ImplItem>())].push_back(&impl);
  } else {
    waiting_.push_back(&impl);
  }
}

void ImplIndex::resolve_header(Impl& impl) {
  if (!started_.insert(&impl).second) return;
  const auto& syntax = impl.syntax->as<ast::ImplItem>();
  TypeResolver resolver(context_, impl, *impl.module);
  Ty self = resolver.resolve(*syntax.self_type);
  impl.args = context_.types.tuple(self)->args;
  if (syntax.trait != nullptr) {
    const std::optional<Predicate> trait = resolver.resolve_trait(*syntax.trait, self);
    if (!trait) return;
    impl.trait = trait->trait;
    impl.args = trait->args;
  }
  if (impl.module->is_library && !self->is(TypeKind::Error) &&
      shelf_spelled_by(syntax) != shelf_for(impl.trait, self))
    internal_error(concat("the library has an impl for `", to_string(self), "` that goes by an alias"));
  if (impl.is_library && impl.attribute("fn_pointers") != nullptr)
    self = context_.types.get(TypeKind::FnPointer);
  buckets_[{impl.trait, head_of(self)}].impls.push_back(&impl);
}

Ty ImplIndex::self_type(const Impl& impl) {
  if (impl.args.empty()) resolve_header(const_cast<Impl&>(impl));
  if (!impl.args.empty()) return impl.args[0];
  context_.diagnostics.error("definition-cycle", impl.span, "the type of an `impl` cannot mention `Self`");
  return context_.types.error();
}

void ImplIndex::catch_up() {
  if (!has_news_) return;
  while (resolved_ < waiting_.size()) resolve_header(*waiting_[resolved_++]);
  has_news_ = false;
  ++generation_;
  // A new impl can only turn a no into a yes.
  for (auto entry = context_.memo.holds.begin(); entry != context_.memo.holds.end(); ++entry) {
    if (!entry->second) context_.memo.holds.erase(entry);
  }
}

void ImplIndex::derive(const Adt& adt, Symbol trait) {
  // No answer can have rested on its absence.
  const llvm::SaveAndRestore no_news(has_news_);
  if (derived_.insert({&adt, trait}).second) derive_traits(context_, adt, trait);
}

void ImplIndex::empty_shelf(const Trait* trait, Ty self) {
  if (trait != nullptr && self != nullptr && self->is(TypeKind::Adt) && self->item<Adt>().is_library)
    derive(self->item<Adt>(), trait->name);
  // A copy, since resolving a header may load a module.
  for (Impl* impl : shelves_.lookup(shelf_for(trait, self))) resolve_header(*impl);
}

void ImplIndex::append(const Trait* trait, Ty self, Impls& out) {
  const std::pair key{trait, head_of(self)};
  Bucket* bucket = &buckets_[key];
  if (std::exchange(bucket->generation, generation_) != generation_) {
    empty_shelf(trait, self);
    bucket = &buckets_[key];
  }
  out.append(bucket->impls);
}

ImplIndex::Impls ImplIndex::blanket(const Trait& trait) {
  catch_up();
  Impls found;
  append(&trait, nullptr, found);
  return found;
}

ImplIndex::Impls ImplIndex::candidates(const Trait* trait, Ty self, NumberSet numbers) {
  if (trait != nullptr && self->is(TypeKind::Tuple) &&
      tuples_derived_.insert({trait, self->args.size()}).second) {
    derive_for_tuples(context_, *trait, self->args.size());
  }
  catch_up();
  Impls found;
  if (self->is(TypeKind::Variable)) {
    for (unsigned kind = 0; numbers >> kind != 0; ++kind) {
      if ((numbers >> kind & 1) != 0)
        append(trait, context_.types.primitive(static_cast<TypeKind>(kind)), found);
    }
  } else if (head_of(self) != nullptr) {
    append(trait, self, found);
  }
  if (trait != nullptr || numbers != 0) append(trait, nullptr, found);
  return found;
}

llvm::SmallVector<const Item*, 2> ImplIndex::inherent_members(Ty self, NumberSet numbers, Symbol name) {
  llvm::SmallVector<const Item*, 2> found;
  for (const Impl* impl : candidates(nullptr, self, numbers)) {
    if (const Item* member = context_.modules.member_named(*impl, name)) found.push_back(member);
  }
  return found;
}

}  // namespace tenure::sema
