#pragma once

#include <llvm/ADT/DenseMap.h>

#include <array>
#include <cstdint>
#include <vector>

#include "base/store.h"

namespace tenure::moves {

/// What may hold of a part of a value at some point. Joining is union.
enum class Presence : uint8_t {
  Impossible = 0,  ///< it belongs to a variant that the enum is known not to be
  Present = 1,
  Absent = 2,
  Either = 3,
};

inline bool allows(Presence state, Presence case_) { return (index_of(state) & index_of(case_)) != 0; }

/// The cells from `begin` up to `end`.
struct CellRange {
  uint32_t begin;
  uint32_t end;
};

/// Rows of Presence cells that share what they have in common, so that a state for every block of a huge
/// function takes little room, and joining two costs only as much as they differ.
class CellRows {
 public:
  /// A row of up to 32 cells is those very bits; a longer one is the root of a tree. Zero is all Impossible.
  using Row = uint64_t;

  explicit CellRows(uint32_t cell_count);

  [[nodiscard]] Presence get(Row row, uint32_t cell) const;
  /// The first cell in `range` that allows `wanted`, or else the range's end.
  [[nodiscard]] uint32_t find(Row row, CellRange range, Presence wanted) const;
  [[nodiscard]] bool any(Row row, CellRange range, Presence wanted) const {
    return find(row, range, wanted) != range.end;
  }

  /// Changes in place what has been made since the last `keep`.
  void set(Row& row, CellRange range, Presence value);
  /// Must come between making a row and using a second copy of it.
  Row keep(Row row) {
    first_unshared_ = nodes_.size();
    return row;
  }
  /// Says whether `into` changed.
  bool join(Row& into, Row from);

 private:
  static constexpr uint32_t kFanOut = 4;
  using Node = std::array<Row, kFanOut>;

  // In each of these, `row` covers `width` cells, from which `range` counts.
  [[nodiscard]] uint32_t find_in(Row row, uint32_t width, CellRange range, Presence wanted) const;
  Row set_in(Row row, uint32_t width, CellRange range, Presence value);
  Row join_in(Row left, Row right, uint32_t width);
  Row join_children(Row left, Row right, uint32_t width);
  Row add(const Node& node);

  uint32_t width_;
  std::vector<Node> nodes_;
  size_t first_unshared_ = 1;
  /// Thousands of panic edges may bring one block rows that are equal in most of their cells, but not shared.
  llvm::DenseMap<std::pair<Row, Row>, Row> joins_;
};

}  // namespace tenure::moves
