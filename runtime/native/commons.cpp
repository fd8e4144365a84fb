// What a thread keeps for itself comes back into use when it ends, or has slept for a while. There is no
// thread for this work: those that run do it, when they need a page, free a sleeper's blocks or go to sleep.
#include <cstdlib>
#include <ctime>
#include <new>
#include <utility>

#include "runtime/native/heap.h"
#include "runtime/native/pool.h"
#include "runtime/process.h"

namespace tenure::runtime {

constinit Heap commons = {.presence = Presence::Away};

namespace {

/// Threads that wake each other more often than this keep their pages, and so stay clear of the mutex.
constexpr uint64_t kNapMilliseconds = 8;

pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
Heap* orphans = nullptr;
/// Every heap that is asleep, and some that have woken since the last round.
Heap* sleepers = nullptr;
std::atomic<uint64_t> last_round = 0;

pthread_key_t exit_key;
pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;

uint64_t milliseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return (now.tv_sec * 1000) + (now.tv_nsec / 1'000'000);
}

/// Requires the mutex, under which no page changes hands and no heap leaves or comes back.
void deliver(Block* list) {
  while (list != nullptr) {
    Block* block = std::exchange(list, list->next);
    Page* page = page_of(block);
    page->owner->is_away() ? free_own(page, block) : page->owner->receive(block, block);
  }
}

/// Requires the mutex, and that the heap is away.
void give_up_pages(Heap& heap) {
  for (unsigned index = 0; index < kClassCount; ++index) {
    deliver(std::exchange(heap.thread->free[index], nullptr));
    if (Page* page = std::exchange(heap.current[index], nullptr)) shelve(page);
    while (Page* page = take_partial(heap, index)) shelve(page);
  }
  heap.outgoing_count = 0;
  heap.addressee = nullptr;
  deliver(std::exchange(heap.outgoing, nullptr));
  deliver(heap.incoming.exchange(nullptr));
}

/// Requires the mutex.
void add_sleeper(Heap& heap) {
  if (!heap.is_among_sleepers.exchange(true)) heap.next_sleeper = std::exchange(sleepers, &heap);
}

/// Once for each tick of the clock, takes the pages of those whose sleep is more than a nap.
void visit_sleepers(uint64_t now) {
  if (last_round.load(std::memory_order_relaxed) >= now) return;
  const Lock lock(mutex);
  last_round.store(now, std::memory_order_relaxed);
  for (Heap* next = std::exchange(sleepers, nullptr); next != nullptr;) {
    Heap& heap = *std::exchange(next, next->next_sleeper);
    // A thread that falls asleep after this sees it, and puts its heap back on the list.
    heap.is_among_sleepers.store(false);
    Presence seen = heap.presence.load();
    if (seen != Presence::Asleep) continue;
    if (now < heap.asleep_since.load(std::memory_order_relaxed) + kNapMilliseconds) {
      add_sleeper(heap);
    } else if (heap.presence.compare_exchange_strong(seen, Presence::Away)) {
      give_up_pages(heap);
    }
  }
}

void fall_asleep(Heap& heap) {
  const uint64_t now = milliseconds();
  visit_sleepers(now);
  trim_first_pages(heap);
  heap.asleep_since.store(now, std::memory_order_relaxed);
  heap.presence.store(Presence::Asleep);
  if (heap.is_among_sleepers.load()) return;
  const Lock lock(mutex);
  add_sleeper(heap);
}

void wake_up(Heap& heap) {
  Presence expected = Presence::Asleep;
  if (heap.presence.compare_exchange_strong(expected, Presence::Awake)) return;
  const Lock lock(mutex);
  heap.presence.store(Presence::Awake);
}

void abandon_heap(void* /*value*/) {
  Heap& heap = *std::exchange(tn_thread.heap, nullptr);
  note_sleep = nullptr;
  drop_spare_pools();
  const Lock lock(mutex);
  heap.presence.store(Presence::Away);
  give_up_pages(heap);
  heap.next_orphan = std::exchange(orphans, &heap);
}

Heap* adopt_heap() {
  const Lock lock(mutex);
  if (orphans != nullptr) {
    orphans->presence.store(Presence::Awake);
    return std::exchange(orphans, orphans->next_orphan);
  }
  void* memory = std::aligned_alloc(alignof(Heap), sizeof(Heap));
  if (memory == nullptr) out_of_memory(sizeof(Heap));
  return new (memory) Heap;
}

}  // namespace

Heap& make_heap() {
  tn_thread.heap = adopt_heap();
  tn_thread.heap->thread = &tn_thread;
  note_sleep = [](bool begins) { begins ? fall_asleep(*tn_thread.heap) : wake_up(*tn_thread.heap); };
  pthread_once(&exit_key_once, [] { pthread_key_create(&exit_key, abandon_heap); });
  pthread_setspecific(exit_key, tn_thread.heap);
  return *tn_thread.heap;
}

Page* take_common_page(Heap& heap, unsigned size_class) {
  visit_sleepers(milliseconds());
  const Lock lock(mutex);
  Page* page = take_partial(commons, size_class);
  if (page != nullptr) set_owner(page, &heap);
  return page;
}

void share_page(Page* page) {
  const Lock lock(mutex);
  set_owner(page, &commons);
  shelve(page);
}

void look_after(Heap& heap) {
  if (!heap.is_away()) return visit_sleepers(milliseconds());
  const Lock lock(mutex);
  if (heap.is_away()) deliver(heap.incoming.exchange(nullptr));
}

}  // namespace tenure::runtime
