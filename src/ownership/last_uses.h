#pragma once

#include <cstdint>
#include <utility>

#include "core/flow.h"

namespace tenure::ownership {

/// For each local, a point in the order of the blocks after which no path names it again before assigning it.
/// Ending its storage does not count. It holds only of locals that need no drop, and so are never tested for
/// presence.
class LastUses {
 public:
  explicit LastUses(const core::Body& body);

  [[nodiscard]] bool is_past(core::LocalId local, core::BlockId block, uint32_t position);

 private:
  /// A block's position in the order, and an instruction's in the block.
  using Point = std::pair<uint32_t, uint32_t>;
  struct Uses {
    uint32_t first_block = kNoId;
    Point last;
    bool counts_loops = false;
  };

  core::BlockOrder order_;
  Store<core::LocalId, Uses> uses_;
  /// The positions of the target and the source of each edge that goes back, sorted.
  std::vector<std::pair<uint32_t, uint32_t>> loops_;
};

}  // namespace tenure::ownership
