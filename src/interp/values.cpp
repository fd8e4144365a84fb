#include <algorithm>

#include "interp/machine.h"

namespace tenure::interp {

using core::TypeKind;

/// Leaves only the fields to be written.
void Machine::start_value(Cells into, const Shape& shape, uint32_t variant) {
  into.mark(shape.size, Mark::Data);
  if (shape.has_destructor) into.marks[0] = Mark::Destructor;
  std::memcpy(into.data + shape.header - shape.tag_size, &variant, shape.tag_size);
}

bool Machine::use() {
  const Shape& shape = *operand(0).shape;
  if (shape.number != Number::None && shape.size == sizeof(uint64_t)) return give(peek<uint64_t>(operand(0)));
  const Cells value = scratch(shape.size);
  take(operand(0), value);
  store_result(value);
  return true;
}

/// Requires that the place has been touched.
Pointer Machine::make_view(const Location& place, size_t size, bool is_exclusive) {
  Pointer pointer = place.pointer;
  if (pointer.view == nullptr || pointer.view->is_frozen) {
    Views::retain(pointer.view);
    return pointer;
  }
  check_view(pointer, operand(0));
  pointer.view = views_.make(*pointer.view, pointer.at, size, is_exclusive, here());
  return pointer;
}

bool Machine::view() {
  const Operand& target = operand(0);
  const bool is_exclusive = target.kind == core::OperandKind::Inout;
  const size_t size = size_of(target);
  end_views(location(target), size, is_exclusive ? Touch::Write : Touch::Read);
  return give(make_view(location(target), size, is_exclusive), Mark::Pointer);
}

bool Machine::make() {
  if (now_->result.form == Form::None) return true;
  const Shape& shape = *now_->result.shape;
  const uint32_t variant = shape.kind == TypeKind::Enum ? now_->index : 0;
  const Cells value = scratch(shape.size);
  start_value(value, shape, variant);
  for (size_t i = 0; i < now_->operands.size; ++i) {
    const bool is_array = shape.kind == TypeKind::Array;
    take(operand(i), value + (is_array ? i * operand(i).shape->stride() : shape.offsets[variant][i]));
  }
  store_result(value);
  return true;
}

bool Machine::repeat() {
  const Shape& element = *operand(0).shape;
  const Cells value = scratch(element.size);
  take(operand(0), value);
  const Cells array = vacate(now_->result);
  array.mark(now_->result.shape->size, Mark::Data);
  for (size_t i = 0; i < now_->result.shape->length; ++i)
    copy(array + i * element.stride(), value, element.size);
  discard(value, element.size);
  return true;
}

/// The extent that a pointer or handle gets when its target goes from one shape to the other.
uint32_t Machine::member_for(const Shape& from, const Shape& to, uint32_t old_member) {
  if (to.kind != TypeKind::Dyn) return from.kind == TypeKind::Array ? from.length : old_member;
  if (from.kind != TypeKind::Dyn) {
    const uint32_t member = program_.member_index(program_.functions[code_->function], *now_->source);
    if (member != kNoId) return member;
  } else {
    const core::Member& old = program_.types[from.type].members[old_member];
    const std::vector<core::Member>& members = program_.types[to.type].members;
    for (uint32_t i = 0; i < members.size(); ++i) {
      if (members[i].type == old.type && members[i].tag == old.tag) return i;
    }
  }
  stop("unsupported", "a value is converted to a `dyn` that does not list its type");
}

bool Machine::unsize() {
  const Shape& source = *operand(0).shape;
  const Shape& from = shapes_.of(source.element);
  const Shape& to = shapes_.of(now_->result.shape->element);
  const Cells value = scratch(source.size);
  take(operand(0), value);
  if (source.kind != TypeKind::Box) {
    auto pointer = value.get<Pointer>();
    pointer.extent = member_for(from, to, pointer.extent);
    return give(pointer, Mark::Pointer);
  }
  auto handle = value.get<Handle>();
  if (now_->result.shape->kind == TypeKind::Buffer) {
    Region& region = region_of(handle);
    region.is_buffer = true;
    region.length = region.capacity = from.length;
  } else {
    handle.member = member_for(from, to, handle.member);
  }
  return give(handle, value.marks[0]);
}

bool Machine::box_new() {
  Region& region = allocate(RegionKind::Heap, operand(0).shape->size);
  region.is_atomic = program_.types[now_->result.shape->type].box_kind == core::BoxKind::Arc;
  take(operand(0), region.cells());
  return give(Handle{&region, region.generation}, Mark::Owner);
}

bool Machine::box_free() {
  const Cells box = open(operand(0), Touch::Write);
  Region& region = region_of(box.get<Handle>());
  box.mark(sizeof(Handle), Mark::Absent);
  // The glue of a counted box has given up its strong count already.
  if (region.strong != 0) release_strong(region);
  discard(region.cells(), region.size);
  release_content(region);
  return true;
}

bool Machine::replace() {
  const size_t size = operand(0).shape->size;
  const Cells value = scratch(size);
  take(operand(1), value);
  swap_cells(open(operand(0), Touch::Write), value, size);
  store_result(value);
  return true;
}

void Machine::swap_cells(Cells first, Cells second, size_t size) {
  if (first.data == second.data) return;
  std::swap_ranges(first.data, first.data + size, second.data);
  std::swap_ranges(first.marks, first.marks + size, second.marks);
}

bool Machine::swap() {
  const Cells first = open(operand(0), Touch::Write);
  swap_cells(first, open(operand(1), Touch::Write), operand(0).shape->size);
  return true;
}

uint32_t Machine::read_variant(const Operand& operand) {
  const Cells value = reach(operand, Touch::Read);
  if (value.marks[operand.shape->header - 1] == Mark::Absent) stop_absent(operand);
  return variant_at(value, *operand.shape);
}

uint32_t Machine::variant_at(Cells value, const Shape& shape) const {
  const uint32_t variant = shape.variant(value.data);
  if (variant >= shape.offsets.size()) stop("wrong-variant", "an enum holds none of its variants");
  return variant;
}

}  // namespace tenure::interp
