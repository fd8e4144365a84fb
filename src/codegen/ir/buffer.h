#pragma once

#include "codegen/ir/builder.h"

namespace tenure::codegen {

/// The few steps from which every buffer operation is made, for each of the four layouts. Lengths count
/// elements. Nothing is cached, so each query sees the effect of the steps before it.
class Buffer {
 public:
  /// Only a buffer in memory can be changed.
  Buffer(Builder& b, const Datum& datum);

  static Datum empty(Builder& b, const Datum& wanted);

  /// The pieces of a buffer of the heap layout, by way of which the other growing ones convert.
  struct Pieces {
    Value* memory;
    Value* length;
    Value* capacity;
  };
  static Datum from_pieces(Builder& b, const Datum& wanted, Pieces pieces);
  Pieces into_pieces();

  Value* data();
  Value* length();
  Value* capacity();
  /// Of text.
  Value* is_on_heap();
  Value* address_of(Value* index) { return b_.element_address(data(), element, index); }
  [[nodiscard]] llvm::MDNode* storage() const;
  [[nodiscard]] Datum at(Value* address) const {
    return {.type = element, .base = address, .storage = storage()};
  }

  /// Faults if the buffer could never hold so many more.
  void check_room(Value* more);
  /// Requires that `check_room` would pass.
  void reserve(Value* more);
  /// Lengthens the buffer and gives the address of the new elements, which hold nothing yet. It faults only
  /// if the layout is inline or the elements have no size.
  Value* append(Value* more);
  /// Appends copies of the elements of a slice, and faults as `append` does.
  void extend(const Datum& slice);
  /// As `append`, but before the element at `at`.
  Value* open_gap(Value* at, Value* count);
  Value* open_front();
  /// Forgets elements that are gone.
  void close_gap(Value* at, Value* count);
  void close_front();
  void set_length(Value* length);
  void shrink();
  void free_storage();

  const TypeId element;

 private:
  Value* word(size_t offset);
  Value* memory() { return b_.read(datum_, {0, Scalar::Pointer}); }
  Value* element_size() { return b_.getInt64(element_size_); }
  Value* text_tag();
  Value* lacks_room(Value* more);
  void grow(Value* more, uint64_t least);
  /// Also gives how many bytes from that address on may be overwritten.
  std::pair<Value*, Value*> append_text(Value* more);
  void move_elements(Value* to, Value* from, Value* count);

  Builder& b_;
  Datum datum_;
  const Type& type_;
  uint64_t element_size_;
};

}  // namespace tenure::codegen
