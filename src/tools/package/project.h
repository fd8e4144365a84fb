#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

#include "driver/loader.h"

namespace tenure::tools {

/// What a command works on: a lone file, or a package with all that it depends on.
struct Project {
  std::string name;
  /// The package's folder, empty or ending in `/`. For a lone file, empty.
  std::string folder;
  /// A package with both `src/main.tn` and `src/lib.tn` has both, in that order.
  std::vector<std::string> root_files;
  /// The manifests and the lock file. Empty for a lone file.
  std::vector<std::string> settings;
  driver::Packages packages;

  /// `packages`, with `root_file` as the program.
  [[nodiscard]] driver::Packages rooted_at(const std::string& root_file) const;
};

enum class Fetching : bool { Refused, Allowed };

/// `path` is a file, a package's folder, or empty for the package that the current folder is in. A file in a
/// package may use the package's library and dependencies.
llvm::Expected<Project> open_project(const std::string& path, Fetching fetching);

}  // namespace tenure::tools
