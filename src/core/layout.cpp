#include "core/layout.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace tenure::core {
namespace {

using Fields = llvm::SmallVector<const Layout*, 8>;

Layout scalars(std::initializer_list<Scalar> list, Niche niche = {}) {
  Layout layout{.niche = niche};
  for (const Scalar scalar : list) {
    layout.parts.push_back({layout.size, scalar});
    layout.size += size_of(scalar);
    layout.align = std::max(layout.align, size_of(scalar));
  }
  return layout;
}

Layout in_memory(uint64_t size, uint32_t align, Niche niche = {}) {
  return {.size = std::min(size, kHugeSize), .align = align, .niche = niche, .has_parts = size == 0};
}

Layout repeated(const Layout& element, uint64_t count) {
  Layout layout = in_memory(llvm::SaturatingMultiply(element.size, count), element.align);
  layout.has_cell = element.has_cell;
  return layout;
}

/// Variants may share a part only if they agree on its extent.
void add_part(Layout& layout, Part part) {
  if (!layout.has_parts) return;
  auto* next =
      llvm::find_if(layout.parts, [&](Part old) { return old.offset + size_of(old.scalar) > part.offset; });
  const uint32_t size = size_of(part.scalar);
  if (next == layout.parts.end() || next->offset >= part.offset + size) {
    layout.parts.insert(next, part);
    layout.has_parts = layout.parts.size() <= kMaxParts;
  } else if (next->offset != part.offset || size_of(next->scalar) != size) {
    layout.has_parts = false;
  } else if (next->scalar != part.scalar && next->scalar != Scalar::Pointer) {
    next->scalar = part.scalar == Scalar::Pointer ? Scalar::Pointer : integer_of_size(size);
  }
}

void add_field(Layout& layout, const Layout& field, uint64_t offset) {
  layout.size = std::min(std::max(layout.size, offset + field.size), kHugeSize);
  layout.align = std::max(layout.align, field.align);
  layout.has_parts &= field.has_parts;
  layout.has_cell |= field.has_cell;
  for (const Part part : field.parts) add_part(layout, {offset + part.offset, part.scalar});
}

Layout finished(Layout layout) {
  layout.size = llvm::alignTo(layout.size, layout.align);
  if (!layout.has_parts) layout.parts.clear();
  return layout;
}

enum class Order : uint8_t { Declared, WidestFirst, NarrowestFirst };

/// Adds a variant whose fields keep clear of the bytes from `hole` up to `hole_end`.
void add_variant(Layout& layout, const Fields& fields, Order order, uint64_t hole = 0,
                 uint64_t hole_end = 0) {
  auto sequence = llvm::to_vector<8>(llvm::seq<size_t>(fields.size()));
  if (order != Order::Declared) {
    const int sign = order == Order::WidestFirst ? -1 : 1;
    auto key = [&](size_t index) { return std::pair(sign * static_cast<int>(fields[index]->align), index); };
    std::sort(sequence.begin(), sequence.end(), [&](size_t a, size_t b) { return key(a) < key(b); });
  }
  auto& offsets = layout.offsets.emplace_back(fields.size());
  uint64_t end = 0;
  for (const size_t index : sequence) {
    const Layout& field = *fields[index];
    uint64_t offset = llvm::alignTo(end, field.align);
    if (offset < hole_end && offset + field.size > hole) offset = llvm::alignTo(hole_end, field.align);
    offsets[index] = offset;
    add_field(layout, field, offset);
    end = std::min(offset + field.size, kHugeSize);
  }
}

Layout record(const Fields& fields, Order order) {
  Layout layout;
  add_variant(layout, fields, order);
  for (const auto [field, offset] : llvm::zip(fields, layout.offsets[0])) {
    if (field->niche.count <= layout.niche.count) continue;
    layout.niche = field->niche;
    layout.niche.part.offset += offset;
  }
  return finished(std::move(layout));
}

Layout directly_tagged(const Type& type, List<Fields> variants) {
  const auto [least, greatest] =
      std::minmax_element(type.variants.begin(), type.variants.end(),
                          [](auto& a, auto& b) { return a.discriminant < b.discriminant; });
  const bool is_signed = least->discriminant < 0;
  auto fits = [&](unsigned bits, int64_t value) {
    return is_signed ? llvm::isIntN(bits, value) : llvm::isUIntN(bits, value);
  };
  unsigned bits = type.bits != 0 ? std::min<unsigned>(type.bits, 64) : type.is_repr_c ? 32 : 8;
  while (!fits(bits, least->discriminant) || !fits(bits, greatest->discriminant)) bits *= 2;

  const Part part{0, integer_of_size(bits / 8)};
  // The niche must not wrap around, so that it is one range in the part's own width.
  const uint64_t first = static_cast<uint64_t>(std::max<int64_t>(greatest->discriminant, -1)) + 1;
  const uint64_t last = llvm::maxUIntN(is_signed ? bits - 1 : bits);
  Layout layout = scalars({part.scalar}, {part, first, first > last ? 0 : last - first + 1});
  layout.tag = {.kind = Tag::Kind::Direct, .is_signed = is_signed, .part = part};
  // C has a union after the tag, so there every payload starts at the widest one's alignment.
  uint64_t start = bits / 8;
  for (const Fields& fields : variants) {
    for (const Layout* field : fields) start = std::max<uint64_t>(start, type.is_repr_c ? field->align : 1);
  }
  for (const Fields& fields : variants) {
    add_variant(layout, fields, type.is_repr_c ? Order::Declared : Order::NarrowestFirst, 0, start);
  }
  return finished(std::move(layout));
}

std::optional<Layout> niche_tagged(const Type& type, List<Fields> variants) {
  if (type.is_repr_c || type.bits != 0) return std::nullopt;
  Layout widest;
  uint32_t untagged = 0;
  for (const auto [index, fields] : llvm::enumerate(variants)) {
    if (type.variants[index].discriminant != static_cast<int64_t>(index)) return std::nullopt;
    Layout payload = record(fields, Order::WidestFirst);
    if (std::pair(payload.size, payload.niche.count) <= std::pair(widest.size, widest.niche.count)) continue;
    widest = std::move(payload);
    untagged = index;
  }
  const Niche niche = widest.niche;
  const uint64_t needed = variants.size() - 1;
  if (niche.count < needed) return std::nullopt;

  Layout layout{
      .tag = {.kind = Tag::Kind::Niche, .part = niche.part, .untagged = untagged, .first = niche.first},
      .niche = {niche.part, niche.first + needed, niche.count - needed}};
  for (const auto [index, fields] : llvm::enumerate(variants)) {
    const uint64_t hole_end = index == untagged ? 0 : niche.part.offset + size_of(niche.part.scalar);
    add_variant(layout, fields, Order::WidestFirst, niche.part.offset, hole_end);
  }
  return finished(std::move(layout));
}

Layout of_variants(Layouts& layouts, const Type& type) {
  llvm::SmallVector<Fields, 4> variants;
  for (const Variant& variant : type.variants) {
    Fields& fields = variants.emplace_back();
    for (const Field& field : variant.fields) fields.push_back(&layouts.of(field.type));
  }
  if (variants.empty()) return {};
  const bool has_fixed_tag = type.kind == TypeKind::Enum && (type.bits != 0 || type.is_repr_c);
  if (variants.size() == 1 && !has_fixed_tag) {
    return record(variants[0], type.is_repr_c ? Order::Declared : Order::WidestFirst);
  }
  Layout direct = directly_tagged(type, variants);
  std::optional<Layout> packed = niche_tagged(type, variants);
  return packed && packed->size < direct.size ? std::move(*packed) : std::move(direct);
}

Layout of_buffer(Layouts& layouts, const Type& type) {
  constexpr uint64_t kTopBit = uint64_t{1} << 63;
  switch (type.layout) {
    case BufferLayout::Heap:
      return scalars({Scalar::Pointer, Scalar::I64, Scalar::I64}, {{16, Scalar::I64}, kTopBit, kTopBit});
    // The last byte is a length up to 23, or else has its top bit set.
    case BufferLayout::SmallText: return in_memory(24, 8, {{23, Scalar::I8}, 24, 128 - 24});
    case BufferLayout::DoubleEnded: return in_memory(32, 8, {{24, Scalar::I64}, kTopBit, kTopBit});
    case BufferLayout::Inline: {
      Layout length = scalars({inline_length_scalar(type)});
      length.has_parts = false;
      const Layout elements = repeated(layouts.of(type.element), type.length);
      return record({&length, &elements}, Order::Declared);
    }
  }
  llvm_unreachable("every layout is handled");
}

Layout compute(Layouts& layouts, const Program& program, const Type& type) {
  const Niche null{{0, Scalar::Pointer}, 0, type.kind == TypeKind::Raw ? 0U : 1U};
  switch (type.kind) {
    case TypeKind::Bool: return scalars({Scalar::I8}, {{0, Scalar::I8}, 2, 254});
    case TypeKind::Char: return scalars({Scalar::I32}, {{0, Scalar::I32}, 0x110000, 1 << 30});
    case TypeKind::Int: return scalars({integer_of_size(type.bits / 8)});
    case TypeKind::Float: return scalars({type.bits == 32 ? Scalar::F32 : Scalar::F64});
    case TypeKind::Struct:
    case TypeKind::Enum: {
      Layout layout = of_variants(layouts, type);
      if (type.has_any_bytes) layout.niche = {};
      if (!type.is_cell) return layout;
      // A cell changes behind a read-only loan, so no tag may hide in it and no copy may stand for it.
      return {.size = layout.size,
              .align = layout.align,
              .offsets = layout.offsets,
              .has_parts = false,
              .has_cell = true};
    }
    case TypeKind::Array: return repeated(layouts.of(type.element), type.length);
    case TypeKind::Buffer: return of_buffer(layouts, type);
    case TypeKind::Box:
    case TypeKind::View:
    case TypeKind::Raw:
      if (program.types[type.element].is_unsized()) return scalars({Scalar::Pointer, Scalar::I64}, null);
      return scalars({Scalar::Pointer}, null);
    case TypeKind::FnPointer: return scalars({Scalar::Pointer}, null);
    case TypeKind::Slice:
    case TypeKind::Dyn:
    case TypeKind::Opaque: return {};
  }
  llvm_unreachable("every kind is handled");
}

}  // namespace

uint32_t size_of(Scalar scalar) {
  constexpr uint32_t kSizes[] = {1, 2, 4, 8, 16, 4, 8, 8};
  return kSizes[index_of(scalar)];
}

Scalar integer_of_size(uint64_t bytes) { return static_cast<Scalar>(llvm::Log2_64(bytes)); }

Scalar inline_length_scalar(const Type& buffer) {
  return buffer.length <= UINT16_MAX ? Scalar::I16 : Scalar::I64;
}

std::optional<uint64_t> tag_value(const Type& type, const Tag& tag, uint32_t variant) {
  if (tag.kind == Tag::Kind::Direct) return type.variants[variant].discriminant;
  if (tag.kind == Tag::Kind::None || variant == tag.untagged) return std::nullopt;
  return tag.first + variant - (variant > tag.untagged ? 1 : 0);
}

const Layout& Layouts::of(TypeId type) {
  const uint32_t index = index_of(type);
  if (index >= known_.size()) known_.resize(program_.types.size());
  if (known_[index] == nullptr) {
    auto layout = std::make_unique<Layout>(compute(*this, program_, program_.types[type]));
    known_[index] = std::move(layout);
  }
  return *known_[index];
}

}  // namespace tenure::core
