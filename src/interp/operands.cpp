#include "base/text.h"
#include "interp/machine.h"

namespace tenure::interp {

const Shape& Machine::member_shape(core::TypeId dyn, uint32_t member) {
  if (member >= program_.types[dyn].members.size()) stop("bad-pointer", "a `dyn` holds none of its types");
  return shapes_.of(program_.types[dyn].members[member].type);
}

size_t Machine::size_of(const Shape& shape, uint32_t extent) {
  if (shape.kind == core::TypeKind::Slice) return extent * shapes_.of(shape.element).stride();
  return shape.kind == core::TypeKind::Dyn ? member_shape(shape.type, extent).size : shape.size;
}

size_t Machine::size_of(const Operand& operand) {
  const Shape& shape = *operand.shape;
  return shape.size != 0 ? shape.size : size_of(shape, location(operand).pointer.extent);
}

size_t Machine::length_of(const Operand& operand) {
  return operand.shape->kind == core::TypeKind::Array ? operand.shape->length
                                                      : location(operand).pointer.extent;
}

void Machine::stop_absent(const Operand& operand) const {
  if (now_->opcode == Opcode::Drop || now_->opcode == Opcode::BoxFree) {
    stop("double-free", concat(name_of(operand), " is dropped, but it or a part of it is gone already"));
  }
  const std::string name = now_->opcode == Opcode::Return ? "the result" : name_of(operand);
  stop("absent-value", concat(name, " is used, but it was moved or never given a value"));
}

Cells Machine::open(const Operand& operand, Touch touch) {
  const Cells cells = reach(operand, touch);
  const size_t size = size_of(operand);
  if (std::memchr(cells.marks, static_cast<int>(Mark::Absent), size) != nullptr) {
    if (!operand.shape->is_unit) stop_absent(operand);
    cells.mark(size, Mark::Data);
  }
  return cells;
}

Cells Machine::vacate(const Operand& operand) {
  const Cells cells = reach(operand, Touch::Write);
  discard(cells, operand.shape->size);
  return cells;
}

void Machine::take(const Operand& operand, Cells into) {
  if (operand.kind == core::OperandKind::Move) {
    move(into, open(operand, Touch::Write), size_of(operand));
  } else {
    copy(into, open(operand, Touch::Read), size_of(operand));
  }
}

void Machine::consume_scalars() {
  for (size_t i = 0; i < now_->operands.size; ++i) {
    const Operand& scalar = operand(i);
    if (scalar.kind != core::OperandKind::Move || scalar.shape->number == Number::None) continue;
    reach(scalar, Touch::Write).mark(scalar.shape->size, Mark::Absent);
  }
}

Cells Machine::scratch(size_t size) {
  if (size >= kLargestSize) exhaust("out of memory");
  if (scratch_.size() <= 2 * size) scratch_.resize(2 * size + 1);
  return {scratch_.data(), reinterpret_cast<Mark*>(scratch_.data() + size)};
}

void Machine::store_result(Cells value) {
  const Operand& result = now_->result;
  if (result.form != Form::None) vacate(result).assign(value, result.shape->size);
}

}  // namespace tenure::interp
