#pragma once

#include <optional>
#include <string>

#include "base/diagnostic.h"

namespace tenure::tools::format {

/// The file in the one style, as docs/formatting.md gives it. None if it has syntax errors, which are
/// reported.
std::optional<std::string> format(const SourceFile& file, Diagnostics& diagnostics);

}  // namespace tenure::tools::format
