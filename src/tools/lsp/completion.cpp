// The item at the cursor is checked with an unknown name there, and sema says where it looked for that name.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include "base/text.h"
#include "sema/browser.h"
#include "tools/describe.h"
#include "tools/lsp/features.h"

namespace tenure::tools::lsp {
namespace {

constexpr std::string_view kUnknownName = "name_being_completed";

/// The protocol's CompletionItemKind.
enum class Kind : uint8_t {
  Method = 2,
  Function = 3,
  Field = 5,
  Variable = 6,
  Interface = 8,
  Module = 9,
  Enum = 13,
  Keyword = 14,
  EnumMember = 20,
  Constant = 21,
  Struct = 22,
};

bool is_method(const sema::Item& item) {
  return item.is<sema::Function>() && item.as<sema::Function>().decl().has_self;
}

Kind kind_of(const sema::Item& item) {
  switch (item.kind) {
    case sema::ItemKind::Module: return Kind::Module;
    case sema::ItemKind::Function: return is_method(item) ? Kind::Method : Kind::Function;
    case sema::ItemKind::Adt: return item.as<sema::Adt>().is_enum ? Kind::Enum : Kind::Struct;
    case sema::ItemKind::Variant: return Kind::EnumMember;
    case sema::ItemKind::Trait: return Kind::Interface;
    case sema::ItemKind::Value: return Kind::Constant;
    case sema::ItemKind::Impl:
    case sema::ItemKind::Alias: break;
  }
  return Kind::Struct;
}

class Offers {
 public:
  Offers(Analysis& analysis, const SourceFile& file)
      : browser_(analysis.compilation.sema()), sources_(analysis.sources()), file_(file) {}

  void add(const sema::Miss& miss) {
    for (const Symbol local : miss.locals) add(local.text(), Kind::Variable);
    for (sema::Ty type : miss.types) add_members(type, miss.follows_dot, *miss.within);
    if (miss.scope != nullptr) {
      for (const sema::Export& name : browser_.names_in_scope(*miss.scope)) add(name.name, *name.item);
      for (const char* word : {"defer", "inout", "nodrop", "pool", "sink", "std"}) add(word, Kind::Keyword);
#define KEYWORD(name, text) add(text, Kind::Keyword);
#include "syntax/tokens.def"
    }
    if (miss.container == nullptr) return;
    if (const auto* variant = miss.container->try_as<sema::Variant>()) add_fields(*variant);
    for (const sema::Export& name : browser_.public_names(*miss.container)) add(name.name, *name.item);
  }

  json::Array take() { return std::move(items_); }

 private:
  [[nodiscard]] bool is_visible(ast::Visibility visibility, Span declared) const {
    const SourceFile& home = sources_.file_at(declared.begin);
    return visibility == ast::Visibility::Public || &home == &file_ ||
           (visibility == ast::Visibility::Package && !home.is_library);
  }

  void add_members(sema::Ty type, bool follows_dot, const sema::Item& within) {
    if (follows_dot && type->is(sema::TypeKind::Adt) && !type->item<sema::Adt>().is_enum)
      add_fields(*type->item<sema::Adt>().variants[0]);
    for (const sema::Item* member : browser_.members_of(type, within)) {
      if ((!follows_dot || is_method(*member)) && is_visible(member->visibility, member->span))
        add(member->name, *member);
    }
  }

  void add_fields(const sema::Variant& variant) {
    for (const ast::FieldDecl& field : variant.decl->fields) {
      if (!variant.parent->as<sema::Adt>().is_enum && !is_visible(field.visibility, field.name.span))
        continue;
      add(field.name.symbol.text(), Kind::Field, std::string(sources_.text(field.type->span)),
          doc_text(field.doc, sources_));
    }
  }

  void add(Symbol name, const sema::Item& item) {
    const Span declaration = declaration_of(item, sources_);
    add(name.text(), kind_of(item), declaration.is_known() ? declaration_text(declaration, sources_) : "",
        doc_text(item, sources_));
  }

  /// The first of a name hides the others.
  void add(std::string_view name, Kind kind, const std::string& detail = "", const std::string& doc = "") {
    if (name.empty() || name == kUnknownName || !seen_.insert(name).second) return;
    json::Object item{{"label", std::string(name)}, {"kind", static_cast<int>(kind)}, {"detail", detail}};
    if (!doc.empty()) item["documentation"] = json::Object{{"kind", "markdown"}, {"value", doc}};
    items_.push_back(std::move(item));
  }

  sema::Browser browser_;
  const Sources& sources_;
  const SourceFile& file_;
  llvm::StringSet<> seen_;
  json::Array items_;
};

}  // namespace

Answer completion(const Query& query) {
  const std::string_view text = query.workspace.documents().texts.at(query.path);
  auto is_in_name = [&](size_t at) {
    return llvm::isAlnum(text[at]) || text[at] == '_' || !llvm::isASCII(text[at]);
  };
  size_t begin = index_at(text, member(query.params, "position"));
  size_t end = begin;
  while (begin > 0 && is_in_name(begin - 1)) --begin;
  while (end < text.size() && is_in_name(end)) ++end;

  Documents documents = query.workspace.documents();
  documents.set(query.path, concat(text.substr(0, begin), kUnknownName, text.substr(end)));
  auto check_item_at_cursor = [](driver::Compilation& compilation) {
    compilation.sema().check_part(
        [&](Span item) { return llvm::StringRef(compilation.sources().text(item)).contains(kUnknownName); });
  };
  Analysis probe(documents, {.packages = query.analysis.packages,
                             .keeps_mentions = true,
                             .after_loading = check_item_at_cursor,
                             .is_unwanted = [] { return true; }});
  const SourceFile* file = probe.file_at(query.path);
  if (file == nullptr) return json::Array();
  Offers offers(probe, *file);
  // A copy, since browsing may load modules and so add to the list.
  for (const sema::Miss& miss : std::vector(probe.compilation.sema().mentions().missed)) {
    if (miss.span.is_known() && probe.sources().text(miss.span) == kUnknownName) offers.add(miss);
  }
  return offers.take();
}

}  // namespace tenure::tools::lsp
