// From a name to its declaration, its other mentions and its description.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <optional>
#include <set>

#include "sema/browser.h"
#include "syntax/lexer.h"
#include "tools/describe.h"
#include "tools/failure.h"
#include "tools/lsp/features.h"

namespace tenure::tools::lsp {
namespace {

using sema::Mention;

/// What sema noted in text that someone wrote, and then each declaration as a mention of itself.
std::vector<Mention> all_mentions(Analysis& analysis) {
  sema::Browser browser(analysis.compilation.sema());
  std::vector<Mention> all = analysis.compilation.sema().mentions().found;
  auto declare = [&](const sema::Item* item) {
    if (!item->is<sema::Impl>()) all.push_back({item->span, item->span, item});
    const auto* adt = item->try_as<sema::Adt>();
    for (const sema::Variant* variant : adt == nullptr ? List<const sema::Variant*>() : adt->variants) {
      for (const ast::FieldDecl& field : variant->decl->fields)
        all.push_back({field.name.span, field.name.span, nullptr, &field});
    }
  };
  for (const sema::Item* item : std::vector<const sema::Item*>(browser.items())) {
    if (item->is_library) continue;
    declare(item);
    llvm::for_each(browser.members(*item), declare);
  }
  for (size_t i = 0, count = all.size(); i < count; ++i) {
    if (all[i].item == nullptr && all[i].type == nullptr && all[i].field == nullptr)
      all.push_back({all[i].definition, all[i].definition});
  }
  std::erase_if(all, [&](const Mention& it) {
    if (!it.span.is_known()) return true;
    const SourceFile& file = analysis.sources().file_at(it.span.begin);
    return file.is_library || file.origin.is_known();
  });
  return all;
}

std::optional<Mention> mention_at(const std::vector<Mention>& all, uint32_t offset) {
  const auto found =
      llvm::find_if(all, [&](const Mention& it) { return it.span.begin <= offset && offset <= it.span.end; });
  return found == all.end() ? std::nullopt : std::optional(*found);
}

/// The declarations that have to share a name with `definition`: a trait's member and all its impls.
std::set<uint32_t> family_of(const std::vector<Mention>& all, Span definition) {
  auto implements = [](const Mention& it) { return it.item != nullptr && it.span != it.definition; };
  std::set<uint32_t> declarations;
  for (const Mention& it : all) {
    if (it.item != nullptr && it.span == it.definition) declarations.insert(it.span.begin);
  }
  for (const Mention& it : all) {
    if (implements(it) && it.span == definition) definition = it.definition;
  }
  std::set<uint32_t> family{definition.begin};
  for (const Mention& it : all) {
    if (implements(it) && it.definition == definition && declarations.contains(it.span.begin))
      family.insert(it.span.begin);
  }
  return family;
}

/// In order, and each once.
std::vector<Span> spans_like(const std::vector<Mention>& all, const Mention& chosen) {
  const std::set<uint32_t> family = family_of(all, chosen.definition);
  std::vector<Span> spans;
  for (const Mention& it : all) {
    const bool is_alike =
        chosen.definition.is_known() ? family.contains(it.definition.begin) : it.item == chosen.item;
    if (is_alike) spans.push_back(it.span);
  }
  llvm::sort(spans, [](Span a, Span b) { return a.begin < b.begin; });
  spans.erase(llvm::unique(spans), spans.end());
  return spans;
}

std::vector<Span> spans_at(const Query& query) {
  const std::vector<Mention> all = all_mentions(query.analysis);
  const std::optional<Mention> chosen = mention_at(all, query.offset());
  if (!chosen) return {};
  std::vector<Span> spans = spans_like(all, *chosen);
  if (member(query.params, "context.includeDeclaration").getAsBoolean() == false)
    std::erase(spans, chosen->definition);
  return spans;
}

/// `Point { x }` names a field and a local at once, and has to be written out when one is renamed.
std::vector<Fix> renaming(const std::vector<Mention>& all, const Mention& chosen, const std::string& name,
                          const Sources& sources) {
  std::set<uint32_t> fields;
  std::set<uint32_t> values;
  for (const Mention& it : all) (it.field != nullptr ? fields : values).insert(it.span.begin);
  const std::string_view old = sources.text(chosen.definition);
  std::vector<Fix> edits;
  for (const Span span : spans_like(all, chosen)) {
    // Another text is an alias, which keeps its name.
    if (sources.text(span) != old) continue;
    const bool is_shorthand = fields.contains(span.begin) && values.contains(span.begin);
    edits.push_back({span, !is_shorthand             ? name
                           : chosen.field != nullptr ? concat(name, ": ", old)
                                                     : concat(old, ": ", name)});
  }
  return edits;
}

/// A renaming that makes a name mean something else changes these counts.
std::multiset<size_t> mentions_per_declaration(Analysis& analysis) {
  std::map<uint32_t, std::set<uint32_t>> by_definition;
  for (const Mention& it : all_mentions(analysis)) by_definition[it.definition.begin].insert(it.span.begin);
  std::multiset<size_t> counts;
  for (const auto& [definition, spans] : by_definition) counts.insert(spans.size());
  return counts;
}

bool keeps_meaning(const Query& query, const std::vector<Fix>& edits) {
  std::map<const SourceFile*, std::string> texts;
  for (const Fix& edit : llvm::reverse(edits)) {
    const SourceFile& file = query.sources().file_at(edit.span.begin);
    texts.try_emplace(&file, file.text)
        .first->second.replace(edit.span.begin - file.start, edit.span.end - edit.span.begin,
                               edit.replacement);
  }
  Documents documents = query.workspace.documents();
  for (auto& [file, text] : texts) documents.set(file->path, std::move(text));
  Analysis after(documents, {.packages = query.analysis.packages, .keeps_mentions = true});
  return after.diagnostics.size() <= query.analysis.diagnostics.size() &&
         mentions_per_declaration(after) == mentions_per_declaration(query.analysis);
}

bool is_name(const std::string& text) {
  const SourceFile file{.text = text, .start = 1};
  const syntax::Token token = syntax::Lexer(file).token_at(file.start);
  return token.kind == syntax::Tok::Name && token.span.end - token.span.begin == text.size();
}

std::string description_of(const Mention& mention, const Query& query) {
  const Sources& sources = query.sources();
  auto code = [](const std::string& text) { return concat("```tenure\n", text, "\n```\n"); };
  if (mention.item == nullptr) {
    std::string text(sources.text(mention.span));
    if (mention.type != nullptr && !mention.type->has(sema::Type::HasError)) {
      text += ": " + to_string(mention.type);
    } else if (mention.field != nullptr) {
      text += concat(": ", sources.text(mention.field->type->span));
    }
    return code(text) + (mention.field == nullptr ? "" : doc_text(mention.field->doc, sources));
  }
  const sema::Item& item = *mention.item;
  if (item.kind == sema::ItemKind::Module) return code(sema::Browser::path_of(item));
  std::string text = code(declaration_text(declaration_of(item, sources), sources)) + doc_text(item, sources);
  if (!item.is<sema::Function>() || item.is_library) return text;
  for (const std::string& fact : Inferred(query.analysis.compilation).summary_of(item))
    text += concat("\n- ", fact);
  return text;
}

}  // namespace

Answer definition(const Query& query) {
  const std::optional<Mention> chosen = mention_at(all_mentions(query.analysis), query.offset());
  if (!chosen || !chosen->definition.is_known()) return nullptr;
  const Span origin = query.sources().file_at(chosen->definition.begin).origin;
  return location_of(origin.is_known() ? origin : chosen->definition, query.sources());
}

Answer references(const Query& query) {
  json::Array locations;
  for (const Span span : spans_at(query)) locations.push_back(location_of(span, query.sources()));
  return locations;
}

Answer highlights(const Query& query) {
  json::Array ranges;
  for (const Span span : spans_at(query)) {
    if (query.holds(span)) ranges.push_back(json::Object{{"range", range_of(span, query.sources())}});
  }
  return ranges;
}

Answer rename(const Query& query) {
  const std::string name = text_member(query.params, "newName");
  const std::vector<Mention> all = all_mentions(query.analysis);
  const std::optional<Mention> chosen = mention_at(all, query.offset());
  if (!is_name(name)) return failure("`", name, "` is not a name");
  if (!chosen || !chosen->definition.is_known() ||
      !is_name(std::string(query.sources().text(chosen->definition)))) {
    return failure("there is nothing to rename here");
  }
  const SourceFile& home = query.sources().file_at(chosen->definition.begin);
  if (home.is_library || home.path.find("/.tenure/") != std::string::npos)
    return failure("this is declared in a library");
  if (llvm::any_of(query.analysis.diagnostics, [](const Diagnostic& it) { return it.shadow.is_known(); })) {
    return failure("a syntax error may hide some of its mentions; fix that first");
  }
  const std::vector<Fix> edits = renaming(all, *chosen, name, query.sources());
  if (!keeps_meaning(query, edits))
    return failure("the name `", name, "` would change what the program means");
  return edit_for(edits, query.sources());
}

Answer hover(const Query& query) {
  const std::optional<Mention> chosen = mention_at(all_mentions(query.analysis), query.offset());
  if (!chosen) return nullptr;
  return json::Object{
      {"contents", json::Object{{"kind", "markdown"}, {"value", description_of(*chosen, query)}}},
      {"range", range_of(chosen->span, query.sources())}};
}

}  // namespace tenure::tools::lsp
