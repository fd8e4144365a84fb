#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "runtime/process.h"

namespace tenure::runtime {

/// Makes a system call, again if a signal interrupts it. Gives its result, or minus `errno`.
template <typename Call>
int64_t system_call(Call call) {
  while (true) {
    const int64_t result = call();
    if (result >= 0) return result;
    if (errno != EINTR) return -errno;
  }
}

/// Copies as much of `text` as fits and gives its whole length, so that the caller can ask again.
inline int64_t give_text(const char* text, uint8_t* out, size_t room) {
  const size_t length = std::strlen(text);
  if (room > 0) std::memcpy(out, text, length < room ? length : room);
  return static_cast<int64_t>(length);
}

/// `std` ends each name that it passes with a zero byte, and refuses one that has another.
inline const char* c_text(const uint8_t* bytes) { return reinterpret_cast<const char*>(bytes); }

/// Writes out buffered standard output. Whatever may wait for the world outside calls it first.
void flush_before_waiting();

/// As `system_call`, for one that may wait for long.
template <typename Call>
int64_t waiting_call(Call call) {
  flush_before_waiting();
  const Sleep sleep;
  return system_call(call);
}

}  // namespace tenure::runtime
