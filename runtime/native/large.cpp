// Left alone, `malloc` gives back the end of its heap so eagerly that a loop pays for the same pages on each
// turn, and never gives back what lies before a block that is in use.
#include "runtime/native/large.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "runtime/native/pages.h"
#include "runtime/process.h"

namespace tenure::runtime {
namespace {

/// How much freed memory is kept in any case, and how much when the process needs more of another kind.
constexpr size_t kReserve = 64 << 20;
constexpr size_t kSlack = 2 << 20;
/// The limit that glibc sets.
constexpr size_t kMaxUnmapped = 32 << 20;
/// A block that grows may stay half empty, so it must be larger for a partly used huge page not to matter.
constexpr size_t kLeastHuge = 4 << 20;
constexpr size_t kLeastHugeGrowing = 16 << 20;

std::atomic<size_t> in_use = 0;
/// The most that has been in use since memory was last given back.
std::atomic<size_t> peak = 0;
/// From this size on a block is a mapping of its own, which grows without leaving a hole.
std::atomic<size_t> least_mapped = 128 << 10;

void release_beyond(size_t kept) {
  const size_t used = in_use.load();
  if (peak.load() <= used + kept) return;
  peak.store(used);
  malloc_trim(0);
}

/// A size that has been freed is likely to be asked for again.
void keep_in_heap(size_t size) {
  if (size < least_mapped.load() || size + kSystemPage > kMaxUnmapped) return;
  least_mapped.store(size + kSystemPage);
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(size + kSystemPage));
  mallopt(M_TRIM_THRESHOLD, kReserve);
}

/// It covers the whole of a mapping, since one that is split cannot be grown.
void advise_huge_pages(void* memory, size_t size) {
  const size_t before = reinterpret_cast<uintptr_t>(memory) % kSystemPage;
  madvise(static_cast<char*>(memory) - before, before + size, MADV_HUGEPAGE);
}

void* resize_or_end(void* memory, size_t size) {
  memory = realloc(memory, size);
  if (memory == nullptr) out_of_memory(size);
  return memory;
}

}  // namespace

void* resize_large(void* memory, size_t size) {
  if (tn_program.uses_system_allocator) return resize_or_end(memory, size);
  if (size >= least_mapped.load()) release_idle_large();
  const size_t old_size = malloc_usable_size(memory);
  memory = resize_or_end(memory, size);
  size = malloc_usable_size(memory);
  if (const size_t used = in_use += size - old_size; used > peak.load()) peak.store(used);
  if (size >= (old_size == 0 ? kLeastHuge : kLeastHugeGrowing)) advise_huge_pages(memory, size);
  return memory;
}

void free_large(void* memory) {
  if (tn_program.uses_system_allocator) return free(memory);
  const size_t size = malloc_usable_size(memory);
  free(memory);
  keep_in_heap(size);
  release_beyond(std::max(kReserve, in_use -= size));
}

void release_idle_large() { release_beyond(kSlack); }

// A freed block serves only the threads of its arena, and each arena keeps its own peak. Threads that compute
// need one each to stay out of each other's way, but a server's mostly wait.
void share_large_blocks(size_t cores) {
  if (!tn_program.uses_system_allocator) mallopt(M_ARENA_MAX, is_server ? 1 : static_cast<int>(cores + 1));
}

}  // namespace tenure::runtime
