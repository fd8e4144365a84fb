#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "runtime/panic.h"

/// What generated code and the runtime agree on. The code generator includes this too.
namespace tenure::runtime {

/// Small blocks come from aligned pages, each of one size class. Larger ones come from `malloc`.
inline constexpr size_t kPageSize = 64 << 10;
inline constexpr size_t kMaxSmallSize = 8 << 10;

/// Classes step by 8 bytes up to this, then four times to each doubling.
inline constexpr size_t kMaxSteppedSize = 128;

/// Requires 0 < size <= kMaxSmallSize.
constexpr unsigned size_class(size_t size) {
  if (size <= kMaxSteppedSize) return (size - 1) / 8;
  const unsigned shift = std::bit_width(size - 1) - 3;
  return 16 + (shift - 5) * 4 + (((size - 1) >> shift) - 4);
}

constexpr size_t class_size(unsigned index) {
  if (index < 16) return (size_t{index} + 1) * 8;
  return size_t{5 + (index % 4)} << (5 + (index - 16) / 4);
}

inline constexpr unsigned kClassCount = size_class(kMaxSmallSize) + 1;

struct Block {
  Block* next;
};

struct Heap;
struct Thread;

/// The start of a page, as far as freeing needs it.
struct PageHead {
  Heap* owner;
  Block* free;
  /// How many frees until the owner must look at the page again.
  int32_t countdown;
};

/// The owner of a pool's pages, in which freeing does nothing.
inline constexpr uintptr_t kPoolOwner = 1;

struct ThreadState {
  /// The blocks that this thread hands out next.
  Block* free[kClassCount];
  Heap* heap;
  /// What is left of the running pool's page. The cursor is null if no pool runs.
  char* pool_cursor;
  char* pool_limit;
  /// A recursive drop goes on in a fresh segment when the stack is below this.
  uintptr_t stack_limit;
  /// What `tn_thread_id` gives, or 0 if it has yet to be called.
  uint64_t id;
};

/// A place in the source and perhaps a fault, in one word, so that a check costs no data and no relocation.
struct Site {
  uint64_t column : 13 = 0;
  uint64_t fault : 5 = 0;
  /// 0 for no place.
  uint64_t line : 24 = 0;
  uint64_t function : 22 = 0;
};

/// Generated code defines this as `tn_program`.
struct ProgramInfo {
  /// For each Site's `function`, where in `names` its name and its file's path begin.
  const uint32_t (*functions)[2];
  const char* names;
  /// Whether a panic is blamed on every call of the user's that it leaves, and not only the first.
  bool traces_panics;
  bool uses_system_allocator;
  bool has_pools;
};

struct Allocation {
  void* memory;
  size_t capacity;
};

/// A buffer of the double-ended layout. Its elements are those from `start` up to `end`.
struct Deque {
  char* memory;
  size_t start;
  size_t end;
  size_t capacity;
};

/// A buffer of the small-text layout. If its last byte is at most kInlineText, that many bytes lie in place.
/// Otherwise the fields hold, with kHeapTextBit set in the capacity.
struct Text {
  char* memory;
  size_t length;
  size_t capacity;
};

inline constexpr size_t kInlineText = sizeof(Text) - 1;
inline constexpr size_t kHeapTextBit = size_t{1} << 63;
/// No buffer holds more bytes, nor more elements.
inline constexpr size_t kMaxBufferSize = INT64_MAX;

}  // namespace tenure::runtime

extern "C" {

extern const tenure::runtime::ProgramInfo tn_program;
/// Whether the processor is of level x86-64-v3.
extern bool tn_has_wide_vectors;
extern constinit thread_local tenure::runtime::ThreadState tn_thread;

// Memory. A block is aligned to 16 if its size is a multiple of 16, and otherwise to 8. Running out of it
// ends the process.
void* tn_alloc(size_t size);
/// Does nothing if `size` is 0.
void tn_free(void* memory, size_t size);
/// Either size may be 0.
void* tn_resize(void* memory, size_t old_size, size_t new_size);
/// The slow halves of the inlined `tn_alloc` and `tn_free`.
void* tn_refill(size_t size_class);
void tn_review_page(tenure::runtime::PageHead* page);

// Pools. While one is open and not paused, the thread allocates from it. Both pairs nest.
void tn_pool_open();
void tn_pool_close();
void tn_pool_pause();
void tn_pool_resume();

// Buffers. Each `grow` makes room for `more` elements where there was too little, and for `least` in all.
tenure::runtime::Allocation tn_heap_grow(void* memory, size_t capacity, size_t needed, size_t least,
                                         size_t element_size);
void tn_deque_grow_back(tenure::runtime::Deque* deque, size_t more, size_t least, size_t element_size);
void tn_deque_grow_front(tenure::runtime::Deque* deque, size_t element_size);
void tn_deque_shrink(tenure::runtime::Deque* deque, size_t element_size);
void tn_text_grow(tenure::runtime::Text* text, size_t more);
/// Lengthens the text, and gives the address of the new bytes.
char* tn_text_append(tenure::runtime::Text* text, size_t more);
/// Copies bytes, and may spoil the rest of `room` bytes at `to`.
void tn_copy_into_room(void* to, const void* from, size_t size, size_t room);
void tn_text_shrink(tenure::runtime::Text* text);
/// Turns text into the heap layout, in place.
void tn_text_spill(tenure::runtime::Text* text);

// Panics.
void tn_fault(tenure::runtime::Site site, uint64_t first, uint64_t second);
void tn_blame(tenure::runtime::Site site);
/// Ends the process for a panic that has reached a caller in C.
[[noreturn]] void tn_panic_in_c();

// The stack.
bool tn_stack_is_low();
bool tn_on_fresh_stack(bool (*resume)(void*), void* argument);

// Threads. runtime/threads.h has what `std` calls by itself.
tenure::runtime::Thread* tn_thread_spawn(void* (*run)(void*), void* job);
/// Gives what `run` returned.
void* tn_thread_join(tenure::runtime::Thread* thread);

// The process.
void tn_start(int count, const char* const* arguments);
/// For a program in C that links a library in Tenure.
void tn_start_library();
/// Both give the exit status.
int tn_finish(int status);
int tn_finish_panicking();
}
