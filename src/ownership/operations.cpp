// What each operation does with the views in its operands, once those are taken and accessed.

#include "base/diagnostic.h"
#include "ownership/transfer.h"

namespace tenure::ownership {

using core::Op;
using core::StepKind;
using core::TypeId;
using core::TypeKind;

Value Transfer::operate(const core::Instruction& instruction) {
  if (instruction.op == Op::SliceSwap ||
      (instruction.op >= Op::BufferReserve && instruction.op <= Op::BufferMove))
    stir_lists();
  switch (instruction.op) {
    case Op::Unsize: return unsize();
    case Op::Use:
    case Op::BufferConvert:
    case Op::Cast:
    case Op::RawOffset:
    case Op::RawRead:
    case Op::BoxIntoRaw:
    case Op::BoxFromRaw: return converted(arguments_[0].value);
    case Op::RawOf: return converted(frame_.load(arguments_[0].place));

    case Op::View:
    case Op::Split: return view();
    case Op::RawSlice: {
      const Value slice = blank();
      frame_.slot_of(slice, 0) =
          frame_.mark_made(frame_.loans.of(frame_.names.special(PartKind::Raw)), NameId::None);
      return slice;
    }

    case Op::Make: return make(instruction.index);
    case Op::Repeat: return into_part(blank(), 0, arguments_[0].value);
    case Op::BoxNew: return freeze(into_part(blank(), 0, arguments_[0].value));
    case Op::Replace: return exchange();
    case Op::Swap: swap(); break;

    case Op::BufferPush:
    case Op::BufferPushFront:
    case Op::BufferInsert:
    case Op::BufferFill: add_elements(arguments_[arguments_.size() - 1].value); break;
    case Op::SliceCopy:
    case Op::BufferExtend: add_elements(frame_.load(arguments_[1].place)); break;
    case Op::BufferMove: add_elements(frame_.load(arguments_[2].place)); break;
    case Op::BufferPop:
    case Op::BufferPopFront:
    case Op::BufferRemove: {
      const Value elements = frame_.load(arguments_[0].place);
      return frame_.shapes[elements.type].is_folded ? converted(elements)
                                                    : Value{arguments_.result_type(), elements.first};
    }

    case Op::ShareSlice: return freeze(converted(arguments_[0].value));
    case Op::ShareUnwrap:
    case Op::ShareDrain: return converted(arguments_[0].value);
    case Op::Join: {
      const Value thread = arguments_[0].value;
      if (frame_.shapes[thread.type].is_folded) return converted(thread);
      const uint32_t content = thread.first + frame_.shapes.offset_of(thread.type, {StepKind::Inner});
      return into_part(blank(), 0, {frame_.program.types[thread.type].element, content});
    }
    case Op::ShareClone:
    case Op::ShareUpgrade: return converted(frame_.load(arguments_[0].place));
    case Op::CellSwap: share(arguments_[1].value); break;

    case Op::Call:
    case Op::Spawn:
    case Op::Drop:
    case Op::End:
    case Op::BoxFree: internal_error("an instruction with rules of its own was taken for an operation");

    // These move no views.
    case Op::ViewGlobal:
    case Op::FnPointer:
    case Op::SizeOf:
    case Op::AlignOf:
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::Div:
    case Op::Rem:
    case Op::Neg:
    case Op::Shl:
    case Op::Shr:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Not:
    case Op::Eq:
    case Op::Ne:
    case Op::Lt:
    case Op::Le:
    case Op::Gt:
    case Op::Ge:
    case Op::WrappingAdd:
    case Op::WrappingSub:
    case Op::WrappingMul:
    case Op::AddOverflows:
    case Op::SubOverflows:
    case Op::MulOverflows:
    case Op::CountOnes:
    case Op::LeadingZeros:
    case Op::TrailingZeros:
    case Op::SwapBytes:
    case Op::Sqrt:
    case Op::BitCast:
    case Op::Discriminant:
    case Op::Len:
    case Op::SliceSwap:
    case Op::BytesEqual:
    case Op::BytesCompare:
    case Op::BytesLoad:
    case Op::BytesStore:
    case Op::BytesMatch:
    case Op::BufferNew:
    case Op::BufferCapacity:
    case Op::BufferReserve:
    case Op::BufferShrink:
    case Op::BufferTruncate:
    case Op::CellPeek:
    case Op::ShareStrongCount:
    case Op::ShareWeakCount:
    case Op::ShareAddress:
    case Op::ShareRelease:
    case Op::AtomicLoad:
    case Op::AtomicSwap:
    case Op::AtomicAdd:
    case Op::AtomicCas:
    case Op::AtomicRelease:
    case Op::RawWrite:
    case Op::PoolOpen:
    case Op::PoolClose:
    case Op::PoolPause:
    case Op::PoolResume:
    case Op::Forget: break;
  }
  return blank();
}

/// A result that holds nothing.
Value Transfer::blank() {
  return arguments_.has_result() ? frame_.new_value(arguments_.result_type()) : Value{};
}

/// Adds the views of `part` to the slots of `whole` from `offset` on, or by kind if `whole` is folded.
Value Transfer::into_part(Value whole, uint32_t offset, Value part) {
  if (frame_.shapes[whole.type].is_folded) {
    part = frame_.convert(part, whole.type);
    offset = 0;
  }
  for (uint32_t slot = 0; slot < frame_.slots_of(part.type).size(); ++slot) {
    LoansId& views = frame_.slot_of(whole, offset + slot);
    views = frame_.loans.unite(views, frame_.slot_of(part, slot));
  }
  return whole;
}

Value Transfer::make(uint32_t variant) {
  const Value whole = blank();
  if (frame_.program.types[whole.type].is_cell) share(arguments_[0].value);
  if (frame_.slots_of(whole.type).empty()) return whole;
  const StepKind kind =
      frame_.program.types[whole.type].kind == TypeKind::Enum ? StepKind::Payload : StepKind::Field;
  for (uint32_t field = 0; field < arguments_.size(); ++field) {
    into_part(whole, frame_.shapes.offset_of(whole.type, {kind, field, variant}), arguments_[field].value);
  }
  return whole;
}

void Transfer::share(Value value) {
  for (uint32_t slot = 0; slot < frame_.slots_of(value.type).size(); ++slot)
    frame_.share(frame_.slot_of(value, slot));
}

/// Each copy of a counted box holds the shared views in its content, but none can hold the others alone.
Value Transfer::freeze(Value box) {
  if (frame_.program.types[box.type].box_kind == core::BoxKind::Unique) return box;
  const List<Slot> slots = frame_.slots_of(box.type);
  for (uint32_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot].kind.is_exclusive() || slots[slot].kind.is_pinned())
      frame_.share(frame_.slot_of(box, slot));
  }
  return box;
}

/// Each view in the result holds the names of the place.
Value Transfer::view() {
  const Place& place = arguments_[0].place;
  const LoansId names =
      place.names.size() == 1 ? frame_.loans.of(place.names.front()) : frame_.loans.of(place.names);
  const Value result = blank();
  for (uint32_t slot = 0; slot < frame_.slots_of(result.type).size(); ++slot) {
    frame_.slot_of(result, slot) = frame_.mark_made(names, place.written);
  }
  return result;
}

/// A wide view is made through the thin one.
Value Transfer::unsize() {
  const core::Type& wide = frame_.program.types[arguments_.result_type()];
  if (wide.kind == TypeKind::View) {
    const LoansId thin = frame_.slot_of(arguments_[0].value, 0);
    frame_.follow(thin);
    for (const NameId name : frame_.loans[thin])
      frame_.record(name, wide.is_exclusive ? Claim::Write : Claim::Read);
  }
  return converted(arguments_[0].value);
}

/// The elements of a list that changes count as taken out and put back, at any of its homes.
void Transfer::stir_lists() {
  for (uint32_t index = 0; index < arguments_.size(); ++index) {
    const Place& list = arguments_[index].place;
    if (arguments_[index].kind == core::OperandKind::Inout) frame_.add(list, frame_.load(list));
  }
}

Value Transfer::exchange() {
  const Value old = frame_.load(arguments_[0].place);
  arguments_.require_whole(arguments_[1].value);
  frame_.clear(arguments_[0].place);
  frame_.add(arguments_[0].place, arguments_[1].value);
  return old;
}

void Transfer::swap() {
  const Place& left = arguments_[0].place;
  const Place& right = arguments_[1].place;
  const Value from_left = frame_.load(left);
  const Value from_right = frame_.load(right);
  frame_.clear(left);
  frame_.clear(right);
  frame_.add(left, from_right);
  frame_.add(right, from_left);
}

/// Adds one element, or those of another list, to the list that is the first operand.
void Transfer::add_elements(Value elements) {
  const Place& list = arguments_[0].place;
  if (frame_.slots_of(list.type).empty()) return;
  arguments_.require_whole(elements);
  if (frame_.shapes[elements.type].is_folded && elements.type != frame_.program.types[list.type].element) {
    return frame_.add(list, frame_.convert(elements, list.type));
  }
  frame_.add(list, into_part(frame_.new_value(list.type), 0, elements));
}

}  // namespace tenure::ownership
