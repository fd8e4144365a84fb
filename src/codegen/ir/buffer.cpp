#include "codegen/ir/buffer.h"

#include <llvm/IR/MDBuilder.h>

namespace tenure::codegen {
namespace {

using runtime::Deque;
using runtime::Text;

// The heap layout is that of text on the heap.
constexpr size_t kLength = offsetof(Text, length);
constexpr size_t kCapacity = offsetof(Text, capacity);
constexpr size_t kStart = offsetof(Deque, start);
constexpr size_t kEnd = offsetof(Deque, end);
constexpr size_t kDequeCapacity = offsetof(Deque, capacity);
constexpr size_t kTextTag = runtime::kInlineText;

/// What a buffer's first growth by pushing makes room for.
uint64_t first_capacity(uint64_t element_size) {
  return element_size == 1 ? 8 : element_size <= 1024 ? 4 : 1;
}

uint64_t max_length(uint64_t element_size) {
  return element_size == 0 ? UINT64_MAX : runtime::kMaxBufferSize / element_size;
}

}  // namespace

Buffer::Buffer(Builder& b, const Datum& datum)
    : element(b.type(datum.type).element),
      b_(b),
      datum_(datum),
      type_(b.type(datum.type)),
      element_size_(b.layout(element).size) {}

Datum Buffer::empty(Builder& b, const Datum& wanted) {
  const Type& type = b.type(wanted.type);
  if (type.layout == BufferLayout::Heap || type.layout == BufferLayout::DoubleEnded) {
    Value* nowhere = b.CreateIntToPtr(b.getInt64(b.layout(type.element).align), b.getPtrTy());
    return from_pieces(b, wanted, {nowhere, b.getInt64(0), b.getInt64(0)});
  }
  Datum buffer = b.blank(wanted);
  if (type.layout == BufferLayout::Inline) {
    Buffer(b, buffer).set_length(b.getInt64(0));
  } else {
    b.CreateMemSet(b.address(buffer), b.getInt8(0), sizeof(Text), llvm::Align(alignof(Text)));
  }
  return buffer;
}

Datum Buffer::from_pieces(Builder& b, const Datum& wanted, Pieces pieces) {
  const BufferLayout layout = b.type(wanted.type).layout;
  Datum buffer = b.blank(wanted);
  b.write(buffer, 0, pieces.memory);
  if (layout == BufferLayout::DoubleEnded) {
    b.write(buffer, kStart, b.getInt64(0));
    b.write(buffer, kEnd, pieces.length);
    b.write(buffer, kDequeCapacity, pieces.capacity);
  } else {
    b.write(buffer, kLength, pieces.length);
    b.write(
        buffer, kCapacity,
        layout == BufferLayout::Heap ? pieces.capacity : b.CreateOr(pieces.capacity, runtime::kHeapTextBit));
  }
  return buffer;
}

Buffer::Pieces Buffer::into_pieces() {
  if (type_.layout == BufferLayout::DoubleEnded) {
    const Pieces pieces{memory(), length(), word(kDequeCapacity)};
    move_elements(pieces.memory, data(), pieces.length);
    return pieces;
  }
  if (type_.layout == BufferLayout::SmallText) {
    datum_ = b_.copied(datum_);
    b_.call(TENURE_RUNTIME(tn_text_spill), {b_.address(datum_)});
  }
  return {memory(), word(kLength), word(kCapacity)};
}

Value* Buffer::word(size_t offset) {
  Value* value = b_.read(datum_, {offset, Scalar::I64});
  // Knowing that lengths are far from wrapping lets LLVM drop overflow checks on indexes.
  if (b_.plan.is_release() && datum_.in_memory() && element_size_ != 0 &&
      type_.layout != BufferLayout::SmallText) {
    llvm::MDNode* range =
        llvm::MDBuilder(b_.getContext())
            .createRange(llvm::APInt(64, 0), llvm::APInt(64, max_length(element_size_) + 1));
    llvm::cast<llvm::LoadInst>(value)->setMetadata(llvm::LLVMContext::MD_range, range);
  }
  return value;
}

Value* Buffer::text_tag() { return b_.read(datum_, {kTextTag, Scalar::I8}); }

Value* Buffer::is_on_heap() { return b_.CreateIsNeg(text_tag()); }

Value* Buffer::data() {
  switch (type_.layout) {
    case BufferLayout::Heap: return memory();
    case BufferLayout::SmallText: {
      Value* on_heap = is_on_heap();
      Value* outside = memory();
      return b_.CreateSelect(on_heap, outside, b_.address(datum_));
    }
    case BufferLayout::DoubleEnded: {
      Value* first = memory();
      return b_.element_address(first, element, word(kStart));
    }
    case BufferLayout::Inline:
      return b_.address({element, datum_.base, datum_.offset + b_.layout(datum_.type).offsets[0][1]});
  }
  llvm_unreachable("every layout is handled");
}

llvm::MDNode* Buffer::storage() const {
  if (type_.layout == BufferLayout::Inline) return datum_.storage;
  return type_.layout == BufferLayout::SmallText || !b_.plan.is_release() ? nullptr
                                                                          : b_.unit.storage_of(element);
}

Value* Buffer::length() {
  switch (type_.layout) {
    case BufferLayout::Heap: return word(kLength);
    case BufferLayout::SmallText: {
      Value* tag = text_tag();
      Value* inline_length = b_.CreateZExt(tag, b_.getInt64Ty());
      Value* heap_length = word(kLength);
      return b_.CreateSelect(b_.CreateIsNeg(tag), heap_length, inline_length);
    }
    case BufferLayout::DoubleEnded: {
      Value* end = word(kEnd);
      return b_.CreateSub(end, word(kStart), "", element_size_ != 0);
    }
    case BufferLayout::Inline:
      return b_.CreateZExt(b_.read(datum_, {0, inline_length_scalar(type_)}), b_.getInt64Ty());
  }
  llvm_unreachable("every layout is handled");
}

Value* Buffer::capacity() {
  if (type_.layout == BufferLayout::Inline) return b_.getInt64(type_.length);
  if (element_size_ == 0) return b_.getInt64(UINT64_MAX);
  if (type_.layout != BufferLayout::SmallText)
    return word(type_.layout == BufferLayout::Heap ? kCapacity : kDequeCapacity);
  Value* on_heap = is_on_heap();
  return b_.CreateSelect(on_heap, b_.CreateAnd(word(kCapacity), ~runtime::kHeapTextBit),
                         b_.getInt64(runtime::kInlineText));
}

void Buffer::set_length(Value* length) {
  switch (type_.layout) {
    case BufferLayout::Heap: return b_.write(datum_, kLength, length);
    case BufferLayout::SmallText:
      b_.choose(
          is_on_heap(), [&] { return b_.write(datum_, kLength, length), nullptr; },
          [&] { return b_.write(datum_, kTextTag, b_.CreateTrunc(length, b_.getInt8Ty())), nullptr; });
      return;
    case BufferLayout::DoubleEnded: return b_.write(datum_, kEnd, b_.CreateAdd(word(kStart), length));
    case BufferLayout::Inline:
      return b_.write(datum_, 0, b_.CreateTrunc(length, b_.unit.type_of(inline_length_scalar(type_))));
  }
}

void Buffer::check_room(Value* more) {
  const uint64_t limit = type_.layout == BufferLayout::Inline ? type_.length : max_length(element_size_);
  b_.fault_if(b_.CreateICmpUGT(more, b_.CreateNUWSub(b_.getInt64(limit), length())), Fault::Capacity);
}

Value* Buffer::lacks_room(Value* more) {
  Value* used = type_.layout == BufferLayout::DoubleEnded ? word(kEnd) : length();
  Value* room = capacity();
  return more == b_.getInt64(1) ? b_.CreateICmpEQ(used, room)
                                : b_.CreateICmpUGT(more, b_.CreateNUWSub(room, used));
}

void Buffer::grow(Value* more, uint64_t least) {
  if (type_.layout == BufferLayout::Inline || element_size_ == 0) return;
  b_.when_rarely(lacks_room(more), [&] {
    if (type_.layout == BufferLayout::SmallText) {
      b_.call(TENURE_RUNTIME(tn_text_grow), {b_.address(datum_), more});
    } else if (type_.layout == BufferLayout::DoubleEnded) {
      b_.call(TENURE_RUNTIME(tn_deque_grow_back),
              {b_.address(datum_), more, b_.getInt64(least), element_size()});
    } else {
      // The pieces go by value, so that the buffer itself may stay in registers.
      Value* grown = b_.call(
          TENURE_RUNTIME(tn_heap_grow),
          {memory(), word(kCapacity), b_.CreateNUWAdd(length(), more), b_.getInt64(least), element_size()});
      b_.write(datum_, 0, b_.CreateExtractValue(grown, 0));
      b_.write(datum_, kCapacity, b_.CreateExtractValue(grown, 1));
    }
  });
}

void Buffer::reserve(Value* more) {
  if (type_.layout != BufferLayout::Heap || element_size_ == 0 || !b_.plan.is_release()) return grow(more, 0);
  // It is most often new, which LLVM can tell. Then it also knows that the storage is no other buffer's.
  auto allocate = [&] {
    b_.write(datum_, 0, b_.call(TENURE_RUNTIME(tn_alloc), {b_.size_in_bytes(element, more)}));
    b_.write(datum_, kCapacity, more);
  };
  b_.choose(
      b_.CreateIsNull(word(kCapacity)), [&] { return b_.when(b_.CreateIsNotNull(more), allocate), nullptr; },
      [&] { return grow(more, 0), nullptr; });
}

Value* Buffer::append(Value* more) {
  if (type_.layout == BufferLayout::SmallText) return append_text(more).first;
  if (type_.layout == BufferLayout::Inline || element_size_ == 0) check_room(more);
  if (type_.layout == BufferLayout::DoubleEnded) {
    grow(more, first_capacity(element_size_));
    Value* end = word(kEnd);
    b_.write(datum_, kEnd, b_.CreateAdd(end, more));
    return b_.element_address(memory(), element, end);
  }
  Value* old_length = length();
  grow(more, first_capacity(element_size_));
  set_length(b_.CreateNUWAdd(old_length, more));
  return address_of(old_length);
}

void Buffer::extend(const Datum& slice) {
  Value* count = b_.length(slice);
  if (type_.layout == BufferLayout::SmallText && b_.plan.is_release() && !llvm::isa<llvm::Constant>(count)) {
    const auto [first, room] = append_text(count);
    b_.call(TENURE_RUNTIME(tn_copy_into_room), {first, b_.address(slice), count, room});
    return;
  }
  Value* first = append(count);
  const llvm::Align align(b_.layout(element).align);
  b_.CreateMemCpy(first, align, b_.address(slice), align, b_.size_in_bytes(element, count));
}

/// Tests only once where the text lies.
std::pair<Value*, Value*> Buffer::append_text(Value* more) {
  auto slowly = [&] { return b_.call(TENURE_RUNTIME(tn_text_append), {b_.address(datum_), more}); };
  if (!b_.plan.is_release()) return {slowly(), more};
  const std::array paths = {b_.new_block(), b_.new_block()};
  BasicBlock* full = b_.new_block();
  BasicBlock* join = b_.new_block();
  llvm::PHINode* address = llvm::PHINode::Create(b_.getPtrTy(), 3, "", join);
  llvm::PHINode* spare = llvm::PHINode::Create(b_.getInt64Ty(), 3, "", join);
  auto arrive = [&](Value* first, Value* room) {
    address->addIncoming(first, b_.GetInsertBlock());
    spare->addIncoming(room, b_.GetInsertBlock());
    b_.CreateBr(join);
  };
  auto room_in = [&](Value* capacity, Value* used) {
    Value* room = b_.CreateNUWSub(capacity, used);
    b_.unless(b_.CreateICmpUGT(more, room), [&] { b_.CreateBr(full); });
    return room;
  };
  Value* tag = text_tag();
  b_.CreateCondBr(b_.CreateIsNeg(tag), paths[0], paths[1]);

  b_.begin(paths[0]);
  const Pieces heap{memory(), word(kLength), b_.CreateAnd(word(kCapacity), ~runtime::kHeapTextBit)};
  Value* room = room_in(heap.capacity, heap.length);
  b_.write(datum_, kLength, b_.CreateNUWAdd(heap.length, more));
  arrive(b_.CreateInBoundsPtrAdd(heap.memory, heap.length), room);

  b_.begin(paths[1]);
  Value* used = b_.CreateZExt(tag, b_.getInt64Ty());
  room = room_in(b_.getInt64(runtime::kInlineText), used);
  auto count_in_byte = [&] {
    return b_.write(datum_, kTextTag, b_.CreateNUWAdd(tag, b_.CreateTrunc(more, b_.getInt8Ty()))), nullptr;
  };
  auto count_in_word = [&] {
    return b_.write(datum_, kCapacity, b_.CreateAdd(word(kCapacity), b_.CreateShl(more, 56))), nullptr;
  };
  // A load of a word stalls on a store of part of it. New text is likely to be moved next, by words, and
  // other text has just had bytes stored there.
  more == b_.getInt64(1) ? count_in_byte()
                         : b_.choose(b_.CreateIntrinsic(b_.getInt1Ty(), llvm::Intrinsic::is_constant, {tag}),
                                     count_in_word, count_in_byte);
  arrive(b_.CreateInBoundsPtrAdd(b_.address(datum_), used), room);

  b_.begin(full);
  arrive(slowly(), more);
  b_.begin(join);
  return {address, spare};
}

void Buffer::move_elements(Value* to, Value* from, Value* count) {
  const llvm::Align align(b_.layout(element).align);
  if (element_size_ != 0) b_.CreateMemMove(to, align, from, align, b_.size_in_bytes(element, count));
}

Value* Buffer::open_gap(Value* at, Value* count) {
  Value* later = b_.CreateNUWSub(length(), at);
  append(count);
  Value* gap = address_of(at);
  b_.when(b_.CreateIsNotNull(later),
          [&] { move_elements(b_.element_address(gap, element, count), gap, later); });
  return gap;
}

Value* Buffer::open_front() {
  if (type_.layout != BufferLayout::DoubleEnded || element_size_ == 0)
    return open_gap(b_.getInt64(0), b_.getInt64(1));
  b_.when_rarely(b_.CreateIsNull(word(kStart)),
                 [&] { b_.call(TENURE_RUNTIME(tn_deque_grow_front), {b_.address(datum_), element_size()}); });
  b_.write(datum_, kStart, b_.CreateNUWSub(word(kStart), b_.getInt64(1)));
  return data();
}

void Buffer::close_gap(Value* at, Value* count) {
  Value* remaining = b_.CreateNUWSub(length(), count);
  Value* later = b_.CreateNUWSub(remaining, at);
  auto move_later = [&] {
    Value* gap = address_of(at);
    move_elements(gap, b_.element_address(gap, element, count), later);
    return set_length(remaining), nullptr;
  };
  auto move_earlier = [&] {
    Value* first = data();
    move_elements(b_.element_address(first, element, count), first, at);
    return b_.write(datum_, kStart, b_.CreateAdd(word(kStart), count)), nullptr;
  };
  type_.layout == BufferLayout::DoubleEnded ? b_.choose(b_.CreateICmpULT(at, later), move_earlier, move_later)
                                            : move_later();
}

void Buffer::close_front() {
  if (type_.layout != BufferLayout::DoubleEnded) return close_gap(b_.getInt64(0), b_.getInt64(1));
  b_.write(datum_, kStart, b_.CreateAdd(word(kStart), b_.getInt64(1)));
}

void Buffer::shrink() {
  if (element_size_ == 0) return;
  switch (type_.layout) {
    case BufferLayout::Heap: {
      const Pieces old = into_pieces();
      b_.write(datum_, 0,
               b_.call(TENURE_RUNTIME(tn_resize), {old.memory, b_.size_in_bytes(element, old.capacity),
                                                   b_.size_in_bytes(element, old.length)}));
      return b_.write(datum_, kCapacity, old.length);
    }
    case BufferLayout::SmallText: b_.call(TENURE_RUNTIME(tn_text_shrink), {b_.address(datum_)}); return;
    case BufferLayout::DoubleEnded:
      b_.call(TENURE_RUNTIME(tn_deque_shrink), {b_.address(datum_), element_size()});
      return;
    case BufferLayout::Inline: return;
  }
}

void Buffer::free_storage() {
  if (type_.layout == BufferLayout::Inline || element_size_ == 0) return;
  if (type_.layout != BufferLayout::SmallText) {
    b_.call(TENURE_RUNTIME(tn_free), {memory(), b_.size_in_bytes(element, capacity())});
    return;
  }
  b_.when(is_on_heap(), [&] {
    b_.call(TENURE_RUNTIME(tn_free), {memory(), b_.CreateAnd(word(kCapacity), ~runtime::kHeapTextBit)});
  });
}

}  // namespace tenure::codegen
