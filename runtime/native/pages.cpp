#include "runtime/native/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "runtime/native/large.h"

namespace tenure::runtime {
namespace {

constexpr size_t kChunkPages = 64;
/// How many free pages are kept in any case.
constexpr size_t kMinReserve = (16 << 20) / kPageSize;

/// One mapping, with a bit for each page.
struct Chunk {
  char* memory;
  /// Free and still in memory.
  uint64_t warm;
  /// Free and given back.
  uint64_t purged;
};

/// Hands out the first free page, so that what is allocated together lies together.
class PageStore {
 public:
  Page* take() {
    if (warm_count_ != 0) {
      --warm_count_;
      return take_first(&Chunk::warm, first_warm_);
    }
    if (purged_count_ != 0) {
      // Giving this one back was a mistake, so keep one more from now on.
      --purged_count_;
      ++extra_reserve_;
      return take_first(&Chunk::purged, first_purged_);
    }
    if (untouched_ == 0) add_chunk();
    return page_at(count_ - 1, kChunkPages - untouched_--);
  }

  void give_back(Page* page) {
    const uint32_t index = page->chunk;
    Chunk& chunk = chunks_[index];
    chunk.warm |= uint64_t{1} << ((reinterpret_cast<char*>(page) - chunk.memory) / kPageSize);
    first_warm_ = std::min(first_warm_, index);
    last_warm_ = std::max(last_warm_, index);
    if (++warm_count_ <= kMinReserve) return;
    age_reserve();
    while (warm_count_ > kMinReserve + extra_reserve_) purge_last();
  }

 private:
  Page* page_at(uint32_t chunk, size_t index) {
    auto* page = reinterpret_cast<Page*>(chunks_[chunk].memory + (index * kPageSize));
    page->chunk = chunk;
    return page;
  }

  Page* take_first(uint64_t Chunk::* set, uint32_t& first) {
    while (chunks_[first].*set == 0) ++first;
    uint64_t& bits = chunks_[first].*set;
    const int index = std::countr_zero(bits);
    bits &= bits - 1;
    return page_at(first, index);
  }

  void add_chunk() {
    release_idle_large();
    constexpr size_t kSize = (kChunkPages + 1) * kPageSize;
    char* memory =
        static_cast<char*>(mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    chunks_ = static_cast<Chunk*>(std::realloc(chunks_, std::bit_ceil(count_ + 1) * sizeof(Chunk)));
    if (memory == MAP_FAILED || chunks_ == nullptr) out_of_memory(kSize);
    chunks_[count_++] = {.memory = reinterpret_cast<char*>(page_of(memory + kPageSize - 1))};
    untouched_ = kChunkPages;
  }

  /// What was learnt of the program's appetite halves with each second.
  void age_reserve() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    extra_reserve_ >>= std::min<time_t>(now.tv_sec - aged_at_, 63);
    aged_at_ = now.tv_sec;
  }

  /// Gives back the free pages of the last chunk that has any.
  void purge_last() {
    while (chunks_[last_warm_].warm == 0) --last_warm_;
    Chunk& chunk = chunks_[last_warm_];
    warm_count_ -= std::popcount(chunk.warm);
    purged_count_ += std::popcount(chunk.warm);
    chunk.purged |= chunk.warm;
    first_purged_ = std::min(first_purged_, last_warm_);
    while (chunk.warm != 0) {
      const int start = std::countr_zero(chunk.warm);
      const int length = std::countr_one(chunk.warm >> start);
      madvise(chunk.memory + (start * kPageSize), length * kPageSize, MADV_DONTNEED);
      chunk.warm &= chunk.warm + (uint64_t{1} << start);
    }
  }

  Chunk* chunks_ = nullptr;
  uint32_t count_ = 0;
  /// Bounds on the chunks that have such pages.
  uint32_t first_warm_ = 0;
  uint32_t last_warm_ = 0;
  uint32_t first_purged_ = 0;
  /// Pages at the end of the last chunk that were never used.
  size_t untouched_ = 0;
  size_t warm_count_ = 0;
  size_t purged_count_ = 0;
  size_t extra_reserve_ = 0;
  time_t aged_at_ = 0;
};

constinit PageStore store;
pthread_mutex_t store_mutex = PTHREAD_MUTEX_INITIALIZER;

}  // namespace

Page* take_page() {
  const Lock lock(store_mutex);
  return store.take();
}

void give_back_page(Page* page) {
  const Lock lock(store_mutex);
  store.give_back(page);
}

void trim_page(Page* page, size_t used) {
  const size_t kept = (used + kSystemPage - 1) & ~(kSystemPage - 1);
  if (kept < kPageSize) madvise(reinterpret_cast<char*>(page) + kept, kPageSize - kept, MADV_DONTNEED);
}

void out_of_memory(size_t size) {
  char line[80];
  std::snprintf(line, sizeof line, "out of memory: could not allocate %zu bytes", size);
  fatal(line);
}

}  // namespace tenure::runtime
