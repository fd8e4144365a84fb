#include <algorithm>

#include "interp/machine.h"

namespace tenure::interp {
namespace {

using core::BufferLayout;

constexpr size_t kSmallTextCapacity = 23;

size_t least_capacity(const core::Type& type) {
  if (type.layout == BufferLayout::Inline) return type.length;
  return type.layout == BufferLayout::SmallText ? kSmallTextCapacity : 0;
}

/// As in native code, since a program may print a capacity.
size_t first_capacity(size_t element_size) {
  if (element_size == 1) return 8;
  return element_size <= 1024 ? 4 : 1;
}

}  // namespace

/// A buffer that an instruction is working on.
struct Machine::Buffer {
  Cells handle;
  Region& region;
  const core::Type& type;
  size_t stride;

  [[nodiscard]] Cells element(size_t index) const { return region.cells() + (region.front + index) * stride; }
  [[nodiscard]] size_t room_behind() const { return region.size / stride - region.front - region.length; }
};

Machine::Buffer Machine::open_buffer(const Operand& operand, Touch touch) {
  const Cells handle = open(operand, touch);
  return {handle, region_of(handle.get<Handle>()), program_.types[operand.shape->type], stride_of(operand)};
}

Machine::Buffer Machine::new_buffer(const Shape& shape, Cells handle) {
  const core::Type& type = program_.types[shape.type];
  Region& region = allocate(RegionKind::Heap, 0);
  region.is_buffer = true;
  region.capacity = least_capacity(type);
  handle.set(Handle{&region, region.generation}, Mark::Owner);
  return {handle, region, type, shapes_.of(shape.element).stride()};
}

/// Gives it storage for `room` elements, with its own from `front` on.
void Machine::relocate(Buffer& buffer, size_t front, size_t room) {
  Region& region = buffer.region;
  const size_t stride = buffer.stride;
  if (room >= kLargestSize / stride) exhaust("out of memory");
  resize(region, room * stride, region.front * stride, front * stride, region.length * stride);
  region.front = front;
  buffer.handle.set(Handle{&region, region.generation}, Mark::Owner);
}

/// Faults if the buffer could never hold so many more.
bool Machine::check_room(const Buffer& buffer, uint64_t more) {
  const Region& region = buffer.region;
  if (more <= region.capacity - region.length) return true;
  const uint64_t element_size = std::max<uint64_t>(layouts_.of(buffer.type.element).size, 1);
  const bool can_grow =
      buffer.type.layout != BufferLayout::Inline && more <= INT64_MAX / element_size - region.length;
  return can_grow || fault(Fault::Capacity);
}

/// Raises the capacity that the program sees. Requires that `check_room` has passed.
void Machine::reserve(Buffer& buffer, uint64_t more) {
  Region& region = buffer.region;
  if (more <= region.capacity - region.length) return;
  const size_t least =
      now_->opcode == Opcode::BufferReserve ? 0 : first_capacity(layouts_.of(buffer.type.element).size);
  region.capacity = std::max({region.length + more, 2 * region.capacity, least});
  relocate(buffer, 0, region.capacity);
}

/// Makes room for `count` elements at an index, which the caller then fills.
Cells Machine::open_gap(Buffer& buffer, size_t at, size_t count) {
  reserve(buffer, count);
  Region& region = buffer.region;
  const size_t grown = region.length + count;
  if (at == 0 && region.length != 0) {
    if (region.front < count) relocate(buffer, grown, std::max(2 * grown, region.capacity) + grown);
    region.front -= count;
  } else {
    if (buffer.room_behind() < count) relocate(buffer, 0, std::max(2 * grown, region.capacity));
    buffer.element(at + count).assign(buffer.element(at), (region.length - at) * buffer.stride);
  }
  region.length = grown;
  buffer.element(at).mark(count * buffer.stride, Mark::Data);
  return buffer.element(at);
}

/// Closes up after `count` elements at an index that have gone.
void Machine::close_gap(Buffer& buffer, size_t at, size_t count) {
  Region& region = buffer.region;
  region.length -= count;
  if (at == 0 && region.length != 0) {
    buffer.element(0).mark(count * buffer.stride, Mark::Absent);
    region.front += count;
    return;
  }
  buffer.element(at).assign(buffer.element(at + count), (region.length - at) * buffer.stride);
  buffer.element(region.length).mark(count * buffer.stride, Mark::Absent);
  if (region.length == 0) region.front = 0;
}

bool Machine::buffer_new() {
  new_buffer(*now_->result.shape, vacate(now_->result));
  return true;
}

bool Machine::buffer_reserve() {
  const auto more = peek<uint64_t>(operand(1));
  Buffer buffer = open_buffer(operand(0), Touch::Write);
  if (!check_room(buffer, more)) return false;
  reserve(buffer, more);
  return done();
}

bool Machine::buffer_shrink() {
  Buffer buffer = open_buffer(operand(0), Touch::Write);
  const size_t capacity = std::max(buffer.region.length, least_capacity(buffer.type));
  if (capacity == buffer.region.capacity) return true;
  buffer.region.capacity = capacity;
  relocate(buffer, 0, capacity);
  return true;
}

bool Machine::buffer_convert() {
  const Shape& from = *operand(0).shape;
  const Shape& to = *now_->result.shape;
  const bool from_array = from.kind == core::TypeKind::Array;
  const size_t length = from_array ? from.length : region_of(peek<Handle>(operand(0))).length;
  const core::Type& target = program_.types[to.type];
  if (to.kind == core::TypeKind::Array && length != to.length)
    return fault(Fault::LengthMismatch, length, to.length);
  if (target.layout == BufferLayout::Inline && length > target.length) return fault(Fault::Capacity);

  const Cells value = scratch(from.size);
  take(operand(0), value);
  if (from_array) {
    Buffer buffer = new_buffer(to, vacate(now_->result));
    buffer.region.capacity = std::max(buffer.region.capacity, length);
    relocate(buffer, 0, length);
    open_gap(buffer, 0, length).assign(value, from.size);
    return true;
  }
  Region& region = region_of(value.get<Handle>());
  if (to.kind == core::TypeKind::Array) {
    move(vacate(now_->result), region.cells() + region.front * stride_of(operand(0)), to.size);
    free_region(region);
    return true;
  }
  const bool is_inline = target.layout == BufferLayout::Inline;
  region.capacity = std::max(is_inline ? 0 : region.capacity, least_capacity(target));
  store_result(value);
  return true;
}

bool Machine::buffer_insert() {
  Buffer buffer = open_buffer(operand(0), Touch::Write);
  const size_t length = buffer.region.length;
  uint64_t at = now_->opcode == Opcode::BufferPush ? length : 0;
  if (now_->opcode == Opcode::BufferInsert) at = peek<uint64_t>(operand(1));
  if (at > length) return fault(Fault::InsertIndex, at, length);
  if (!check_room(buffer, 1)) return false;
  // The value may be a copy of an element, so it is read before any moves.
  const Operand& element = operand(now_->operands.size - 1);
  const Cells value = scratch(element.shape->size);
  take(element, value);
  open_gap(buffer, at, 1).assign(value, element.shape->size);
  return done();
}

bool Machine::buffer_remove() {
  Buffer buffer = open_buffer(operand(0), Touch::Write);
  const size_t length = buffer.region.length;
  uint64_t at = now_->opcode == Opcode::BufferPop ? length - 1 : 0;
  if (now_->opcode == Opcode::BufferRemove) {
    at = peek<uint64_t>(operand(1));
    if (at >= length) return fault(Fault::RemoveIndex, at, length);
  }
  if (length == 0) return fault(Fault::Empty);
  const Cells value = scratch(buffer.stride);
  value.assign(buffer.element(at), buffer.stride);
  close_gap(buffer, at, 1);
  done();
  store_result(value);
  return true;
}

bool Machine::buffer_extend() {
  const size_t count = length_of(operand(1));
  const size_t size = size_of(operand(1));
  Buffer buffer = open_buffer(operand(0), Touch::Write);
  if (!check_room(buffer, count)) return false;
  const Cells gap = open_gap(buffer, buffer.region.length, count);
  // The source must not lie in the buffer itself.
  check_view(location(operand(1)).pointer, operand(1));
  copy(gap, open(operand(1), Touch::Read), size);
  return true;
}

bool Machine::buffer_fill() {
  const auto count = peek<uint64_t>(operand(1));
  Buffer buffer = open_buffer(operand(0), Touch::Write);
  if (!check_room(buffer, count)) return false;
  const size_t size = operand(2).shape->size;
  const Cells value = scratch(size);
  take(operand(2), value);
  const Cells gap = open_gap(buffer, buffer.region.length, count);
  for (size_t i = 0; i < count; ++i) copy(gap + i * buffer.stride, value, size);
  discard(value, size);
  return done();
}

bool Machine::buffer_truncate() {
  const auto length = peek<uint64_t>(operand(1));
  Buffer buffer = open_buffer(operand(0), Touch::Write);
  if (length < buffer.region.length) {
    const size_t count = buffer.region.length - length;
    destroy(buffer.element(length), count * buffer.stride);
    close_gap(buffer, length, count);
  }
  return done();
}

bool Machine::buffer_move() {
  const auto at = peek<uint64_t>(operand(1));
  const auto from = peek<uint64_t>(operand(3));
  const auto to = peek<uint64_t>(operand(4));
  Buffer target = open_buffer(operand(0), Touch::Write);
  Buffer source = open_buffer(operand(2), Touch::Write);
  if (&target.region == &source.region) stop("overlap", "a buffer is moved into itself");
  if (at > target.region.length) return fault(Fault::InsertIndex, at, target.region.length);
  if (from > to) return fault(Fault::RangeOrder, from, to);
  if (to > source.region.length) return fault(Fault::RangeEnd, to, source.region.length);
  const size_t count = to - from;
  if (!check_room(target, count)) return false;
  open_gap(target, at, count).assign(source.element(from), count * source.stride);
  close_gap(source, from, count);
  return done();
}

}  // namespace tenure::interp
