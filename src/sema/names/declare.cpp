// Loading files, and turning their syntax into items.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "base/text.h"
#include "sema/context.h"
#include "sema/names/derive.h"
#include "syntax/parse.h"

namespace tenure::sema {
namespace {

llvm::StringRef first_argument(const ast::Attribute* attribute) {
  return attribute == nullptr || attribute->arguments.empty() ? ""
                                                              : attribute->arguments[0].key.symbol.text();
}

Builtin builtin_named(llvm::StringRef name) {
  return llvm::StringSwitch<Builtin>(name)
      .Case("str", Builtin::Str)
      .Case("box", Builtin::Box)
      .Case("buffer", Builtin::Buffer)
      .Case("text", Builtin::Text)
      .Case("deque", Builtin::Deque)
      .Case("inline", Builtin::Inline)
      .Case("rc", Builtin::Rc)
      .Case("arc", Builtin::Arc)
      .Case("peek", Builtin::Peek)
      .Case("weak_rc", Builtin::WeakRc)
      .Case("weak_arc", Builtin::WeakArc)
      .Case("thread", Builtin::Thread)
      .Default(Builtin::None);
}

NumberSet numbers_named(llvm::StringRef name) {
  return llvm::StringSwitch<NumberSet>(name)
      .Case("signed", kSigned)
      .Case("unsigned", kUnsigned)
      .Case("integer", kIntegers)
      .Case("float", kFloats)
      .Case("number", kIntegers | kFloats)
      .Default(0);
}

Function::Source source_of(const Function& function) {
  if (function.decl().body_span.is_known()) return Function::Source::Written;
  if (function.is_library && function.attribute("intrinsic") != nullptr) return Function::Source::Intrinsic;
  if (function.is_library && function.attribute("host") != nullptr) return Function::Source::Host;
  return function.decl().has_c_abi && function.parent == nullptr ? Function::Source::Foreign
                                                                 : Function::Source::Required;
}

void report_duplicate(Diagnostics& diagnostics, Symbol name, Span second, Span first) {
  diagnostics.error("duplicate-name", second, concat("`", name, "` is defined twice"))
      .here("defined again here")
      .label(first, "first defined here")
      .help("rename or remove one of them");
}

/// Reports each name that stands twice among `entries`.
template <typename Entries, typename NameOf>
void check_distinct(Diagnostics& diagnostics, const Entries& entries, NameOf name_of) {
  llvm::SmallDenseMap<Symbol, Span, 16> seen;
  for (const auto& entry : entries) {
    const ast::Name name = name_of(entry);
    auto [first, is_new] = seen.try_emplace(name.symbol, name.span);
    if (!is_new) report_duplicate(diagnostics, name.symbol, name.span, first->second);
  }
}

}  // namespace

Module& Modules::add_module(ModuleLoader::Root root, std::string path, Symbol name, const Module* super) {
  Module& module = modules_.emplace_back();
  module.visibility = ast::Visibility::Public;
  module.is_library = root == ModuleLoader::Root::Library;
  module.name = name;
  module.root = root;
  module.path = std::move(path);
  module.file = &module;
  module.super = super;
  module.package = super == nullptr ? &module : super->package;
  return module;
}

const Module& Modules::library() {
  if (library_ == nullptr) library_ = &add_module(ModuleLoader::Root::Library, "", Symbol("std"), nullptr);
  return *library_;
}

const Module& Modules::prelude() {
  if (prelude_ == nullptr) prelude_ = child(library(), Symbol("prelude"));
  if (prelude_ == nullptr) internal_error("the library has no prelude");
  return *prelude_;
}

void Modules::load_program(const SourceFile& root) {
  prelude();
  program_ = &add_module(ModuleLoader::Root::Program, "", Symbol(), nullptr);
  load_file(*program_, root);
}

const Module& Modules::load_harness(const SourceFile& file) {
  Module& module = add_module(ModuleLoader::Root::Program, "", Symbol("tests"), program_);
  module.sees_private_items = true;
  load_file(module, file);
  return module;
}

const Module* Modules::dependency(const Module& package, Symbol name) {
  if (!loader_.depends_on(package.path, name.text())) return nullptr;
  if (const Module* known = dependencies_.lookup(name)) return known;
  Module& module = add_module(ModuleLoader::Root::Program, concat('@', name), name, nullptr);
  dependencies_[name] = &module;
  if (const SourceFile* file = loader_.file(module.root, module.path)) load_file(module, *file);
  return &module;
}

const Module* Modules::child(const Module& parent, Symbol name) {
  if (auto known = parent.children.find(name); known != parent.children.end()) return known->second;
  std::string path = parent.path.empty() ? concat(name) : concat(parent.path, "/", name);
  const SourceFile* file = loader_.file(parent.root, path);
  const bool exists = file != nullptr || loader_.has_folder(parent.root, path);
  Module* module = exists ? &add_module(parent.root, std::move(path), name, &parent) : nullptr;
  parent.children[name] = module;
  if (file != nullptr) load_file(*module, *file);
  return module;
}

void Modules::load_file(Module& module, const SourceFile& file) {
  const auto bodies = module.is_library ? syntax::Bodies::Skip : syntax::Bodies::Parse;
  std::vector<Symbol> path_heads;
  const ast::File tree = syntax::parse_file(file, bodies, context_.arena, context_.diagnostics,
                                            module.is_library ? nullptr : &path_heads);
  module.span = {file.start, file.start};
  declare_all(module, tree.items, module.is_library);
  // A module's impls count everywhere, so it must be loaded before any body is checked, even if only a body
  // names it.
  for (const Symbol head : path_heads) waiting_heads_.emplace_back(&module, head);
  resolve_waiting_imports();
}

const Module& Modules::declare_block(const Module& outer, List<const ast::Item*> items) {
  Module& module = add_module(outer.root, outer.path, Symbol(), outer.super);
  module.file = outer.file;
  module.outer = &outer;
  module.package = outer.package;
  declare_all(module, items, module.is_library);
  return module;
}

void Modules::declare_generated(const Module& module, std::string text, Span origin) {
  const SourceFile& file = context_.sources.add("<derived>", std::move(text), origin);
  const ast::File tree = syntax::parse_file(file, syntax::Bodies::Skip, context_.arena, context_.diagnostics);
  for (const ast::Item* syntax : tree.items) items_.push_back(make_item(*syntax, module, nullptr, true));
}

void Modules::declare_all(Module& module, List<const ast::Item*> items, bool is_library) {
  for (const ast::Item* syntax : items) {
    if (const auto* use = syntax->try_as<ast::UseItem>()) {
      Import* import = &imports_.emplace_back(Import{use, &module});
      module.imports.push_back(import);
      if (use->is_glob) module.globs.push_back(import);
      if (!use->is_glob) module.named_imports[use->name.symbol].push_back(import);
      continue;
    }
    const Item& item = *make_item(*syntax, module, nullptr, is_library);
    items_.push_back(&item);
    if (item.is<Impl>() || item.name == "_") continue;
    bind_name(module, item, item.is<Function>() || item.is<Value>() ? Namespace::Values : Namespace::Types);
    if (const auto* adt = item.try_as<Adt>()) {
      const bool is_callable = !adt->is_enum && adt->variants[0]->decl->shape != ast::VariantShape::Named;
      if (is_callable) bind_name(module, item, Namespace::Values);
      if (!is_library) derive_traits(context_, *adt);
    }
  }
  resolve_waiting_imports();
}

void Modules::bind_name(Module& module, const Item& item, Namespace space) {
  auto [first, is_new] = module.names[index_of(space)].try_emplace(item.name, &item);
  if (!is_new) report_duplicate(context_.diagnostics, item.name, item.span, first->second->span);
}

Item* Modules::make_item(const ast::Item& syntax, const Module& module, const Item* parent, bool is_library) {
  auto make = [&]<typename Kind>(Kind item) {
    const bool is_trait_member =
        parent != nullptr && (parent->is<Trait>() || parent->syntax->as<ast::ImplItem>().trait);
    item.visibility = is_trait_member ? ast::Visibility::Public : syntax.visibility;
    item.is_library = is_library;
    item.name = syntax.name.symbol;
    item.span = syntax.name.span.is_known() ? syntax.name.span : syntax.span;
    item.syntax = &syntax;
    item.module = &module;
    item.parent = parent;
    return context_.arena.make(item);
  };
  switch (syntax.kind) {
    case ast::ItemKind::Function: {
      Function* function = make(Function());
      function->source = source_of(*function);
      return function;
    }
    case ast::ItemKind::Adt: {
      Adt* adt = make(Adt());
      if (is_library) adt->builtin = builtin_named(first_argument(adt->attribute("builtin")));
      make_variants(*adt);
      return adt;
    }
    case ast::ItemKind::Trait: {
      Trait* trait = make(Trait());
      if (is_library) trait->numbers = numbers_named(first_argument(trait->attribute("numbers")));
      trait->members = make_members(*trait, syntax.as<ast::TraitItem>().members);
      for (const Item* member : trait->members) traits_by_member_[member->name].push_back(trait);
      return trait;
    }
    case ast::ItemKind::Impl: {
      Impl* impl = make(Impl());
      impl->span = syntax.as<ast::ImplItem>().self_type->span;
      impl->is_negative = syntax.as<ast::ImplItem>().is_negative;
      impl->is_fallback = is_library && impl->attribute("fallback") != nullptr;
      context_.impls.add(*impl);
      return impl;
    }
    case ast::ItemKind::Alias: return make(Alias());
    case ast::ItemKind::Value: {
      Value* value = make(Value());
      value->is_static = syntax.as<ast::ValueItem>().is_static;
      return value;
    }
    case ast::ItemKind::Use: break;
  }
  internal_error("a `use` is not an item");
}

List<syntax::SkimmedMember> Modules::skimmed_members(const Impl& impl) {
  const auto& syntax = impl.syntax->as<ast::ImplItem>();
  const Span skipped = syntax.skipped_members;
  if (syntax.trait != nullptr || !skipped.is_known()) return {};
  const auto [entry, is_new] = skimmed_.try_emplace(&impl);
  if (is_new)
    entry->second = syntax::skim_members(context_.sources.file_at(skipped.begin), skipped, context_.arena);
  return entry->second;
}

const Item* Modules::read_member(const Impl& impl, const syntax::SkimmedMember& member) {
  const Item*& item = read_members_[&member];
  if (item != nullptr) return item;
  const ast::Item& written = syntax::parse_member(context_.sources.file_at(member.begin), member,
                                                  context_.arena, context_.diagnostics);
  return item = make_item(written, *impl.module, &impl, true);
}

const Item* Modules::member_named(const Impl& impl, Symbol name) {
  const List<syntax::SkimmedMember> skimmed = skimmed_members(impl);
  if (skimmed.empty()) return find_named(members(impl), name);
  const auto* found = std::ranges::find(skimmed, name, &syntax::SkimmedMember::name);
  return found == skimmed.end() ? nullptr : read_member(impl, *found);
}

List<const Item*> Modules::members(const Impl& impl) {
  if (impl.cached_members) return *impl.cached_members;
  const auto& syntax = impl.syntax->as<ast::ImplItem>();
  const Span skipped = syntax.skipped_members;
  const List<const ast::Item*> written =
      skipped.is_known() ? syntax::parse_members(context_.sources.file_at(skipped.begin), skipped,
                                                 context_.arena, context_.diagnostics)
                         : syntax.members;
  const List<syntax::SkimmedMember> skimmed = skimmed_members(impl);
  if (skimmed.empty()) return impl.cached_members.emplace(make_members(impl, written));
  if (skimmed.size() != written.size()) internal_error("one of the library's impls is not formatted");
  auto read = [&](const syntax::SkimmedMember& member) { return read_member(impl, member); };
  return impl.cached_members.emplace(context_.arena.copy(llvm::map_to_vector(skimmed, read)));
}

List<const Item*> Modules::make_members(const Item& parent, List<const ast::Item*> members) {
  llvm::SmallVector<const Item*, 16> made;
  for (const ast::Item* member : members)
    made.push_back(make_item(*member, *parent.module, &parent, parent.is_library));
  if (!parent.is_library)
    check_distinct(context_.diagnostics, members, [](const ast::Item* item) { return item->name; });
  return context_.arena.copy(made);
}

void Modules::make_variants(Adt& adt) {
  const auto& syntax = adt.syntax->as<ast::AdtItem>();
  adt.is_enum = syntax.flavor == ast::AdtFlavor::Enum;
  llvm::SmallVector<const Variant*, 8> variants;
  for (const ast::VariantDecl& decl : syntax.variants) {
    Variant variant;
    variant.visibility = adt.visibility;
    variant.is_library = adt.is_library;
    variant.name = decl.name.symbol;
    variant.span = decl.name.span;
    variant.module = adt.module;
    variant.parent = &adt;
    variant.decl = &decl;
    variant.index = variants.size();
    variants.push_back(context_.arena.make(variant));
    if (adt.is_enum) variants_[{&adt, variant.name}] = variants.back();
    check_distinct(context_.diagnostics, decl.fields, [](const ast::FieldDecl& field) { return field.name; });
  }
  check_distinct(context_.diagnostics, syntax.variants,
                 [](const ast::VariantDecl& decl) { return decl.name; });
  adt.variants = context_.arena.copy(variants);
}

}  // namespace tenure::sema
