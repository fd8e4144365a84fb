#pragma once

#include <cstdint>
#include <vector>

#include "core/program.h"

namespace tenure::ownership {

/// What a slot holds: views of one type, or the shared or the exclusive views that a thread uses.
class ViewKind {
 public:
  static ViewKind of(core::TypeId view, bool is_exclusive) {
    return ViewKind(index_of(view) << 2 | (is_exclusive ? kExclusive : 0));
  }
  static ViewKind pinned(bool is_exclusive) { return ViewKind(kPinned | (is_exclusive ? kExclusive : 0)); }
  explicit ViewKind(uint32_t bits) : bits_(bits) {}

  [[nodiscard]] bool is_exclusive() const { return (bits_ & kExclusive) != 0; }
  [[nodiscard]] bool is_pinned() const { return (bits_ & kPinned) != 0; }
  /// The type of the views, unless they are pinned.
  [[nodiscard]] core::TypeId view() const { return static_cast<core::TypeId>(bits_ >> 2); }
  [[nodiscard]] uint32_t bits() const { return bits_; }
  auto operator<=>(const ViewKind&) const = default;

 private:
  static constexpr uint32_t kExclusive = 1;
  static constexpr uint32_t kPinned = 2;

  uint32_t bits_;
};

/// A part of a value where views are stored.
struct Slot {
  ViewKind kind;
  /// It stands for any number of views, as in a collection, so storing one leaves the others.
  bool is_many = false;
  /// It lies behind a raw pointer, where inference cannot follow it.
  bool is_behind_raw = false;
};

/// All that the view check needs to know of a type.
struct Shape {
  /// Those of a struct or an enum are its fields' slots, one field after another.
  std::vector<Slot> slots;
  /// Where each field's slots start, variant after variant; empty if there are no slots, or they are folded.
  std::vector<uint32_t> field_starts;
  /// Each variant's first entry in `field_starts`.
  std::vector<uint32_t> variant_starts;
  /// Its parts have no slots of their own: it has one for each kind of view anywhere in it, in order.
  bool is_folded = false;
  /// It can reach itself, through owners or through views.
  bool is_recursive = false;
  /// Names do not tell its parts apart: a dyn, or a struct with a raw pointer among its fields.
  bool is_one_place = false;
  /// Generic code has the same summary for two types of one class. A type with nothing to know has class 0.
  uint32_t sharing_class = 0;
};

/// The way from a value to one of its slots.
struct SlotPath {
  /// An Element step has no index.
  llvm::SmallVector<core::Step, 4> steps;
  /// The steps end at a folded value, not at a view.
  bool is_folded = false;
};

class Shapes {
 public:
  /// A type with more slots than this is folded, which bounds the work on types of exponential size.
  static constexpr uint32_t kMostSlots = 4096;

  explicit Shapes(const core::Program& program);

  const Shape& operator[](core::TypeId type) const { return shapes_[type]; }
  /// Where the slots of a part start among those of `whole`, which is not folded.
  [[nodiscard]] uint32_t offset_of(core::TypeId whole, core::Step step) const;
  [[nodiscard]] SlotPath path_to(core::TypeId whole, uint32_t slot) const;

 private:
  const core::Program& program_;
  Store<core::TypeId, Shape> shapes_;
};

}  // namespace tenure::ownership
