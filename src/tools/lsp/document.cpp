// What is asked about a document as a whole, or a range of it.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "syntax/parse.h"
#include "tools/describe.h"
#include "tools/explain/lives.h"
#include "tools/format/format.h"
#include "tools/lsp/features.h"

namespace tenure::tools::lsp {
namespace {

/// The protocol's SymbolKind.
enum class Kind : uint8_t {
  Namespace = 3,
  Method = 6,
  Field = 8,
  Enum = 10,
  Interface = 11,
  Function = 12,
  Constant = 14,
  EnumMember = 22,
  Struct = 23,
  TypeParameter = 26,
};

json::Value symbol(const std::string& name, Kind kind, Span whole, Span selected, const Sources& sources,
                   json::Array children = {}) {
  return json::Object{{"name", name},
                      {"kind", static_cast<int>(kind)},
                      {"range", range_of(whole, sources)},
                      {"selectionRange", range_of(selected, sources)},
                      {"children", std::move(children)}};
}

json::Array parts_of(const ast::AdtItem& adt, const Sources& sources) {
  json::Array parts;
  auto add = [&](ast::Name name, Kind kind) {
    parts.push_back(symbol(concat(name.symbol), kind, name.span, name.span, sources));
  };
  for (const ast::VariantDecl& variant : adt.variants) {
    if (adt.flavor == ast::AdtFlavor::Enum) {
      add(variant.name, Kind::EnumMember);
    } else {
      for (const ast::FieldDecl& field : variant.fields) add(field.name, Kind::Field);
    }
  }
  return parts;
}

json::Array symbols_of(List<const ast::Item*> items, const Sources& sources) {
  json::Array all;
  for (const ast::Item* item : items) {
    std::string name = concat(item->name.symbol);
    auto add = [&](Kind kind, json::Array children = {}) {
      all.push_back(symbol(name, kind, item->span, item->name.span, sources, std::move(children)));
    };
    switch (item->kind) {
      case ast::ItemKind::Function:
        add(item->as<ast::FunctionItem>().has_self ? Kind::Method : Kind::Function);
        break;
      case ast::ItemKind::Adt:
        add(item->as<ast::AdtItem>().flavor == ast::AdtFlavor::Enum ? Kind::Enum : Kind::Struct,
            parts_of(item->as<ast::AdtItem>(), sources));
        break;
      case ast::ItemKind::Trait:
        add(Kind::Interface, symbols_of(item->as<ast::TraitItem>().members, sources));
        break;
      case ast::ItemKind::Impl:
        name = sources.text(item->name.span.to(item->as<ast::ImplItem>().self_type->span));
        add(Kind::Namespace, symbols_of(item->as<ast::ImplItem>().members, sources));
        break;
      case ast::ItemKind::Alias: add(Kind::TypeParameter); break;
      case ast::ItemKind::Value: add(Kind::Constant); break;
      case ast::ItemKind::Use: break;
    }
  }
  return all;
}

}  // namespace

json::Value diagnostic_of(const Diagnostic& diagnostic, const Sources& sources) {
  const Label& main = diagnostic.labels.front();
  std::string message = diagnostic.message;
  if (!main.text.empty() && message.find(main.text) == std::string::npos) message += '\n' + main.text;
  if (!diagnostic.cure.empty()) message += "\nhelp: " + diagnostic.cure;
  json::Array related;
  for (const Label& label : llvm::drop_begin(diagnostic.labels)) {
    related.push_back(json::Object{{"location", location_of(label.span, sources)}, {"message", label.text}});
  }
  return json::Object{
      {"range", range_of(main.span, sources)}, {"severity", diagnostic.severity == Severity::Error ? 1 : 2},
      {"code", std::string(diagnostic.code)},  {"source", "tenure"},
      {"message", json::fixUTF8(message)},     {"relatedInformation", std::move(related)}};
}

Answer symbols(const Query& query) {
  Arena arena;
  Diagnostics already_shown;
  return symbols_of(syntax::parse_file(query.file, syntax::Bodies::Parse, arena, already_shown).items,
                    query.sources());
}

Answer formatting(const Query& query) {
  Diagnostics already_shown;
  const std::optional<std::string> text = format::format(query.file, already_shown);
  if (!text || *text == query.file.text) return json::Array();
  const Span whole{query.file.start, query.file.start + static_cast<uint32_t>(query.file.text.size())};
  return json::Array{edit_of({whole, *text}, query.sources())};
}

Answer quick_fixes(const Query& query) {
  const uint32_t begin = query.sources().line_around(query.offset("range.start")).begin;
  const uint32_t end = query.sources().line_around(query.offset("range.end")).end;
  json::Array actions;
  for (const Diagnostic& diagnostic : query.analysis.diagnostics) {
    const Span main = diagnostic.labels.front().span;
    if (diagnostic.fixes.empty() || main.end < begin || main.begin > end) continue;
    actions.push_back(
        json::Object{{"title", diagnostic.cure.empty() ? "Fix: " + diagnostic.message : diagnostic.cure},
                     {"kind", "quickfix"},
                     {"diagnostics", json::Array{diagnostic_of(diagnostic, query.sources())}},
                     {"edit", edit_for(diagnostic.fixes, query.sources())}});
  }
  return actions;
}

Answer drop_hints(const Query& query) {
  const core::Program& program = query.analysis.compilation.program();
  const Span wanted{query.offset("range.start"), query.offset("range.end")};
  std::map<uint32_t, std::vector<std::string>> places_at;
  const Inferred inferred(query.analysis.compilation);
  for (const core::FunctionId id : inferred.functions()) {
    if (!query.holds(program.functions[id].span)) continue;
    for (const auto& [kind, span, variable, place] : moments_of(program, program.functions[id])) {
      const bool is_wanted =
          kind >= Moment::Kind::MaybeDestroyed && wanted.begin <= span.end && span.end <= wanted.end;
      if (is_wanted && !llvm::is_contained(places_at[span.end], place)) places_at[span.end].push_back(place);
    }
  }
  json::Array hints;
  for (const auto& [offset, places] : places_at) {
    hints.push_back(json::Object{{"position", position_of(offset, query.sources())},
                                 {"label", "drops " + llvm::join(places, ", ")},
                                 {"paddingLeft", true}});
  }
  return hints;
}

}  // namespace tenure::tools::lsp
