#pragma once

#include <optional>

#include "draft.h"

namespace tenure::generate {

/// A place that a statement may name.
struct Spot {
  core::LocalId local;
  llvm::SmallVector<core::Step, 6> steps;
  core::TypeId type;
  bool is_writable = true;
  bool is_owned = true;
  bool is_behind_view = false;
};

/// What the statements of one program draw on.
struct Repertoire {
  std::vector<core::TypeId> types;
  std::vector<core::FunctionId> callees;
  bool has_pools = false;
};

/// Writes one random statement of the right types, with no regard to ownership.
class Author {
 public:
  Author(World& world, Random& random, const Repertoire& repertoire, Draft& draft)
      : world_(world), random_(random), repertoire_(repertoire), draft_(draft) {}

  /// Offers a variable, or the payload of a matched place, and all places within it.
  void offer(core::LocalId variable);
  void offer_payload(core::PlaceId subject, uint32_t variant);

  std::optional<Statement> any_statement();
  Statement return_statement();
  Statement call_statement(core::FunctionId callee, bool recovers);

 private:
  using Test = llvm::function_ref<bool(const Spot&)>;

  // Places and values (values.cpp).
  [[nodiscard]] Spot spot_of(core::LocalId local) const;
  [[nodiscard]] Spot then(Spot spot, core::Step step) const;
  void offer(const Spot& spot, uint32_t depth);
  std::optional<Spot> pick(Test test);
  core::PlaceId place(Spot spot);
  core::Operand operand(core::OperandKind kind, const Spot& spot) {
    return draft_.operand(kind, place(spot));
  }
  core::Operand taken(const Spot& spot);
  core::Operand small_index() { return draft_.literal(world_.index, random_.below(2)); }

  core::Operand value(core::TypeId type);
  std::optional<core::Operand> existing_value(core::TypeId type);
  core::Operand new_value(core::TypeId type);
  core::Operand new_view(core::TypeId type);
  core::Operand new_box(core::TypeId type);
  core::Operand new_buffer(core::TypeId type);
  core::Operand new_thread();
  core::Operand call(core::FunctionId callee);
  Spot some_place(core::TypeId type, bool must_be_writable);
  Spot declare(core::Operand value, core::TypeId type);
  core::LocalId compute(core::Op op, core::TypeId type, List<core::Operand> operands, uint32_t index = 0);
  core::Operand computed(core::Op op, core::TypeId type, List<core::Operand> operands, uint32_t index = 0) {
    return taken(spot_of(compute(op, type, operands, index)));
  }
  void emit(core::Op op, core::PlaceId result, List<core::Operand> operands, uint32_t index = 0) {
    statement_.code.push_back(draft_.instruction(op, result, operands, index));
  }

  // Statements (statements.cpp). Each gives false if no place suits it.
  bool write_let();
  bool write_view();
  bool write_assignment();
  bool write_probe();
  bool write_call();
  bool write_drop();
  bool write_swap();
  bool write_buffer_change();
  bool write_split();
  bool write_match();
  bool write_control();

  World& world_;
  Random& random_;
  const Repertoire& repertoire_;
  Draft& draft_;
  std::vector<Spot> spots_;
  Statement statement_;
  uint32_t nesting_ = 0;
};

}  // namespace tenure::generate
