#include "moves/cells.h"

#include <algorithm>
#include <bit>

namespace tenure::moves {
namespace {

constexpr uint32_t kCellsInWord = 32;
constexpr uint32_t kWidthWorthRemembering = 512;

/// `value` in each cell of the range, within one word.
uint64_t spread(Presence value, CellRange range) {
  constexpr uint64_t kLowBits = 0x5555'5555'5555'5555;
  return (kLowBits >> 2 * (kCellsInWord - (range.end - range.begin)) << 2 * range.begin) * index_of(value);
}

/// The part of `range` that lies in the `width` cells from `start`, counted from there.
CellRange clip(CellRange range, uint32_t start, uint32_t width) {
  return {std::max(range.begin, start) - start, std::min(range.end - start, width)};
}

}  // namespace

CellRows::CellRows(uint32_t cell_count) : width_(kCellsInWord) {
  while (width_ < cell_count) width_ *= kFanOut;
  if (width_ > kCellsInWord) nodes_.emplace_back();
}

Presence CellRows::get(Row row, uint32_t cell) const {
  for (uint32_t width = width_; width > kCellsInWord;) {
    width /= kFanOut;
    row = nodes_[row][cell >> std::countr_zero(width)];
    cell &= width - 1;
  }
  return static_cast<Presence>(row >> 2 * cell & index_of(Presence::Either));
}

uint32_t CellRows::find(Row row, CellRange range, Presence wanted) const {
  return range.begin == range.end ? range.end : std::min(find_in(row, width_, range, wanted), range.end);
}

uint32_t CellRows::find_in(Row row, uint32_t width, CellRange range, Presence wanted) const {
  if (row == 0) return kNoId;
  if (width == kCellsInWord) {
    const uint64_t found = row & spread(wanted, range);
    return found == 0 ? kNoId : std::countr_zero(found) / 2;
  }
  width /= kFanOut;
  for (uint32_t child = range.begin >> std::countr_zero(width); child * width < range.end; ++child) {
    const uint32_t found = find_in(nodes_[row][child], width, clip(range, child * width, width), wanted);
    if (found != kNoId) return child * width + found;
  }
  return kNoId;
}

void CellRows::set(Row& row, CellRange range, Presence value) {
  if (range.begin != range.end) row = set_in(row, width_, range, value);
}

CellRows::Row CellRows::set_in(Row row, uint32_t width, CellRange range, Presence value) {
  if (width == kCellsInWord) return (row & ~spread(Presence::Either, range)) | spread(value, range);
  if (value == Presence::Impossible && range.end - range.begin == width) return 0;
  width /= kFanOut;
  Node node = nodes_[row];
  for (uint32_t child = range.begin >> std::countr_zero(width); child * width < range.end; ++child) {
    node[child] = set_in(node[child], width, clip(range, child * width, width), value);
  }
  if (row < first_unshared_) return node == nodes_[row] ? row : add(node);
  nodes_[row] = node;
  return row;
}

bool CellRows::join(Row& into, Row from) {
  const Row before = into;
  into = keep(join_in(into, from, width_));
  return into != before;
}

CellRows::Row CellRows::join_in(Row left, Row right, uint32_t width) {
  if (width == kCellsInWord) return left | right;
  if (left == right || right == 0) return left;
  if (left == 0) return right;
  if (width < kWidthWorthRemembering) return join_children(left, right, width);
  if (const Row known = joins_.lookup({left, right})) return known;
  const Row joined = join_children(left, right, width);
  return joins_[{left, right}] = joined;
}

CellRows::Row CellRows::join_children(Row left, Row right, uint32_t width) {
  Node node;
  for (uint32_t child = 0; child < kFanOut; ++child) {
    node[child] = join_in(nodes_[left][child], nodes_[right][child], width / kFanOut);
  }
  if (node == nodes_[left]) return left;
  return node == nodes_[right] ? right : add(node);
}

CellRows::Row CellRows::add(const Node& node) {
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

}  // namespace tenure::moves
