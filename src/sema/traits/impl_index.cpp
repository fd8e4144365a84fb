#include "sema/traits/impl_index.h"

#include <llvm/ADT/STLExtras.h>

#include "sema/names/derive.h"
#include "sema/names/type_resolver.h"

namespace tenure::sema {

ImplIndex::Head ImplIndex::head_of(Ty type) const {
  // Any distinct addresses serve for the kinds that have no item.
  static constexpr std::array<char, static_cast<size_t>(TypeKind::Params) + 1> kKinds{};
  switch (type->kind) {
    case TypeKind::Adt: return type->owner;
    case TypeKind::Dyn: return type->args[0]->owner;
    case TypeKind::Param:
    case TypeKind::Projection: return nullptr;
    default: return &kKinds[static_cast<size_t>(type->kind)];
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
  impls_[{impl.trait, head_of(self)}].push_back(&impl);
}

Ty ImplIndex::self_type(const Impl& impl) {
  if (impl.args.empty()) resolve_header(const_cast<Impl&>(impl));
  if (!impl.args.empty()) return impl.args[0];
  context_.diagnostics.error("definition-cycle", impl.span, "the type of an `impl` cannot mention `Self`");
  return context_.types.error();
}

void ImplIndex::resolve_waiting() {
  if (resolved_ == waiting_.size()) return;
  while (resolved_ < waiting_.size()) resolve_header(*waiting_[resolved_++]);
  // A new impl can only turn a no into a yes.
  for (auto entry = context_.memo.holds.begin(); entry != context_.memo.holds.end(); ++entry) {
    if (!entry->second) context_.memo.holds.erase(entry);
  }
}

void ImplIndex::append(const Trait* trait, Head head, llvm::SmallVectorImpl<const Impl*>& out) const {
  if (auto found = impls_.find({trait, head}); found != impls_.end()) out.append(found->second);
}

llvm::SmallVector<const Impl*, 8> ImplIndex::blanket(const Trait& trait) {
  resolve_waiting();
  llvm::SmallVector<const Impl*, 8> found;
  append(&trait, nullptr, found);
  return found;
}

llvm::SmallVector<const Impl*, 8> ImplIndex::candidates(const Trait* trait, Ty self, NumberSet numbers) {
  if (trait != nullptr && self->is(TypeKind::Tuple) &&
      tuples_derived_.insert({trait, self->args.size()}).second) {
    derive_for_tuples(context_, *trait, self->args.size());
  }
  resolve_waiting();
  llvm::SmallVector<const Impl*, 8> found;
  if (self->is(TypeKind::Variable)) {
    for (unsigned kind = 0; numbers >> kind != 0; ++kind) {
      if ((numbers >> kind & 1) != 0)
        append(trait, head_of(context_.types.primitive(static_cast<TypeKind>(kind))), found);
    }
  } else if (const Head head = head_of(self)) {
    append(trait, head, found);
  }
  if (trait != nullptr || numbers != 0) append(trait, nullptr, found);
  return found;
}

llvm::SmallVector<const Item*, 2> ImplIndex::inherent_members(Ty self, NumberSet numbers, Symbol name) {
  llvm::SmallVector<const Item*, 2> found;
  for (const Impl* impl : candidates(nullptr, self, numbers)) {
    const List<const ast::Item*> written = impl->syntax->as<ast::ImplItem>().members;
    const auto* match =
        llvm::find_if(written, [&](const ast::Item* member) { return member->name.symbol == name; });
    if (match != written.end()) found.push_back(context_.modules.members(*impl)[match - written.begin()]);
  }
  return found;
}

}  // namespace tenure::sema
