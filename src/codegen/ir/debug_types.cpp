// Describes types so that a debugger prints their values with no script to help it.
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "codegen/ir/debug_info.h"
#include "core/describe.h"

namespace tenure::codegen {
namespace {

using llvm::DICompositeType;
using llvm::DINode;
using llvm::DIType;
using namespace llvm::dwarf;

/// gdb 13 crashes on printing a slice of such values, so those are left to gdb_printers.py.
bool has_variants(const Program& program, TypeId id) {
  const Type& type = program.types[id];
  if (type.kind == TypeKind::Array) return has_variants(program, type.element);
  if (type.kind != TypeKind::Struct)
    return type.kind == TypeKind::Enum || type.layout == BufferLayout::SmallText;
  return llvm::any_of(type.variants[0].fields,
                      [&](const Field& field) { return has_variants(program, field.type); });
}

}  // namespace

DIType* DebugInfo::type(TypeId id) {
  if (DIType* known = types_.lookup(id)) return known;
  DIType* described = describe(id);
  return types_[id] = described;
}

DIType* DebugInfo::integer(unsigned bits, bool is_signed) {
  return builder.createBasicType(concat(is_signed ? 'i' : 'u', bits), bits,
                                 is_signed ? DW_ATE_signed : DW_ATE_unsigned);
}

DIType* DebugInfo::describe(TypeId id) {
  const Type& described = unit_.program.types[id];
  const Layout& layout = unit_.plan.layout(id);
  switch (described.kind) {
    case TypeKind::Bool: return builder.createBasicType("bool", 8, DW_ATE_boolean);
    case TypeKind::Char: return builder.createBasicType("char", 32, DW_ATE_UTF);
    case TypeKind::Int: return integer(described.bits, described.is_signed);
    case TypeKind::Float:
      return builder.createBasicType(concat('f', described.bits), described.bits, DW_ATE_float);
    case TypeKind::Struct:
    case TypeKind::Enum: return describe_fields(id);
    case TypeKind::Array:
      return builder.createArrayType(
          layout.size * 8, 0, type(described.element),
          builder.getOrCreateArray({builder.getOrCreateSubrange(0, static_cast<int64_t>(described.length))}));
    case TypeKind::Buffer: return describe_buffer(id);
    case TypeKind::Box:
    case TypeKind::View:
    case TypeKind::Raw: return pointer(described.element);
    case TypeKind::FnPointer:
      return builder.createPointerType(builder.createSubroutineType(builder.getOrCreateTypeArray({})), 64);
    case TypeKind::Slice:
    case TypeKind::Dyn:
    case TypeKind::Opaque: return record(describe_type(unit_.program, id), layout.size);
  }
  llvm_unreachable("every kind is handled");
}

DIType* DebugInfo::pointer(TypeId target) {
  const Type& pointee = unit_.program.types[target];
  if (!pointee.is_unsized()) return builder.createPointerType(type(target), 64);
  const std::string name = "&" + describe_type(unit_.program, target);
  if (pointee.kind == TypeKind::Dyn) return pointer_and_words(name, 16, nullptr, {"pointer", "member"});
  // Core has one type for text and for bytes, and text is the commoner.
  return slice(name == "&[u8]" ? "&str" : name, 16, pointee.element);
}

DIType* DebugInfo::pointer_and_words(llvm::StringRef name, uint64_t size, DIType* pointee,
                                     List<const char*> fields) {
  DICompositeType* whole = record(name, size);
  llvm::SmallVector<llvm::Metadata*, 4> members;
  for (const auto [index, field] : llvm::enumerate(fields)) {
    members.push_back(
        member(whole, field, index == 0 ? builder.createPointerType(pointee, 64) : integer(64), index * 8));
  }
  builder.replaceArrays(whole, builder.getOrCreateArray(members));
  return whole;
}

/// gdb prints and indexes a struct of `data_ptr` and `length` as a slice.
DIType* DebugInfo::slice(llvm::StringRef name, uint64_t size, TypeId element) {
  return pointer_and_words(name, size, type(element),
                           {has_variants(unit_.program, element) ? "elements" : "data_ptr", "length"});
}

DIType* DebugInfo::describe_buffer(TypeId id) {
  const Type& buffer = unit_.program.types[id];
  const uint64_t size = unit_.plan.layout(id).size;
  const std::string name = describe_type(unit_.program, id);
  switch (buffer.layout) {
    case BufferLayout::Heap: return slice(name, size, buffer.element);
    case BufferLayout::SmallText: return describe_text(name, buffer.element);
    case BufferLayout::DoubleEnded:
      return pointer_and_words(name, size, type(buffer.element), {"elements", "start", "end", "capacity"});
    case BufferLayout::Inline: {
      DICompositeType* whole = record(name, size);
      DIType* count = integer(unit_.type_of(inline_length_scalar(buffer))->getIntegerBitWidth(), false);
      const uint64_t first = unit_.plan.layout(id).offsets[0][1];
      builder.replaceArrays(whole,
                            builder.getOrCreateArray({member(whole, "count", count, 0),
                                                      member(whole, "first", type(buffer.element), first)}));
      return whole;
    }
  }
  llvm_unreachable("every layout is handled");
}

/// An enum with a variant for each length in place, and one for the heap.
DIType* DebugInfo::describe_text(llvm::StringRef name, TypeId byte) {
  constexpr uint64_t kSize = sizeof(runtime::Text);
  llvm::SmallVector<Alternative, kSize + 1> alternatives;
  for (uint64_t length = 0; length <= kSize; ++length) {
    const bool is_inline = length <= runtime::kInlineText;
    DICompositeType* payload = record(name, kSize);
    DIType* text = is_inline ? builder.createStringType("text", length * 8) : slice("&str", 16, byte);
    if (length != 0)
      builder.replaceArrays(payload, builder.getOrCreateArray({member(payload, "__0", text, 0)}));
    alternatives.push_back({payload, is_inline ? std::optional(length) : std::nullopt});
  }
  DICompositeType* whole = record(name, kSize);
  add_variants(whole, Part{runtime::kInlineText, Scalar::I8}, alternatives);
  return whole;
}

/// It is distinct, so that it can be named by its own fields before it has them.
DICompositeType* DebugInfo::record(llvm::StringRef name, uint64_t size) {
  return DICompositeType::getDistinct(unit_.context, DW_TAG_structure_type, name, nullptr, 0, nullptr,
                                      nullptr, size * 8, 0, 0, DINode::FlagZero, builder.getOrCreateArray({}),
                                      0, std::nullopt, nullptr);
}

DIType* DebugInfo::member(llvm::DIScope* owner, llvm::StringRef name, DIType* type, uint64_t offset) {
  return builder.createMemberType(owner, name, nullptr, 0, type->getSizeInBits(), 0, offset * 8,
                                  DINode::FlagZero, type);
}

void DebugInfo::add_fields(DICompositeType*& owner, TypeId id, uint32_t variant) {
  llvm::SmallVector<llvm::Metadata*, 8> members;
  for (const auto [index, field] : llvm::enumerate(unit_.program.types[id].variants[variant].fields)) {
    const std::string name =
        field.name.empty() || llvm::isDigit(field.name.text()[0]) ? concat("__", index) : concat(field.name);
    members.push_back(member(owner, name, type(field.type), unit_.plan.layout(id).offsets[variant][index]));
  }
  builder.replaceArrays(owner, builder.getOrCreateArray(members));
}

void DebugInfo::add_variants(DICompositeType*& owner, std::optional<Part> tag,
                             List<Alternative> alternatives) {
  const uint64_t size = owner->getSizeInBits();
  const unsigned bits = tag ? size_of(tag->scalar) * 8 : 0;
  llvm::SmallVector<llvm::Metadata*, 8> variants;
  for (const auto& [payload, value] : alternatives) {
    llvm::Constant* mark =
        value ? llvm::ConstantInt::get(unit_.context, llvm::APInt(bits, *value, false, true)) : nullptr;
    variants.push_back(builder.createVariantMemberType(owner, payload->getName(), nullptr, 0, size, 0, 0,
                                                       mark, DINode::FlagZero, payload));
  }
  llvm::DIDerivedType* discriminator =
      tag ? builder.createMemberType(owner, "", nullptr, 0, bits, 0, tag->offset * 8, DINode::FlagArtificial,
                                     integer(bits))
          : nullptr;
  DIType* part = builder.createVariantPart(owner, "", nullptr, 0, size, 0, DINode::FlagZero, discriminator,
                                           builder.getOrCreateArray(variants));
  builder.replaceArrays(owner, builder.getOrCreateArray({part}));
}

DIType* DebugInfo::describe_fields(TypeId id) {
  const Type& described = unit_.program.types[id];
  const Layout& layout = unit_.plan.layout(id);
  DICompositeType* whole = record(describe_type(unit_.program, id), layout.size);
  types_[id] = whole;
  if (described.kind == TypeKind::Struct) {
    add_fields(whole, id, 0);
  } else if (!described.variants.empty()) {
    llvm::SmallVector<Alternative, 8> alternatives;
    for (const auto [index, variant] : llvm::enumerate(described.variants)) {
      alternatives.push_back(
          {record(variant.name.text(), layout.size), tag_value(described, layout.tag, index)});
      add_fields(alternatives.back().payload, id, index);
    }
    add_variants(whole, layout.tag.kind == Tag::Kind::None ? std::nullopt : std::optional(layout.tag.part),
                 alternatives);
  }
  return whole;
}

}  // namespace tenure::codegen
