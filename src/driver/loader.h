#pragma once

#include <map>
#include <set>
#include <string>

#include "driver/files.h"
#include "sema/sema.h"

namespace tenure::driver {

/// A root file, whose folder holds its other modules.
struct Package {
  std::string root_file;
  /// The names of those that it may use.
  std::set<std::string, std::less<>> dependencies;
};

/// By name. The program itself has the empty one.
using Packages = std::map<std::string, Package, std::less<>>;

/// Finds each package's modules beside its root file, and the library's in the binary.
class Loader final : public sema::ModuleLoader {
 public:
  Loader(Files& files, const Packages& packages, Sources& sources, Diagnostics& diagnostics)
      : files_(files), packages_(packages), sources_(sources), diagnostics_(diagnostics) {}

  /// Null if the root file cannot be read, which is reported.
  const SourceFile* root();
  const SourceFile* file(Root root, std::string_view path) override;
  bool has_folder(Root root, std::string_view path) override;
  bool depends_on(std::string_view path, std::string_view name) override;

 private:
  /// Takes the name of a dependency off the front of `path`, if it has one.
  const Package& take_package(std::string_view& path) const;
  const SourceFile* read(const std::string& path, bool is_required);

  Files& files_;
  const Packages& packages_;
  Sources& sources_;
  Diagnostics& diagnostics_;
};

}  // namespace tenure::driver
