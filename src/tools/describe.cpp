#include "tools/describe.h"

#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "syntax/lexer.h"
#include "tools/facts.h"

namespace tenure::tools {
namespace {

/// A longer value of a constant is left out.
constexpr uint32_t kMaxShownValue = 60;

Span up_to_brace(Span span, const Sources& sources) {
  const syntax::Lexer lexer(sources.file_at(span.begin));
  uint32_t end = span.begin;
  for (syntax::Token token = lexer.token_at(end); token.span.begin < span.end; token = lexer.after(token)) {
    if (token.kind == syntax::Tok::OpenBrace || token.kind == syntax::Tok::Semicolon) break;
    if (syntax::is_opener(token.kind)) token = lexer.closer_for(token);
    end = token.span.end;
  }
  return {span.begin, end};
}

Span variant_declaration(const ast::VariantDecl& variant, const Sources& sources) {
  if (variant.shape == ast::VariantShape::Unit) return variant.name.span;
  const syntax::Lexer lexer(sources.file_at(variant.name.span.begin));
  return variant.name.span.to(lexer.closer_for(lexer.token_at(variant.name.span.end)).span);
}

}  // namespace

Span declaration_of(const sema::Item& item, const Sources& sources) {
  if (const auto* variant = item.try_as<sema::Variant>()) return variant_declaration(*variant->decl, sources);
  if (item.syntax == nullptr) return {};
  if (const auto* value = item.syntax->try_as<ast::ValueItem>()) {
    const bool is_shown =
        value->value != nullptr && value->value->span.end - value->value->span.begin <= kMaxShownValue;
    return value->span.to(is_shown ? value->value->span : value->type->span);
  }
  return up_to_brace(item.syntax->span, sources);
}

std::string declaration_text(Span span, const Sources& sources) {
  const Span indentation = syntax::Lexer(sources.file_at(span.begin)).indentation(span.begin);
  std::string text;
  for (llvm::StringRef line : llvm::split(sources.text(span), '\n')) {
    if (!text.empty()) line.consume_front(sources.text(indentation));
    text += concat(text.empty() ? "" : "\n", line.rtrim('\r'));
  }
  return text;
}

std::string doc_text(Span span, const Sources& sources) {
  std::string text;
  for (llvm::StringRef line : llvm::split(span.is_known() ? sources.text(span) : "", '\n')) {
    line = line.trim();
    if (!line.consume_front("///")) continue;
    line.consume_front(" ");
    text += concat(line, '\n');
  }
  return text;
}

std::string doc_text(const sema::Item& item, const Sources& sources) {
  if (const auto* variant = item.try_as<sema::Variant>()) return doc_text(variant->decl->doc, sources);
  return item.syntax == nullptr ? "" : doc_text(item.syntax->doc, sources);
}

Inferred::Inferred(const driver::Compilation& compilation) : compilation_(compilation) {
  const core::Program& program = compilation.program();
  for (const core::FunctionId id : program.functions.ids()) {
    const core::Function& function = program.functions[id];
    if (function.body == nullptr || function.is_glue) continue;
    // The generic definition stands for all of its instances.
    const auto [entry, is_new] = functions_.try_emplace(function.span.begin, id);
    if (function.is_generic && !program.functions[entry->second].is_generic) entry->second = id;
  }
}

std::vector<std::string> Inferred::summary_of(const sema::Item& function) const {
  const auto found = functions_.find(function.span.begin);
  if (found == functions_.end() || compilation_.summaries() == nullptr) return {};
  return describe_summary(compilation_.program(), *compilation_.summaries(), found->second);
}

}  // namespace tenure::tools
