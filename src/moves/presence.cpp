#include "moves/presence.h"

#include <llvm/ADT/STLExtras.h>

namespace tenure::moves {

using namespace core;

PresenceFlow::PresenceFlow(const Subject& subject)
    : subject(subject), order(subject.body), parts(subject, order), rows(parts.size()) {
  auto transfer = [&](BlockId id, Row row, auto flow) {
    auto keep_and_flow = [&](BlockId target, Row state) { flow(target, rows.keep(state)); };
    const Block& block = subject.body.blocks[id];
    for (const Instruction& instruction : block.instructions) run(instruction, row, keep_and_flow);
    leave(block.exit, rows.keep(row), keep_and_flow);
  };
  entries_ = solve_forward(order, rows.keep(initial_row()), transfer,
                           [&](Row& into, Row from) { return rows.join(into, from); });
}

Row PresenceFlow::initial_row() {
  Row row = 0;
  for (uint32_t cell = 0; cell < parts.size(); ++cell) {
    const Part& part = parts[PartId{cell}];
    if (part.local != LocalId::Result && index_of(part.local) <= subject.body.param_count) {
      rows.set(row, {cell, cell + 1}, Presence::Present);
    } else if (part.parent == PartId::None) {
      rows.set(row, {cell, cell + 1}, Presence::Absent);
    }
  }
  return row;
}

void PresenceFlow::vacate(Row& row, PartId part) {
  rows.set(row, Parts::own_cell(part), Presence::Absent);
  rows.set(row, parts.inner_cells(part), Presence::Impossible);
}

void PresenceFlow::forget_variants(Row& row, Location changed) {
  if (changed.reaches_inside) rows.set(row, parts.inner_cells(changed.part), Presence::Present);
}

void PresenceFlow::take(Row& row, const Instruction& instruction, const Operand& operand) {
  if (operand.kind != OperandKind::Inout && !consumes(instruction, operand)) return;
  const Location location = parts.locate(operand.place());
  const PartId part = location.part;
  if (!consumes(instruction, operand)) return forget_variants(row, location);
  if (!location.is_exact) return;
  if (subject.stage == Stage::Placed || (instruction.op != Op::Drop && instruction.op != Op::End)) {
    vacate(row, part);
  } else if (instruction.op == Op::End) {
    const PartId mark = parts.assigned_mark(parts[part].local);
    rows.set(row, {index_of(mark == PartId::None ? part : mark), parts[part].end}, Presence::Absent);
  } else if (subject.program.types[parts[part].type].needs_drop) {
    // A drop that gets split leaves an empty struct or enum behind, which `if_present` would find. With its
    // parts marked absent too, no later drop takes it for whole.
    rows.set(row, parts.all_cells(part), Presence::Absent);
  }
}

void PresenceFlow::store(Row& row, const Instruction& instruction) {
  if (instruction.result == PlaceId::None) return;
  const Location location = parts.locate(instruction.result);
  if (!location.is_exact) return forget_variants(row, location);
  const PartId part = location.part;
  const PartId mark =
      parts[part].parent == PartId::None ? parts.assigned_mark(parts[part].local) : PartId::None;
  rows.set(row, {index_of(mark == PartId::None ? part : mark), parts[part].end}, Presence::Present);
}

void PresenceFlow::run(const Instruction& instruction, Row& row, Flow flow) {
  const List<Operand> operands = subject.body.operands_of(instruction);
  const bool has_panic_edge = instruction.on_panic != BlockId::None;
  const bool runs_code = has_panic_edge && core::runs_code(instruction.op);
  // A fault moves nothing, while code that panics has been given its operands.
  if (has_panic_edge && (!runs_code || may_fault(subject.program, subject.function, instruction))) {
    flow(instruction.on_panic, row);
  }
  for (const Operand& operand : operands) take(row, instruction, operand);
  if (runs_code) flow(instruction.on_panic, row);
  store(row, instruction);
}

void PresenceFlow::leave(const Exit& exit, Row row, Flow flow) {
  if (exit.on_panic != BlockId::None) flow(exit.on_panic, row);
  if (exit.kind == ExitKind::IfPresent)
    return test_presence(exit, parts.locate(exit.subject.place()), row, flow);
  if (exit.kind == ExitKind::SwitchVariant) {
    const Location location = parts.locate(exit.subject.place());
    if (location.is_exact && parts.is_split(location.part))
      return switch_variant(exit, location.part, row, flow);
  }
  for (const BlockId target : exit.targets) flow(target, row);
}

void PresenceFlow::switch_variant(const Exit& exit, PartId part, Row row, Flow flow) {
  const CellRange all = parts.inner_cells(part);
  uint32_t start = all.begin;
  for (const BlockId target : exit.targets) {
    const uint32_t end = parts[PartId{start}].end;
    Row narrowed = row;
    rows.set(narrowed, {all.begin, start}, Presence::Impossible);
    rows.set(narrowed, {end, all.end}, Presence::Impossible);
    // The user's code is checked on every branch, even one that an earlier switch has ruled out.
    if (subject.stage == Stage::Lowered || get(row, PartId{start}) != Presence::Impossible)
      flow(target, narrowed);
    start = end;
  }
}

void PresenceFlow::test_presence(const Exit& exit, Location location, Row row, Flow flow) {
  if (!location.is_exact) {
    for (const BlockId target : exit.targets) flow(target, row);
    return;
  }
  if (allows(get(row, location.part), Presence::Present)) {
    Row found = row;
    for (PartId part = location.part; part != PartId::None; part = parts[part].parent) {
      rows.set(found, Parts::own_cell(part), Presence::Present);
    }
    flow(exit.targets[0], found);
  }
  if (get(row, location.part) == Presence::Impossible || absent_around(row, location.part) != PartId::None) {
    vacate(row, location.part);
    flow(exit.targets[1], row);
  }
}

PartId PresenceFlow::absent_around(Row row, PartId part) const {
  PartId outermost = PartId::None;
  for (; part != PartId::None; part = parts[part].parent) {
    if (allows(get(row, part), Presence::Absent)) outermost = part;
  }
  return outermost;
}

PartId PresenceFlow::absent_part(Row row, Location location) const {
  if (location.part == PartId::None) return PartId::None;
  const PartId around = absent_around(row, location.part);
  if (around != PartId::None || !location.reaches_inside) return around;
  const CellRange inner = parts.inner_cells(location.part);
  const uint32_t cell = rows.find(row, inner, Presence::Absent);
  return cell == inner.end ? PartId::None : PartId{cell};
}

PartId PresenceFlow::present_owner(Row row, CellRange cells) const {
  for (; (cells.begin = rows.find(row, cells, Presence::Present)) != cells.end; ++cells.begin) {
    if (parts[PartId{cells.begin}].is_owner) return PartId{cells.begin};
  }
  return PartId::None;
}

}  // namespace tenure::moves
