#pragma once

#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "interp/region.h"
#include "interp/views.h"

namespace tenure::interp {

/// For each thread by its number, the latest time of its own that is known to have passed.
using Clock = std::vector<uint32_t>;

/// Finds accesses that nothing orders, with vector clocks. It remembers each byte's last write and two of its
/// readers, so it may miss a race among many readers but never invents one.
class Races {
 public:
  /// Gives the earlier access that this one races with, or null.
  const Epoch* access(uint32_t thread, Region& region, size_t offset, size_t size, Touch touch, Span now);

  /// All that `from` has done comes before all that `to` does next.
  void order(uint32_t from, uint32_t to);
  /// The same, by way of an address that one thread releases and another acquires later.
  void release(uint32_t thread, const void* address);
  void acquire(uint32_t thread, const void* address);

 private:
  Clock& clock_of(uint32_t thread);

  std::vector<Clock> clocks_;
  llvm::DenseMap<const void*, Clock> released_;
};

}  // namespace tenure::interp
