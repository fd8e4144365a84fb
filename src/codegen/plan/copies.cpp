#include "codegen/plan/copies.h"

#include "core/access.h"

namespace tenure::codegen {
namespace {

/// Whether the place lies in its local or in what that owns.
bool is_direct(const Body& body, PlaceId place) {
  return llvm::none_of(body.steps_of(place), [](const Step& step) { return step.kind == StepKind::Target; });
}

/// Whether the callee may reach `source` for changing through `other`.
bool may_change(const Plan& plan, const Function& function, const Operand& other, PlaceId source) {
  if (other.kind != OperandKind::Inout && other.kind != OperandKind::Move) return false;
  const Body& body = *function.body;
  return body.places[other.place()].local == body.places[source].local || !is_direct(body, source) ||
         !is_direct(body, other.place()) ||
         plan.shapes[plan.program.operand_type(function, other)].may_hold_exclusive_view;
}

}  // namespace

bool may_lend_for_copy(const Plan& plan, const Function& function, const Instruction& instruction,
                       size_t index) {
  const List<Operand> operands = function.body->operands_of(instruction);
  const Operand& operand = operands[index];
  if (instruction.op != Op::Call || operand.kind != OperandKind::Copy || plan.has_raw_access ||
      plan.in_registers(plan.program.operand_type(function, operand)))
    return false;
  const FunctionPlan& callee = plan.of(function.callees[static_cast<CalleeSlot>(instruction.index)]);
  if (callee.locals.empty() || !callee.locals[Body::param(index)].is_only_read) return false;
  return mode_of(function, function.body->places[operand.place()].local) == Mode::Lent ||
         llvm::none_of(operands, [&](const Operand& other) {
           return may_change(plan, function, other, operand.place());
         });
}

}  // namespace tenure::codegen
