// The buffer instructions, each written once for all layouts.
#include "codegen/ir/buffer.h"
#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

void copy_elements(Builder& b, Value* to, Value* from, TypeId element, Value* count) {
  const llvm::Align align(b.layout(element).align);
  b.CreateMemCpy(to, align, from, align, b.size_in_bytes(element, count));
}

bool is_bounded(const Type& type) {
  return type.kind == TypeKind::Array || type.layout == BufferLayout::Inline;
}

/// Either side may be an array.
Datum convert(Builder& b, const Datum& from, const Datum& wanted) {
  const Type& source = b.type(from.type);
  const Type& target = b.type(wanted.type);
  if (!is_bounded(source) && !is_bounded(target)) {
    return source.layout == target.layout ? from
                                          : Buffer::from_pieces(b, wanted, Buffer(b, from).into_pieces());
  }
  const bool from_array = source.kind == TypeKind::Array;
  const Datum elements = from_array ? from : buffer_elements(b, from);
  Value* count = b.length(elements);
  const Datum result = b.memory_for(wanted);
  Value* first = nullptr;
  if (target.kind == TypeKind::Array) {
    b.fault_if(b.CreateICmpNE(count, b.length(result)), Fault::LengthMismatch, count, b.length(result));
    first = b.address(result);
  } else {
    b.store(result, Buffer::empty(b, result));
    Buffer buffer(b, result);
    is_bounded(target) ? buffer.check_room(count) : buffer.reserve(count);
    buffer.set_length(count);
    first = buffer.data();
  }
  copy_elements(b, first, b.address(elements), source.element, count);
  if (!from_array) Buffer(b, from).free_storage();
  return result;
}

/// Reads an element out before its place is reused.
Datum take(Builder& b, Datum element, const Datum& wanted) {
  element.type = wanted.type;
  if (b.plan.in_registers(wanted.type)) return b.loaded(element);
  const Datum result = b.memory_for(wanted);
  b.store(result, element);
  return result;
}

Datum pop(Builder& b, Buffer& buffer, bool from_front, const Datum& wanted) {
  Value* length = buffer.length();
  b.fault_if(b.CreateIsNull(length), Fault::Empty);
  Value* last = b.CreateNUWSub(length, b.getInt64(1));
  const Datum result = take(b, buffer.at(from_front ? buffer.data() : buffer.address_of(last)), wanted);
  from_front ? buffer.close_front() : buffer.set_length(last);
  return result;
}

Datum remove(Builder& b, Buffer& buffer, Value* at, const Datum& wanted) {
  Value* length = buffer.length();
  b.fault_if(b.CreateICmpUGE(at, length), Fault::RemoveIndex, at, length);
  const Datum result = take(b, buffer.at(buffer.address_of(at)), wanted);
  buffer.close_gap(at, b.getInt64(1));
  return result;
}

Value* open_checked_gap(Builder& b, Buffer& buffer, Value* at, Value* count) {
  Value* length = buffer.length();
  b.fault_if(b.CreateICmpUGT(at, length), Fault::InsertIndex, at, length);
  return buffer.open_gap(at, count);
}

void truncate(Builder& b, Buffer& buffer, Value* kept) {
  Value* length = buffer.length();
  b.when(b.CreateICmpULT(kept, length), [&] {
    free_elements(b, buffer.address_of(kept), buffer.element, b.CreateNUWSub(length, kept));
    buffer.set_length(kept);
  });
}

void move_range(Builder& b, Buffer& to, Value* at, Buffer from, Value* start, Value* end) {
  check_range(b, start, end, from.length());
  Value* count = b.CreateNUWSub(end, start);
  Value* gap = open_checked_gap(b, to, at, count);
  copy_elements(b, gap, from.address_of(start), to.element, count);
  from.close_gap(start, count);
}

/// The operations that change their first operand and give nothing.
void change(Builder& b, Buffer& buffer, Op op, List<Datum> operands) {
  auto number = [&](size_t index) { return b.scalar(operands[index]); };
  Value* one = b.getInt64(1);
  switch (op) {
    case Op::BufferReserve: buffer.check_room(number(1)); return buffer.reserve(number(1));
    case Op::BufferShrink: return buffer.shrink();
    case Op::BufferPush: return b.store(buffer.at(buffer.append(one)), operands[1]);
    case Op::BufferPushFront: return b.store(buffer.at(buffer.open_front()), operands[1]);
    case Op::BufferInsert:
      return b.store(buffer.at(open_checked_gap(b, buffer, number(1), one)), operands[2]);
    case Op::BufferExtend: return buffer.extend(operands[1]);
    case Op::BufferFill:
      buffer.check_room(number(1));
      return fill_elements(b, buffer.append(number(1)), number(1), operands[2]);
    case Op::BufferTruncate: return truncate(b, buffer, number(1));
    case Op::BufferMove:
      return move_range(b, buffer, number(1), Buffer(b, operands[2]), number(3), number(4));
    default: llvm_unreachable("emit_buffer_operation sends only the above");
  }
}

}  // namespace

Datum buffer_elements(Builder& b, const Datum& datum) {
  Buffer buffer(b, datum);
  return {.type = b.plan.program.step_type(datum.type, {StepKind::Inner}),
          .base = buffer.data(),
          .extent = buffer.length(),
          .storage = buffer.storage()};
}

Datum emit_buffer_operation(Builder& b, const Operation& operation) {
  const Op op = operation.op;
  const Datum& wanted = operation.result;
  if (op == Op::BufferNew) return Buffer::empty(b, wanted);
  if (op == Op::BufferConvert) return convert(b, operation.operands[0], wanted);
  Buffer buffer(b, operation.operands[0]);
  if (op == Op::BufferCapacity) return {.type = wanted.type, .parts = {buffer.capacity()}};
  if (op == Op::BufferPop || op == Op::BufferPopFront)
    return pop(b, buffer, op == Op::BufferPopFront, wanted);
  if (op == Op::BufferRemove) return remove(b, buffer, b.scalar(operation.operands[1]), wanted);
  change(b, buffer, op, operation.operands);
  return {wanted.type};
}

}  // namespace tenure::codegen
