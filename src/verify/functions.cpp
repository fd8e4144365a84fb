// The kernel functions that have no Core body: dispatch, calls out of the language, and startup.

#include "base/diagnostic.h"
#include "verify/body.h"

namespace tenure::verify {
namespace {

using core::FunctionKind;

/// Calls `target` with the given slots, and ends as it does.
void forward(Frame& frame, core::FunctionId target, List<Slot> arguments, Mark panicked) {
  frame.call(kResult, target, panicked, [&](const Slot& argument) {
    for (const auto [index, slot] : llvm::enumerate(arguments))
      frame.code.emit("move", argument / index, slot);
  });
  frame.code.finish("return");
}

void write_dispatch(Frame& frame, const core::Function& function, List<Slot> params) {
  const core::Type& receiver = frame.core_type(function.params[0].type);
  const Mark panicked = frame.code.mark();
  for (const auto [index, member] : llvm::enumerate(receiver.members)) {
    const Mark other = frame.code.mark();
    if (receiver.kind == core::TypeKind::FnPointer) {
      frame.code.choose(other);
      forward(frame, member.function, params.drop_front(), panicked);
    } else {
      llvm::SmallVector<Slot> arguments(params);
      arguments[0] = params[0] / index;
      frame.code.attempt(other, "test", arguments[0]);
      forward(frame, function.targets[index], arguments, panicked);
    }
    frame.code.enter(other);
  }
  frame.code.finish("halt");
  frame.code.enter(panicked);
  frame.code.finish("unwind");
}

/// It follows the views that it is given, keeps nothing, and gives plain data.
void write_external(Frame& frame, const core::Function& function, List<Slot> params) {
  if (function.kind == FunctionKind::Foreign)
    frame.unit.trust(concat("the C function `", function.name, '`'), function.span);
  for (const Slot& param : params) {
    const KernelType type = frame.type_of(param);
    if (frame.types[type].shape < Types::Shape::View) continue;
    frame.code.emit("project", frame.temporary(type), param, Numbers{}, frame.types[type].is_exclusive);
  }
  frame.make_any(kResult);
  frame.code.finish("return");
}

}  // namespace

Code write_function(Unit& unit, core::FunctionId id) {
  const core::Function& function = unit.program.functions[id];
  Frame frame(unit, unit.types.of(function.result), unit.argument_of(id));
  frame.code.span = function.span;
  auto unpack = [&](uint32_t index) {
    const Slot local = frame.temporary(frame.type_of(kArgument / index));
    frame.code.emit("move", local, kArgument / index);
    return local;
  };
  llvm::SmallVector<Slot> params;
  for (uint32_t index = 0; index < function.params.size(); ++index) params.push_back(unpack(index));
  frame.statics = unpack(params.size());
  frame.code.emit("clear", kArgument);

  switch (function.kind) {
    case FunctionKind::Defined: Body(frame, function, params).write(); break;
    case FunctionKind::Dispatch: write_dispatch(frame, function, params); break;
    case FunctionKind::Host:
    case FunctionKind::Foreign: write_external(frame, function, params); break;
    case FunctionKind::Unknown: internal_error("a call through a bound in code that runs");
  }
  return std::move(frame.code);
}

Code write_startup(Unit& unit) {
  const core::Program& program = unit.program;
  Frame frame(unit, KernelType::Scalar, KernelType::Scalar);
  Code& code = frame.code;
  frame.statics = frame.temporary(unit.statics_type);
  frame.owns_statics = true;
  frame.make(frame.statics);
  for (const auto [field, item] : llvm::enumerate(unit.statics)) {
    if (item.value != core::ConstantId::None) {
      frame.make_constant(frame.statics / field, item.value, item.type);
    } else {
      frame.make_variant(frame.statics / field, 0, [&](const Slot& nothing) { frame.make(nothing); });
    }
  }

  const Mark panicked = code.mark();
  for (const core::GlobalId id : program.startup) {
    const Slot cell = frame.statics / unit.static_of(id);
    const Slot value = frame.temporary(unit.types.of(program.globals[id].type));
    frame.call(value, program.globals[id].initializer, panicked, [](const Slot&) {});
    code.attempt(code.impossible(), "test", cell / 0);
    code.emit("wrap", cell, Duty::Nothing, 1U, value);
  }
  frame.call(kResult, program.entry, panicked, [](const Slot&) {});
  // Globals remain at exit. Every other call has ended by now, and so has left nothing.
  const bool remain = unit.types.burdens()[unit.statics_type] != Duty::Nothing;
  code.finish(remain ? "halt" : "return");
  code.enter(panicked);
  code.finish(remain ? "halt" : "unwind");
  return std::move(code);
}

}  // namespace tenure::verify
