// The code of functions.

#include "base/text.h"
#include "verify/encoder.h"

namespace tenure::verify {

using core::ExitKind;
using core::Op;
using core::StepKind;

/// Instances share a body unless their literals differ.
uint32_t Encoder::body(const core::Function& function) {
  Bytes out;
  out.put_each(function.body->locals, [&](const core::Local& local) { out.put(local.type); });
  out.put_each(function.body->blocks, [&](const core::Block& block) {
    out.put_each(block.instructions, [&](const core::Instruction& instruction) {
      survey(function, instruction);
      put_instruction(out, function, instruction);
    });
    put_exit(out, function, block.exit);
  });
  return bodies_.intern(out);
}

/// Notes the functions that the instruction leads to, and what it takes on trust.
void Encoder::survey(const core::Function& function, const core::Instruction& instruction) {
  if (instruction.span.is_known()) at_ = instruction.span;
  spawns_ |= instruction.op == Op::Spawn;
  if (instruction.op == Op::Call || instruction.op == Op::FnPointer || instruction.op == Op::Spawn) {
    reach(function.callees[core::CalleeSlot{instruction.index}], at_);
  } else if (instruction.op == Op::Drop) {
    const core::TypeId type = program_.operand_type(function, function.body->operands_of(instruction)[0]);
    if (program_.types[type].glue != core::FunctionId::None) reach(program_.types[type].glue, at_);
  } else if (instruction.op == Op::ShareClone) {
    const core::BoxKind kind = program_.types[program_.place_type(function, instruction.result)].box_kind;
    clones_rc_ |= kind == core::BoxKind::Rc || kind == core::BoxKind::WeakRc;
  } else if (instruction.op == Op::CellSwap || instruction.op == Op::CellPeek) {
    uses_cells_ = true;
  } else if (instruction.op == Op::PoolOpen) {
    trust("that nothing outlives its pool");
  } else if (instruction.op == Op::RawRead || instruction.op == Op::RawWrite) {
    trust(concat("the raw pointers that `", function.name, "` follows"));
  }
}

void Encoder::put_instruction(Bytes& out, const core::Function& function,
                              const core::Instruction& instruction) {
  out.put(instruction.op, instruction.result != core::PlaceId::None);
  if (instruction.result != core::PlaceId::None) put_place(out, function, instruction.result);
  out.put_each(function.body->operands_of(instruction),
               [&](const core::Operand& operand) { put_operand(out, function, operand); });
  out.put(instruction.op == Op::ViewGlobal ? global(core::GlobalId{instruction.index}) : instruction.index);
  out.put_optional(instruction.on_panic);
}

void Encoder::put_exit(Bytes& out, const core::Function& function, const core::Exit& exit) {
  out.put(exit.kind);
  if (exit.kind == ExitKind::Branch || exit.kind == ExitKind::SwitchValue) {
    put_operand(out, function, exit.subject);
  } else if (has_subject(exit.kind)) {
    put_place(out, function, exit.subject.place());
  }
  if (exit.kind == ExitKind::SwitchVariant) out.put(exit.targets.size());
  if (exit.kind == ExitKind::SwitchValue) out.put(exit.values.size());
  if (exit.kind == ExitKind::IfVariant) out.put(exit.variant);
  for (const auto [index, target] : llvm::enumerate(exit.targets)) {
    if (index < exit.values.size())
      out.put(cut(function.body->literals[exit.values[index]].bits,
                  program_.operand_type(function, exit.subject)));
    out.put(target);
  }
  out.put_optional(exit.on_panic);
}

void Encoder::put_operand(Bytes& out, const core::Function& function, const core::Operand& operand) {
  out.put(operand.kind);
  if (operand.is_place()) return put_place(out, function, operand.place());
  const core::Literal& literal = function.body->literals[operand.literal()];
  out.put(literal.type);
  if (literal.constant != core::ConstantId::None)
    return put_constant(out, literal.constant, function.types[literal.type]);
  out.put(core::Constant::Kind::Scalar, cut(literal.bits, function.types[literal.type]));
}

void Encoder::put_place(Bytes& out, const core::Function& function, core::PlaceId place) {
  const core::Body& code = *function.body;
  core::TypeId type = function.types[code.locals[code.places[place].local].type];
  out.put(code.places[place].local);
  out.put_each(code.steps_of(place), [&](core::Step step) {
    out.put(step.kind);
    if (step.kind != StepKind::Inner && step.kind != StepKind::Target) out.put(step.first);
    if (step.kind == StepKind::Payload || step.kind == StepKind::Range) out.put(step.second);
    if (program_.types[type].kind == core::TypeKind::Raw)
      trust(concat("the raw pointers that `", function.name, "` follows"));
    type = program_.step_type(type, step);
  });
}

}  // namespace tenure::verify
