#pragma once

#include "moves/parts.h"

namespace tenure::moves {

using Row = CellRows::Row;

/// Which parts may be present and which absent on entry to each block, and how instructions change that.
class PresenceFlow {
 public:
  explicit PresenceFlow(const Subject& subject);

  [[nodiscard]] std::optional<Row> on_entry(core::BlockId block) const { return entries_[block]; }

  // An instruction takes its operands in order, then stores its result.
  void take(Row& row, const core::Instruction& instruction, const core::Operand& operand);
  void store(Row& row, const core::Instruction& instruction);

  [[nodiscard]] Presence get(Row row, PartId part) const { return rows.get(row, index_of(part)); }
  /// The outermost of `part` and those around it that may be absent, or None.
  [[nodiscard]] PartId absent_around(Row row, PartId part) const;
  /// The first part that may be absent of all that a use of the place needs, or None.
  [[nodiscard]] PartId absent_part(Row row, Location location) const;
  /// The first part among `cells` that may be present and must be dropped, or None.
  [[nodiscard]] PartId present_owner(Row row, CellRange cells) const;

  const Subject& subject;
  const core::BlockOrder order;
  const Parts parts;
  CellRows rows;

 private:
  using Flow = llvm::function_ref<void(core::BlockId, Row)>;

  Row initial_row();
  void vacate(Row& row, PartId part);
  /// What has been changed may now be any variant.
  void forget_variants(Row& row, Location changed);
  void run(const core::Instruction& instruction, Row& row, Flow flow);
  void leave(const core::Exit& exit, Row row, Flow flow);
  void switch_variant(const core::Exit& exit, PartId part, Row row, Flow flow);
  void test_presence(const core::Exit& exit, Location location, Row row, Flow flow);

  core::EntryStates<Row> entries_;
};

}  // namespace tenure::moves
