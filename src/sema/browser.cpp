#include "sema/browser.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/context.h"
#include "sema/traits/queries.h"
#include "sema/traits/solver.h"

namespace tenure::sema {
namespace {

/// Every name that may mean something in `module`, which is among `seen` afterwards.
void gather_names(const Module& module, llvm::DenseSet<const Module*>& seen, std::vector<Symbol>& names) {
  if (!seen.insert(&module).second) return;
  for (const auto& space : module.names) llvm::append_range(names, llvm::make_first_range(space));
  llvm::append_range(names, llvm::make_first_range(module.named_imports));
  llvm::append_range(names, llvm::make_first_range(module.children));
  for (const Import* glob : module.globs) {
    const Item* source = glob->items[0];
    if (source != nullptr && source->is<Module>()) gather_names(source->as<Module>(), seen, names);
    if (source == nullptr || !source->is<Adt>()) continue;
    for (const Variant* variant : source->as<Adt>().variants) names.push_back(variant->name);
  }
}

/// The variables of a body's own inference mean nothing once it is over.
Ty with_own_variables(Context& context, Inference& inference, Ty type) {
  if (type->is(TypeKind::Variable)) return inference.fresh({});
  return context.types.with_args(type, llvm::map_to_vector(type->args, [&](Ty part) {
                                   return with_own_variables(context, inference, part);
                                 }));
}

}  // namespace

List<const Item*> Browser::items() const { return context_.modules.items(); }

std::vector<const Item*> Browser::members(const Item& item) {
  if (const auto* trait = item.try_as<Trait>()) return trait->members;
  if (const auto* impl = item.try_as<Impl>()) return context_.modules.members(*impl);
  const auto* adt = item.try_as<Adt>();
  if (adt == nullptr || !adt->is_enum) return {};
  return {adt->variants.begin(), adt->variants.end()};
}

std::vector<const Item*> Browser::members_of(Ty type, const Item& within) {
  Inference inference(context_, env_of(context_, within));
  Solver solver(context_, inference, env_of(context_, within), false);
  type = with_own_variables(context_, inference, type);
  std::vector<const Item*> all;
  if (type->is(TypeKind::Variable)) return all;
  if (type->is(TypeKind::Adt)) all = members(type->item<Adt>());
  context_.library_item("seldom");
  for (const Impl* impl : context_.impls.candidates(nullptr, type, inference.numbers_of(type))) {
    const bool fits = inference.probe([&] {
      return inference.unify(context_.types.substitute(impl->args[0], inference.fresh_args(*impl, {})), type);
    });
    if (fits) llvm::append_range(all, members(*impl));
  }
  for (size_t i = 0; i < items().size(); ++i) {
    const auto* trait = items()[i]->try_as<Trait>();
    if (trait == nullptr || trait->visibility == ast::Visibility::Package) continue;
    if (trait->is_library && trait->visibility == ast::Visibility::Private) continue;
    const bool is_met = inference.probe(
        [&] { return solver.evaluate({trait, inference.fresh_args(*trait, {}, type)}) != Answer::No; });
    if (is_met) llvm::append_range(all, trait->members);
  }
  return all;
}

void Browser::add_names(const Module& module, const Module* from, std::vector<Export>& out) {
  llvm::DenseSet<const Module*> seen;
  std::vector<Symbol> names;
  gather_names(module, seen, names);
  llvm::sort(names, [](Symbol a, Symbol b) { return a.text() < b.text(); });
  names.erase(llvm::unique(names), names.end());
  for (const Symbol name : names) {
    const Item* previous = nullptr;
    for (const Namespace space : {Namespace::Types, Namespace::Values}) {
      const Found found = context_.modules.member(module, name, space);
      const bool is_visible = found.visibility == ast::Visibility::Public || from == &module;
      if (found.item != nullptr && found.item != previous && is_visible && name != "_")
        out.push_back({name, found.item});
      previous = found.item;
    }
  }
}

std::vector<Export> Browser::public_names(const Item& container) {
  std::vector<Export> all;
  if (const auto* module = container.try_as<Module>()) add_names(*module, nullptr, all);
  for (const Item* member : members(container)) all.push_back({member->name, member});
  return all;
}

std::vector<Export> Browser::names_in_scope(const Module& scope) {
  std::vector<Export> all;
  for (const Module* module = &scope; module != nullptr; module = module->outer)
    add_names(*module, module, all);
  add_names(context_.modules.prelude(), nullptr, all);
  return all;
}

const Item& Browser::module_of(const Item& item) { return *item.module->file; }

bool Browser::is_own(const Item& item) const {
  return !item.is_library && item.module != nullptr && item.module->package == &context_.modules.program();
}

bool Browser::is_at_top(const Item& item) { return item.module->outer == nullptr; }

std::string Browser::path_of(const Item& module) {
  const Module* super = module.as<Module>().super;
  if (super != nullptr) return concat(path_of(*super), "::", module.name);
  return module.name.empty() ? "crate" : concat(module.name);
}

}  // namespace tenure::sema
