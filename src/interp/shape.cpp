#include "interp/shape.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <bit>

#include "interp/region.h"

namespace tenure::interp {
namespace {

using core::TypeKind;

Number integer_number(const core::Type& type) {
  const Number narrowest = type.is_signed ? Number::I8 : Number::U8;
  return static_cast<Number>(index_of(narrowest) + std::countr_zero(type.bits / 8U));
}

}  // namespace

uint32_t Shape::variant(const uint8_t* value) const {
  const uint8_t* tag = value + header - tag_size;
  if (tag_size != sizeof(uint32_t)) return tag_size == 0 ? 0 : *tag;
  uint32_t wide = 0;
  std::memcpy(&wide, tag, sizeof wide);
  return wide;
}

void Shapes::lay_out_fields(const core::Type& type, Shape& shape) {
  if (type.kind == TypeKind::Enum) shape.tag_size = type.variants.size() <= 256 ? 1 : sizeof(uint32_t);
  shape.has_destructor = type.has_destructor;
  shape.header = shape.tag_size + (type.has_destructor ? 1 : 0);
  shape.size = shape.header;
  shape.is_unit = shape.header == 0;
  for (const core::Variant& variant : type.variants) {
    auto& offsets = shape.offsets.emplace_back();
    size_t end = shape.header;
    for (const core::Field& field : variant.fields) {
      offsets.push_back(end);
      end += of(field.type).size;
      shape.is_unit = shape.is_unit && of(field.type).is_unit;
    }
    shape.size = std::max(shape.size, end);
  }
  if (shape.size == 0) shape.size = shape.header = 1;
}

const Shape& Shapes::add(core::TypeId id) {
  const core::Type& type = program_.types[id];
  Shape shape{.type = id, .kind = type.kind, .element = type.element, .length = type.length};
  auto scalar = [&](Number number, size_t size) {
    shape.number = number;
    shape.size = size;
  };
  switch (type.kind) {
    case TypeKind::Bool: scalar(Number::U8, 1); break;
    case TypeKind::Char: scalar(Number::U32, 4); break;
    case TypeKind::Int: scalar(integer_number(type), type.bits / 8); break;
    case TypeKind::Float: scalar(type.bits == 32 ? Number::F32 : Number::F64, type.bits / 8); break;
    case TypeKind::FnPointer: scalar(Number::U64, 8); break;
    case TypeKind::Raw: scalar(Number::U64, sizeof(Pointer)); break;
    case TypeKind::View: shape.size = sizeof(Pointer); break;
    case TypeKind::Box:
    case TypeKind::Buffer: shape.size = sizeof(Handle); break;
    case TypeKind::Struct:
    case TypeKind::Enum: lay_out_fields(type, shape); break;
    case TypeKind::Array:
      shape.size = llvm::SaturatingMultiply(of(type.element).stride(), type.length);
      break;
    case TypeKind::Slice:
    case TypeKind::Dyn:
    case TypeKind::Opaque: break;
  }
  shape.size = std::min(shape.size, kLargestSize);
  shapes_[index_of(id)] = std::make_unique<Shape>(std::move(shape));
  return *shapes_[index_of(id)];
}

}  // namespace tenure::interp
