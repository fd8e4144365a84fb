#pragma once

#include "tools/package/manifest.h"

namespace tenure::tools {

/// Checks `source` out into a folder of `cache` named after its commit, and gives that commit.
llvm::Expected<std::string> fetch(const GitSource& source, const std::string& cache);

}  // namespace tenure::tools
