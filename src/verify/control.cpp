#include <llvm/ADT/DenseSet.h>

#include "core/access.h"
#include "core/flow.h"
#include "verify/body.h"

namespace tenure::verify {

using core::ExitKind;
using core::OperandKind;

Body::Body(Frame& frame, const core::Function& function, List<Slot> params)
    : frame_(frame),
      code_(frame.code),
      types_(frame.types),
      program_(frame.unit.program),
      function_(function),
      body_(*function.body) {
  locals_.add(kResult);
  for (const Slot& param : params) locals_.add(param);
  while (locals_.size() < body_.locals.size())
    locals_.add(frame.temporary(types_.of(function.types[body_.locals[core::LocalId{locals_.size()}].type])));
  while (blocks_.size() < body_.blocks.size()) blocks_.add(code_.mark());
}

void Body::write() {
  survey();
  const core::BlockOrder order(body_);
  for (const core::BlockId block : order.blocks()) {
    code_.enter(blocks_[block]);
    for (const core::Instruction& instruction : body_.blocks[block].instructions)
      write_instruction(instruction);
    write_exit(body_.blocks[block].exit);
  }
}

Mark Body::mark_of(core::BlockId block) {
  return block == core::BlockId::None ? code_.impossible() : blocks_[block];
}

/// Finds the variants that need views, and clears the locals that may be looked at on a path that has not
/// assigned them: the view check knows nothing of a local until it is written.
void Body::survey() {
  llvm::DenseSet<core::LocalId> cleared;
  auto note = [&](const core::Operand& operand, bool is_end) {
    if (!operand.is_place()) return;
    note_variants(operand.place(), operand.kind == OperandKind::Inout);
    const core::LocalId local = body_.places[operand.place()].local;
    const bool is_param = index_of(local) - 1 < function_.params.size();
    if (operand.kind >= OperandKind::Lent && !is_end && !is_param && cleared.insert(local).second)
      code_.emit("clear", locals_[local]);
  };
  for (const core::Block& block : body_.blocks) {
    for (const core::Instruction& instruction : block.instructions) {
      for (const core::Operand& operand : body_.operands_of(instruction))
        note(operand, instruction.op == core::Op::End);
      if (instruction.result != core::PlaceId::None) note_variants(instruction.result, true);
    }
    if (has_subject(block.exit.kind)) note(block.exit.subject, false);
  }
}

static core::Exit as_switch(const core::Program& program, const core::Function& function, core::Exit test) {
  const core::BlockId yes = test.targets[0];
  const core::BlockId no = test.targets[1];
  test.kind = ExitKind::SwitchVariant;
  test.targets.assign(program.types[program.operand_type(function, test.subject)].variants.size(), no);
  test.targets[test.variant] = yes;
  return test;
}

void Body::write_exit(const core::Exit& exit) {
  if (exit.span.is_known()) code_.span = exit.span;
  panicked_ = mark_of(exit.on_panic);
  switch (exit.kind) {
    case ExitKind::Goto: return code_.jump(blocks_[exit.targets[0]]);
    case ExitKind::Branch:
    case ExitKind::SwitchValue:
    case ExitKind::SwitchVariant: return write_switch(exit);
    case ExitKind::IfVariant: return write_switch(as_switch(program_, function_, exit));
    case ExitKind::IfPresent:
      code_.attempt(blocks_[exit.targets[1]], "test",
                    owned({exit.subject, locate(exit.subject.place(), false)}));
      return code_.jump(blocks_[exit.targets[0]]);
    case ExitKind::Return:
      if (program_.types[function_.result].is_unit()) frame_.make(kResult);
      return leave("return");
    case ExitKind::Unwind: return leave("unwind");
    case ExitKind::Trap: return code_.finish("halt");
  }
}

void Body::write_switch(const core::Exit& exit) {
  llvm::SmallVector<Variant*> variants(exit.targets.size());
  Input subject{exit.subject};
  if (exit.subject.is_place()) {
    const core::PlaceId place = exit.subject.place();
    for (uint32_t index = 0; exit.kind == ExitKind::SwitchVariant && index < variants.size(); ++index) {
      const auto found = variants_.find(key_of(body_.places[place].local, body_.steps_of(place), index));
      if (found != variants_.end()) variants[index] = &found->second;
    }
    subject.place =
        locate(place, llvm::any_of(variants, [](auto* variant) { return variant && variant->is_written; }));
  }
  const bool is_tested = subject.place.kind == Location::Kind::Owned &&
                         types_[types_.of(type_of(subject))].shape == Types::Shape::Sum;
  if (exit.subject.is_place() && subject.place.kind == Location::Kind::Owned) {
    code_.emit("inspect", subject.place.slot);
  } else {
    touch(subject);
  }

  for (const auto [index, target] : llvm::enumerate(exit.targets)) {
    const Mark other = code_.mark();
    if (is_tested) {
      code_.attempt(other, "test", subject.place.slot / index);
    } else if (Variant* variant = variants[index]) {
      const Slot whole = frame_.view(subject.place, variant->is_written);
      const KernelType fields = types_.part(types_.of(subject.place.type), index);
      code_.attempt(other, "select", variant_view(*variant, fields), whole,
                    Numbers{static_cast<uint32_t>(index)});
    } else {
      code_.choose(other);
    }
    code_.jump(blocks_[target]);
    code_.enter(other);
  }
  code_.jump(code_.impossible());
}

/// Glue discharges the duty of a value with a destructor, once it has dealt with the parts.
void Body::end_local(core::LocalId local) {
  const bool is_param = index_of(local) - 1 < function_.params.size();
  if (!function_.is_glue || !is_param || types_[frame_.type_of(locals_[local])].duty != Duty::Destroy) return;
  const Mark gone = code_.mark();
  code_.attempt(gone, "test", locals_[local]);
  code_.emit("release", locals_[local]);
  code_.enter(gone);
}

void Body::leave(std::string_view word) {
  for (uint32_t param = 0; param < function_.params.size(); ++param) end_local(core::Body::param(param));
  code_.finish(word);
}

}  // namespace tenure::verify
