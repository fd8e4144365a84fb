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

}  // namespace

Datum new_box(Builder& b, TypeId box, const Datum& content) {
  const uint64_t header = is_counted(b.type(box).box_kind) ? sizeof(Counts) : 0;
  const uint64_t size = header + b.layout(content.type).size;
  if (size == 0) return b.pointer_to(box, b.temporary(content.type));
  Datum block{content.type, b.call(TENURE_RUNTIME(tn_alloc), {b.getInt64(size)})};
  if (header != 0) {
    b.write(block, offsetof(Counts, strong), b.getInt64(1));
    b.write(block, offsetof(Counts, weak), b.getInt64(1));
    block.offset = header;
  }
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

}  // namespace tenure::codegen
