#include <algorithm>

#include "interp/machine.h"

namespace tenure::interp {
namespace {

constexpr size_t kMatchWidth = 16;

Location advance(Location place, size_t offset) {
  place.pointer.at += offset;
  return place;
}

}  // namespace

bool Machine::split() {
  const size_t length = length_of(operand(0));
  const auto middle = peek<uint64_t>(operand(1));
  if (middle > length) return fault(Fault::SplitPoint, middle, length);
  const size_t stride = stride_of(operand(0));
  const Location& whole = location(operand(0));
  end_views(whole, length * stride, Touch::Write);

  Pointer low = make_view(whole, middle * stride, true);
  Pointer high = make_view(advance(whole, middle * stride), (length - middle) * stride, true);
  low.extent = middle;
  high.extent = length - middle;
  const Cells halves = scratch(2 * sizeof(Pointer));
  halves.set(low, Mark::Pointer);
  (halves + sizeof(Pointer)).set(high, Mark::Pointer);
  store_result(halves);
  return done();
}

bool Machine::slice_swap() {
  const size_t length = length_of(operand(0));
  const uint64_t indexes[] = {peek<uint64_t>(operand(1)), peek<uint64_t>(operand(2))};
  for (const uint64_t index : indexes) {
    if (index >= length) return fault(Fault::Index, index, length);
  }
  const size_t stride = stride_of(operand(0));
  const Location& slice = location(operand(0));
  for (const uint64_t index : indexes) touch(advance(slice, index * stride), stride, Touch::Write);
  swap_cells(slice.cells() + indexes[0] * stride, slice.cells() + indexes[1] * stride, stride);
  return done();
}

bool Machine::slice_copy() {
  const size_t length = length_of(operand(0));
  if (length_of(operand(1)) != length) return fault(Fault::LengthMismatch, length_of(operand(1)), length);
  const size_t size = size_of(operand(0));
  const Cells values = scratch(size);
  take(operand(1), values);
  const Cells target = reach(operand(0), Touch::Write);
  discard(target, size);
  target.assign(values, size);
  return true;
}

bool Machine::compare_bytes() {
  auto text = [&](const Operand& bytes) {
    return std::string_view(reinterpret_cast<char*>(reach(bytes, Touch::Read).data), length_of(bytes));
  };
  const std::string_view left = text(operand(0));
  const std::string_view right = text(operand(1));
  if (now_->opcode == Opcode::BytesEqual) return give(left == right);
  return give(int32_t{std::clamp(left.compare(right), -1, 1)});
}

/// The `size` bytes of the first operand at the index in the second. Faults if they are not all there.
std::optional<Cells> Machine::byte_window(size_t size, Touch how) {
  const size_t length = length_of(operand(0));
  const auto at = peek<uint64_t>(operand(1));
  if (at > length || size > length - at) {
    fault(Fault::RangeEnd, at + size, length);
    return std::nullopt;
  }
  const Location window = advance(location(operand(0)), at);
  touch(window, size, how);
  return window.cells();
}

bool Machine::bytes_load() {
  const std::optional<Cells> window = byte_window(now_->result.shape->size, Touch::Read);
  if (!window) return false;
  done();
  store_result(*window);
  return true;
}

bool Machine::bytes_store() {
  const size_t size = operand(2).shape->size;
  const std::optional<Cells> window = byte_window(size, Touch::Write);
  if (!window) return false;
  window->assign(open(operand(2), Touch::Read), size);
  return done();
}

bool Machine::bytes_match() {
  const std::optional<Cells> window = byte_window(kMatchWidth, Touch::Read);
  if (!window) return false;
  const auto wanted = peek<uint8_t>(operand(2));
  uint32_t matches = 0;
  for (size_t i = 0; i < kMatchWidth; ++i) matches |= window->data[i] == wanted ? 1U << i : 0;
  return give(matches);
}

}  // namespace tenure::interp
