#pragma once

#include <pthread.h>

#include "runtime/native/abi.h"

namespace tenure::runtime {

inline constexpr size_t kSystemPage = 4 << 10;

enum class PageState : uint8_t {
  Current,  ///< its owner allocates from it
  Full,     ///< on no list, until enough of it is freed
  Partial,  ///< on its owner's list for its class
};

struct alignas(64) Page : PageHead {
  /// The number of blocks that are not on `free` is `countdown + floor`.
  int32_t floor;
  Page* next;
  Page* previous;
  uint32_t chunk;
  /// How many blocks fit, and how many have been handed out at least once.
  uint16_t capacity;
  uint16_t carved;
  uint8_t size_class;
  PageState state;
};

inline Page* page_of(const void* block) {
  return reinterpret_cast<Page*>(reinterpret_cast<uintptr_t>(block) & ~(kPageSize - 1));
}

inline Heap* pool_owner() { return reinterpret_cast<Heap*>(kPoolOwner); }

/// Gives the thread a heap, and so has what it keeps given back when it ends.
Heap& make_heap();
inline Heap& ensure_heap() { return tn_thread.heap != nullptr ? *tn_thread.heap : make_heap(); }

/// The pages that all threads share. Only `chunk` is set in one that is taken.
Page* take_page();
/// What the process is unlikely to need again soon goes back to the system.
void give_back_page(Page* page);
/// Gives the system what lies beyond the first `used` bytes.
void trim_page(Page* page, size_t used);

[[noreturn]] void out_of_memory(size_t size);

class Lock {
 public:
  explicit Lock(pthread_mutex_t& mutex) : mutex_(mutex) { pthread_mutex_lock(&mutex_); }
  Lock(const Lock&) = delete;
  ~Lock() { pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t& mutex_;
};

}  // namespace tenure::runtime
