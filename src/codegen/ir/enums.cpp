// Making variants and telling them apart.
#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

llvm::ConstantInt* tag_constant(Builder& b, const Tag& tag, uint64_t value) {
  return b.getInt(llvm::APInt(size_of(tag.part.scalar) * 8, value, false, true));
}

}  // namespace

Datum make_variant(Builder& b, const Datum& wanted, uint32_t variant, List<Datum> fields) {
  Datum whole = b.blank(wanted);
  for (const auto [index, field] : llvm::enumerate(fields)) b.set_field(whole, variant, index, field);
  const Tag& tag = b.layout(whole.type).tag;
  if (const std::optional<uint64_t> value = tag_value(b.type(whole.type), tag, variant)) {
    b.write(whole, tag.part.offset, b.coerce(tag_constant(b, tag, *value), b.unit.type_of(tag.part.scalar)));
  } else if (b.plan.is_release() && tag.kind == Tag::Kind::Niche && tag.part.scalar == Scalar::Pointer &&
             !whole.in_memory()) {
    // LLVM loses track of this in a loop, and would test each item of an iterator for null.
    b.CreateAssumption(b.CreateIsNotNull(b.read(whole, tag.part)));
  }
  return whole;
}

Value* discriminant_of(Builder& b, const Datum& value) {
  const auto& variants = b.type(value.type).variants;
  const Tag& tag = b.layout(value.type).tag;
  if (tag.kind == Tag::Kind::None) return b.getInt64(variants.empty() ? 0 : variants[0].discriminant);
  Value* stored = b.read(value, tag.part);
  stored = stored->getType()->isPointerTy() ? b.CreatePtrToInt(stored, b.getInt64Ty())
                                            : b.CreateIntCast(stored, b.getInt64Ty(), tag.is_signed);
  if (tag.kind == Tag::Kind::Direct) return stored;
  Value* rank = b.CreateSub(stored, b.getInt64(tag.first));
  Value* untagged = b.getInt64(tag.untagged);
  Value* tagged = b.CreateAdd(rank, b.CreateZExt(b.CreateICmpUGE(rank, untagged), b.getInt64Ty()));
  return b.CreateSelect(b.CreateICmpULT(rank, b.getInt64(variants.size() - 1)), tagged, untagged);
}

void switch_on_variant(Builder& b, const Datum& value, llvm::function_ref<BasicBlock*(uint32_t)> target) {
  const Type& type = b.type(value.type);
  const Tag& tag = b.layout(value.type).tag;
  if (type.variants.empty()) return b.end_unreachable();
  if (tag.kind == Tag::Kind::None) {
    b.CreateBr(target(0));
    return;
  }
  Value* stored = b.read(value, tag.part);
  const uint32_t count = type.variants.size();
  if (stored->getType()->isPointerTy()) {
    BasicBlock* if_null = target(1 - tag.untagged);
    b.CreateCondBr(b.CreateIsNull(stored), if_null, target(tag.untagged));
    return;
  }

  // With no default to check for, an optimised jump table needs no test of its bounds.
  const bool is_exhaustive = tag.kind == Tag::Kind::Direct && b.plan.is_release() && count > 2;
  BasicBlock* otherwise =
      is_exhaustive ? b.new_block() : target(tag.kind == Tag::Kind::Niche ? tag.untagged : count - 1);
  llvm::SmallVector<Builder::Case, 8> cases;
  for (uint32_t variant = 0; variant < count; ++variant) {
    if (target(variant) != otherwise)
      cases.push_back({tag_constant(b, tag, *tag_value(type, tag, variant)), target(variant)});
  }
  b.branch_by(stored, cases, otherwise);
  if (!is_exhaustive) return;
  b.begin(otherwise);
  b.end_unreachable();
}

}  // namespace tenure::codegen
