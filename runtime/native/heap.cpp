// The allocator. Each thread owns a heap of pages, and each page keeps its own list of free blocks, so that
// what is allocated together stays together. Frees know their size, so a block has no header.
#include "runtime/native/heap.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "runtime/native/large.h"
#include "runtime/native/pool.h"

constinit thread_local tenure::runtime::ThreadState tn_thread = {};

namespace tenure::runtime {
namespace {

constexpr unsigned kOutgoingBatch = 64;
constexpr size_t kCarvedBytes = 4 << 10;

int32_t used_blocks(const Page* page) { return page->countdown + page->floor; }

/// A page with fewer free blocks is not worth coming back to.
int32_t worthwhile_blocks(const Page* page) { return (page->capacity / 8) + 1; }

/// Has the page reviewed when only `floor` blocks are in use.
void set_state(Page* page, PageState state, int32_t used, int32_t floor) {
  page->state = state;
  page->floor = floor;
  page->countdown = used - floor;
}

void unlink_partial(Page* page) {
  (page->previous != nullptr ? page->previous->next : page->owner->partial[page->size_class]) = page->next;
  if (page->next != nullptr) page->next->previous = page->previous;
}

void send_outgoing(Heap& heap) {
  Heap& addressee = *std::exchange(heap.addressee, nullptr);
  addressee.receive(std::exchange(heap.outgoing, nullptr), heap.last_outgoing);
  heap.outgoing_count = 0;
  if (addressee.presence.load() != Presence::Awake) look_after(addressee);
}

[[gnu::noinline]] void free_foreign(Heap* owner, Block* block) {
  if (owner == pool_owner()) return;
  Heap& heap = ensure_heap();
  // What goes to the commons is sorted there, so that batch may be mixed.
  if (heap.addressee != owner && heap.addressee != &commons) {
    if (heap.outgoing != nullptr) send_outgoing(heap);
    heap.addressee = owner->is_away() ? &commons : owner;
    heap.last_outgoing = block;
  }
  block->next = std::exchange(heap.outgoing, block);
  if (++heap.outgoing_count == kOutgoingBatch) send_outgoing(heap);
}

void free_small(Block* block) {
  Heap* owner = owner_of(page_of(block));
  owner == tn_thread.heap ? free_own(page_of(block), block) : free_foreign(owner, block);
}

/// A page that others have emptied would wait for this thread to need it, so all but one of a class are
/// shared.
void collect_incoming(Heap& heap) {
  if (heap.incoming.load() == nullptr) return;
  for (Block* list = heap.incoming.exchange(nullptr); list != nullptr;) {
    Block* block = std::exchange(list, list->next);
    Page* page = page_of(block);
    const bool stops_being_full = owner_of(page) == &heap && page->state == PageState::Full &&
                                  page->countdown == 1 && heap.partial[page->size_class] != nullptr;
    const unsigned size_class = page->size_class;
    free_small(block);
    if (stops_being_full) share_page(take_partial(heap, size_class));
  }
}

/// Lists the next blocks that were never used, in address order. A few at a time leaves the rest untouched.
void carve(Page* page) {
  const size_t size = class_size(page->size_class);
  const size_t count = std::min<size_t>(page->capacity - page->carved, (kCarvedBytes / size) + 1);
  char* first = reinterpret_cast<char*>(page + 1) + (page->carved * size);
  char* last = first + ((count - 1) * size);
  for (char* block = first; block != last; block += size)
    new (block) Block{reinterpret_cast<Block*>(block + size)};
  new (last) Block{nullptr};
  page->free = reinterpret_cast<Block*>(first);
  page->carved += count;
}

Page* next_page(Heap& heap, unsigned index) {
  if (Page* page = take_partial(heap, index)) return page;
  if (Page* page = take_common_page(heap, index)) return page;
  if (heap.current[index] == nullptr) heap.new_classes |= uint64_t{1} << index;
  Page* page = take_page();
  *page = {{.owner = &heap}, 0, nullptr, nullptr, page->chunk};
  page->capacity = (kPageSize - sizeof(Page)) / class_size(index);
  page->size_class = index;
  return page;
}

bool is_small(size_t size) { return size - 1 < kMaxSmallSize && !tn_program.uses_system_allocator; }

void* resize_unpaged(void* memory, size_t old_size, size_t new_size) {
  return tn_program.has_pools ? resize_marked(memory, old_size, new_size) : resize_large(memory, new_size);
}

/// Lists grow from a few elements, which are copied sooner than `memcpy` is called.
void copy_between_blocks(void* to, const void* from, size_t size) {
  if (size > 64 || tn_program.uses_system_allocator) return static_cast<void>(std::memcpy(to, from, size));
  for (size_t at = 0; at < size; at += 8)
    static_cast<volatile uint64_t*>(to)[at / 8] = static_cast<const uint64_t*>(from)[at / 8];
}

}  // namespace

void free_own(Page* page, Block* block) {
  block->next = std::exchange(page->free, block);
  if (--page->countdown == 0) tn_review_page(page);
}

void shelve(Page* page) {
  const int32_t used = used_blocks(page);
  const int32_t worthwhile_use = page->capacity - worthwhile_blocks(page);
  if (used == 0) return give_back_page(page);
  if (used > worthwhile_use) return set_state(page, PageState::Full, used, worthwhile_use);
  set_state(page, PageState::Partial, used, 0);
  if (page->owner->is_away()) set_owner(page, &commons);
  Page*& first = page->owner->partial[page->size_class];
  page->previous = nullptr;
  page->next = std::exchange(first, page);
  if (page->next != nullptr) page->next->previous = page;
}

void trim_first_pages(Heap& heap) {
  for (; heap.new_classes != 0; heap.new_classes &= heap.new_classes - 1) {
    Page* page = heap.current[std::countr_zero(heap.new_classes)];
    if (page != nullptr) trim_page(page, sizeof(Page) + (page->carved * class_size(page->size_class)));
  }
}

Page* take_partial(Heap& heap, unsigned size_class) {
  Page* page = heap.partial[size_class];
  if (page != nullptr) unlink_partial(page);
  return page;
}

}  // namespace tenure::runtime

using namespace tenure::runtime;

[[gnu::noinline]] void* tn_refill(size_t size_class) {
  Heap& heap = ensure_heap();
  collect_incoming(heap);
  Page* page = heap.current[size_class];
  if (page == nullptr || page->capacity - used_blocks(page) < worthwhile_blocks(page)) {
    if (page != nullptr) shelve(page);
    page = heap.current[size_class] = next_page(heap, size_class);
  }
  if (page->free == nullptr) carve(page);
  // The thread takes the whole list, so every block counts as used and allocating need not count.
  set_state(page, PageState::Current, page->carved, -1);
  Block* block = std::exchange(page->free, nullptr);
  tn_thread.free[size_class] = block->next;
  return block;
}

[[gnu::noinline]] void tn_review_page(PageHead* head) {
  auto* page = static_cast<Page*>(head);
  if (page->state == PageState::Partial) unlink_partial(page);
  shelve(page);
}

void* tn_alloc(size_t size) {
  if (!is_small(size)) return resize_unpaged(nullptr, 0, size);
  if (is_pool_running()) return pool_allocate(size);
  const unsigned index = size_class(size);
  Block* block = tn_thread.free[index];
  if (block == nullptr) return tn_refill(index);
  tn_thread.free[index] = block->next;
  return block;
}

void tn_free(void* memory, size_t size) {
  if (is_small(size)) return free_small(static_cast<Block*>(memory));
  if (size != 0) tn_program.has_pools ? free_marked(memory) : free_large(memory);
}

[[gnu::flatten]] void* tn_resize(void* memory, size_t old_size, size_t new_size) {
  if (new_size == 0) {
    tn_free(memory, old_size);
    return reinterpret_cast<void*>(alignof(max_align_t));
  }
  if (old_size == 0) return tn_alloc(new_size);
  if (!is_small(old_size) && !is_small(new_size)) return resize_unpaged(memory, old_size, new_size);
  if (is_pool_running() && is_small(old_size) && is_small(new_size) &&
      pool_extend(memory, old_size, new_size))
    return memory;
  void* moved = tn_alloc(new_size);
  copy_between_blocks(moved, memory, std::min(old_size, new_size));
  tn_free(memory, old_size);
  return moved;
}
