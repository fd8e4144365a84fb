#pragma once

#include <string>

#include "driver/files.h"
#include "sema/sema.h"

namespace tenure::driver {

/// Finds the program's modules beside its root file, and the library's in the binary.
class Loader final : public sema::ModuleLoader {
 public:
  Loader(Files& files, const std::string& root_file, Sources& sources, Diagnostics& diagnostics);

  /// Null if the root file cannot be read, which is reported.
  const SourceFile* root();
  const SourceFile* file(Root root, std::string_view path) override;
  bool has_folder(Root root, std::string_view path) override;

 private:
  const SourceFile* read(const std::string& path, bool is_required);

  Files& files_;
  std::string root_file_;
  /// Empty, or ending in `/`.
  std::string folder_;
  Sources& sources_;
  Diagnostics& diagnostics_;
};

}  // namespace tenure::driver
