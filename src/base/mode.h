#pragma once

#include <cstdint>

namespace tenure {

/// How a parameter gets its argument.
enum class Mode : uint8_t {
  Lent,   ///< the caller's place, read-only
  Inout,  ///< the caller's place, for changing
  Sink,   ///< a value of its own, moved or copied
};

}  // namespace tenure
