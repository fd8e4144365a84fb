// Literals and read-only data.
#include <bit>

#include "codegen/ir/emit.h"

namespace tenure::codegen {
namespace {

/// A scalar as it lies in memory. A Literal holds a float of either width as an f64.
Uint128 stored_bits(const Type& type, Uint128 bits) {
  if (type.kind != TypeKind::Float || type.bits == 64) return bits;
  return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(static_cast<uint64_t>(bits))));
}

llvm::Constant* scalar_constant(Unit& unit, Scalar scalar, Uint128 bits) {
  const std::array words = {static_cast<uint64_t>(bits), static_cast<uint64_t>(bits >> 64)};
  llvm::Constant* integer =
      llvm::ConstantInt::get(unit.context, llvm::APInt(128, words).trunc(size_of(scalar) * 8));
  llvm::Type* type = unit.type_of(scalar);
  return scalar == Scalar::Pointer ? llvm::ConstantExpr::getIntToPtr(integer, type)
                                   : llvm::ConstantExpr::getBitCast(integer, type);
}

uint64_t length_of(const Constant& list) {
  return list.kind == Constant::Kind::Bytes ? list.bytes.size() : list.parts.size();
}

/// The bytes of one constant, and the addresses among them.
class Image {
 public:
  Image(Unit& unit, ConstantId id, TypeId type) : unit_(unit), plan_(unit.plan) {
    const Type& whole = unit.program.types[type];
    const bool is_slice = whole.kind == TypeKind::Slice;
    const Layout& layout = plan_.layout(is_slice ? whole.element : type);
    align = layout.align;
    bytes_.resize(layout.size * (is_slice ? length_of(unit.program.constants[id]) : 1));
    write(id, type, 0);
  }

  [[nodiscard]] llvm::Constant* read(Part part) const {
    for (const auto& [offset, address] : addresses_) {
      if (offset == part.offset) return address;
    }
    Uint128 bits = 0;
    std::memcpy(&bits, &bytes_[part.offset], size_of(part.scalar));
    return scalar_constant(unit_, part.scalar, bits);
  }

  llvm::Constant* initializer() {
    llvm::sort(addresses_, llvm::less_first());
    llvm::SmallVector<llvm::Constant*, 4> pieces;
    uint64_t done = 0;
    auto add_bytes = [&](uint64_t end) {
      if (end != done)
        pieces.push_back(llvm::ConstantDataArray::getString(unit_.context,
                                                            llvm::StringRef(bytes_).slice(done, end), false));
    };
    for (const auto& [offset, address] : addresses_) {
      add_bytes(offset);
      pieces.push_back(address);
      done = offset + sizeof(void*);
    }
    add_bytes(bytes_.size());
    return pieces.size() == 1 ? pieces[0] : llvm::ConstantStruct::getAnon(unit_.context, pieces, true);
  }

  uint32_t align;

 private:
  void put(uint64_t offset, uint64_t size, Uint128 bits) { std::memcpy(bytes_.data() + offset, &bits, size); }

  void write(ConstantId id, TypeId type_id, uint64_t offset) {
    const Constant& constant = unit_.program.constants[id];
    const Type& type = unit_.program.types[type_id];
    switch (constant.kind) {
      case Constant::Kind::Scalar:
        return put(offset, plan_.layout(type_id).size, stored_bits(type, constant.bits));
      case Constant::Kind::Aggregate: return write_aggregate(constant, type_id, offset);
      case Constant::Kind::Bytes: llvm::copy(constant.bytes, bytes_.data() + offset); return;
      case Constant::Kind::View:
        addresses_.emplace_back(offset, constant_data(unit_, constant.parts[0], type.element));
        if (unit_.program.types[type.element].is_unsized())
          put(offset + 8, 8, length_of(unit_.program.constants[constant.parts[0]]));
        return;
      case Constant::Kind::Function:
        addresses_.emplace_back(offset, unit_.pointer_to(static_cast<FunctionId>(constant.bits), type_id));
        return;
    }
  }

  void write_aggregate(const Constant& constant, TypeId type_id, uint64_t offset) {
    const Type& type = unit_.program.types[type_id];
    if (type.variants.empty()) {
      for (const auto [index, part] : llvm::enumerate(constant.parts))
        write(part, type.element, offset + (index * plan_.layout(type.element).size));
      return;
    }
    const Layout& layout = plan_.layout(type_id);
    const auto variant = static_cast<uint32_t>(constant.bits);
    for (const auto [part, field, at] :
         llvm::zip(constant.parts, type.variants[variant].fields, layout.offsets[variant]))
      write(part, field.type, offset + at);
    if (const std::optional<uint64_t> tag = tag_value(type, layout.tag, variant))
      put(offset + layout.tag.part.offset, size_of(layout.tag.part.scalar), *tag);
  }

  Unit& unit_;
  const Plan& plan_;
  std::string bytes_;
  llvm::SmallVector<std::pair<uint64_t, llvm::Constant*>, 2> addresses_;
};

}  // namespace

llvm::GlobalVariable* constant_data(Unit& unit, ConstantId constant, TypeId type) {
  if (llvm::GlobalVariable* known = unit.constants.lookup({constant, type})) return known;
  Image image(unit, constant, type);
  llvm::Constant* initializer = image.initializer();
  auto* data = new llvm::GlobalVariable(unit.module, initializer->getType(), true,
                                        llvm::GlobalValue::PrivateLinkage, initializer);
  data->setAlignment(llvm::Align(image.align));
  data->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
  return unit.constants[{constant, type}] = data;
}

Datum emit_literal(Builder& b, const Literal& literal, TypeId type) {
  const auto& parts = b.layout(type).parts;
  Datum datum{type};
  if (literal.constant == ConstantId::None) {
    const Uint128 bits = stored_bits(b.type(type), literal.bits);
    for (const auto [index, part] : llvm::enumerate(parts))
      datum.parts[index] = scalar_constant(b.unit, part.scalar, bits);
  } else if (b.plan.in_registers(type)) {
    const Image image(b.unit, literal.constant, type);
    for (const auto [index, part] : llvm::enumerate(parts)) datum.parts[index] = image.read(part);
  } else {
    datum.base = constant_data(b.unit, literal.constant, type);
  }
  return datum;
}

}  // namespace tenure::codegen
