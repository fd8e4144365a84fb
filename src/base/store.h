#pragma once

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/SmallVector.h>

#include <cassert>
#include <cstdint>
#include <utility>
#include <vector>

namespace tenure {

using Uint128 = unsigned __int128;
using Int128 = __int128;

/// Ids are `enum class X : uint32_t { None = kNoId }`.
inline constexpr uint32_t kNoId = UINT32_MAX;

template <typename Id>
constexpr uint32_t index_of(Id id) {
  return static_cast<uint32_t>(id);
}

/// A flat array indexed by one kind of id. `add` may move the items, so hold ids across it.
template <typename Id, typename Item>
class Store {
 public:
  Store() = default;
  explicit Store(size_t size, const Item& fill = {}) : items_(size, fill) {}

  Id add(Item item) {
    if (items_.capacity() == 0) items_.reserve(kFirstCapacity);
    items_.push_back(std::move(item));
    return static_cast<Id>(items_.size() - 1);
  }
  Item& operator[](Id id) {
    assert(index_of(id) < items_.size());
    return items_[index_of(id)];
  }
  const Item& operator[](Id id) const {
    assert(index_of(id) < items_.size());
    return items_[index_of(id)];
  }

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(items_.size()); }
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] auto ids() const {
    return llvm::enum_seq(Id{0}, static_cast<Id>(size()), llvm::force_iteration_on_noniterable_enum);
  }
  void reserve(size_t size) { items_.reserve(size); }
  void resize(size_t size, const Item& fill = {}) { items_.resize(size, fill); }
  void clear() { items_.clear(); }

  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  [[nodiscard]] auto begin() const { return items_.begin(); }
  [[nodiscard]] auto end() const { return items_.end(); }

 private:
  static constexpr size_t kFirstCapacity = 4;

  /// A std::vector would grow by copying any item that holds a SmallVector, whose moves are not `noexcept`.
  llvm::SmallVector<Item, 0> items_;
};

}  // namespace tenure
