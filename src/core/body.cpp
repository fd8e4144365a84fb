#include "core/body.h"

#include <algorithm>
#include <array>

namespace tenure::core {

std::string_view op_text(Op op) {
  static constexpr std::array kTexts = {
#define OP(name, text, can_fault) std::string_view(#text),
#include "core/ops.def"
  };
  return kTexts[index_of(op)];
}

bool can_fault(Op op) {
  static constexpr std::array kFaults = {
#define OP(name, text, can_fault) can_fault,
#include "core/ops.def"
  };
  return kFaults[index_of(op)];
}

IndexKind index_kind(Op op) {
  if (op == Op::Make) return IndexKind::Variant;
  if (op == Op::Call || op == Op::FnPointer || op == Op::Spawn) return IndexKind::Callee;
  if (op == Op::SizeOf || op == Op::AlignOf) return IndexKind::Type;
  if (op == Op::Unsize) return IndexKind::Tag;
  return op == Op::ViewGlobal ? IndexKind::Global : IndexKind::Unused;
}

bool Body::is_indexed(PlaceId place) const {
  const List<Step> path = steps_of(place);
  return std::any_of(path.begin(), path.end(), [](const Step& step) {
    return step.kind == StepKind::Element || step.kind == StepKind::Range;
  });
}

PlaceId Body::add_place(LocalId local, List<Step> path) {
  // `path` may lie in `steps`, which is about to grow.
  const llvm::SmallVector<Step, 8> copy(path);
  const Run run{static_cast<uint32_t>(steps.size()), static_cast<uint32_t>(copy.size())};
  steps.insert(steps.end(), copy.begin(), copy.end());
  return places.add({local, run});
}

PlaceId Body::extend_place(PlaceId base, Step step) {
  llvm::SmallVector<Step, 8> path(steps_of(base));
  path.push_back(step);
  return add_place(places[base].local, path);
}

Run Body::add_operands(List<Operand> list) {
  const Run run{static_cast<uint32_t>(operands.size()), static_cast<uint32_t>(list.size())};
  operands.insert(operands.end(), list.begin(), list.end());
  return run;
}

}  // namespace tenure::core
