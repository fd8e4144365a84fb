// Sends each operation to the file that knows it, and writes those that only move values about.
#include "base/diagnostic.h"
#include "codegen/ir/buffer.h"
#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

Datum repeat(Builder& b, const Operation& operation) {
  const Datum array = b.memory_for(operation.result);
  fill_elements(b, b.address(array), b.length(array), operation.operands[0]);
  return array;
}

Datum replace(Builder& b, const Datum& place, const Datum& value, const Datum& wanted) {
  Datum old = b.loaded(place);
  if (old.in_memory()) {
    old = b.memory_for(wanted);
    b.store(old, place);
  }
  b.store(place, value);
  return old;
}

void drop(Builder& b, const Datum& value) {
  const Type& type = b.type(value.type);
  if (!type.needs_glue) return free_value(b, value);
  if (type.glue == FunctionId::None) internal_error("a dropped type has no glue");
  call_function(b, type.glue, {value}, {b.plan.program.functions[type.glue].result});
}

Value* global_address(Builder& b, GlobalId id) {
  const Global& global = b.plan.program.globals[id];
  return global.value != ConstantId::None ? constant_data(b.unit, global.value, global.type)
                                          : b.unit.global(id);
}

}  // namespace

Datum emit_operation(Builder& b, const Operation& operation) {
  const List<Datum> operands = operation.operands;
  const TypeId type = operation.result.type;
  const uint32_t index = operation.instruction.index;
  auto scalar = [&](Value* value) { return Datum{.type = type, .parts = {value}}; };
  auto callee = [&] { return operation.function.callees[static_cast<CalleeSlot>(index)]; };
  auto measured = [&]() -> const Layout& {
    return b.layout(operation.function.types[static_cast<TypeSlot>(index)]);
  };

  switch (operation.op) {
    case Op::Use: return operands[0];
    case Op::View:
    case Op::RawOf: return b.pointer_to(type, operands[0]);
    case Op::ViewGlobal: return scalar(global_address(b, static_cast<GlobalId>(index)));
    case Op::Make:
      return make_variant(b, operation.result, b.type(type).kind == TypeKind::Enum ? index : 0, operands);
    case Op::Repeat: return repeat(b, operation);
    case Op::Unsize: return emit_unsize(b, operation);
    case Op::FnPointer: return scalar(b.unit.pointer_to(callee(), type));
    case Op::Call: return call_function(b, callee(), operands, operation.result);
    case Op::Drop:
      if (index != kOnlyPoolMemory) drop(b, operands[0]);
      return {type};
    case Op::End:
    case Op::Forget: return {type};
    case Op::BoxNew: return new_box(b, type, operands[0]);
    case Op::BoxFree:
      b.type(operands[0].type).kind == TypeKind::Buffer ? Buffer(b, operands[0]).free_storage()
                                                        : free_box(b, operands[0]);
      return {type};
    case Op::Replace: return replace(b, operands[0], operands[1], operation.result);
    case Op::Swap: swap_places(b, operands[0], operands[1]); return {type};
    case Op::SizeOf: return scalar(b.getInt64(measured().size));
    case Op::AlignOf: return scalar(b.getInt64(measured().align));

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
    case Op::BitCast: return scalar(emit_scalar_operation(b, operation));
    case Op::Cast: return emit_cast(b, operands[0], type);
    case Op::Discriminant: return scalar(discriminant_of(b, operands[0]));

    case Op::Len:
    case Op::Split:
    case Op::SliceSwap:
    case Op::SliceCopy:
    case Op::BytesEqual:
    case Op::BytesCompare:
    case Op::BytesLoad:
    case Op::BytesStore:
    case Op::BytesMatch: return emit_slice_operation(b, operation);

    case Op::BufferNew:
    case Op::BufferCapacity:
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
    case Op::BufferMove: return emit_buffer_operation(b, operation);

    case Op::PoolOpen: b.call(TENURE_RUNTIME(tn_pool_open), {}); return {type};
    case Op::PoolClose: b.call(TENURE_RUNTIME(tn_pool_close), {}); return {type};
    case Op::PoolPause: b.call(TENURE_RUNTIME(tn_pool_pause), {}); return {type};
    case Op::PoolResume: b.call(TENURE_RUNTIME(tn_pool_resume), {}); return {type};

    case Op::RawOffset: {
      llvm::Type* element = llvm::ArrayType::get(b.getInt8Ty(), b.layout(b.type(type).element).size);
      Value* start = b.scalar(operands[0]);
      return scalar(b.CreateGEP(element, start, b.scalar(operands[1])));
    }
    case Op::RawRead: return b.pointee(operands[0]);
    case Op::RawWrite: b.store(b.pointee(operands[0]), operands[1]); return {type};
    case Op::RawSlice: return {.type = type, .parts = {b.scalar(operands[0]), b.scalar(operands[1])}};
    case Op::BoxFromRaw:
      if (operands.size() > 1)
        return Buffer::from_pieces(b, operation.result,
                                   {b.scalar(operands[0]), b.scalar(operands[1]), b.scalar(operands[2])});
      [[fallthrough]];
    case Op::BoxIntoRaw: return {.type = type, .parts = b.loaded(operands[0]).parts};

    case Op::ShareSlice:
    case Op::ShareClone:
    case Op::ShareUpgrade:
    case Op::ShareUnwrap:
    case Op::ShareStrongCount:
    case Op::ShareWeakCount:
    case Op::ShareAddress:
    case Op::ShareRelease:
    case Op::ShareDrain: return emit_share_operation(b, operation);
    case Op::CellSwap: return replace(b, b.field(operands[0], 0, 0), operands[1], operation.result);
    case Op::CellPeek:
    case Op::AtomicLoad:
    case Op::AtomicSwap:
    case Op::AtomicAdd:
    case Op::AtomicCas:
    case Op::AtomicRelease: return emit_cell_operation(b, operation);
    case Op::Spawn:
      return scalar(b.call(TENURE_RUNTIME(tn_thread_spawn),
                           {b.unit.entry_from_c(callee()).address, b.scalar(operands[0])}));
    case Op::Join: return scalar(b.call(TENURE_RUNTIME(tn_thread_join), {b.scalar(operands[0])}));
  }
  llvm_unreachable("every operation is handled");
}

}  // namespace tenure::codegen
