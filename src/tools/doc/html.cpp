#include "tools/doc/html.h"

#include <cmark-gfm-core-extensions.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>
#include <memory>
#include <vector>

#include "base/text.h"

namespace tenure::tools::doc {
namespace {

using Find = llvm::function_ref<std::string(std::string_view)>;

template <auto release, typename T>
auto owned(T* pointer) {
  return std::unique_ptr<T, decltype(release)>(pointer, release);
}

/// A Markdown definition for each name in brackets that `find` knows, and the text does not define itself.
std::string link_definitions(llvm::StringRef markdown, Find find) {
  std::string definitions;
  for (const llvm::StringRef piece : llvm::drop_begin(llvm::split(markdown, '['))) {
    const std::string_view label = piece.split(']').first;
    const std::string address = find(llvm::StringRef(label).trim('`'));
    if (!address.empty() && !markdown.contains(concat("[", label, "]:")))
      definitions += concat("[", label, "]: <", address, ">\n\n");
  }
  return definitions;
}

std::vector<cmark_node*> nodes_of(cmark_node* document) {
  std::vector<cmark_node*> nodes;
  const auto walk = owned<cmark_iter_free>(cmark_iter_new(document));
  while (cmark_iter_next(walk.get()) != CMARK_EVENT_DONE) {
    if (cmark_iter_get_event_type(walk.get()) == CMARK_EVENT_ENTER)
      nodes.push_back(cmark_iter_get_node(walk.get()));
  }
  return nodes;
}

void replace_by_text(cmark_node* html, cmark_node_type type) {
  cmark_node* text = cmark_node_new(type);
  cmark_node_set_literal(text, cmark_node_get_literal(html));
  cmark_node_replace(html, text);
  cmark_node_free(html);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string html;
  llvm::raw_string_ostream out(html);
  llvm::printHTMLEscaped(text, out);
  return html;
}

std::string from_markdown(const std::string& markdown, Find find) {
  cmark_gfm_core_extensions_ensure_registered();
  const auto parser = owned<cmark_parser_free>(cmark_parser_new(CMARK_OPT_DEFAULT));
  for (const char* extension : {"table", "strikethrough", "autolink"})
    cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(extension));
  const std::string text = link_definitions(markdown, find) + markdown;
  cmark_parser_feed(parser.get(), text.data(), text.size());
  const auto document = owned<cmark_node_free>(cmark_parser_finish(parser.get()));
  for (cmark_node* node : nodes_of(document.get())) {
    const cmark_node_type type = cmark_node_get_type(node);
    if (type == CMARK_NODE_HTML_BLOCK) replace_by_text(node, CMARK_NODE_CODE_BLOCK);
    if (type == CMARK_NODE_HTML_INLINE) replace_by_text(node, CMARK_NODE_TEXT);
    if (type != CMARK_NODE_LINK) continue;
    if (const std::string address = find(cmark_node_get_url(node)); !address.empty())
      cmark_node_set_url(node, address.c_str());
  }
  // By default cmark also drops links that would run a script.
  return owned<std::free>(cmark_render_html(document.get(), CMARK_OPT_DEFAULT, nullptr)).get();
}

}  // namespace tenure::tools::doc
