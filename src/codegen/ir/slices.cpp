// Indexing, and the operations on slices.
#include <cstring>

#include "codegen/ir/emit.h"
#include "runtime/host.h"

namespace tenure::codegen {
namespace {

/// The address of `size` bytes at `at`, all of which must be in the slice.
Value* checked_bytes(Builder& b, const Datum& bytes, Value* at, uint64_t size) {
  Value* length = b.length(bytes);
  Value* starts = b.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, length, b.getInt64(size - 1));
  b.fault_if(b.CreateICmpUGE(at, starts), Fault::RangeEnd, b.CreateAdd(at, b.getInt64(size)), length);
  return b.CreateInBoundsPtrAdd(b.address(bytes), at);
}

Datum split(Builder& b, const Datum& slice, Value* middle, const Datum& wanted) {
  Value* length = b.length(slice);
  b.fault_if(b.CreateICmpUGT(middle, length), Fault::SplitPoint, middle, length);
  const TypeId view = b.type(wanted.type).variants[0].fields[0].type;
  Value* first = b.address(slice);
  const Datum left{.type = view, .parts = {first, middle}};
  const Datum right{.type = view,
                    .parts = {b.element_address(first, b.type(slice.type).element, middle),
                              b.CreateNUWSub(length, middle)}};
  return make_variant(b, wanted, 0, {left, right});
}

void copy_slice(Builder& b, const Datum& to, const Datum& from) {
  Value* length = b.length(to);
  b.fault_if(b.CreateICmpNE(b.length(from), length), Fault::LengthMismatch, b.length(from), length);
  const TypeId element = b.type(to.type).element;
  const llvm::Align align(b.layout(element).align);
  b.CreateMemCpy(b.address(to), align, b.address(from), align, b.size_in_bytes(element, length));
}

Value* bytes_equal(Builder& b, const Datum& left, const Datum& right) {
  Value* size = llvm::isa<llvm::Constant>(b.length(left)) ? b.length(left) : b.length(right);
  return b.choose(
      b.CreateICmpEQ(b.length(left), b.length(right)),
      [&] {
        return b.to_bool(
            b.CreateIsNull(b.call(TENURE_RUNTIME(memcmp), {b.address(left), b.address(right), size})));
      },
      [&] { return b.getInt8(0); });
}

Value* bytes_compare(Builder& b, const Datum& left, const Datum& right) {
  return b.call(TENURE_RUNTIME(tn_compare_bytes),
                {b.address(left), b.length(left), b.address(right), b.length(right)});
}

Value* bytes_match(Builder& b, const Datum& bytes, Value* at, Value* wanted) {
  constexpr unsigned kWidth = 16;
  Value* group = b.CreateAlignedLoad(llvm::FixedVectorType::get(b.getInt8Ty(), kWidth),
                                     checked_bytes(b, bytes, at, kWidth), llvm::Align(1));
  Value* matches = b.CreateICmpEQ(group, b.CreateVectorSplat(kWidth, wanted));
  return b.CreateZExt(b.CreateBitCast(matches, b.getIntNTy(kWidth)), b.getInt32Ty());
}

/// Goes through registers, where a copy on the stack would be stored and loaded once more.
void swap_elements(Builder& b, const Datum& first, const Datum& second) {
  constexpr uint64_t kLargest = 128;
  const Layout& layout = b.layout(first.type);
  if (!b.plan.is_release() || b.plan.in_registers(first.type) || layout.size > kLargest)
    return swap_places(b, first, second);
  for (uint64_t at = 0; at < layout.size;) {
    const uint64_t size = std::bit_floor(std::min<uint64_t>(layout.size - at, 16));
    llvm::Type* piece = llvm::FixedVectorType::get(b.getInt8Ty(), size);
    const llvm::Align align(std::min<uint64_t>(layout.align, size));
    Value* left = b.CreateInBoundsPtrAdd(b.address(first), b.getInt64(at));
    Value* right = b.CreateInBoundsPtrAdd(b.address(second), b.getInt64(at));
    Value* saved = b.CreateAlignedLoad(piece, left, align);
    b.CreateAlignedStore(b.CreateAlignedLoad(piece, right, align), left, align);
    b.CreateAlignedStore(saved, right, align);
    at += size;
  }
}

bool is_all_zeros(Builder& b, const Datum& value) {
  return !value.in_memory() &&
         llvm::all_of(
             List<Value*>(value.parts).take_front(b.layout(value.type).parts.size()), [](Value* part) {
               return llvm::isa<llvm::Constant>(part) && llvm::cast<llvm::Constant>(part)->isNullValue();
             });
}

}  // namespace

Datum checked_element(Builder& b, const Datum& list, Value* index) {
  b.fault_if(b.CreateICmpUGE(index, b.length(list)), Fault::Index, index, b.length(list));
  return b.element(list, index);
}

void check_range(Builder& b, Value* start, Value* end, Value* length) {
  if (start != b.getInt64(0)) b.fault_if(b.CreateICmpUGT(start, end), Fault::RangeOrder, start, end);
  if (end != length) b.fault_if(b.CreateICmpUGT(end, length), Fault::RangeEnd, end, length);
}

Datum checked_range(Builder& b, const Datum& list, TypeId slice, Value* start, Value* end) {
  check_range(b, start, end, b.length(list));
  Datum part = b.element(list, start);
  part.type = slice;
  part.extent = b.CreateNUWSub(end, start);
  return part;
}

void swap_places(Builder& b, const Datum& first, const Datum& second) {
  const Datum saved = b.copied(first);
  b.store(first, second);
  b.store(second, saved);
}

void fill_elements(Builder& b, Value* first, Value* count, const Datum& value) {
  const Layout& layout = b.layout(value.type);
  if (layout.size == 0) return;
  if (layout.size == 1 || is_all_zeros(b, value)) {
    Value* byte = layout.size == 1 ? b.read(value, {0, Scalar::I8}) : b.getInt8(0);
    b.CreateMemSet(first, byte, b.size_in_bytes(value.type, count), llvm::Align(layout.align));
    return;
  }
  b.for_each_index(count, [&](Value* index) { b.store(b.element(first, value.type, index), value); });
}

Datum emit_slice_operation(Builder& b, const Operation& operation) {
  const Datum& slice = operation.operands[0];
  const TypeId type = operation.result.type;
  auto operand = [&](size_t index) { return b.scalar(operation.operands[index]); };
  auto scalar = [&](Value* value) { return Datum{.type = type, .parts = {value}}; };

  switch (operation.op) {
    case Op::Len: return scalar(b.length(slice));
    case Op::Split: return split(b, slice, operand(1), operation.result);
    case Op::SliceSwap: {
      const Datum first = checked_element(b, slice, operand(1));
      swap_elements(b, first, checked_element(b, slice, operand(2)));
      return {type};
    }
    case Op::SliceCopy: copy_slice(b, slice, operation.operands[1]); return {type};
    case Op::BytesEqual: return scalar(bytes_equal(b, slice, operation.operands[1]));
    case Op::BytesCompare: return scalar(bytes_compare(b, slice, operation.operands[1]));
    case Op::BytesLoad: {
      const uint64_t size = b.layout(type).size;
      return scalar(b.CreateAlignedLoad(b.getIntNTy(size * 8), checked_bytes(b, slice, operand(1), size),
                                        llvm::Align(1)));
    }
    case Op::BytesStore: {
      Value* address = checked_bytes(b, slice, operand(1), b.layout(operation.operands[2].type).size);
      b.CreateAlignedStore(operand(2), address, llvm::Align(1));
      return {type};
    }
    case Op::BytesMatch: return scalar(bytes_match(b, slice, operand(1), operand(2)));
    default: llvm_unreachable("emit_operation sends only the above");
  }
}

}  // namespace tenure::codegen
