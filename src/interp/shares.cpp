// Counted boxes, cells and atomics.
#include "interp/machine.h"

namespace tenure::interp {
namespace {

constexpr uint32_t kNone = 0;
constexpr uint32_t kSome = 1;
constexpr uint32_t kOk = 0;
constexpr uint32_t kErr = 1;

/// Room for a handle on its way into a result.
struct HandleCells {
  HandleCells(const Handle& handle, Mark mark) { cells().set(handle, mark); }
  Cells cells() { return {data, marks}; }

  uint8_t data[sizeof(Handle)];
  Mark marks[sizeof(Handle)];
};

}  // namespace

/// The content of the first operand, whose counts are about to be used.
Region& Machine::counted_region() {
  Region& region = region_of(peek<Handle>(operand(0)));
  touch_counts(region);
  if (region.is_atomic) maybe_cut_turn();
  return region;
}

/// The result is an enum, and `field` is all of that variant.
bool Machine::give_variant(uint32_t variant, Cells field, size_t size) {
  const Shape& shape = *now_->result.shape;
  const Cells result = vacate(now_->result);
  start_value(result, shape, variant);
  if (size != 0) (result + shape.header).assign(field, size);
  return true;
}

bool Machine::share_slice() {
  const Cells buffer = scratch(sizeof(Handle));
  take(operand(0), buffer);
  Region& region = region_of(buffer.get<Handle>());
  const size_t stride = stride_of(operand(0));
  resize(region, region.length * stride, region.front * stride, 0, region.length * stride);
  region.front = 0;
  region.is_atomic = program_.types[now_->result.shape->type].box_kind == core::BoxKind::Arc;
  return give(Handle{&region, region.generation, static_cast<uint32_t>(region.length)}, Mark::Owner);
}

bool Machine::share_clone() {
  Region& region = counted_region();
  const bool is_weak = program_.types[now_->result.shape->type].is_weak();
  ++(is_weak ? region.weak : region.strong);
  return give(peek<Handle>(operand(0)), is_weak ? Mark::Weak : Mark::Owner);
}

bool Machine::share_upgrade() {
  Region& region = counted_region();
  if (region.strong == 0) return give_variant(kNone, {}, 0);
  ++region.strong;
  return give_variant(kSome, HandleCells(peek<Handle>(operand(0)), Mark::Owner).cells(), sizeof(Handle));
}

bool Machine::share_unwrap() {
  Region& region = counted_region();
  const Cells handle = scratch(sizeof(Handle));
  take(operand(0), handle);
  const bool gives_back =
      program_.types[now_->result.shape->type].variants[kErr].fields[0].type == operand(0).shape->type;
  if (gives_back && region.strong != 1) return give_variant(kErr, handle, sizeof(Handle));
  if (!release_strong(region)) return give_variant(kErr, {}, 0);
  give_variant(kOk, region.cells(), region.size);
  region.cells().mark(region.size, Mark::Absent);
  release_content(region);
  return true;
}

bool Machine::share_drain() {
  const Cells cells = scratch(sizeof(Handle));
  take(operand(0), cells);
  const auto handle = cells.get<Handle>();
  Region& shared = region_of(handle);
  Region& buffer = allocate(RegionKind::Heap, shared.size);
  buffer.is_buffer = true;
  buffer.length = buffer.capacity = handle.member;
  move(buffer.cells(), shared.cells(), shared.size);
  release_content(shared);
  return give(Handle{&buffer, buffer.generation}, Mark::Owner);
}

/// To views, any use of a cell is a read. To other threads it is what it is.
Cells Machine::open_cell(Touch touch) {
  const Pointer& cell = location(operand(0)).pointer;
  check_race(*cell.region, cell.at - cell.region->data, operand(0).shape->size, touch);
  return open(operand(0), Touch::Read);
}

bool Machine::cell_swap() {
  const size_t size = operand(1).shape->size;
  const Cells value = scratch(size);
  take(operand(1), value);
  swap_cells(open_cell(Touch::Write), value, size);
  store_result(value);
  return true;
}

bool Machine::cell_peek() {
  const Cells option = open_cell(Touch::Read);
  const Shape& shape = *now_->result.shape;
  if (shape.variant(option.data) == kNone) return give_variant(kNone, {}, 0);
  return give_variant(kSome, HandleCells((option + shape.header).get<Handle>(), Mark::Peek).cells(),
                      sizeof(Handle));
}

bool Machine::atomic() {
  const size_t size = operand(0).shape->size;
  auto value_of = [&](const Operand& operand) {
    Uint128 value = 0;
    std::memcpy(&value, open(operand, Touch::Read).data, size);
    return value;
  };
  const Opcode opcode = now_->opcode;
  const Uint128 old = value_of(operand(0));
  const bool is_unequal = opcode == Opcode::AtomicCas && old != value_of(operand(1));
  uint8_t* word = cells_of(operand(0)).data;
  if (threads_.size() > 1 && opcode != Opcode::AtomicRelease) races_.acquire(thread_->number, word);
  if (opcode != Opcode::AtomicLoad && !is_unequal) {
    const Uint128 stored =
        value_of(operand(now_->operands.size - 1)) + (opcode == Opcode::AtomicAdd ? old : 0);
    std::memcpy(word, &stored, size);
    if (threads_.size() > 1) races_.release(thread_->number, word);
  }
  maybe_cut_turn();
  if (opcode == Opcode::AtomicCas) return give(!is_unequal);
  const Cells result = scratch(size);
  std::memcpy(result.data, &old, size);
  result.mark(size, Mark::Data);
  done();
  store_result(result);
  return true;
}

}  // namespace tenure::interp
