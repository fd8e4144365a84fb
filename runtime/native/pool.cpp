// Bump regions. The running pool's cursor lies in the thread's state, where inlined allocations find it.
#include "runtime/native/pool.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime/native/large.h"
#include "runtime/native/pages.h"

namespace tenure::runtime {
namespace {

struct alignas(16) Mark {
  Mark* next;
  bool is_pooled;
};

struct Pool {
  Pool* outer;
  /// Newest first.
  Page* pages;
  Mark* marked;
  /// While it is paused or covered by another.
  char* cursor;
  char* limit;
  unsigned pauses;
};

/// A loop that opens a pool on each turn finds the last one's record and first page here.
constexpr unsigned kMaxSpares = 4;

constinit thread_local Pool* innermost = nullptr;
constinit thread_local Pool* spares = nullptr;
constinit thread_local unsigned spare_count = 0;

void stop(Pool& pool) {
  if (pool.pauses++ != 0) return;
  pool.cursor = std::exchange(tn_thread.pool_cursor, nullptr);
  pool.limit = tn_thread.pool_limit;
}

void go_on(Pool& pool) {
  if (--pool.pauses != 0) return;
  tn_thread.pool_cursor = pool.cursor;
  tn_thread.pool_limit = pool.limit;
}

void bump_in(Page* page) {
  tn_thread.pool_cursor = reinterpret_cast<char*>(page + 1);
  tn_thread.pool_limit = reinterpret_cast<char*>(page) + kPageSize;
}

void destroy(Pool* pool) {
  if (pool->pages != nullptr) give_back_page(pool->pages);
  std::free(pool);
}

Mark* mark_of(void* memory) { return static_cast<Mark*>(memory) - 1; }

}  // namespace

void* pool_allocate(size_t size) {
  size = (size + 7) & ~size_t{7};
  char* block = tn_thread.pool_cursor;
  if (size % 16 == 0) block += reinterpret_cast<uintptr_t>(block) % 16;
  if (block + size > tn_thread.pool_limit) {
    ensure_heap();
    Page* page = take_page();
    page->owner = pool_owner();
    page->next = std::exchange(innermost->pages, page);
    bump_in(page);
    block = tn_thread.pool_cursor;
  }
  tn_thread.pool_cursor = block + size;
  return block;
}

bool pool_extend(void* memory, size_t old_size, size_t new_size) {
  char* block = static_cast<char*>(memory);
  char* end = block + ((new_size + 7) & ~size_t{7});
  if (block + ((old_size + 7) & ~size_t{7}) != tn_thread.pool_cursor || end > tn_thread.pool_limit)
    return false;
  tn_thread.pool_cursor = end;
  return true;
}

void* resize_marked(void* memory, size_t old_size, size_t new_size) {
  const bool may_move = memory != nullptr && !mark_of(memory)->is_pooled && !is_pool_running();
  auto* mark =
      static_cast<Mark*>(resize_large(may_move ? mark_of(memory) : nullptr, sizeof(Mark) + new_size));
  mark->is_pooled = is_pool_running();
  if (mark->is_pooled) mark->next = std::exchange(innermost->marked, mark);
  if (memory != nullptr && !may_move) {
    std::memcpy(mark + 1, memory, std::min(old_size, new_size));
    free_marked(memory);
  }
  return mark + 1;
}

void free_marked(void* memory) {
  if (!mark_of(memory)->is_pooled) free_large(mark_of(memory));
}

void drop_spare_pools() {
  for (; spares != nullptr; --spare_count) destroy(std::exchange(spares, spares->outer));
}

}  // namespace tenure::runtime

using namespace tenure::runtime;

void tn_pool_open() {
  tn_pool_pause();
  Pool* pool = spares;
  if (pool != nullptr) {
    spares = pool->outer;
    --spare_count;
    bump_in(pool->pages);
  } else {
    pool = static_cast<Pool*>(std::calloc(1, sizeof(Pool)));
    if (pool == nullptr) out_of_memory(sizeof(Pool));
    // No room, so that the first allocation takes a page.
    tn_thread.pool_cursor = tn_thread.pool_limit = reinterpret_cast<char*>(pool);
  }
  pool->outer = std::exchange(innermost, pool);
}

void tn_pool_close() {
  Pool* pool = std::exchange(innermost, innermost->outer);
  tn_thread.pool_cursor = nullptr;
  tn_pool_resume();
  while (pool->marked != nullptr) free_large(std::exchange(pool->marked, pool->marked->next));
  if (pool->pages == nullptr) return destroy(pool);
  while (pool->pages->next != nullptr) give_back_page(std::exchange(pool->pages, pool->pages->next));
  if (spare_count == kMaxSpares) return destroy(pool);
  ++spare_count;
  pool->pauses = 0;
  pool->outer = std::exchange(spares, pool);
}

void tn_pool_pause() {
  if (innermost != nullptr) stop(*innermost);
}

void tn_pool_resume() {
  if (innermost != nullptr) go_on(*innermost);
}
