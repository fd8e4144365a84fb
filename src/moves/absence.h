#pragma once

#include <llvm/ADT/DenseSet.h>

#include "moves/permissions.h"
#include "moves/presence.h"

namespace tenure::moves {

/// The point before an instruction of a block, or before its exit.
struct Point {
  core::BlockId block;
  uint32_t index;
};

/// A use of a place that needs a part which may be absent.
struct BadUse {
  Point point;
  /// How many operands of the instruction have been taken already.
  size_t taken;
  PartId used;
  PartId absent;
  bool is_certain;
  /// It assigns to a part of `used`.
  bool is_store;
  Span span;
};

/// Explains a bad use by searching backwards for what left the part absent. Each cause is reported once.
class AbsenceReporter {
 public:
  AbsenceReporter(const PresenceFlow& flow, Errors& errors) : flow_(flow), errors_(errors) {}

  void report(const BadUse& use);

 private:
  /// A point from which the use is reached with nothing stored in the part.
  struct Trail {
    Point point;
    bool turns_loop = false;
    /// The instruction whose panic the way follows, if any.
    Span panic;
  };
  struct Cause {
    const core::Instruction* instruction;
    const core::Operand* operand;
    Trail trail;
  };

  void find_predecessors();
  [[nodiscard]] bool covers(core::PlaceId place, PartId part) const;
  [[nodiscard]] const core::Operand* consumer(const core::Instruction& instruction, size_t taken,
                                              PartId part) const;
  [[nodiscard]] std::optional<Cause> find_move(const BadUse& use) const;
  [[nodiscard]] std::string quote(PartId part) const;
  void report_move(const BadUse& use, const Cause& cause);
  void report_uninitialized(const BadUse& use);

  const PresenceFlow& flow_;
  Errors& errors_;
  /// Where each edge into a block starts: at an instruction that may panic, or at an exit.
  Store<core::BlockId, llvm::SmallVector<Point, 2>> predecessors_;
  llvm::DenseSet<uint32_t> reported_causes_;
  uint32_t searches_ = 0;
};

}  // namespace tenure::moves
