#pragma once

#include <atomic>

namespace tenure::runtime {

struct Arguments {
  int count = 0;
  const char* const* values = nullptr;
};

/// The program's, as C's `main` gets them. Whoever starts the program sets them.
inline Arguments arguments;

/// Whether it has listened on a socket.
inline std::atomic<bool> is_server = false;

/// The allocator sets this in each thread that has a heap.
inline constinit thread_local void (*note_sleep)(bool begins) = nullptr;

/// While one lives, the thread neither allocates nor frees, so others may use the memory that it keeps.
class Sleep {
 public:
  Sleep() {
    if (note_sleep != nullptr) note_sleep(true);
  }
  Sleep(const Sleep&) = delete;
  ~Sleep() {
    if (note_sleep != nullptr) note_sleep(false);
  }
};

}  // namespace tenure::runtime
