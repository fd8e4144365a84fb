// Boxes, counted or not, and conversions to unsized types.
#include "base/diagnostic.h"
#include "codegen/ir/buffer.h"
#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

/// What lies just before the content of a counted box. All the strong handles together hold one weak count.
struct Counts {
  uint64_t strong;
  uint64_t weak;
};

bool is_atomic(BoxKind kind) { return kind == BoxKind::Arc || kind == BoxKind::WeakArc; }
bool is_counted(BoxKind kind) { return kind == BoxKind::Rc || kind == BoxKind::WeakRc || is_atomic(kind); }

Value* count_address(Builder& b, Value* content, size_t offset) {
  return b.CreateInBoundsPtrAdd(content, b.getInt64(offset - sizeof(Counts)));
}

/// Says whether the count has reached zero.
Value* decrement(Builder& b, BoxKind kind, Value* count) {
  Value* one = b.getInt64(1);
  if (is_atomic(kind)) {
    return b.CreateICmpEQ(b.CreateAtomicRMW(llvm::AtomicRMWInst::Sub, count, one, llvm::Align(8),
                                            llvm::AtomicOrdering::AcquireRelease),
                          one);
  }
  Value* left = b.CreateNUWSub(b.load(Scalar::I64, count), one);
  b.CreateStore(left, count);
  return b.CreateIsNull(left);
}

/// Looks a member up in a table of `entry(member)`, which is made once for `key`.
Value* look_up_member(Builder& b, const Datum& dyn, TypeId key,
                      llvm::function_ref<uint64_t(const Member&)> entry) {
  llvm::GlobalVariable*& table = b.unit.member_tables[{dyn.type, key}];
  if (table == nullptr) {
    const auto entries = llvm::to_vector<16>(llvm::map_range(b.type(dyn.type).members, entry));
    llvm::Constant* data = llvm::ConstantDataArray::get(b.getContext(), entries);
    table = new llvm::GlobalVariable(b.unit.module, data->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                     data);
  }
  return b.load(Scalar::I64, b.CreateInBoundsGEP(b.getInt64Ty(), table, dyn.extent));
}

Value* size_of_content(Builder& b, const Datum& content) {
  if (b.type(content.type).kind == TypeKind::Slice)
    return b.size_in_bytes(b.type(content.type).element, content.extent);
  if (b.type(content.type).kind != TypeKind::Dyn) return b.getInt64(b.layout(content.type).size);
  return look_up_member(b, content, TypeId::None,
                        [&](const Member& member) { return b.layout(member.type).size; });
}

Value* upcast(Builder& b, const Datum& dyn, TypeId wider) {
  const std::vector<Member>& members = b.type(wider).members;
  return look_up_member(b, dyn, wider, [&](const Member& member) -> uint64_t {
    return llvm::find_if(
               members,
               [&](const Member& other) { return other.type == member.type && other.tag == member.tag; }) -
           members.begin();
  });
}

/// Gives the address of the content, which holds nothing yet.
Value* allocate_counted(Builder& b, Value* size) {
  Value* block = b.call(TENURE_RUNTIME(tn_alloc), {b.CreateAdd(size, b.getInt64(sizeof(Counts)))});
  Value* content = b.CreateInBoundsPtrAdd(block, b.getInt64(sizeof(Counts)));
  for (const size_t count : {offsetof(Counts, strong), offsetof(Counts, weak)}) {
    b.CreateStore(b.getInt64(1), count_address(b, content, count));
  }
  return content;
}

/// One of the two counts of a handle's content.
class Count {
 public:
  Count(Builder& b, const Datum& handle, size_t offset)
      : b_(b),
        is_atomic_(is_atomic(b.type(handle.type).box_kind)),
        address_(count_address(b, b.scalar(handle), offset)) {}

  Value* load() {
    llvm::LoadInst* load = b_.CreateAlignedLoad(b_.getInt64Ty(), address_, llvm::Align(8));
    if (is_atomic_) load->setAtomic(llvm::AtomicOrdering::Acquire);
    return load;
  }

  /// It cannot overflow, since no handle can be forgotten and each takes memory.
  void increment() {
    if (is_atomic_) {
      b_.CreateAtomicRMW(llvm::AtomicRMWInst::Add, address_, b_.getInt64(1), llvm::Align(8),
                         llvm::AtomicOrdering::Monotonic);
    } else {
      b_.CreateStore(b_.CreateNUWAdd(load(), b_.getInt64(1)), address_);
    }
  }

  /// Says whether it was `old`, and so has changed.
  Value* exchange(Value* old, Value* wanted) {
    if (is_atomic_) {
      return b_.CreateExtractValue(
          b_.CreateAtomicCmpXchg(address_, old, wanted, llvm::Align(8), llvm::AtomicOrdering::AcquireRelease,
                                 llvm::AtomicOrdering::Acquire),
          1);
    }
    Value* seen = load();
    Value* matches = b_.CreateICmpEQ(seen, old);
    b_.CreateStore(b_.CreateSelect(matches, wanted, seen), address_);
    return matches;
  }

 private:
  Builder& b_;
  bool is_atomic_;
  Value* address_;
};

Datum as_handle(TypeId type, const Datum& loaded) { return {.type = type, .parts = loaded.parts}; }

Datum upgrade(Builder& b, const Datum& weak, const Datum& wanted) {
  const Datum result = b.memory_for(wanted);
  Count strong(b, weak, offsetof(Counts, strong));
  BasicBlock* again = b.new_block();
  BasicBlock* done = b.new_block();
  b.CreateBr(again);
  b.begin(again);
  Value* count = strong.load();
  b.when(b.CreateIsNull(count), [&] {
    b.store(result, make_variant(b, {result.type}, 0, {}));
    b.CreateBr(done);
    b.ClearInsertionPoint();
  });
  b.store(result,
          make_variant(b, {result.type}, 1, as_handle(b.type(result.type).variants[1].fields[0].type, weak)));
  b.CreateCondBr(strong.exchange(count, b.CreateAdd(count, b.getInt64(1))), done, again);
  b.begin(done);
  return result;
}

Datum unwrap(Builder& b, const Datum& handle, const Datum& wanted) {
  const Datum result = b.memory_for(wanted);
  const Datum refusal{b.type(result.type).variants[1].fields[0].type};
  const bool gives_back = refusal.type == handle.type;
  Value* is_last = gives_back
                       ? Count(b, handle, offsetof(Counts, strong)).exchange(b.getInt64(1), b.getInt64(0))
                       : release_strong(b, handle);
  b.when(is_last, [&] {
    b.store(result, make_variant(b, {result.type}, 0, b.pointee(handle)));
    free_box(b, handle);
  });
  b.when(b.CreateNot(is_last),
         [&] { b.store(result, make_variant(b, {result.type}, 1, gives_back ? handle : refusal)); });
  return result;
}

Datum share_slice(Builder& b, const Datum& source, TypeId handle) {
  Buffer buffer(b, source);
  Value* length = buffer.length();
  Value* size = b.size_in_bytes(buffer.element, length);
  Value* content = allocate_counted(b, size);
  b.CreateMemCpy(content, {}, buffer.data(), {}, size);
  buffer.free_storage();
  return {.type = handle, .parts = {content, length}};
}

Datum drain(Builder& b, const Datum& handle, const Datum& wanted) {
  const Datum elements = b.pointee(handle);
  const Datum result = b.memory_for(wanted);
  b.store(result, Buffer::empty(b, {result.type}));
  Buffer buffer(b, result);
  // Appending elements without a size could fault, which this instruction never does.
  if (b.layout(buffer.element).size == 0) {
    buffer.set_length(elements.extent);
  } else {
    b.CreateMemCpy(buffer.append(elements.extent), {}, elements.base, {}, size_of_content(b, elements));
  }
  free_box(b, handle);
  return result;
}

}  // namespace

Datum new_box(Builder& b, TypeId box, const Datum& content) {
  const uint64_t size = b.layout(content.type).size;
  const bool has_counts = is_counted(b.type(box).box_kind);
  if (size == 0 && !has_counts) return b.pointer_to(box, b.temporary(content.type));
  const Datum block{content.type, has_counts ? allocate_counted(b, b.getInt64(size))
                                             : b.call(TENURE_RUNTIME(tn_alloc), {b.getInt64(size)})};
  b.store(block, content);
  return b.pointer_to(box, block);
}

void free_box(Builder& b, const Datum& box) {
  const BoxKind kind = b.type(box.type).box_kind;
  const Datum content = b.pointee(box);
  Value* size = size_of_content(b, content);
  if (!is_counted(kind)) {
    if (size != b.getInt64(0)) b.call(TENURE_RUNTIME(tn_free), {content.base, size});
    return;
  }
  b.when(decrement(b, kind, count_address(b, content.base, offsetof(Counts, weak))), [&] {
    b.call(TENURE_RUNTIME(tn_free),
           {count_address(b, content.base, 0), b.CreateAdd(size, b.getInt64(sizeof(Counts)))});
  });
}

Value* release_strong(Builder& b, const Datum& box) {
  return decrement(b, b.type(box.type).box_kind, count_address(b, b.scalar(box), offsetof(Counts, strong)));
}

Datum emit_unsize(Builder& b, const Operation& operation) {
  const Datum source = b.pointee(operation.operands[0]);
  const Type& target = b.type(operation.result.type);
  if (target.kind == TypeKind::Buffer) {
    Value* length = b.length(source);
    return Buffer::from_pieces(
        b, operation.result, {source.base, length, b.layout(source.type).size == 0 ? b.getInt64(0) : length});
  }
  Value* extent = nullptr;
  if (b.type(target.element).kind == TypeKind::Slice) {
    extent = b.length(source);
  } else if (b.type(source.type).kind == TypeKind::Dyn) {
    extent = source.type == target.element ? source.extent : upcast(b, source, target.element);
  } else {
    const uint32_t member = b.plan.program.member_index(operation.function, operation.instruction);
    if (member == kNoId) internal_error("a type is converted to a `dyn` that does not list it");
    extent = b.getInt64(member);
  }
  return {.type = operation.result.type, .parts = {source.base, extent}};
}

Datum emit_share_operation(Builder& b, const Operation& operation) {
  const TypeId type = operation.result.type;
  if (operation.op == Op::ShareSlice) return share_slice(b, operation.operands[0], type);
  const Datum handle = b.loaded(operation.operands[0]);
  auto scalar = [&](Value* value) { return Datum{.type = type, .parts = {value}}; };
  auto strong = [&] { return Count(b, handle, offsetof(Counts, strong)); };
  auto weak = [&] { return Count(b, handle, offsetof(Counts, weak)); };
  switch (operation.op) {
    case Op::ShareClone:
      (b.type(type).is_weak() ? weak() : strong()).increment();
      return as_handle(type, handle);
    case Op::ShareUpgrade: return upgrade(b, handle, operation.result);
    case Op::ShareUnwrap: return unwrap(b, handle, operation.result);
    case Op::ShareStrongCount: return scalar(strong().load());
    case Op::ShareWeakCount: {
      Value* held_by_strong = b.CreateZExt(b.CreateIsNotNull(strong().load()), b.getInt64Ty());
      return scalar(b.CreateSub(weak().load(), held_by_strong));
    }
    case Op::ShareAddress: return scalar(b.CreatePtrToInt(handle.parts[0], b.getInt64Ty()));
    case Op::ShareRelease: return scalar(b.to_bool(release_strong(b, handle)));
    case Op::ShareDrain: return drain(b, handle, operation.result);
    default: llvm_unreachable("no other operation is on a counted box");
  }
}

}  // namespace tenure::codegen
