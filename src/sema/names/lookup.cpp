// Finding names in modules, through `use` items and the prelude.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/text.h"
#include "sema/context.h"

namespace tenure::sema {
namespace {

Found found(const Item* item) {
  return item == nullptr ? Found{} : Found{item, item->visibility, item->module};
}

}  // namespace

const ast::Attribute* find_attribute(List<ast::Attribute> attributes, std::string_view name) {
  const auto* match =
      llvm::find_if(attributes, [&](const ast::Attribute& each) { return each.name.symbol == name; });
  return match == attributes.end() ? nullptr : match;
}

const Item* find_named(List<const Item*> items, Symbol name) {
  const auto* match = llvm::find_if(items, [&](const Item* item) { return item->name == name; });
  return match == items.end() ? nullptr : *match;
}

std::string_view describe(const Item& item) {
  switch (item.kind) {
    case ItemKind::Module: return "module";
    case ItemKind::Function:
      if (item.as<Function>().decl().is_variable) return "static";
      return item.as<Function>().decl().has_self ? "method" : "function";
    case ItemKind::Adt: return item.as<Adt>().is_enum ? "enum" : "struct";
    case ItemKind::Variant: return "variant";
    case ItemKind::Trait: return "trait";
    case ItemKind::Impl: return "impl";
    case ItemKind::Alias: return "type";
    case ItemKind::Value: return item.as<Value>().is_static ? "static" : "constant";
  }
  return "item";
}

bool Modules::is_visible(ast::Visibility visibility, const Module& owner, const Module& from) {
  if (from.sees_private_items) return true;
  if (visibility == ast::Visibility::Private) return owner.file == from.file;
  return visibility == ast::Visibility::Public || owner.package == from.package;
}

List<const Trait*> Modules::traits_with_member(Symbol name) const {
  auto traits = traits_by_member_.find(name);
  return traits == traits_by_member_.end() ? List<const Trait*>() : traits->second;
}

Found Modules::declared(const Module& module, Symbol name, Namespace space) {
  if (const Item* item = module.names[index_of(space)].lookup(name)) return found(item);
  if (auto imports = module.named_imports.find(name); imports != module.named_imports.end()) {
    for (Import* import : imports->second) {
      resolve(*import);
      const Item* item = import->items[index_of(space)];
      const bool is_broken = import->state == Import::State::Done && !import->items[0] && !import->items[1];
      if (item != nullptr || is_broken) return {item, import->syntax->visibility, &module, is_broken};
    }
  }
  return through_globs(module, name, space);
}

Found Modules::through_globs(const Module& module, Symbol name, Namespace space) {
  if (module.globs.empty()) return {};
  for (Import* glob : module.globs) resolve(*glob);
  if (module.is_searching_globs) return {};
  const llvm::SaveAndRestore searching(module.is_searching_globs, true);
  for (const Import* glob : module.globs) {
    const Item* container = glob->items[0];
    if (container == nullptr) continue;
    const auto* source = container->try_as<Module>();
    // The files in the library's folders are not its names.
    const bool has_only_items = source != nullptr && (source->is_library || name == "super");
    const Found inner = has_only_items ? declared(*source, name, space) : member(*container, name, space);
    if (inner.item != nullptr &&
        (inner.owner == nullptr || is_visible(inner.visibility, *inner.owner, module))) {
      return {inner.item, glob->syntax->visibility, &module};
    }
  }
  return {};
}

Found Modules::member(const Item& container, Symbol name, Namespace space) {
  const auto* module = container.try_as<Module>();
  if (module == nullptr) return found(variants_.lookup({&container, name}));
  if (name == "super") return found(module->super);
  const Found own = declared(*module, name, space);
  // A private `use` of a file in its folder does not hide that file from others.
  if (space == Namespace::Values ||
      (own.item != nullptr && !(own.item->is<Module>() && own.item->name == name)))
    return own;
  const Found file = found(child(*module, name));
  return file ? file : own;
}

Found Modules::in_scope(const Module& scope, Symbol name, Namespace space) {
  for (const Module* module = &scope; module != nullptr; module = module->outer) {
    if (const Found own = declared(*module, name, space)) return own;
  }
  if (space == Namespace::Types) {
    if (name == "std") return found(&library());
    if (name == "crate") return found(scope.package);
    if (name == "self") return found(scope.file);
    if (name == "super") return found(scope.super);
    if (context_.primitive_named(name) != nullptr) return {};
  }
  const Found common = declared(prelude(), name, space);
  if (common.item != nullptr && is_visible(common.visibility, prelude(), scope)) return common;
  if (space == Namespace::Values || scope.is_library) return {};
  const Module* own = child(*scope.package, name);
  if (own == nullptr) own = dependency(*scope.package, name);
  if (own == nullptr) own = child(*scope.file, name);
  return found(own == nullptr && (name == "core" || name == "alloc") ? &library() : own);
}

const Item* Modules::expect_member(const Item& container, ast::Name name, Namespace space,
                                   const Module& from) {
  const Found result = member(container, name.symbol, space);
  context_.mentions.note(name.span, result.item);

  if (!result) report_missing(container, name, space);
  if (result.item != nullptr && result.owner != nullptr &&
      !is_visible(result.visibility, *result.owner, from)) {
    Diagnostic& error = context_.diagnostics.error(
        "private", name.span, concat(describe(*result.item), " `", name.symbol, "` is private to its file"));
    if (!result.item->is_library) error.label(result.item->span, "declared here").help("mark it `pub`");
  }
  return result.item;
}

bool Modules::is_imported(const Trait& trait, const Module& scope) {
  if (auto known = imported_traits_.find({&scope, &trait}); known != imported_traits_.end())
    return known->second;
  auto imports_it = [&](const Module& module) {
    return declared(module, trait.name, Namespace::Types).item == &trait ||
           llvm::any_of(module.imports, [&](const Import* import) { return import->items[0] == &trait; });
  };
  const bool result = imports_it(scope) ||
                      (scope.outer != nullptr ? is_imported(trait, *scope.outer) : imports_it(prelude()));
  return imported_traits_[{&scope, &trait}] = result;
}

void Modules::resolve_waiting_imports() {
  // An import under way may be the very one that a waiting import leads through.
  while (imports_under_way_ == 0 && imports_resolved_ < imports_.size()) {
    Import& import = imports_[imports_resolved_++];
    if (!import.module->is_library || find_attribute(import.syntax->attributes, "lazy") == nullptr)
      resolve(import);
  }
  while (imports_under_way_ == 0 && !waiting_heads_.empty()) {
    const auto [module, head] = waiting_heads_.front();
    waiting_heads_.pop_front();
    std::ignore = in_scope(*module, head, Namespace::Types);
  }
}

void Modules::resolve(Import& import) {
  if (import.state != Import::State::Waiting) return;
  import.state = Import::State::UnderWay;
  ++imports_under_way_;
  const Module& from = *import.module;
  const List<ast::Name> path = import.syntax->path;
  const Item* container = nullptr;
  auto find = [&](ast::Name name, Namespace space) {
    return container == nullptr ? in_scope(from, name.symbol, space) : member(*container, name.symbol, space);
  };
  auto expect = [&](ast::Name name, Namespace space) {
    if (container != nullptr) return expect_member(*container, name, space, from);
    const Found first = name.symbol == "std" ? found(&library()) : find(name, space);
    if (!first) report_unknown(from, name, space);
    context_.mentions.note(name.span, first.item);
    return first.item;
  };
  bool is_sound = !path.empty();
  for (size_t i = 0; is_sound && i + 1 < path.size(); ++i) {
    container = expect(path[i], Namespace::Types);
    is_sound = container != nullptr;
  }
  if (is_sound) {
    const bool is_value = !import.syntax->is_glob && find(path.back(), Namespace::Values).item != nullptr;
    if (is_value) import.items[1] = expect(path.back(), Namespace::Values);
    import.items[0] =
        is_value ? find(path.back(), Namespace::Types).item : expect(path.back(), Namespace::Types);
  }
  import.state = Import::State::Done;
  --imports_under_way_;
}

}  // namespace tenure::sema
