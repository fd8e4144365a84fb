#pragma once

#include <llvm/ADT/SmallVector.h>

#include "core/program.h"

namespace tenure::lower {

using core::BlockId;
using core::LocalId;
using core::Op;
using core::Operand;
using core::OperandKind;
using core::PlaceId;
using core::StepKind;
using core::TypeId;
using core::TypeSlot;

/// A place that is still being spelled.
struct Path {
  LocalId local = LocalId::None;
  llvm::SmallVector<core::Step, 4> steps;

  Path() = default;
  Path(LocalId root) : local(root) {}  // NOLINT(google-explicit-constructor): a local is a place

  [[nodiscard]] Path then(StepKind kind, uint32_t first = 0, uint32_t second = 0) const {
    Path longer = *this;
    longer.steps.push_back({kind, first, second});
    return longer;
  }
  [[nodiscard]] bool has(StepKind kind) const {
    return llvm::any_of(steps, [&](const core::Step& step) { return step.kind == kind; });
  }
  [[nodiscard]] bool is_indexed() const { return has(StepKind::Element) || has(StepKind::Range); }
  bool operator==(const Path&) const = default;
};

/// How an argument in this mode names its place, unless it is a copy.
inline OperandKind operand_kind(Mode mode) {
  return mode == Mode::Sink    ? OperandKind::Move
         : mode == Mode::Inout ? OperandKind::Inout
                               : OperandKind::Lent;
}

/// A point of the code that is not written yet. It gets a block of its own only once two paths meet there.
struct Label {
  BlockId block = BlockId::None;
  /// The block is empty, so that more paths may lead to it.
  bool is_join = false;

  [[nodiscard]] bool is_reached() const { return block != BlockId::None; }
};

/// Writes the body of `function`. Where control cannot come, it writes nothing.
class Emitter {
 public:
  Emitter(const core::Program& program, core::Function& function, core::Body& body);

  [[nodiscard]] const core::Program& program() const { return program_; }
  [[nodiscard]] const core::Function& function() const { return function_; }
  [[nodiscard]] const core::Body& body() const { return body_; }
  [[nodiscard]] const core::Type& type_of(LocalId local) const {
    return program_.types[function_.types[body_.locals[local].type]];
  }

  TypeSlot add_type(TypeId type);
  LocalId add_local(core::Local local);

  PlaceId place(const Path& path);
  [[nodiscard]] Path path_of(PlaceId place) const;
  Operand operand(OperandKind kind, const Path& path, Span span = {}) {
    return {kind, index_of(place(path)), span};
  }
  Operand literal(const core::Literal& literal, Span span = {});

  core::Instruction instruction(Op op, PlaceId result, List<Operand> operands, Span span,
                                uint32_t index = 0) {
    return {.op = op,
            .statement = statement_,
            .result = result,
            .operands = body_.add_operands(operands),
            .index = index,
            .span = span};
  }
  void add(const core::Instruction& instruction);

  /// The statement of a pool that new instructions belong to. Setting it gives the one that was.
  [[nodiscard]] core::StatementId statement() const { return statement_; }
  core::StatementId set_statement(core::StatementId statement) {
    return std::exchange(statement_, statement);
  }
  [[nodiscard]] uint8_t pool_depth() const {
    return statement_ == core::StatementId::None ? 0 : body_.pooled[statement_].depth;
  }

  [[nodiscard]] bool is_reachable() const { return current_ != BlockId::None; }
  BlockId add_block() { return body_.blocks.add({}); }
  /// Makes `block` the current one, and gives the one that was.
  BlockId enter(BlockId block) { return std::exchange(current_, block); }
  void end_block(core::Exit exit);
  /// The same for an exit whose subject earlier tests have kept in bounds.
  void end_infallible(core::Exit exit);
  void go_to(BlockId block) { end_block({.kind = core::ExitKind::Goto, .targets = {block}}); }
  void go_to(Label& label);
  /// For an edge that is no plain `go_to`.
  BlockId block_of(Label& label);
  /// Falls into the label, and goes on there.
  void meet(Label& label);
  /// Where an edge goes that is never taken.
  BlockId trap_block();

 private:
  const core::Program& program_;
  core::Function& function_;
  core::Body& body_;
  Store<LocalId, PlaceId> whole_places_;
  BlockId current_ = BlockId::Entry;
  BlockId trap_ = BlockId::None;
  core::StatementId statement_ = core::StatementId::None;
};

}  // namespace tenure::lower
