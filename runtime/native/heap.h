#pragma once

#include <atomic>

#include "runtime/native/pages.h"

/// What the two halves of the allocator share: heap.cpp, in which a thread works on its own heap, and
/// commons.cpp, which looks after the heaps of threads that sleep or have ended.
namespace tenure::runtime {

enum class Presence : uint8_t {
  Awake,
  Asleep,  ///< its thread touches nothing of it before asking whether it is still there
  Away,    ///< the mutex of the commons guards it, and it keeps only its full pages
};

/// It outlives its thread: others may still free its blocks, and a later thread adopts it.
struct Heap {
  Page* current[kClassCount] = {};
  Page* partial[kClassCount] = {};
  /// A bit for each class whose first page it has taken since it last slept.
  uint64_t new_classes = 0;
  ThreadState* thread = nullptr;

  /// Blocks of `addressee` that this thread has freed, and will send together.
  Heap* addressee = nullptr;
  Block* outgoing = nullptr;
  Block* last_outgoing = nullptr;
  unsigned outgoing_count = 0;

  /// Blocks that other threads have freed. Their pages may have changed hands since.
  alignas(64) std::atomic<Block*> incoming = nullptr;
  std::atomic<Presence> presence = Presence::Awake;
  std::atomic<bool> is_among_sleepers = false;
  std::atomic<uint64_t> asleep_since = 0;
  Heap* next_sleeper = nullptr;
  Heap* next_orphan = nullptr;

  [[nodiscard]] bool is_away() const { return presence.load() == Presence::Away; }
  void receive(Block* first, Block* last) {
    last->next = incoming.load(std::memory_order_relaxed);
    while (!incoming.compare_exchange_weak(last->next, first)) {
    }
  }
};

/// Owns the partly used pages that any thread may take. It is always away.
extern constinit Heap commons;

/// Whoever frees a block asks this without a lock.
inline Heap* owner_of(const Page* page) { return __atomic_load_n(&page->owner, __ATOMIC_RELAXED); }
inline void set_owner(Page* page, Heap* heap) { __atomic_store_n(&page->owner, heap, __ATOMIC_RELAXED); }

// heap.cpp. These are for the page's owner, or for the holder of the mutex while the owner is away.
void free_own(Page* page, Block* block);
/// Files a page that is not current by how much of it is in use.
void shelve(Page* page);
/// A thread needs only a few blocks of most classes. Left on pages that others once filled, those would in
/// time keep a whole page in memory for each class of each thread.
void trim_first_pages(Heap& heap);
/// Null if the heap has none of that class.
Page* take_partial(Heap& heap, unsigned size_class);

// commons.cpp
/// Null if there is none of that class.
Page* take_common_page(Heap& heap, unsigned size_class);
/// Requires that the page is on no list.
void share_page(Page* page);
/// Frees what was sent to a heap whose thread is not there to do it.
void look_after(Heap& heap);

}  // namespace tenure::runtime
