#pragma once

#include <string_view>

#include "base/arena.h"

namespace tenure::driver {

struct LibraryFile {
  /// Such as `collections/hash_map`.
  std::string_view module;
  std::string_view text;
};

/// The files of `std`, which the binary carries, sorted by module.
List<LibraryFile> library_files();

}  // namespace tenure::driver
