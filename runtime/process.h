#pragma once

namespace tenure::runtime {

struct Arguments {
  int count = 0;
  const char* const* values = nullptr;
};

/// The program's, as C's `main` gets them. Whoever starts the program sets them.
inline Arguments arguments;

}  // namespace tenure::runtime
