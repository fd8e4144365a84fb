#include "moves/parts.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "core/access.h"

namespace tenure::moves {

using namespace core;

namespace {

/// Takes the leading paths that satisfy `belongs`.
template <typename Paths, typename Belongs>
Paths take_front(Paths& paths, Belongs belongs) {
  const Paths taken = paths.take_while(belongs);
  paths = paths.drop_front(taken.size());
  return taken;
}

bool step_precedes(const Step& left, const Step& right) {
  return std::pair(left.second, left.first) < std::pair(right.second, right.first);
}

}  // namespace

Parts::Parts(const Subject& subject, const BlockOrder& order)
    : subject_(subject), roots_(subject.body.locals.size(), PartId::None) {
  const std::vector<Path> sorted = gather_paths(order);
  Paths rest = sorted;
  parts_.reserve(subject.body.locals.size());
  for (const LocalId id : subject.body.locals.ids()) {
    const Paths paths = take_front(rest, [&](const Path& path) { return path.local == id; });
    if (!is_tracked(id)) continue;
    const Local& local = subject.body.locals[id];
    const TypeId type = subject.function.types[local.type];
    if (subject.stage == Stage::Lowered && !local.is_mutable) open({PartKind::Assigned, false, id, type});
    roots_[index_of(id)] = add_value({PartKind::Value, false, id, type}, paths, 0);
  }
}

bool Parts::is_tracked(LocalId id) const {
  if (mode_of(subject_.function, id) != Mode::Sink) return false;
  // Only lowering can misuse a Copy temporary, and most locals are such.
  const Local& local = subject_.body.locals[id];
  return subject_.stage == Stage::Placed || !local.name.empty() ||
         !subject_.program.types[subject_.function.types[local.type]].is_copy;
}

std::vector<Parts::Path> Parts::gather_paths(const BlockOrder& order) const {
  const Body& body = subject_.body;
  std::vector<Path> paths;
  auto add = [&](PlaceId place) {
    if (!access_of(subject_.program, subject_.function, place).is_movable()) return false;
    paths.push_back({body.places[place].local, decltype(Path::steps)(body.steps_of(place))});
    return true;
  };
  for (const BlockId id : order.blocks()) {
    for (const Instruction& instruction : body.blocks[id].instructions) {
      const bool is_unplaced_drop = instruction.op == Op::Drop && subject_.stage == Stage::Lowered;
      for (const Operand& operand : body.operands_of(instruction)) {
        if (!consumes(instruction, operand) || body.places[operand.place()].steps.size == 0) continue;
        if (!is_unplaced_drop || subject_.type_of(operand.place()).needs_drop) add(operand.place());
      }
    }
    const Exit& exit = body.blocks[id].exit;
    if (exit.kind == ExitKind::IfPresent) add(exit.subject.place());
    if (exit.kind == ExitKind::SwitchVariant && subject_.stage == Stage::Placed &&
        subject_.type_of(exit.subject.place()).needs_drop && add(exit.subject.place())) {
      paths.back().steps.push_back({StepKind::Payload, kNoId, kNoId});
    }
  }
  llvm::sort(paths, [](const Path& left, const Path& right) {
    if (left.local != right.local) return left.local < right.local;
    return std::lexicographical_compare(left.steps.begin(), left.steps.end(), right.steps.begin(),
                                        right.steps.end(), step_precedes);
  });
  return paths;
}

PartId Parts::open(Part part) {
  part.end = parts_.size() + 1;
  const PartId id = parts_.add(part);
  if (part.parent != PartId::None) children_[{index_of(part.parent), part.index}] = id;
  return id;
}

PartId Parts::add_value(Part part, Paths paths, size_t depth) {
  const PartId id = open(part);
  paths = paths.drop_while([&](const Path& path) { return path.steps.size() == depth; });
  if (!paths.empty() && subject_.program.types[part.type].kind == TypeKind::Enum) {
    add_variants(id, paths, depth);
  } else {
    add_fields(id, part.type, paths, depth);
  }
  parts_[id].end = parts_.size();
  parts_[id].is_owner = is_owner(id);
  return id;
}

void Parts::add_variants(PartId parent, Paths paths, size_t depth) {
  const Part whole = parts_[parent];
  const List<Variant> variants = subject_.program.types[whole.type].variants;
  for (uint32_t index = 0; index < variants.size(); ++index) {
    const PartId id = open({PartKind::Variant, false, whole.local, whole.type, parent, index});
    auto is_in_variant = [&](const Path& path) { return path.steps[depth].second == index; };
    add_fields(id, whole.type, take_front(paths, is_in_variant), depth);
    parts_[id].end = parts_.size();
    parts_[id].is_owner = has_uncovered_owner(id, variants[index].fields);
  }
}

void Parts::add_fields(PartId parent, TypeId base, Paths paths, size_t depth) {
  while (!paths.empty()) {
    const Step step = paths.front().steps[depth];
    const TypeId type = subject_.program.step_type(base, step);
    add_value({PartKind::Value, false, parts_[parent].local, type, parent, step.first},
              take_front(paths, [&](const Path& path) { return path.steps[depth] == step; }), depth + 1);
  }
}

bool Parts::has_uncovered_owner(PartId part, List<Field> fields) const {
  for (uint32_t i = 0; i < fields.size(); ++i) {
    if (subject_.program.types[fields[i].type].needs_drop && child(part, i) == PartId::None) return true;
  }
  return false;
}

bool Parts::is_owner(PartId value) const {
  const Type& type = subject_.program.types[parts_[value].type];
  if (!type.needs_drop) return false;
  // Glue has run its parameter's destructor itself, and has only the parts left to drop.
  const Part& part = parts_[value];
  const bool is_glued =
      subject_.function.is_glue && part.local == Body::param(0) && part.parent == PartId::None;
  if (!is_glued && (!is_split(value) || type.has_destructor)) return true;
  if (type.kind == TypeKind::Struct) return has_uncovered_owner(value, type.variants[0].fields);
  if (type.kind == TypeKind::Enum) {
    return !is_split(value) && llvm::any_of(type.variants, [&](const Variant& variant) {
      return has_uncovered_owner(value, variant.fields);
    });
  }
  if (type.kind != TypeKind::Array) return true;
  uint64_t covered = 0;
  while (child(value, covered) != PartId::None) ++covered;
  return covered < type.length;
}

PartId Parts::assigned_mark(LocalId local) const {
  if (root(local) == PartId::None || root(local) == PartId{0}) return PartId::None;
  const auto before = static_cast<PartId>(index_of(root(local)) - 1);
  return parts_[before].kind == PartKind::Assigned ? before : PartId::None;
}

Location Parts::locate(PlaceId place) const {
  PartId part = root(subject_.body.places[place].local);
  if (part == PartId::None) return {};
  for (const Step& step : subject_.body.steps_of(place)) {
    if (!is_split(part) || step.kind > StepKind::Inner) return {part, false, true};
    const PartId inner = child(step.kind == StepKind::Payload ? child(part, step.second) : part, step.first);
    if (inner == PartId::None) return {part, false};
    part = inner;
  }
  return {part, true, true};
}

llvm::SmallVector<Step, 4> Parts::steps_to(PartId id) const {
  llvm::SmallVector<Step, 4> steps;
  for (; parts_[id].parent != PartId::None; id = parts_[id].parent) {
    const Part& part = parts_[id];
    const Part& parent = parts_[part.parent];
    if (parent.kind == PartKind::Variant) {
      steps.push_back({StepKind::Payload, part.index, parent.index});
    } else if (part.kind == PartKind::Value) {
      const bool is_boxed = subject_.program.types[parent.type].kind == TypeKind::Box;
      steps.push_back({is_boxed ? StepKind::Inner : StepKind::Field, part.index});
    }
  }
  std::reverse(steps.begin(), steps.end());
  return steps;
}

}  // namespace tenure::moves
