#pragma once

#include <llvm/ADT/DenseMap.h>

#include "core/flow.h"
#include "core/program.h"
#include "moves/cells.h"

namespace tenure::moves {

/// Before placement a `drop` means "whatever is present"; after it, just what it says.
enum class Stage : uint8_t { Lowered, Placed };

/// One body, as the passes of this folder see it.
struct Subject {
  const core::Program& program;
  const core::Function& function;
  const core::Body& body;
  Stage stage;

  [[nodiscard]] const core::Type& type_of(core::PlaceId place) const {
    return program.types[program.place_type(function, place)];
  }
};

/// Also the number of the part's cell.
enum class PartId : uint32_t { None = kNoId };

enum class PartKind : uint8_t {
  Value,
  /// Stands between an enum and the fields of one of its variants.
  Variant,
  /// Comes just before an immutable local, and is present once that has been assigned.
  Assigned,
};

/// A local, or a place in one that is moved or dropped on its own. The part's cell speaks for whatever no
/// smaller part covers, and holds only where the parts around it are present.
struct Part {
  PartKind kind;
  /// What the cell speaks for must be dropped.
  bool is_owner = false;
  core::LocalId local;
  core::TypeId type;
  PartId parent = PartId::None;
  /// The field or variant that it is of its parent.
  uint32_t index = 0;
  /// The parts inside it follow it, up to here.
  uint32_t end = 0;
};

/// The smallest part that holds a place; None if the place's local is not tracked.
struct Location {
  PartId part = PartId::None;
  bool is_exact = false;
  /// The place may touch any part inside that one: it is the part itself, or lies at an index in it.
  bool reaches_inside = false;
};

/// Whether the instruction leaves this operand of it absent.
inline bool consumes(const core::Instruction& instruction, const core::Operand& operand) {
  return operand.kind == core::OperandKind::Move ||
         (operand.is_place() && (instruction.op == core::Op::End || instruction.op == core::Op::BoxFree));
}

/// The parts whose presence is tracked in a body, in preorder.
class Parts {
 public:
  Parts(const Subject& subject, const core::BlockOrder& order);

  [[nodiscard]] uint32_t size() const { return parts_.size(); }
  const Part& operator[](PartId part) const { return parts_[part]; }

  [[nodiscard]] PartId root(core::LocalId local) const { return roots_[index_of(local)]; }
  /// None if the local may be assigned any number of times.
  [[nodiscard]] PartId assigned_mark(core::LocalId local) const;
  [[nodiscard]] PartId child(PartId parent, uint32_t index) const {
    return children_.lookup_or({index_of(parent), index}, PartId::None);
  }
  [[nodiscard]] Location locate(core::PlaceId place) const;
  [[nodiscard]] llvm::SmallVector<core::Step, 4> steps_to(PartId part) const;

  [[nodiscard]] static CellRange own_cell(PartId part) { return {index_of(part), index_of(part) + 1}; }
  [[nodiscard]] CellRange inner_cells(PartId part) const { return {index_of(part) + 1, parts_[part].end}; }
  [[nodiscard]] CellRange all_cells(PartId part) const { return {index_of(part), parts_[part].end}; }
  [[nodiscard]] bool is_split(PartId part) const { return parts_[part].end != index_of(part) + 1; }

 private:
  /// A place that gets a part. It ends in a Payload step without a field if only its variants are wanted.
  struct Path {
    core::LocalId local;
    llvm::SmallVector<core::Step, 3> steps;
  };
  using Paths = List<Path>;

  [[nodiscard]] std::vector<Path> gather_paths(const core::BlockOrder& order) const;
  [[nodiscard]] bool is_tracked(core::LocalId local) const;
  PartId open(Part part);
  PartId add_value(Part part, Paths paths, size_t depth);
  void add_variants(PartId parent, Paths paths, size_t depth);
  void add_fields(PartId parent, core::TypeId base, Paths paths, size_t depth);
  [[nodiscard]] bool has_uncovered_owner(PartId part, List<core::Field> fields) const;
  [[nodiscard]] bool is_owner(PartId value) const;

  const Subject& subject_;
  Store<PartId, Part> parts_;
  llvm::SmallVector<PartId, 32> roots_;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, PartId> children_;
};

}  // namespace tenure::moves
