#pragma once

#include "lower/scopes.h"

namespace tenure::lower {

/// How a function is called.
struct Shape {
  llvm::SmallVector<core::Param, 3> params;
  TypeId result = TypeId::None;
};

/// Writes a small function that has no source, directly in Core's types.
class Shim {
 public:
  Shim(core::Program& program, Symbol name, const Shape& shape, Span span);

  Emitter& out() { return out_; }
  Scopes& scopes() { return scopes_; }
  core::Function& function() { return function_; }
  core::Body& body() { return body_; }

  LocalId local(TypeId type) { return out_.add_local({.type = out_.add_type(type), .span = span_}); }
  /// Names a place as an argument in this mode.
  Operand pass(Mode mode, const Path& path);
  /// The parameters from `first` on, as the arguments of `callee` from `position` on.
  llvm::SmallVector<Operand, 4> pass_params(core::FunctionId callee, uint32_t first, uint32_t position);
  core::Instruction instruction(Op op, LocalId result, List<Operand> operands, uint32_t index = 0);
  core::Instruction call(core::FunctionId callee, LocalId result, List<Operand> operands);

  /// Goes on if the buffer has elements, and gives the block where it has none. `length` is a spare u64.
  BlockId leave_if_empty(LocalId buffer, LocalId length);
  /// Hands what has been written to the function that it is for.
  void give_body(core::Function& function);

  /// Between these two, the parameters that it owns are destroyed on every way out, unless they are moved.
  void begin();
  void end();

 private:
  Span span_;
  core::Function function_;
  core::Body& body_;
  Emitter out_;
  Scopes scopes_;
};

}  // namespace tenure::lower
