#include "tools/lsp/protocol.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

namespace tenure::tools::lsp {
namespace {

/// How many UTF-16 units the character has that starts with this byte; 0 for any later byte.
unsigned units_of(unsigned char byte) { return byte >= 0xF0 ? 2 : (byte & 0xC0) == 0x80 ? 0 : 1; }

}  // namespace

const json::Value& member(const json::Value& object, llvm::StringRef path) {
  static const json::Value nothing = nullptr;
  const json::Value* value = &object;
  for (const llvm::StringRef key : llvm::split(path, '.')) {
    value = value->getAsObject() == nullptr ? nullptr : value->getAsObject()->get(key);
    if (value == nullptr) return nothing;
  }
  return *value;
}

std::string text_member(const json::Value& object, llvm::StringRef path) {
  return member(object, path).getAsString().value_or("").str();
}

std::string uri_of(std::string_view path) {
  std::string uri = "file://";
  for (const char byte : path) {
    const bool is_plain = llvm::isAlnum(byte) || llvm::StringRef("/-._~").contains(byte);
    uri += is_plain ? std::string(1, byte) : '%' + llvm::toHex(llvm::StringRef(&byte, 1));
  }
  return uri;
}

std::string path_of(std::string_view uri) {
  llvm::StringRef rest = uri;
  if (!rest.consume_front("file://")) return "";
  std::string path;
  while (!rest.empty()) {
    uint8_t byte = rest.front();
    const bool is_escape =
        byte == '%' && rest.size() > 2 && llvm::tryGetHexFromNibbles(rest[1], rest[2], byte);
    path += static_cast<char>(byte);
    rest = rest.drop_front(is_escape ? 3 : 1);
  }
  return path;
}

size_t index_at(std::string_view text, const json::Value& position) {
  size_t at = 0;
  for (int64_t line = member(position, "line").getAsInteger().value_or(0); line > 0; --line) {
    at = text.find('\n', at);
    if (at++ == std::string_view::npos) return text.size();
  }
  int64_t units = member(position, "character").getAsInteger().value_or(0);
  while (units > 0 && at < text.size() && text[at] != '\n' && text[at] != '\r') {
    units -= units_of(text[at]);
    at += llvm::getNumBytesForUTF8(text[at]);
  }
  return std::min(at, text.size());
}

json::Value position_of(uint32_t offset, const Sources& sources) {
  return json::Object{{"line", sources.position(offset).line - 1},
                      {"character", sources.units_before(offset)}};
}

json::Value range_of(Span span, const Sources& sources) {
  return json::Object{{"start", position_of(span.begin, sources)}, {"end", position_of(span.end, sources)}};
}

json::Value edit_of(const Fix& fix, const Sources& sources) {
  return json::Object{{"range", range_of(fix.span, sources)}, {"newText", fix.replacement}};
}

}  // namespace tenure::tools::lsp
