#include "lower/pools/reach.h"

#include <llvm/ADT/STLExtras.h>

namespace tenure::lower {

using namespace core;

namespace {

constexpr LocalId kOutside = LocalId::Result;
/// Fields that lie deeper are not told apart.
constexpr size_t kMaxFields = 3;

template <typename Items, typename Item>
bool add_new(Items& into, const Item& item) {
  if (llvm::is_contained(into, item)) return false;
  into.push_back(item);
  return true;
}

}  // namespace

bool only_points(Op op) {
  return op == Op::View || op == Op::Split || op == Op::RawOf || op == Op::End || op == Op::BoxFree;
}

Reach::Spot Reach::Spot::then(List<uint32_t> more) const {
  Spot part = *this;
  if (is_exact) llvm::append_range(part.fields, more.take_front(kMaxFields - fields.size()));
  part.is_exact &= fields.size() + more.size() <= kMaxFields;
  return part;
}

Reach::Reach(const Program& program, const Function& function, Holdings& holdings)
    : program_(program),
      function_(function),
      body_(*function.body),
      holdings_(holdings),
      edges_(body_.locals.size()) {
  for (const LocalId local : body_.locals.ids()) {
    if (index_of(local) <= body_.param_count ||
        holdings.holds_guard(function.types[body_.locals[local].type]))
      point({local}, {kOutside});
  }
  while (std::exchange(has_grown_, false)) {
    for (const Block& block : body_.blocks) {
      for (const Instruction& instruction : block.instructions) follow(instruction);
    }
  }
}

Reach::Locals Reach::owners_of(PlaceId place) const { return locals_of(spots_of(place)); }

Reach::Locals Reach::behind(PlaceId place) const { return locals_of(all_behind(place)); }

Reach::Locals Reach::locals_of(const Spots& spots) {
  Locals locals;
  for (const Spot& spot : spots) add_new(locals, spot.local);
  return locals;
}

void Reach::follow(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op != Op::Use && op != Op::Make && op != Op::View) return mix(instruction);
  if (instruction.result == PlaceId::None ||
      !holdings_.reaches_memory(program_.place_type(function_, instruction.result)))
    return;
  for (const auto [i, operand] : llvm::enumerate(body_.operands_of(instruction))) {
    const auto field = static_cast<uint32_t>(i);
    if (operand.kind == OperandKind::Move)
      carry(operand.place(), instruction.result, op == Op::Make ? List<uint32_t>(field) : List<uint32_t>());
    if (operand.kind != OperandKind::Inout) continue;
    for (const Spot& holder : spots_of(instruction.result)) {
      for (const Spot& target : spots_of(operand.place())) point(holder, target);
    }
  }
}

/// A value is moved, so each of its views keeps its place within it.
void Reach::carry(PlaceId from, PlaceId to, List<uint32_t> field) {
  if (!holdings_.reaches_memory(program_.place_type(function_, from))) return;
  for (const Spot& source : spots_of(from)) {
    for (const Edge& edge : edges_of(source)) {
      const size_t shared =
          source.is_exact ? std::min(source.fields.size(), edge.holder.size()) : edge.holder.size();
      for (const Spot& holder : spots_of(to))
        point(holder.then(field).then(List<uint32_t>(edge.holder).drop_front(shared)), edge.target);
    }
  }
}

/// Any exclusive view that the instruction is given or can reach may end up in anything that it can store to.
void Reach::mix(const Instruction& instruction) {
  Spots given;
  Spots holders;
  for (const Operand& operand : body_.operands_of(instruction)) {
    if (operand.kind != OperandKind::Move && operand.kind != OperandKind::Inout) continue;
    const TypeId type = program_.operand_type(function_, operand);
    const bool is_inout = operand.kind == OperandKind::Inout;
    const bool reaches = holdings_.reaches_memory(type);
    if (is_inout && (reaches || holdings_.holds_memory(type)))
      llvm::append_range(given, spots_of(operand.place()));
    if (!reaches) continue;
    const Spots behind = all_behind(operand.place());
    llvm::append_range(given, behind);
    if (only_points(instruction.op)) continue;
    if (is_inout) llvm::append_range(holders, spots_of(operand.place()));
    for (const Spot& spot : behind) {
      if (spot.local != kOutside && holdings_.reaches_memory(function_.types[body_.locals[spot.local].type]))
        holders.push_back(spot);
    }
  }
  if (given.empty()) return;
  if (instruction.result != PlaceId::None &&
      holdings_.reaches_memory(program_.place_type(function_, instruction.result)))
    llvm::append_range(holders, spots_of(instruction.result));
  for (const Spot& holder : holders) {
    for (const Spot& target : given) point(holder, {target.local, target.fields});
  }
}

void Reach::point(const Spot& holder, const Spot& target) {
  has_grown_ |= add_new(edges_[holder.local], Edge{holder.fields, target});
}

Reach::Spots Reach::spots_of(PlaceId place) const {
  const LocalId root = body_.places[place].local;
  Spots spots{{root, {}, true}};
  TypeId type = function_.types[body_.locals[root].type];
  for (const Step& step : body_.steps_of(place)) {
    if (program_.types[type].is_guard || program_.types[type].kind == TypeKind::Raw) return {{kOutside}};
    for (const Spot& spot : std::exchange(spots, {})) {
      if (step.kind == StepKind::Target) {
        for (const Edge& edge : edges_of(spot)) add_new(spots, edge.target);
      } else {
        const bool is_field = step.kind == StepKind::Field || step.kind == StepKind::Payload;
        add_new(spots, is_field ? spot.then(step.first) : Spot{spot.local, spot.fields});
      }
    }
    type = program_.step_type(type, step);
  }
  return spots;
}

/// Those of the views that may lie in the spot.
llvm::SmallVector<Reach::Edge, 2> Reach::edges_of(const Spot& spot) const {
  return llvm::to_vector<2>(llvm::make_filter_range(edges_[spot.local], [&](const Edge& edge) {
    return llvm::all_of(llvm::zip(edge.holder, spot.fields),
                        [](auto pair) { return get<0>(pair) == get<1>(pair); });
  }));
}

Reach::Spots Reach::all_behind(PlaceId place) const {
  Spots found;
  for (Spots pending = spots_of(place); !pending.empty();) {
    for (const Edge& edge : edges_of(pending.pop_back_val())) {
      if (add_new(found, edge.target)) pending.push_back(edge.target);
    }
  }
  return found;
}

}  // namespace tenure::lower
