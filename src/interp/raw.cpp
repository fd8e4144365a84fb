#include <llvm/Support/MathExtras.h>

#include <bit>

#include "interp/machine.h"

// A raw pointer remembers its region, so following it checks bounds, lifetime and presence. It ends no views,
// and views made through it are not tracked.
namespace tenure::interp {

/// The first operand, checked for following.
Pointer Machine::read_raw(size_t size) {
  const auto pointer = peek<Pointer>(operand(0));
  check_raw(pointer, size);
  return pointer;
}

bool Machine::raw_of() {
  Pointer pointer = location(operand(0)).pointer;
  pointer.view = nullptr;
  return give(pointer, Mark::Pointer);
}

bool Machine::raw_offset() {
  auto pointer = peek<Pointer>(operand(0));
  const uint64_t distance = peek<uint64_t>(operand(1)) * stride_of(operand(0));
  pointer.at = std::bit_cast<uint8_t*>(std::bit_cast<uint64_t>(pointer.at) + distance);
  return give(pointer, Mark::Pointer);
}

bool Machine::raw_read() {
  const Shape& shape = shapes_.of(operand(0).shape->element);
  const size_t size = shape.size;
  const Location source{read_raw(size)};
  touch(source, size, Touch::Read);
  // In native code a box is the address of its content, which is how `Rc::from_raw` gets its handle back.
  if (shape.kind == core::TypeKind::Box && source.cells().marks[0] == Mark::Pointer)
    return give_box_at(source.cells().get<Pointer>());
  if (std::memchr(source.cells().marks, static_cast<int>(Mark::Absent), size) != nullptr) {
    stop("absent-value", "a raw pointer is read, but no value is there");
  }
  const Cells value = scratch(size);
  copy(value, source.cells(), size);
  done();
  store_result(value);
  return true;
}

bool Machine::raw_write() {
  const size_t size = operand(1).shape->size;
  const Location target{read_raw(size)};
  const Cells value = scratch(size);
  take(operand(1), value);
  touch(target, size, Touch::Write);
  forget(target.cells(), size);
  target.cells().assign(value, size);
  return done();
}

bool Machine::raw_slice() {
  const auto length = peek<uint64_t>(operand(1));
  // An empty slice needs no memory, so it may come from any pointer.
  if (length == 0) return give(no_memory_->start(), Mark::Pointer);
  Pointer pointer = read_raw(llvm::SaturatingMultiply(length, stride_of(operand(0))));
  pointer.extent = length;
  return give(pointer, Mark::Pointer);
}

bool Machine::box_into_raw() {
  const Cells box = scratch(sizeof(Handle));
  take(operand(0), box);
  const auto handle = box.get<Handle>();
  Region& region = region_of(handle);
  return give(region.start(handle.member), Mark::Pointer);
}

bool Machine::box_from_raw() {
  const auto pointer = peek<Pointer>(operand(0));
  if (now_->operands.size == 1) return give_box_at(pointer);
  const auto length = peek<uint64_t>(operand(1));
  const auto capacity = peek<uint64_t>(operand(2));
  if (capacity == 0) return done() && buffer_new();
  const size_t stride = stride_of(operand(0));
  check_raw(pointer, llvm::SaturatingMultiply(length, stride));
  Region& region = *pointer.region;
  if (!region.is_buffer || pointer.at != region.data + region.front * stride || capacity != region.capacity)
    stop("bad-pointer", "a vector is made from parts that came from no vector");
  region.length = length;
  region.is_given_up = false;
  return give(Handle{&region, region.generation}, Mark::Owner);
}

bool Machine::give_box_at(const Pointer& pointer) {
  check_raw(pointer, 0);
  if (pointer.region->kind != RegionKind::Heap || pointer.region->is_buffer ||
      pointer.at != pointer.region->data) {
    stop("bad-pointer", "a box is made from a pointer that came from no box");
  }
  return give(Handle{pointer.region, pointer.generation, pointer.extent}, Mark::Owner);
}

}  // namespace tenure::interp
