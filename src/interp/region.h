#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/source.h"

/// The machine's memory: regions of bytes, a mark for each byte, and the views that point into them.
namespace tenure::interp {

/// What a byte holds. The marks past `Data` cover a Pointer or a Handle, or stand for a destructor.
enum class Mark : uint8_t {
  Absent = 0,
  Data = 1,
  Pointer,     ///< a view or a raw pointer
  Owner,       ///< the Handle of a box or a buffer
  Weak,        ///< a Handle that keeps only the region
  Peek,        ///< a Handle that keeps nothing
  Rest,        ///< the bytes after the first of any of those
  Destructor,  ///< the extra byte that starts a value with a destructor
};

/// Thrown where `unsafe` code has made bytes stand for a pointer that are not one.
struct Garbled {};

struct Pointer;
struct Handle;

/// Where some bytes and their marks lie. Values are packed, so they may have any alignment.
struct Cells {
  uint8_t* data = nullptr;
  Mark* marks = nullptr;

  Cells operator+(size_t offset) const { return {data + offset, marks + offset}; }

  template <typename T>
  [[nodiscard]] T get() const {
    if constexpr (std::is_same_v<T, Pointer> || std::is_same_v<T, Handle>) {
      if (!is_whole<T>() && !is_null<T>()) throw Garbled{};
    }
    T value;
    std::memcpy(&value, data, sizeof value);
    return value;
  }
  template <typename T>
  void set(const T& value, Mark first = Mark::Data) const {
    std::memcpy(data, &value, sizeof value);
    mark(sizeof value, first == Mark::Data ? Mark::Data : Mark::Rest);
    marks[0] = first;
  }
  /// Whether these are the bytes of one Pointer or Handle, as they were set.
  template <typename T>
  [[nodiscard]] bool is_whole() const {
    static constexpr auto kRest = [] {
      std::array<Mark, sizeof(T) - 1> rest{};
      rest.fill(Mark::Rest);
      return rest;
    }();
    const bool starts_well = std::is_same_v<T, Pointer> ? marks[0] == Mark::Pointer
                                                        : marks[0] >= Mark::Owner && marks[0] <= Mark::Peek;
    return starts_well && std::memcmp(marks + 1, kRest.data(), kRest.size()) == 0;
  }
  template <typename T>
  [[nodiscard]] bool is_null() const {
    return std::is_same_v<T, Pointer> &&
           std::all_of(data, data + sizeof(T), [](uint8_t byte) { return byte == 0; });
  }
  void mark(size_t size, Mark mark) const { std::memset(marks, static_cast<int>(mark), size); }
  /// Copies bytes and marks as they are. The two may overlap.
  void assign(Cells from, size_t size) const {
    std::memmove(data, from.data, size);
    std::memmove(marks, from.marks, size);
  }
};

/// The links of an item in a list whose head is a plain pointer.
template <typename Item>
struct Linked {
  Item* next = nullptr;
  Item** link = nullptr;

  void insert_at(Item** position) {
    next = *position;
    link = position;
    if (next != nullptr) next->link = &next;
    *position = static_cast<Item*>(this);
  }
  void unlink() {
    *link = next;
    if (next != nullptr) next->link = link;
  }
};

struct Region;

/// The tag of a view and its copies. The live views of a region form a tree, in which each hangs from the
/// nearest exclusive view that it was made through.
struct View : Linked<View> {
  const uint8_t* begin = nullptr;
  const uint8_t* end = nullptr;
  Region* region = nullptr;
  /// Null for the root of a region, and once the view has ended.
  View* parent = nullptr;
  View* exclusive = nullptr;
  View* shared = nullptr;
  uint32_t copies = 1;
  bool is_exclusive = true;
  bool has_ended = false;
  /// It covers a counted handle, and stands for every view into the frozen content.
  bool is_frozen = false;
  Span made_at;
  Span ended_at;
};

/// The value of a view or of a raw pointer.
struct Pointer {
  uint8_t* at = nullptr;
  Region* region = nullptr;
  /// Null where views are not tracked: in static data, and behind a raw pointer.
  View* view = nullptr;
  uint32_t generation = 0;
  /// A slice's length, or which member a Dyn holds.
  uint32_t extent = 0;
};

/// The strongest kind of view into a region or into anything that it owns.
enum class Viewed : uint8_t { Not, Shared, Exclusively };

/// One access by a thread, at a time of its own clock. Time 0 is never.
struct Epoch {
  uint32_t thread = 0;
  uint32_t time = 0;
  Span span;
};

/// What the race detector remembers of one byte.
struct History {
  Epoch write;
  Epoch reads[2];
};

enum class RegionKind : uint8_t { Free, Frame, Heap, Static, CBlock };

/// A frame, a box's content, a buffer's storage or a global. The record is reused but never freed, so a stale
/// pointer can always ask it for its generation.
struct Region : Linked<Region> {
  /// `size` bytes, then as many marks.
  uint8_t* data = nullptr;
  size_t size = 0;
  /// Changes whenever the bytes are freed or moved.
  uint32_t generation = 0;
  RegionKind kind = RegionKind::Free;
  Span made_at;
  Span freed_at;

  View root;
  Viewed viewed = Viewed::Not;
  /// The handle by which it was last entered. While it is viewed, it is in one of that region's lists.
  Region* owner = nullptr;
  const uint8_t* handle = nullptr;
  Region* owned_exclusive = nullptr;
  Region* owned_shared = nullptr;

  /// The handles to it.
  uint64_t strong = 1;
  uint64_t weak = 0;
  bool is_atomic = false;
  bool is_buffer = false;
  /// `unsafe` code has forgotten its owner, so it is no leak.
  bool is_given_up = false;

  /// Of a buffer, in elements. `capacity` is what the program is told; the storage may have other room.
  size_t front = 0;
  size_t length = 0;
  size_t capacity = 0;

  /// One for each byte and a last one for the counts. Empty until touched while several threads exist.
  std::vector<History> history;

  [[nodiscard]] Cells cells(uint8_t* at) const { return {at, reinterpret_cast<Mark*>(at + size)}; }
  [[nodiscard]] Cells cells() const { return cells(data); }
  /// An untracked pointer to its first byte.
  Pointer start(uint32_t extent = 0) { return {data, this, nullptr, generation, extent}; }
};

/// The value of a box or of a buffer.
struct Handle {
  Region* region = nullptr;
  uint32_t generation = 0;
  /// Which member a Dyn holds.
  uint32_t member = 0;
};

}  // namespace tenure::interp
