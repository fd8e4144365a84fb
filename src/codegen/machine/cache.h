#pragma once

#include <llvm/ADT/SmallString.h>

#include <filesystem>
#include <optional>
#include <string>

namespace llvm {
class Module;
}

namespace tenure::codegen {

using Bytes = llvm::SmallString<0>;

/// Where one unit's object code is kept between builds.
///
/// It is named by a hash of the unit's whole LLVM module, so it cannot be stale, and it ends in a checksum,
/// so what an interrupted or concurrent build has half written is not taken. Thus it needs no locks. A cache
/// that cannot be read or written only makes a build slower.
class CacheEntry {
 public:
  /// `settings` spells all else that the object code depends on, but for the compiler itself.
  CacheEntry(const std::string& cache, const llvm::Module& module, llvm::StringRef settings);

  [[nodiscard]] std::optional<Bytes> load() const;
  /// Makes room by removing the entries that have gone unused for longest.
  void store(llvm::StringRef object) const;

 private:
  [[nodiscard]] std::string checksum(llvm::StringRef object) const;

  std::filesystem::path path_;
};

}  // namespace tenure::codegen
