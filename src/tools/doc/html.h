#pragma once

#include <string>
#include <string_view>

namespace tenure::tools::doc {

/// Safe both as content and in a quoted attribute.
std::string escaped(std::string_view text);
/// Whatever looks like HTML in `markdown`, such as `Vec<T>`, is shown as it is written.
std::string from_markdown(const std::string& markdown);

}  // namespace tenure::tools::doc
