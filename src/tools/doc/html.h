#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>
#include <string_view>

namespace tenure::tools::doc {

/// Safe both as content and in a quoted attribute.
std::string escaped(std::string_view text);
/// Whatever looks like HTML in `markdown`, such as `Vec<T>`, is shown as it is written. `[name]` and
/// `[text](name)` are links to the address that `find` gives for the name, unless that is empty.
std::string from_markdown(const std::string& markdown,
                          llvm::function_ref<std::string(std::string_view)> find);

}  // namespace tenure::tools::doc
