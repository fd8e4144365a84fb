#include "moves/absence.h"

#include "base/text.h"
#include "core/describe.h"

namespace tenure::moves {

using namespace core;

namespace {

/// A search may cross the whole body, so a body full of errors gets only its first ones.
constexpr uint32_t kMostSearches = 200;

}  // namespace

void AbsenceReporter::report(const BadUse& use) {
  if (++searches_ > kMostSearches) return;
  if (predecessors_.empty()) find_predecessors();
  const std::optional<Cause> cause = find_move(use);
  const Span origin =
      cause ? cause->operand->span : flow_.subject.body.locals[flow_.parts[use.absent].local].span;
  if (!reported_causes_.insert(origin.begin).second) return;
  cause ? report_move(use, *cause) : report_uninitialized(use);
}

void AbsenceReporter::find_predecessors() {
  predecessors_.resize(flow_.order.block_count());
  for (const BlockId id : flow_.order.blocks()) {
    const Block& block = flow_.subject.body.blocks[id];
    uint32_t index = 0;
    for (const Instruction& instruction : block.instructions) {
      if (instruction.on_panic != BlockId::None) predecessors_[instruction.on_panic].push_back({id, index});
      ++index;
    }
    if (block.exit.on_panic != BlockId::None) predecessors_[block.exit.on_panic].push_back({id, index});
    for (const BlockId target : block.exit.targets) predecessors_[target].push_back({id, index});
  }
}

bool AbsenceReporter::covers(PlaceId place, PartId part) const {
  if (place == PlaceId::None) return false;
  const Location location = flow_.parts.locate(place);
  return location.is_exact && location.part <= part && index_of(part) < flow_.parts[location.part].end;
}

const Operand* AbsenceReporter::consumer(const Instruction& instruction, size_t taken, PartId part) const {
  for (const Operand& operand : flow_.subject.body.operands_of(instruction).take_front(taken)) {
    if (!consumes(instruction, operand) || !covers(operand.place(), part)) continue;
    if (instruction.op != Op::Drop || flow_.subject.stage == Stage::Placed ||
        flow_.subject.type_of(operand.place()).needs_drop) {
      return &operand;
    }
  }
  return nullptr;
}

std::optional<AbsenceReporter::Cause> AbsenceReporter::find_move(const BadUse& use) const {
  std::vector<Trail> trails;
  llvm::DenseSet<std::pair<uint32_t, uint32_t>> seen;
  std::optional<Cause> cause;
  // Looks at the instruction at the trail's point, which has taken `taken` operands, and goes on before it.
  auto pass = [&](const Trail& trail, size_t taken) {
    const List<Instruction> instructions = flow_.subject.body.blocks[trail.point.block].instructions;
    if (trail.point.index < instructions.size()) {
      const Instruction& instruction = instructions[trail.point.index];
      if (const Operand* operand = consumer(instruction, taken, use.absent)) {
        if (instruction.op != Op::End && !cause) cause = {&instruction, operand, trail};
        return;
      }
    }
    if (seen.insert({index_of(trail.point.block), trail.point.index}).second) trails.push_back(trail);
  };
  pass({use.point}, use.taken);
  for (size_t next = 0; next < trails.size() && !cause; ++next) {
    const auto [point, turns_loop, panic] = trails[next];
    if (point.index != 0) {
      const Instruction& before = flow_.subject.body.blocks[point.block].instructions[point.index - 1];
      if (!covers(before.result, use.absent))
        pass({{point.block, point.index - 1}, turns_loop, panic}, SIZE_MAX);
      continue;
    }
    for (const Point from : predecessors_[point.block]) {
      const List<Instruction> instructions = flow_.subject.body.blocks[from.block].instructions;
      const Instruction* panicking = from.index < instructions.size() ? &instructions[from.index] : nullptr;
      const bool is_back_edge = flow_.order.position(from.block) >= flow_.order.position(point.block);
      pass({from, turns_loop || is_back_edge, panicking != nullptr ? panicking->span : panic},
           panicking != nullptr && runs_code(panicking->op) ? SIZE_MAX : 0);
    }
  }
  return cause;
}

std::string AbsenceReporter::quote(PartId part) const {
  return quote_place(flow_.subject.program, flow_.subject.function, flow_.parts[part].local,
                     flow_.parts.steps_to(part));
}

void AbsenceReporter::report_move(const BadUse& use, const Cause& cause) {
  const PartId moved = flow_.parts.locate(cause.operand->place()).part;
  const bool is_partial = moved > use.used;
  const PartId around = flow_.parts[moved].parent;
  const bool is_payload = around != PartId::None && flow_.parts[around].kind == PartKind::Variant;
  const std::string verb = cause.instruction->op == Op::Drop ? "destroyed" : "moved";
  Diagnostic& error = errors_.add(
      "use-after-move", use.span,
      concat(use.is_store ? "a part of " : "", quote(is_partial ? use.used : moved),
             use.is_store ? " is assigned after " : " is used after ", is_partial ? "a part of it" : "it",
             use.is_certain || cause.trail.turns_loop ? " was " : " may have been ", verb));
  if (cause.operand->span == use.span && cause.trail.turns_loop) {
    error.here("moved here in one turn of the loop, and needed again in the next");
  } else {
    error.here(use.is_store ? "assigned here"
               : is_partial ? "all of it is needed here"
                            : "used here")
        .label(cause.operand->span,
               concat(is_payload   ? "its payload is "
                      : is_partial ? quote(moved) + " is "
                                   : "",
                      verb, " here", cause.trail.turns_loop ? ", in an earlier turn of the loop" : ""));
  }
  if (cause.trail.panic.is_known()) error.label(cause.trail.panic, "if this panics, the `defer` runs next");

  const Type& type = flow_.subject.program.types[flow_.parts[moved].type];
  const bool is_captured =
      cause.instruction->op == Op::Make && flow_.subject.type_of(cause.instruction->result).is_closure;
  if (use.is_store) {
    error.help("assign a whole new value instead");
  } else if (is_payload) {
    error.help("to leave the payload where it is, match on a view of the enum, or use `as_ref()`");
  } else if (is_captured) {
    error.help(
        "the closure took it: make a `clone()` beforehand for the closure to take, or let it only view the "
        "value");
  } else if (type.kind == TypeKind::Opaque) {
    error.help(
        concat("a `", type.name, "` may not be `Copy`: add that bound, or `Clone` and move a `clone()`"));
  } else if (type.kind == TypeKind::View) {
    error.help("an exclusive view moves like any value: pass on a new one made from it, with `&mut *`");
  } else if (type.is_closure) {
    error.help("a closure that gives away what it captured can be called only once: let it give a `clone()`");
  } else {
    error.help(
        concat(quote(moved),
               " is not `Copy`: move a `clone()` of it, view it with `&`, or assign it a new value first"));
  }
}

void AbsenceReporter::report_uninitialized(const BadUse& use) {
  errors_
      .add("uninitialized", use.span,
           concat(quote(use.absent), use.is_certain ? " is used before it has" : " may be used before it has",
                  " a value"))
      .here(use.is_store ? "a part of it is assigned here" : "used here")
      .label(flow_.subject.body.locals[flow_.parts[use.absent].local].span, "declared here without one")
      .help(use.is_certain ? "give it a whole value first" : "assign it on every path that leads here");
}

}  // namespace tenure::moves
