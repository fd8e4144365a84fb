#include "codegen/plan/c_rules.h"

namespace tenure::codegen {
namespace {

/// Marks each eight bytes that hold anything but floats.
void find_integer_words(const Plan& plan, TypeId id, uint64_t offset, std::array<bool, 2>& is_integer) {
  const Type& type = plan.program.types[id];
  const Layout& layout = plan.layout(id);
  if (type.kind == TypeKind::Float || layout.size == 0) return;
  if (type.kind == TypeKind::Array) {
    const uint64_t stride = plan.layout(type.element).size;
    for (uint64_t at = 0; at < layout.size; at += stride)
      find_integer_words(plan, type.element, offset + at, is_integer);
    return;
  }
  if (type.variants.empty()) is_integer[offset / 8] = is_integer[(offset + layout.size - 1) / 8] = true;
  if (layout.tag.kind != Tag::Kind::None) is_integer[(offset + layout.tag.part.offset) / 8] = true;
  for (const auto [variant, offsets] : llvm::zip(type.variants, layout.offsets)) {
    for (const auto [field, at] : llvm::zip(variant.fields, offsets))
      find_integer_words(plan, field.type, offset + at, is_integer);
  }
}

}  // namespace

llvm::StringRef c_name(const Function& function) {
  const llvm::StringRef name = function.name.text();
  return name.contains("::") ? name.rsplit("::").second : name;
}

bool goes_to_c_by_value(const Program& program, Param param) {
  return param.mode == Mode::Sink || (param.mode == Mode::Lent && program.types[param.type].is_copy);
}

std::array<bool, 2> integer_words(const Plan& plan, TypeId type) {
  std::array<bool, 2> is_integer = {};
  find_integer_words(plan, type, 0, is_integer);
  return is_integer;
}

}  // namespace tenure::codegen
