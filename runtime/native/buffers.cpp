// The slow paths of the buffer instructions.
#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/native/pool.h"

using namespace tenure::runtime;

namespace {

/// `tn_alloc`, with its usual case in place. No block is listed in a program that uses `malloc`.
void* allocate(size_t size) {
  if (size - 1 >= kMaxSteppedSize || is_pool_running()) return tn_alloc(size);
  Block*& list = tn_thread.free[size_class(size)];
  return list == nullptr ? tn_alloc(size) : std::exchange(list, list->next);
}

size_t grown(size_t capacity, size_t needed) { return std::max(capacity * 2, needed); }

/// Moves the elements so that they begin at `start`.
void slide(Deque& deque, size_t start, size_t element_size) {
  const size_t length = deque.end - deque.start;
  std::memmove(deque.memory + (start * element_size), deque.memory + (deque.start * element_size),
               length * element_size);
  deque.start = start;
  deque.end = start + length;
}

void set_capacity(Deque& deque, size_t capacity, size_t element_size) {
  deque.memory =
      static_cast<char*>(tn_resize(deque.memory, deque.capacity * element_size, capacity * element_size));
  deque.capacity = capacity;
}

bool is_on_heap(const Text& text) { return (text.capacity & kHeapTextBit) != 0; }

size_t length_of(const Text& text) { return is_on_heap(text) ? text.length : text.capacity >> 56; }
size_t capacity_of(const Text& text) {
  return is_on_heap(text) ? text.capacity & ~kHeapTextBit : kInlineText;
}

/// The same bytes in the heap layout, with the given capacity.
Text reallocated(const Text& text, size_t capacity) {
  if (is_on_heap(text)) {
    return {static_cast<char*>(tn_resize(text.memory, capacity_of(text), capacity)), text.length, capacity};
  }
  const Text moved{static_cast<char*>(allocate(capacity)), length_of(text), capacity};
  std::memcpy(moved.memory, &text, sizeof text);
  return moved;
}

}  // namespace

Allocation tn_heap_grow(void* memory, size_t capacity, size_t needed, size_t least, size_t element_size) {
  const size_t larger = grown(capacity, std::max(needed, least));
  if (capacity == 0) return {allocate(larger * element_size), larger};
  return {tn_resize(memory, capacity * element_size, larger * element_size), larger};
}

void tn_deque_grow_back(Deque* deque, size_t more, size_t least, size_t element_size) {
  const size_t length = deque->end - deque->start;
  // Sliding must win room in proportion to what it moves, or pushes would not take constant time.
  if (length + more + (length / 2) <= deque->capacity) {
    return slide(*deque, std::min(deque->start, deque->capacity - length - more) / 4, element_size);
  }
  set_capacity(*deque, grown(deque->capacity, std::max(length + more, least)), element_size);
  if (deque->end + more > deque->capacity) slide(*deque, 0, element_size);
}

void tn_deque_grow_front(Deque* deque, size_t element_size) {
  const size_t length = deque->end - deque->start;
  if (length + 1 + (length / 2) > deque->capacity)
    set_capacity(*deque, grown(deque->capacity, 4), element_size);
  const size_t room = deque->capacity - length;
  slide(*deque, room - (room / 4), element_size);
}

void tn_deque_shrink(Deque* deque, size_t element_size) {
  slide(*deque, 0, element_size);
  set_capacity(*deque, deque->end, element_size);
}

void tn_text_grow(Text* text, size_t more) {
  *text = reallocated(*text, grown(capacity_of(*text), length_of(*text) + more));
  text->capacity |= kHeapTextBit;
}

char* tn_text_append(Text* text, size_t more) {
  const size_t length = length_of(*text);
  if (length + more > capacity_of(*text)) tn_text_grow(text, more);
  if (is_on_heap(*text)) {
    text->length += more;
    return text->memory + length;
  }
  text->capacity += more << 56;
  return reinterpret_cast<char*>(text) + length;
}

void tn_copy_into_room(void* to, const void* from, size_t size, size_t /*room*/) {
  std::memcpy(to, from, size);
}

void tn_text_shrink(Text* text) {
  if (!is_on_heap(*text)) return;
  const Text old = *text;
  if (old.length > kInlineText) {
    *text = reallocated(old, old.length);
    text->capacity |= kHeapTextBit;
    return;
  }
  text->capacity = old.length << 56;
  std::memcpy(text, old.memory, old.length);
  tn_free(old.memory, capacity_of(old));
}

void tn_text_spill(Text* text) {
  if (!is_on_heap(*text)) *text = reallocated(*text, sizeof(Text));
  text->capacity &= ~kHeapTextBit;
}
