#pragma once

#include <string>
#include <string_view>

#include "base/diagnostic.h"
#include "tools/lsp/connection.h"

/// Between the compiler's terms and the protocol's, whose columns count UTF-16 units from 0.
namespace tenure::tools::lsp {

/// The member at a path such as `textDocument.uri`, or null if there is none.
const json::Value& member(const json::Value& object, llvm::StringRef path);
std::string text_member(const json::Value& object, llvm::StringRef path);

/// Of an absolute path.
std::string uri_of(std::string_view path);
/// Empty unless it is a `file:` URI.
std::string path_of(std::string_view uri);

/// The index in `text` of a position. One past the end of its line or of the text means that end.
size_t index_at(std::string_view text, const json::Value& position);
json::Value position_of(uint32_t offset, const Sources& sources);
json::Value range_of(Span span, const Sources& sources);
json::Value edit_of(const Fix& fix, const Sources& sources);

}  // namespace tenure::tools::lsp
