#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Allocator.h>

#include <iterator>
#include <memory>
#include <string_view>
#include <type_traits>

namespace tenure {

/// A borrowed run of items; in a tree, they live in its arena.
template <typename T>
using List = llvm::ArrayRef<T>;

/// Owns the nodes of a tree and frees them all at once, without running destructors.
class Arena {
 public:
  template <typename T>
  T* make(T value) {
    static_assert(std::is_trivially_destructible_v<T>);
    return new (memory_.Allocate<T>()) T(value);
  }

  template <typename Range>
  auto copy(const Range& range) {
    using T = std::remove_cvref_t<decltype(*std::begin(range))>;
    static_assert(std::is_trivially_destructible_v<T>);
    const size_t size = std::size(range);
    T* items = size == 0 ? nullptr : memory_.Allocate<T>(size);
    std::uninitialized_copy(std::begin(range), std::end(range), items);
    return llvm::MutableArrayRef<T>(items, size);
  }

  std::string_view copy_text(std::string_view text) { return {copy(text).data(), text.size()}; }

 private:
  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, size_t{1} << 16, size_t{1} << 16, 8> memory_;
};

}  // namespace tenure
