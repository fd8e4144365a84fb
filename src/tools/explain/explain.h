#pragma once

#include <string>

#include "driver/compilation.h"

namespace tenure::tools {

/// Each function's summary, where its variables are moved and destroyed, and which statements of its pools
/// run on the heap. Both require the compilation's summaries.
std::string explain_as_text(const driver::Compilation& compilation, List<core::FunctionId> functions);

/// A page that needs no other file, and draws each variable's life and each error beside the source.
std::string explain_as_page(const driver::Compilation& compilation, List<core::FunctionId> functions);

}  // namespace tenure::tools
