// Making variants and telling them apart.
#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

llvm::ConstantInt* tag_constant(Builder& b, const Tag& tag, uint64_t value) {
  return b.getInt(llvm::APInt(size_of(tag.part.scalar) * 8, value, false, true));
}

/// Whether the tag is less than a word, of which the variant leaves the rest unused.
bool has_word_to_itself(Builder& b, TypeId type, uint32_t variant) {
  const Layout& layout = b.layout(type);
  if (layout.align < 8 || size_of(layout.tag.part.scalar) >= 8) return false;
  const uint64_t start = layout.tag.part.offset / 8 * 8;
  return llvm::all_of(llvm::zip(b.type(type).variants[variant].fields, layout.offsets[variant]),
                      [&](const auto& each) {
                        const auto& [field, offset] = each;
                        return offset >= start + 8 || offset + b.layout(field.type).size <= start;
                      });
}

}  // namespace

Datum make_variant(Builder& b, const Datum& wanted, uint32_t variant, List<Datum> fields) {
  Datum whole = b.blank(wanted);
  for (const auto [index, field] : llvm::enumerate(fields)) b.set_field(whole, variant, index, field);
  const Tag& tag = b.layout(whole.type).tag;
  if (const std::optional<uint64_t> value = tag_value(b.type(whole.type), tag, variant)) {
    llvm::ConstantInt* bits = tag_constant(b, tag, *value);
    if (whole.in_memory() && b.plan.is_release() && has_word_to_itself(b, whole.type, variant)) {
      // When the value is moved, loading that word would stall on a store of less.
      b.write(whole, tag.part.offset / 8 * 8, b.getInt64(bits->getZExtValue() << (tag.part.offset % 8 * 8)));
    } else {
      b.write(whole, tag.part.offset, b.coerce(bits, b.unit.type_of(tag.part.scalar)));
    }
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
