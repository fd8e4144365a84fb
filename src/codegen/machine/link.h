#pragma once

#include "codegen/machine/compile.h"

namespace tenure::codegen {

/// Each joins `objects` with the runtime into the file at `path`, or says why it could not.
std::optional<std::string> link_executable(const Plan& plan, List<Bytes> objects, const std::string& path);
std::optional<std::string> write_library(List<Bytes> objects, const std::string& path);

}  // namespace tenure::codegen
