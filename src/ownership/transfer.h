#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

#include "ownership/arguments.h"

namespace tenure::ownership {

/// The states in which a function is left.
struct Exits {
  std::optional<State> returned;
  std::optional<State> unwound;
  /// One of the returns.
  Event at_return;
};

/// Runs a function's code on its frame, a row of docs/views.md for each instruction.
class Transfer {
 public:
  explicit Transfer(Frame& frame) : frame_(frame), arguments_(frame) {}

  /// Runs the body, or the calls of a dispatch function, to a fixed point.
  Exits run();

 private:
  using Flow = llvm::function_ref<void(core::BlockId, State)>;

  void run_body();
  void run_dispatch();
  void run_block(core::BlockId block, Flow flow);
  void run_exit(const core::Exit& exit, Flow flow);
  void leave(std::optional<State>& exit, State state);

  /// These give false if the instruction never completes.
  bool run_instruction(const core::Instruction& instruction, Flow flow);
  [[nodiscard]] bool only_computes(const core::Instruction& instruction) const;
  bool call(const core::Instruction& instruction, core::FunctionId callee, Flow flow);

  void spawn(const core::Instruction& instruction);
  void discard(Action action, Span span);
  Value operate(const core::Instruction& instruction);
  Value make(uint32_t variant);
  Value view();
  Value unsize();
  void stir_lists();
  Value exchange();
  void swap();
  void share(Value value);
  Value freeze(Value box);
  void add_elements(Value elements);
  Value blank();
  Value converted(Value value) { return frame_.convert(value, arguments_.result_type()); }
  Value into_part(Value whole, uint32_t offset, Value part);

  Frame& frame_;
  Arguments arguments_;
  Exits exits_;
};

}  // namespace tenure::ownership
