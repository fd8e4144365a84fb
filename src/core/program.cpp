#include "core/program.h"

#include <llvm/Support/ErrorHandling.h>

namespace tenure::core {
namespace {

uint64_t structural_key(TypeKind kind, TypeId element, uint8_t bits = 0, bool flag = false) {
  return uint64_t{index_of(element)} << 32 | index_of(kind) << 16 | uint32_t{bits} << 8 | (flag ? 1 : 0);
}

}  // namespace

TypeId Program::intern(Type type) {
  const uint64_t key =
      structural_key(type.kind, type.element, type.bits, type.is_signed || type.is_exclusive);
  auto [entry, is_new] = structural_.try_emplace(key);
  if (is_new) entry->second = types.add(std::move(type));
  return entry->second;
}

TypeId Program::scalar_type(TypeKind kind, uint8_t bits, bool is_signed) {
  return intern({.kind = kind, .bits = bits, .is_signed = is_signed, .is_copy = true});
}

TypeId Program::slice_type(TypeId element) { return intern({.kind = TypeKind::Slice, .element = element}); }

TypeId Program::pointer_type(TypeKind view_or_raw, TypeId target, bool is_exclusive) {
  return intern({.kind = view_or_raw,
                 .is_exclusive = is_exclusive,
                 .is_copy = view_or_raw == TypeKind::Raw || !is_exclusive,
                 .element = target});
}

TypeId Program::step_type(TypeId base, Step step) const {
  const Type& type = types[base];
  auto elements = [&] { return structural_.at(structural_key(TypeKind::Slice, type.element)); };
  switch (step.kind) {
    case StepKind::Field:
      return type.kind == TypeKind::Array ? type.element : type.variants[0].fields[step.first].type;
    case StepKind::Payload: return type.variants[step.second].fields[step.first].type;
    case StepKind::Inner: return type.kind == TypeKind::Buffer ? elements() : type.element;
    case StepKind::Target:
    case StepKind::Element: return type.element;
    case StepKind::Range: return type.kind == TypeKind::Slice ? base : elements();
  }
  llvm_unreachable("every step is handled");
}

TypeId Program::place_type(const Function& function, PlaceId place) const {
  const Body& body = *function.body;
  TypeId type = function.types[body.locals[body.places[place].local].type];
  for (const Step& step : body.steps_of(place)) type = step_type(type, step);
  return type;
}

TypeId Program::operand_type(const Function& function, const Operand& operand) const {
  if (operand.is_place()) return place_type(function, operand.place());
  return function.types[function.body->literals[operand.literal()].type];
}

uint32_t Program::member_index(const Function& function, const Instruction& unsize) const {
  const TypeId source = types[operand_type(function, function.body->operands_of(unsize)[0])].element;
  const std::vector<Member>& members = types[types[place_type(function, unsize.result)].element].members;
  for (uint32_t i = 0; i < members.size(); ++i) {
    const TypeId tag = members[i].tag;
    if (members[i].type != source) continue;
    if (tag == TypeId::None || tag == function.types[static_cast<TypeSlot>(unsize.index)]) return i;
  }
  return kNoId;
}

}  // namespace tenure::core
