#pragma once

#include <cstdint>
#include <vector>

namespace tenure {

/// Finds the one copy of each `T`. Unlike a DenseSet of pointers it keeps the hashes, so neither a miss nor
/// growing touches an item.
template <typename T>
class InternTable {
 public:
  /// `slots` is a power of two.
  explicit InternTable(size_t slots) : slots_(slots) {}

  /// The item with this hash that `matches`, or else the one that `make` gives, which must not intern.
  template <typename Matches, typename Make>
  const T* intern(uint32_t hash, Matches matches, Make make) {
    size_t at = hash & mask();
    for (; slots_[at].item != nullptr; at = (at + 1) & mask()) {
      if (slots_[at].hash == hash && matches(*slots_[at].item)) return slots_[at].item;
    }
    const T* made = make();
    slots_[at] = {made, hash};
    if (++size_ > slots_.size() / 2) grow();
    return made;
  }

  [[nodiscard]] uint32_t size() const { return size_; }

 private:
  struct [[gnu::packed]] Slot {
    const T* item = nullptr;
    uint32_t hash = 0;
  };

  [[nodiscard]] size_t mask() const { return slots_.size() - 1; }

  [[gnu::noinline]] void grow() {
    std::vector<Slot> old(slots_.size() * 2);
    slots_.swap(old);
    for (const Slot& slot : old) {
      if (slot.item == nullptr) continue;
      size_t at = slot.hash & mask();
      while (slots_[at].item != nullptr) at = (at + 1) & mask();
      slots_[at] = slot;
    }
  }

  std::vector<Slot> slots_;
  uint32_t size_ = 0;
};

}  // namespace tenure
