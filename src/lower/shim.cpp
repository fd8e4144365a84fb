#include "lower/shim.h"

namespace tenure::lower {

Shim::Shim(core::Program& program, Symbol name, const Shape& shape, Span span)
    : span_(span),
      function_{
          .name = name, .span = span, .params = shape.params, .result = shape.result, .is_library = true},
      body_(program.bodies.emplace_back()),
      out_(program, function_, body_),
      scopes_(out_) {
  body_.param_count = shape.params.size();
  local(shape.result);
  for (const core::Param& param : shape.params) local(param.type);
}

Operand Shim::pass(Mode mode, const Path& path) {
  Operand operand = out_.operand(operand_kind(mode), path, span_);
  const core::Program& program = out_.program();
  if (mode == Mode::Sink && program.types[program.operand_type(function_, operand)].is_copy) {
    operand.kind = OperandKind::Copy;
  }
  return operand;
}

llvm::SmallVector<Operand, 4> Shim::pass_params(core::FunctionId callee, uint32_t first, uint32_t position) {
  llvm::SmallVector<Operand, 4> operands;
  for (uint32_t i = first; i < body_.param_count; ++i) {
    operands.push_back(pass(out_.program().functions[callee].params[position++].mode, core::Body::param(i)));
  }
  return operands;
}

core::Instruction Shim::instruction(Op op, LocalId result, List<Operand> operands, uint32_t index) {
  return out_.instruction(op, result == LocalId::None ? PlaceId::None : out_.place(result), operands, span_,
                          index);
}

core::Instruction Shim::call(core::FunctionId callee, LocalId result, List<Operand> operands) {
  ++body_.callee_slot_count;
  return instruction(Op::Call, result, operands, index_of(function_.callees.add(callee)));
}

BlockId Shim::leave_if_empty(LocalId buffer, LocalId length) {
  const BlockId empty = out_.add_block();
  const BlockId onward = out_.add_block();
  out_.add(instruction(Op::Len, length, pass(Mode::Lent, Path(buffer).then(StepKind::Inner))));
  out_.end_block({.kind = core::ExitKind::SwitchValue,
                  .subject = pass(Mode::Sink, length),
                  .targets = {empty, onward},
                  .values = {out_.literal({.type = body_.locals[length].type}).literal()}});
  out_.enter(onward);
  return empty;
}

void Shim::give_body(core::Function& function) {
  function.body = &body_;
  function.types = std::move(function_.types);
  function.callees = std::move(function_.callees);
}

void Shim::begin() {
  const ScopeId scope = scopes_.open();
  scopes_.guard(LocalId::Result);
  for (const auto [i, param] : llvm::enumerate(function_.params)) {
    if (param.mode == Mode::Sink) scopes_.add(scope, core::Body::param(i));
  }
}

void Shim::end() {
  scopes_.close(span_);
  out_.end_block({.kind = core::ExitKind::Return, .span = span_});
  out_.enter(scopes_.unwound());
  out_.end_block({.kind = core::ExitKind::Unwind, .span = span_});
}

}  // namespace tenure::lower
