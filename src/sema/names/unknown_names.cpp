// What to say of a name that is not found.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "sema/context.h"
#include "sema/names/left_out.h"
#include "sema/names/suggest.h"

namespace tenure::sema {
namespace {

/// Where programs import from. Of two that have a name, the first is the likelier.
constexpr llvm::StringRef kLibraryModules =
    "cmp mem ops sync thread time fmt hash str iter arena tensor collections marker convert borrow any num "
    "io "
    "fs path env process slice ffi ptr net";

void consider_names(Suggestion& suggestion, const Module& module, Namespace space) {
  for (const auto& [name, item] : module.names[index_of(space)]) suggestion.consider(name);
  for (const auto& [name, imports] : module.named_imports) suggestion.consider(name);
}

}  // namespace

void Modules::report_missing(const Item& container, ast::Name name, Namespace space) {
  context_.mentions.note({.span = name.span, .container = &container});
  Suggestion suggestion(name);
  if (const auto* module = container.try_as<Module>()) consider_names(suggestion, *module, space);
  if (&container == &library()) {
    for (const llvm::StringRef module : llvm::split(kLibraryModules, ' '))
      suggestion.consider(Symbol(module));
  }
  if (const auto* adt = container.try_as<Adt>()) {
    for (const Variant* variant : adt->variants) suggestion.consider(variant->name);
  }
  const std::string place =
      container.name.empty() ? "the root file" : concat(describe(container), " `", container.name, "`");
  Diagnostic& error = context_.diagnostics.error("unknown-name", name.span,
                                                 concat("there is no `", name.symbol, "` in ", place));
  suggestion.offer(error);
  if (container.is_library) advise_on_left_out(error, container.name, name.symbol);
}

Diagnostic& Modules::report_unknown(const Module& scope, ast::Name name, Namespace space,
                                    List<Symbol> others) {
  context_.mentions.note({.span = name.span, .scope = &scope, .locals = others});

  Suggestion suggestion(name);
  for (const Symbol other : others) suggestion.consider(other);
  for (const Module* module = &scope; module != nullptr; module = module->outer)
    consider_names(suggestion, *module, space);
  consider_names(suggestion, prelude(), space);
  if (space == Namespace::Types) {
    for (const std::string_view primitive : kPrimitiveNames) suggestion.consider(Symbol(primitive));
  }
  const std::string_view kind = space == Namespace::Types ? "type or module" : "value";
  Diagnostic& error = context_.diagnostics.error(
      "unknown-name", name.span, concat("there is no ", kind, " named `", name.symbol, "` here"));
  suggestion.offer(error);
  // A local that is spelled almost alike is likelier than one of the library's functions.
  if (space == Namespace::Values && !suggestion.best().empty() &&
      llvm::is_contained(others, suggestion.best()))
    return error;
  if (std::string cure = how_to_reach(scope, name.symbol, space); !cure.empty())
    error.help(std::move(cure)).fixes.clear();
  advise_on_left_out(error, Symbol("prelude"), name.symbol);
  return error;
}

/// Empty if nothing of that name is known anywhere.
std::string Modules::how_to_reach(const Module& scope, Symbol name, Namespace space) {
  for (const Item* item : items_) {
    if (item->is<Adt>() && item->as<Adt>().is_enum && item->module->file == scope.file &&
        variants_.contains({item, name}))
      return concat("it is a variant: write `", item->name, "::", name, "`");
  }
  if (std::string path = path_in_program(scope, name, space); !path.empty())
    return concat("add `use ", path, ";`");
  if (space == Namespace::Types && name.text().size() == 1)
    return concat("if it is a type parameter, declare it, as in `impl<", name, ">` or `fn name<", name, ">`");
  if (std::string path = path_in_library(scope, name, space); !path.empty())
    return concat("add `use ", path, ";`");
  return "";
}

std::string Modules::path_in_program(const Module& scope, Symbol name, Namespace space) {
  for (const Module& module : modules_) {
    const Item* item = module.is_library ? nullptr : module.names[index_of(space)].lookup(name);
    if (item == nullptr || module.outer != nullptr || !is_visible(item->visibility, module, scope)) continue;
    std::string path = concat(name);
    for (const Module* step = &module; step != nullptr; step = step->super) {
      if (!step->name.empty()) path = concat(step->name, "::", path);
    }
    return concat(&module == program_ ? "crate::" : "", path);
  }
  return "";
}

std::string Modules::path_in_library(const Module& scope, Symbol name, Namespace space) {
  const auto modules = llvm::split(kLibraryModules, ' ');
  if (space == Namespace::Types && llvm::is_contained(modules, llvm::StringRef(name.text())))
    return concat("std::", name);
  for (const llvm::StringRef module : modules) {
    const Found inner = declared(*child(library(), Symbol(module)), name, space);
    if (inner.item != nullptr &&
        (inner.owner == nullptr || is_visible(inner.visibility, *inner.owner, scope)))
      return concat("std::", std::string_view(module), "::", name);
  }
  return "";
}

}  // namespace tenure::sema
