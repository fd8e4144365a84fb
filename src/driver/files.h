#pragma once

#include <llvm/Support/ErrorOr.h>

#include <cstdint>
#include <string>

#include "base/diagnostic.h"

namespace tenure::driver {

inline constexpr uint64_t kMaxFileBytes = uint64_t{256} << 20;

/// All that the compiler asks of the world. An editor answers with text that is not saved yet.
class Files {
 public:
  virtual ~Files() = default;
  virtual llvm::ErrorOr<std::string> read(const std::string& path) = 0;
  virtual bool is_folder(const std::string& path) = 0;
};

/// Adds a file as it was saved. If it is not UTF-8, that is reported, and the result is an empty file.
const SourceFile& add_source(Sources& sources, std::string path, std::string bytes, Diagnostics& diagnostics);

}  // namespace tenure::driver
