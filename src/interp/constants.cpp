#include <algorithm>
#include <bit>

#include "base/text.h"
#include "interp/machine.h"

namespace tenure::interp {
namespace {

using core::Constant;
using core::ConstantId;
using core::TypeKind;

void write_scalar(Cells into, Uint128 bits, const Shape& shape) {
  if (shape.kind == TypeKind::Raw) {
    into.set(Pointer{.at = std::bit_cast<uint8_t*>(static_cast<uint64_t>(bits))}, Mark::Pointer);
  } else if (shape.number == Number::F32) {
    into.set(static_cast<float>(std::bit_cast<double>(static_cast<uint64_t>(bits))));
  } else {
    into.mark(shape.size, Mark::Data);
    std::memcpy(into.data, &bits, std::min(shape.size, sizeof bits));
  }
}

Uint128 read_scalar(Cells value, const Shape& shape) {
  if (shape.number == Number::F32) return std::bit_cast<uint64_t>(double{value.get<float>()});
  const bool is_signed = shape.number >= Number::I8 && shape.number <= Number::I128;
  Uint128 bits = is_signed && value.data[shape.size - 1] >= 0x80 ? ~Uint128{0} : 0;
  std::memcpy(&bits, value.data, shape.size);
  return bits;
}

bool is_valid(Uint128 bits, TypeKind kind) {
  if (kind == TypeKind::Char) return bits < 0xD800 || (bits > 0xDFFF && bits <= 0x10FFFF);
  return kind != TypeKind::Bool || bits <= 1;
}

size_t element_count(const Constant& constant) {
  return constant.kind == Constant::Kind::Bytes ? constant.bytes.size() : constant.parts.size();
}

}  // namespace

Cells Machine::make_literal(const core::Literal& literal, const Shape& shape) {
  auto* data = literals_.Allocate<uint8_t>(2 * shape.size + 1);
  const Cells cells{data, reinterpret_cast<Mark*>(data + shape.size)};
  if (literal.constant == ConstantId::None) {
    write_scalar(cells, literal.bits, shape);
  } else {
    write_constant(cells, literal.constant, shape);
  }
  return cells;
}

void Machine::write_constant(Cells into, ConstantId id, const Shape& shape) {
  const Constant& constant = program_.constants[id];
  switch (constant.kind) {
    case Constant::Kind::Scalar: return write_scalar(into, constant.bits, shape);
    case Constant::Kind::Function: return write_scalar(into, constant.bits + 1, shape);
    case Constant::Kind::View:
      return into.set(view_of_constant(constant.parts[0], shape.element), Mark::Pointer);
    case Constant::Kind::Bytes:
      std::copy(constant.bytes.begin(), constant.bytes.end(), into.data);
      return into.mark(constant.bytes.size(), Mark::Data);
    case Constant::Kind::Aggregate: break;
  }
  if (shape.kind == TypeKind::Array || shape.kind == TypeKind::Slice) {
    const Shape& element = shapes_.of(shape.element);
    into.mark(constant.parts.size() * element.stride(), Mark::Data);
    for (size_t i = 0; i < constant.parts.size(); ++i)
      write_constant(into + i * element.stride(), constant.parts[i], element);
    return;
  }
  const auto variant = static_cast<uint32_t>(constant.bits);
  start_value(into, shape, variant);
  const auto& fields = program_.types[shape.type].variants[variant].fields;
  for (size_t i = 0; i < constant.parts.size(); ++i) {
    write_constant(into + shape.offsets[variant][i], constant.parts[i], shapes_.of(fields[i].type));
  }
}

Pointer Machine::view_of_constant(ConstantId constant, core::TypeId type) {
  const std::pair key{index_of(constant), index_of(type)};
  if (const auto found = constant_views_.find(key); found != constant_views_.end()) return found->second;
  const Shape& shape = shapes_.of(type);
  const bool is_slice = shape.kind == TypeKind::Slice;
  const size_t length = is_slice ? element_count(program_.constants[constant]) : 0;
  Region& region =
      allocate(RegionKind::Static, is_slice ? length * shapes_.of(shape.element).stride() : shape.size);
  write_constant(region.cells(), constant, shape);
  return constant_views_[key] = region.start(length);
}

bool Machine::make_global(core::GlobalId global) {
  globals_[index_of(global)] = nullptr;
  Region* value = call_root(program_.globals[global].initializer);
  globals_[index_of(global)] = value;
  return value != nullptr;
}

bool Machine::view_global() {
  const auto id = static_cast<core::GlobalId>(now_->index);
  const core::Global global = program_.globals[id];
  if (global.value != ConstantId::None)
    return give(view_of_constant(global.value, global.type), Mark::Pointer);
  if (prepare_ != nullptr && !globals_.contains(now_->index)) {
    if (!global.is_const) stop("unsupported", concat("it uses the static `", global.name, '`'));
    if (!make_global(id)) stop("panic", concat("the constant `", global.name, "` panics"));
    find_places();
  }
  Region* value = globals_.lookup(now_->index);
  if (value == nullptr) stop("absent-value", concat('`', global.name, "` is used before it has been made"));
  return give(value->start(), Mark::Pointer);
}

ConstantId Machine::to_constant(core::Program& program, Cells value, core::TypeId type, uint32_t extent) {
  if (program.types[type].has_any_bytes) return ConstantId::None;
  const Shape& shape = shapes_.of(type);
  Constant constant{.kind = Constant::Kind::Aggregate};
  auto add_part = [&](Cells part, core::TypeId part_type, uint32_t part_extent = 0) {
    constant.parts.push_back(to_constant(program, part, part_type, part_extent));
  };
  switch (shape.kind) {
    case TypeKind::Bool:
    case TypeKind::Char:
    case TypeKind::Int:
    case TypeKind::Float:
      constant = {.kind = Constant::Kind::Scalar, .bits = read_scalar(value, shape)};
      if (!is_valid(constant.bits, shape.kind))
        stop("bad-value", "it holds a `bool` or a `char` that is none");
      break;
    case TypeKind::FnPointer:
      constant = {.kind = Constant::Kind::Function, .bits = value.get<uint64_t>() - 1};
      if (llvm::none_of(program.types[type].members, [&](const core::Member& member) {
            return index_of(member.function) == constant.bits;
          }))
        return ConstantId::None;
      break;
    case TypeKind::View: {
      const auto target = value.get<Pointer>();
      check_target(target, shapes_.of(shape.element));
      if (program.types[type].is_exclusive) return ConstantId::None;
      constant.kind = Constant::Kind::View;
      add_part(target.region->cells(target.at), shape.element, target.extent);
      break;
    }
    case TypeKind::Array:
    case TypeKind::Slice: {
      const Shape& element = shapes_.of(shape.element);
      const size_t length = shape.kind == TypeKind::Array ? shape.length : extent;
      if (element.kind == TypeKind::Int && element.number == Number::U8) {
        constant = {.kind = Constant::Kind::Bytes, .bytes = {value.data, value.data + length}};
        break;
      }
      for (size_t i = 0; i < length; ++i) add_part(value + i * element.stride(), element.type);
      break;
    }
    case TypeKind::Struct:
    case TypeKind::Enum: {
      const uint32_t variant = variant_at(value, shape);
      constant.bits = variant;
      const auto& fields = program.types[type].variants[variant].fields;
      for (size_t i = 0; i < fields.size(); ++i) add_part(value + shape.offsets[variant][i], fields[i].type);
      break;
    }
    case TypeKind::Box:
    case TypeKind::Buffer:
    case TypeKind::Raw:
    case TypeKind::Dyn:
    case TypeKind::Opaque: return ConstantId::None;
  }
  const bool is_plain =
      std::find(constant.parts.begin(), constant.parts.end(), ConstantId::None) == constant.parts.end();
  return is_plain ? program.constants.add(std::move(constant)) : ConstantId::None;
}

}  // namespace tenure::interp
