// Slices, arrays and buffers. An index may pick any element, so the order of a list does not matter.

#include "base/diagnostic.h"
#include "verify/body.h"

namespace tenure::verify {

using core::Op;

/// Moves the buffer's elements to new storage, which ends every view of them, and views the list there.
Slot Body::reallocate(const Input& buffer) {
  const Slot whole = frame_.view(buffer.place, true);
  code_.emit("swap", whole, whole);
  const Slot list = frame_.temporary(types_.view_of(types_.part(types_.of(buffer.place.type), 0), true));
  code_.emit("project", list, whole, Numbers{0}, true);
  return list;
}

void Body::copy_elements(const Input& source, llvm::function_ref<void(const Slot&)> use) {
  touch(source);
  code_.repeat([&] {
    const Slot item = frame_.temporary(types_.of(program_.types[source.place.type].element));
    code_.emit("load", item, frame_.element(source.place, false, code_.impossible()));
    use(item);
  });
}

void Body::repeat_value(const Slot& list, const Slot& value, core::TypeId type) {
  code_.repeat([&] {
    const Slot item = frame_.temporary(types_.of(type));
    frame_.copy(item, {.slot = value, .type = type});
    code_.emit("push", list, item);
  });
}

void Body::free_buffer(const Slot& buffer) {
  code_.attempt(code_.impossible(), "vacate", buffer / 0);
  code_.emit("release", buffer);
}

/// Moves all the elements of a buffer or an array into a new one. A box of a slice counts as a buffer.
void Body::convert(const Slot& to, core::TypeId to_type, const Slot& from, core::TypeId from_type) {
  auto is_buffer = [&](core::TypeId type) { return program_.types[type].kind != core::TypeKind::Array; };
  if (is_buffer(to_type)) frame_.make(to);
  const Slot target = is_buffer(to_type) ? to / 0 : to;
  const Slot source = is_buffer(from_type) ? from / 0 : from;
  if (frame_.type_of(target) == frame_.type_of(source)) {
    code_.emit("move", target, source);
  } else if (types_[frame_.type_of(source)].shape == Types::Shape::Record) {
    frame_.make(target);
    const Slot list = frame_.view_list(target);
    for (uint32_t index = 0; index < program_.types[from_type].length; ++index)
      code_.emit("push", list, source / index);
    code_.emit("release", source);
  } else {
    frame_.make(target);
    const Slot list = frame_.view_list(source);
    for (uint32_t index = 0; index < program_.types[to_type].length; ++index)
      code_.attempt(code_.impossible(), "pop", target / index, list);
    code_.attempt(code_.impossible(), "vacate", source);
  }
  if (is_buffer(from_type)) code_.emit("release", from);
}

void Body::write_list_operation(const core::Instruction& instruction, List<Input> operands, const Slot& to) {
  // Each place is viewed first, so that moving the elements of one operand ends another that lies in them.
  llvm::SmallVector<Input> inputs(operands);
  for (Input& input : inputs) {
    if (input.operand.kind >= core::OperandKind::Lent) {
      input.place =
          behind(frame_.view(input.place, input.operand.kind == core::OperandKind::Inout), input.place.type);
    } else if (types_.of(type_of(input)) == KernelType::Scalar) {
      touch(input);
    }
  }
  const core::TypeId element =
      inputs.empty() ? core::TypeId::None : program_.types[type_of(inputs[0])].element;
  auto take_each = [&](const Slot& list, auto use) {
    code_.repeat([&] {
      const Slot item = frame_.temporary(types_.of(element));
      code_.attempt(code_.impossible(), "pop", item, list);
      use(item);
    });
  };
  // Any fault has been chosen already, so the elements that are asked for are there.
  switch (instruction.op) {
    case Op::Repeat: {
      const Slot value = value_of(inputs[0]);
      frame_.make(to);
      return repeat_value(frame_.view_list(to), value, type_of(inputs[0]));
    }
    case Op::Split:
      frame_.make(to);
      for (const uint32_t half : {0, 1}) frame_.view(to / half, inputs[0].place);
      return;
    case Op::SliceSwap: {
      const Slot left = frame_.element(inputs[0].place, true, code_.impossible());
      return code_.emit("swap", left, frame_.element(inputs[0].place, true, code_.impossible()));
    }
    case Op::SliceCopy:
      return copy_elements(inputs[1], [&](const Slot& item) {
        frame_.store(behind(frame_.element(inputs[0].place, true, code_.impossible()), element), item);
      });
    case Op::BufferNew: frame_.make(to); return frame_.make(to / 0);
    case Op::BufferReserve:
    case Op::BufferShrink: reallocate(inputs[0]); return;
    case Op::ShareSlice:
    case Op::ShareDrain:
    case Op::BufferConvert:
      return convert(to, program_.place_type(function_, instruction.result), value_of(inputs[0]),
                     type_of(inputs[0]));
    case Op::BufferPush:
    case Op::BufferPushFront:
    case Op::BufferInsert: {
      const Slot value = value_of(inputs.back());
      return code_.emit("push", reallocate(inputs[0]), value);
    }
    case Op::BufferPop:
    case Op::BufferPopFront:
    case Op::BufferRemove: return code_.attempt(code_.impossible(), "pop", to, reallocate(inputs[0]));
    case Op::BufferExtend: {
      const Slot list = reallocate(inputs[0]);
      return copy_elements(inputs[1], [&](const Slot& item) { code_.emit("push", list, item); });
    }
    case Op::BufferFill: {
      const Slot value = value_of(inputs.back());
      return repeat_value(reallocate(inputs[0]), value, element);
    }
    case Op::BufferTruncate:
      return take_each(reallocate(inputs[0]), [&](const Slot& item) { code_.emit("drop", item); });
    case Op::BufferMove: {
      const Slot list = reallocate(inputs[0]);
      return take_each(reallocate(inputs[2]), [&](const Slot& item) { code_.emit("push", list, item); });
    }
    default: internal_error("not an operation on lists");
  }
}

}  // namespace tenure::verify
