#include "base/diagnostic.h"
#include "core/flow.h"
#include "verify/body.h"

namespace tenure::verify {

using core::Op;
using core::OperandKind;
using core::TypeKind;

core::TypeId Body::type_of(const Input& input) const {
  return program_.operand_type(function_, input.operand);
}

Slot Body::owned(const Input& input) {
  if (input.place.kind != Location::Kind::Owned)
    frame_.unit.refuse("moving one element out of a long array", code_.span);
  return input.place.slot;
}

void Body::pass(const Slot& to, const Input& input) {
  switch (input.operand.kind) {
    case OperandKind::Literal: {
      const core::ConstantId constant = body_.literals[input.operand.literal()].constant;
      return constant == core::ConstantId::None ? frame_.make_any(to)
                                                : frame_.make_constant(to, constant, type_of(input));
    }
    case OperandKind::Move:
      if (input.place.kind == Location::Kind::Owned || !program_.types[input.place.type].is_copy)
        return code_.emit("move", to, owned(input));
      [[fallthrough]];
    case OperandKind::Copy: return frame_.copy(to, input.place);
    case OperandKind::Lent:
    case OperandKind::Inout: return frame_.view(to, input.place);
  }
}

Slot Body::value_of(const Input& input) {
  const Slot value = frame_.temporary(types_.of(type_of(input)));
  pass(value, input);
  return value;
}

void Body::touch(const Input& input) {
  if (!input.operand.is_place()) return;
  if (input.place.kind == Location::Kind::Owned && types_.of(input.place.type) == KernelType::Scalar)
    return code_.emit("inspect", input.place.slot);
  frame_.view(input.place, input.operand.kind == OperandKind::Inout);
}

/// In Core's three stages: the places, then the operation, then the result.
void Body::write_instruction(const core::Instruction& instruction) {
  if (instruction.span.is_known()) code_.span = instruction.span;
  panicked_ = mark_of(instruction.on_panic);
  const List<core::Operand> operands = body_.operands_of(instruction);
  llvm::SmallVector<Input> inputs;
  for (const core::Operand& operand : operands) {
    inputs.push_back({operand});
    if (operand.is_place()) inputs.back().place = locate(operand.place(), operand.kind == OperandKind::Inout);
  }

  const bool has_result = instruction.result != core::PlaceId::None;
  if (instruction.op == Op::Call) {
    write_call(instruction, inputs);
  } else {
    const Location result = has_result ? locate(instruction.result, true) : Location{};
    if (core::can_fault(instruction.op) && instruction.on_panic != core::BlockId::None)
      code_.choose(panicked_);
    // A value that takes several steps to make may not disturb its place before the last.
    const bool is_direct =
        !has_result || (result.kind == Location::Kind::Owned && types_[types_.of(result.type)].parts.empty());
    const Slot to = is_direct ? result.slot : frame_.temporary(types_.of(result.type));
    write_operation(instruction, inputs, to);
    if (!is_direct) frame_.store(result, to);
  }

  if (has_result) forget_variants(instruction.result);
  for (const core::Operand& operand : operands) {
    if (operand.kind == OperandKind::Move || operand.kind == OperandKind::Inout)
      forget_variants(operand.place());
  }
}

void Body::write_call(const core::Instruction& instruction, List<Input> inputs) {
  const core::FunctionId callee = function_.callees[core::CalleeSlot{instruction.index}];
  const size_t declared = program_.functions[callee].params.size();
  for (const Input& variadic : inputs.drop_front(declared)) touch(variadic);
  const Slot result = frame_.temporary(types_.of(program_.functions[callee].result));
  const bool may_panic = program_.functions[callee].kind <= core::FunctionKind::Dispatch;
  frame_.call(result, callee, may_panic ? panicked_ : code_.impossible(), [&](const Slot& argument) {
    for (uint32_t index = 0; index < declared; ++index) pass(argument / index, inputs[index]);
  });
  if (instruction.result != core::PlaceId::None) frame_.store(locate(instruction.result, true), result);
}

void Body::write_drop(const Input& input) {
  const core::Type& type = program_.types[input.place.type];
  if (!type.needs_glue) return code_.emit("drop", owned(input));
  frame_.call(frame_.temporary(KernelType::Scalar), type.glue, panicked_,
              [&](const Slot& argument) { pass(argument / 0, input); });
}

void Body::write_make(List<Input> inputs, const Slot& whole) {
  frame_.make(whole);
  if (types_[frame_.type_of(whole)].shape == Types::Shape::Record) {
    for (const auto [index, input] : llvm::enumerate(inputs)) pass(whole / index, input);
  } else {
    const Slot list = frame_.view_list(whole);
    for (const Input& input : inputs) code_.emit("push", list, value_of(input));
  }
}

void Body::write_unsize(const core::Instruction& instruction, const Input& input, const Slot& to) {
  const core::TypeId to_type = program_.place_type(function_, instruction.result);
  const core::Type& made = program_.types[to_type];
  const Slot from = value_of(input);
  if (made.kind == TypeKind::Raw) return frame_.make(to);
  const bool is_dyn = made.kind != TypeKind::Buffer && program_.types[made.element].kind == TypeKind::Dyn;
  if (!is_dyn && made.kind != TypeKind::View) {
    convert(to, to_type, from / 0, program_.types[type_of(input)].element);
    return code_.emit("release", from);
  }
  const uint32_t member = is_dyn ? program_.member_index(function_, instruction) : 0;
  if (made.kind == TypeKind::View) {
    auto review = [&](const Slot& view) { code_.emit("project", view, from, Numbers{}, made.is_exclusive); };
    return is_dyn ? frame_.make_variant(to, member, review) : review(to);
  }
  frame_.make(to);
  code_.emit("wrap", to / 0, Duty::Nothing, member, from / 0);
  code_.emit("release", from);
}

void Body::write_global(core::GlobalId global, const Slot& to) {
  const uint32_t field = frame_.unit.static_of(global);
  if (program_.globals[global].value != core::ConstantId::None) return frame_.view_static(to, field);
  const Slot cell = frame_.temporary(types_.view_of(types_.part(frame_.unit.statics_type, field), false));
  frame_.view_static(cell, field);
  code_.attempt(code_.impossible(), "select", to, cell, Numbers{1});
}

void Body::write_operation(const core::Instruction& instruction, List<Input> inputs, const Slot& to) {
  const bool has_result = instruction.result != core::PlaceId::None;
  const core::TypeId type =
      has_result ? program_.place_type(function_, instruction.result) : core::TypeId::None;
  auto refuse = [&](std::string_view what) {
    frame_.unit.refuse(concat(what, " (`", op_text(instruction.op), "`)"), code_.span);
  };
  switch (instruction.op) {
    case Op::Use:
    case Op::View: return pass(to, inputs[0]);
    case Op::ViewGlobal: return write_global(core::GlobalId{instruction.index}, to);
    case Op::Make:
      if (program_.types[type].kind != TypeKind::Enum || types_.of(type) == KernelType::Scalar)
        return write_make(inputs, to);
      return frame_.make_variant(to, instruction.index,
                                 [&](const Slot& fields) { write_make(inputs, fields); });
    case Op::Unsize: return write_unsize(instruction, inputs[0], to);
    case Op::Call: internal_error("a call has no such stages");
    case Op::Drop: return write_drop(inputs[0]);
    case Op::End: {
      const core::LocalId local = body_.places[inputs[0].operand.place()].local;
      end_local(local);
      return code_.emit("clear", locals_[local]);
    }
    case Op::BoxNew: return write_make(inputs, to);
    case Op::BoxFree:
      if (program_.types[type_of(inputs[0])].kind == TypeKind::Buffer) return free_buffer(owned(inputs[0]));
      return code_.emit("release", owned(inputs[0]));
    case Op::Replace: {
      const Slot value = value_of(inputs[1]);
      frame_.exchange(inputs[0].place, value);
      return code_.emit("move", to, value);
    }
    case Op::Swap: {
      const Slot left = frame_.view(inputs[0].place, true);
      const Slot right = frame_.view(inputs[1].place, true);
      if (types_.of(type_of(inputs[0])) != KernelType::Scalar) code_.emit("swap", left, right);
      return;
    }

    case Op::Repeat:
    case Op::Split:
    case Op::SliceSwap:
    case Op::SliceCopy:
    case Op::BufferNew:
    case Op::BufferReserve:
    case Op::BufferShrink:
    case Op::BufferConvert:
    case Op::BufferPush:
    case Op::BufferPop:
    case Op::BufferPushFront:
    case Op::BufferPopFront:
    case Op::BufferInsert:
    case Op::BufferRemove:
    case Op::BufferExtend:
    case Op::BufferFill:
    case Op::BufferTruncate:
    case Op::ShareSlice:
    case Op::ShareDrain:
    case Op::BufferMove: return write_list_operation(instruction, inputs, to);

    case Op::PoolOpen:
    case Op::PoolClose:
    case Op::PoolPause:
    case Op::PoolResume: return frame_.unit.trust("that nothing outlives its pool", code_.span);

    case Op::RawRead: return frame_.copy(to, through_raw(type));
    case Op::RawWrite: return frame_.store(through_raw(type_of(inputs[1])), value_of(inputs[1]));
    case Op::Forget:
      // Glue forgets a counted handle that is not the last, and none has been cloned.
      if (function_.is_glue && program_.types[type_of(inputs[0])].box_kind != core::BoxKind::Unique)
        return code_.jump(code_.impossible());
      [[fallthrough]];
    case Op::RawSlice:
    case Op::BoxIntoRaw:
    case Op::BoxFromRaw: return refuse("an unsafe change of ownership");

    case Op::ShareClone:
    case Op::ShareUpgrade:
    case Op::ShareUnwrap: return refuse("a share with several handles");
    case Op::CellSwap:
    case Op::CellPeek: return refuse("a share whose payload changes");
    case Op::Spawn:
    case Op::Join: return refuse("a thread");

    // These change and give only scalars.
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
    case Op::Cast:
    case Op::BitCast:
    case Op::Discriminant:
    case Op::Len:
    case Op::BytesEqual:
    case Op::BytesCompare:
    case Op::BytesLoad:
    case Op::BytesStore:
    case Op::BytesMatch:
    case Op::BufferCapacity:
    case Op::ShareStrongCount:
    case Op::ShareWeakCount:
    case Op::ShareAddress:
    case Op::ShareRelease:
    case Op::AtomicLoad:
    case Op::AtomicSwap:
    case Op::AtomicAdd:
    case Op::AtomicCas:
    case Op::AtomicRelease:
    case Op::RawOf:
    case Op::RawOffset:
      for (const Input& input : inputs) touch(input);
      if (has_result) frame_.make(to);
      return;
  }
}

}  // namespace tenure::verify
