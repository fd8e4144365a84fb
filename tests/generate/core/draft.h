#pragma once

#include <vector>

#include "world.h"

namespace tenure::generate {

struct Statement;
using Sequence = std::vector<Statement>;

struct Statement {
  enum class Kind : uint8_t {
    Plain,
    Recovering,  ///< a panic of its last instruction, a call, goes no further
    Scope,
    Pool,
    If,     ///< on the next of the function's choice bits
    Twice,  ///< a loop of two turns
    Match,  ///< on `subject`
    Return,
  };

  Kind kind = Kind::Plain;
  /// What runs first. It has no panic blocks yet.
  std::vector<core::Instruction> code;
  core::PlaceId subject = core::PlaceId::None;
  std::vector<Sequence> arms;
  /// The variables that last to the end of the sequence, and the temporaries that go with the statement.
  std::vector<core::LocalId> declared;
  std::vector<core::LocalId> temporaries;
};

/// A function as a tree of statements, into which another can be put anywhere.
/// Its last parameter is a word of bits that decide its branches.
struct Draft {
  core::FunctionId id;
  core::Function function;
  /// It has the locals, places and operands of the statements, but no blocks.
  core::Body body;
  /// The last is a Return.
  Sequence statements;

  core::LocalId add_local(core::TypeId type, bool is_named);
  core::Operand literal(core::TypeId type, uint64_t bits);
  uint32_t callee_slot(core::FunctionId callee);
  core::Operand operand(core::OperandKind kind, core::PlaceId place) { return {kind, index_of(place)}; }
  core::Instruction instruction(core::Op op, core::PlaceId result, List<core::Operand> operands,
                                uint32_t index = 0) {
    return {.op = op, .result = result, .operands = body.add_operands(operands), .index = index};
  }
  [[nodiscard]] core::LocalId choices() const { return core::Body::param(function.params.size() - 1); }
  [[nodiscard]] core::TypeId type_of(core::LocalId local) const {
    return function.types[body.locals[local].type];
  }

 private:
  core::TypeSlot type_slot(core::TypeId type);
};

/// Makes the draft the function's code, and places its drops. Returns false if the move check refuses it.
bool install(const Draft& draft, World& world);

inline bool has_pool(const core::Function& function) {
  return function.body != nullptr && !function.body->pooled.empty();
}
/// Runs the passes for pools, on functions that are newly installed. Returns false if memory may escape one.
bool route_pools(core::Program& program);

}  // namespace tenure::generate
