#include "tools/doc/site.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include "base/embed.h"
#include "base/text.h"
#include "sema/browser.h"
#include "sema/names/modules.h"
#include "tools/describe.h"
#include "tools/doc/html.h"

TENURE_EMBED(tenure_doc_style, TENURE_SOURCE_DIR "/src/tools/doc/style.css");
TENURE_EMBED(tenure_doc_search, TENURE_SOURCE_DIR "/src/tools/doc/search.js");

namespace tenure::tools::doc {
namespace {

using sema::Browser;
using sema::Item;

struct Page {
  const Item* module = nullptr;
  std::vector<const Item*> items;
};

std::string first_sentence(const std::string& doc) {
  const llvm::StringRef paragraph = llvm::StringRef(doc).split("\n\n").first;
  return paragraph.take_front(std::min(paragraph.find(". "), paragraph.find(".\n"))).rtrim(".\n").str();
}

class Site {
 public:
  Site(driver::Compilation& compilation, Subject subject, const std::string& name)
      : browser_(compilation.sema()), sources_(compilation.sources()), inferred_(compilation), name_(name) {
    for (const Item* item : std::vector<const Item*>(browser_.items())) {
      const bool is_wanted = subject == Subject::Library
                                 ? Browser::path_of(Browser::module_of(*item)).starts_with("std::")
                                 : browser_.is_own(*item) || is_derived(*item);
      if (is_wanted && Browser::is_at_top(*item)) place(*item);
    }
    for (const sema::Mention& mention : compilation.sema().mentions().found) {
      if (mention.item != nullptr) mentions_[mention.span.begin] = mention;
    }
    for (const Item* impl : impls_) place_impl(impl->as<sema::Impl>());
  }

  std::map<std::string, std::string> files() {
    std::map<std::string, std::string> all;
    std::string contents = "<dl>";
    for (const auto& [path, page] : pages_) {
      all[file_of(path)] = framed(path, write_page(path, page));
      contents += concat("<dt><a href=\"", escaped(file_of(path)), "\">", escaped(path), "</a></dt><dd>",
                         prose(first_sentence(introduction_of(*page.module)), path), "</dd>");
    }
    all["index.html"] = framed(name_, contents + "</dl>");
    all["style.css"] = TENURE_EMBEDDED(tenure_doc_style);
    all["search.js"] =
        concat("const ITEMS = ", llvm::formatv("{0}", llvm::json::Value(std::move(index_))).str(), ";\n",
               TENURE_EMBEDDED(tenure_doc_search));
    return all;
  }

 private:
  [[nodiscard]] bool is_derived(const Item& item) const {
    return sources_.file_at(item.span.begin).origin.is_known();
  }

  [[nodiscard]] std::string path_of(const Item& item) const {
    const std::string path = Browser::path_of(Browser::module_of(item));
    return path.starts_with("crate") ? name_ + path.substr(std::string_view("crate").size()) : path;
  }

  /// The ending keeps a package named `index` apart from the front page.
  static std::string file_of(const std::string& path) {
    return llvm::join(llvm::split(path, "::"), ".") + ".module.html";
  }

  Page& page_of(const Item& item) {
    Page& page = pages_[path_of(item)];
    page.module = &Browser::module_of(item);
    return page;
  }

  void place(const Item& item) {
    if (item.is<sema::Impl>()) {
      impls_.push_back(&item);
    } else if (item.visibility == ast::Visibility::Public) {
      page_of(item).items.push_back(&item);
      links_[&item] = concat(file_of(path_of(item)), '#', item.name);
    }
  }

  /// Under its type, or else under its trait. An impl for a primitive type stands on its file's page.
  void place_impl(const sema::Impl& impl) {
    if (impl.args.empty()) return;
    const sema::Ty self = impl.args[0];
    const Item* type = self->is(sema::TypeKind::Adt) || self->is(sema::TypeKind::Str)
                           ? static_cast<const Item*>(self->owner)
                           : nullptr;
    const bool hides_trait = impl.trait != nullptr && impl.trait->visibility != ast::Visibility::Public;
    if (hides_trait || (type != nullptr && type->visibility != ast::Visibility::Public)) return;
    if (links_.contains(type) || links_.contains(impl.trait)) {
      impls_of_[links_.contains(type) ? type : impl.trait].push_back(&impl);
    } else if (!is_derived(impl)) {
      page_of(impl).items.push_back(&impl);
    }
  }

  /// The `//!` lines that start its file.
  [[nodiscard]] std::string introduction_of(const Item& module) const {
    std::string text;
    for (llvm::StringRef line : llvm::split(sources_.file_at(module.span.begin).text, '\n')) {
      if (!line.consume_front("//!")) break;
      text += concat(line.trim(), '\n');
    }
    return text;
  }

  /// The address of what a comment calls `name`, on the page `path` and within the item at `anchor`; or
  /// empty.
  std::string address_of(llvm::StringRef name, const std::string& path, llvm::StringRef anchor) {
    name.consume_back("()");
    const auto [owner, last] = name.rsplit("::");
    if (last.empty()) return links_.lookup(find_item(name, path));
    if (const auto link = links_.find(find_item(name, path)); link != links_.end()) return link->second;
    const Item* item = find_item(owner == "Self" ? anchor.split("::").first : owner, path);
    return links_.contains(item) && has_entry(*item, Symbol(last)) ? concat(links_[item], "::", last) : "";
  }

  /// A path starts at a page. A bare name is one that is in scope in the file of the page `from`.
  const Item* find_item(llvm::StringRef name, const std::string& from) {
    const auto [module, last] = name.rsplit("::");
    const Symbol wanted(last.empty() ? name : last);
    const std::string start = module.starts_with("crate") ? name_ + module.substr(5).str() : module.str();
    for (const std::string& path :
         last.empty() ? std::vector{from} : std::vector{start, concat(name_, "::", start)}) {
      const auto page = pages_.find(path);
      if (page == pages_.end()) continue;
      for (const sema::Export& each : browser_.names_in_scope(page->second.module->as<sema::Module>())) {
        if (each.name == wanted) return each.item;
      }
    }
    return nullptr;
  }

  /// Whether the item's section shows a variant, a member or a field of that name.
  bool has_entry(const Item& item, Symbol name) {
    auto is_public = [](const auto& it) { return it.visibility == ast::Visibility::Public; };
    for (const sema::Impl* impl : impls_of_.lookup(&item)) {
      if (impl->trait == nullptr && llvm::any_of(browser_.members(*impl), [&](const Item* member) {
            return member->name == name && is_public(*member);
          }))
        return true;
    }
    if (const auto* adt = item.try_as<sema::Adt>(); adt != nullptr && !adt->is_enum) {
      return llvm::any_of(adt->variants[0]->decl->fields, [&](const ast::FieldDecl& field) {
        return field.name.symbol == name && is_public(field);
      });
    }
    return llvm::any_of(browser_.members(item), [&](const Item* member) { return member->name == name; });
  }

  std::string prose(const std::string& markdown, const std::string& path, llvm::StringRef anchor = {}) {
    return from_markdown(markdown, [&](std::string_view name) { return address_of(name, path, anchor); });
  }

  /// Source text, with a link on each name that has a page.
  [[nodiscard]] std::string linked(Span span) const {
    std::string html;
    for (auto it = mentions_.lower_bound(span.begin); it != mentions_.end() && it->first < span.end; ++it) {
      const sema::Mention& mention = it->second;
      const auto link = links_.find(mention.item);
      if (link == links_.end()) continue;
      html += concat(escaped(sources_.text({span.begin, mention.span.begin})), "<a href=\"",
                     escaped(link->second), "\">", escaped(sources_.text(mention.span)), "</a>");
      span.begin = mention.span.end;
    }
    return html + escaped(sources_.text(span));
  }

  std::string write_entry(const std::string& path, const std::string& anchor, Span declaration,
                          const std::string& doc) {
    index_.push_back(llvm::json::Array{concat(path, "::", anchor), concat(file_of(path), '#', anchor),
                                       first_sentence(doc)});
    return concat("<pre class=\"declaration\" id=\"", escaped(anchor), "\">", linked(declaration), "</pre>",
                  prose(doc, path, anchor));
  }

  std::string write_item(const std::string& path, const Item& item, const std::string& owner = "") {
    const std::string anchor = concat(owner, owner.empty() ? "" : "::", item.name);
    std::string html =
        "<section>" + write_entry(path, anchor, declaration_of(item, sources_), doc_text(item, sources_));
    if (const std::vector<std::string> facts =
            item.is<sema::Function>() ? inferred_.summary_of(item) : std::vector<std::string>();
        !facts.empty()) {
      html += concat("<div class=\"summary\">", prose(llvm::join(facts, "; "), path), "</div>");
    }
    if (const auto* adt = item.try_as<sema::Adt>(); adt != nullptr && !adt->is_enum)
      html += write_fields(path, *adt);
    for (const Item* member : browser_.members(item)) html += write_item(path, *member, anchor);
    for (const bool of_trait : {false, true}) {
      for (const sema::Impl* impl : impls_of_.lookup(&item)) {
        if ((impl->trait != nullptr) == of_trait) html += write_impl(path, *impl, anchor);
      }
    }
    return html + "</section>\n";
  }

  std::string write_fields(const std::string& path, const sema::Adt& adt) {
    std::string html;
    const ast::VariantDecl& variant = *adt.variants[0]->decl;
    for (const ast::FieldDecl& field : variant.fields) {
      if (variant.shape != ast::VariantShape::Named || field.visibility != ast::Visibility::Public) continue;
      html += concat("<section>",
                     write_entry(path, concat(adt.name, "::", field.name.symbol),
                                 field.name.span.to(field.type->span), doc_text(field.doc, sources_)),
                     "</section>");
    }
    return html;
  }

  std::string write_impl(const std::string& path, const sema::Impl& impl, const std::string& owner) {
    const std::string head =
        is_derived(impl) ? concat("derives ", impl.trait->name) : linked(declaration_of(impl, sources_));
    std::string members;
    for (const Item* member : browser_.members(impl)) {
      if (impl.trait == nullptr && member->visibility == ast::Visibility::Public)
        members += write_item(path, *member, owner);
    }
    return impl.trait == nullptr && members.empty() ? ""
                                                    : concat("<pre class=\"impl\">", head, "</pre>", members);
  }

  std::string write_page(const std::string& path, const Page& page) {
    std::string contents;
    for (const sema::Export& name : browser_.public_names(*page.module)) {
      const auto link = links_.find(name.item);
      if (link != links_.end())
        contents += concat("<a href=\"", escaped(link->second), "\">", escaped(name.name.text()), "</a> ");
    }
    std::string html = concat(prose(introduction_of(*page.module), path), "<nav>", contents, "</nav>");
    for (const Item* item : page.items) {
      const auto* impl = item->try_as<sema::Impl>();
      html += impl != nullptr
                  ? concat("<section>", write_impl(path, *impl, to_string(impl->args[0])), "</section>")
                  : write_item(path, *item);
    }
    return html;
  }

  [[nodiscard]] std::string framed(const std::string& title, const std::string& content) const {
    return concat(
        R"(<!DOCTYPE html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="style.css"><script defer src="search.js"></script><title>)",
        escaped(title), R"(</title><header><a href="index.html">)", escaped(name_),
        R"(</a><input id="search" type="search" aria-label="Search" placeholder="Press / to search"></header>
<dl id="results" hidden></dl><main><h1>)",
        escaped(title), "</h1>\n", content, "</main></html>\n");
  }

  Browser browser_;
  const Sources& sources_;
  Inferred inferred_;
  const std::string& name_;
  std::map<std::string, Page> pages_;
  std::vector<const Item*> impls_;
  llvm::DenseMap<const Item*, std::vector<const sema::Impl*>> impls_of_;
  llvm::DenseMap<const Item*, std::string> links_;
  std::map<uint32_t, sema::Mention> mentions_;
  llvm::json::Array index_;
};

}  // namespace

std::map<std::string, std::string> make_site(driver::Compilation& compilation, Subject subject,
                                             const std::string& name) {
  return Site(compilation, subject, name).files();
}

}  // namespace tenure::tools::doc
