#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "core/program.h"
#include "ownership/shape.h"

namespace tenure::ownership {

enum class PartKind : uint8_t {
  // Roots.
  Local,   ///< local `first`; in a summary, the result or a parameter
  Entry,   ///< what slot `first` of the parent root pointed to on entry
  Beyond,  ///< what any view of kind `first` that the parent root leads to pointed to on entry
  Raw,     ///< whatever a raw pointer points to
  Ended,   ///< no place: it stands among a slot's loans once the view has ended
  Kept,    ///< no place: as an output, it says that the slot may still hold what it held
  Made,    ///< no place: when an error is being explained, it says where a view was made
  // Steps.
  Field,    ///< field `first`
  Payload,  ///< field `first` of variant `second`
  Inner,    ///< a box's content or a buffer's elements
  Element,  ///< any element
  Through,  ///< the target of the view stored here, as reached through that view
  Cell,     ///< the view stored here, without its target
  Any,      ///< anything below; only Through may follow
};

/// One link of a name.
struct Part {
  PartKind kind;
  uint32_t first = 0;
  uint32_t second = 0;

  [[nodiscard]] bool is_root() const { return kind < PartKind::Field; }
  bool operator==(const Part&) const = default;
};

/// What a trie of names looks a child up by.
inline std::pair<uint64_t, uint64_t> link_key(uint32_t parent, Part part) {
  return {uint64_t{parent} << 8 | index_of(part.kind), uint64_t{part.first} << 32 | part.second};
}

/// A name in a summary. It has no types, so that instances can share it.
enum class PathId : uint32_t { Ended = 0, Kept = 1, None = kNoId };

struct Path {
  /// For an Entry or Beyond root, the root that it is reached from; None for other roots.
  PathId parent;
  Part part;
  PathId root;
};

/// Interns paths, so equal ones have one id.
class Paths {
 public:
  Paths();

  PathId child(PathId parent, Part part);
  const Path& operator[](PathId path) const { return paths_[path]; }
  /// The parts after the root.
  [[nodiscard]] llvm::SmallVector<Part, 8> steps(PathId path) const;
  /// The result or the parameter that the path starts from, through any number of views.
  [[nodiscard]] core::LocalId origin(PathId path) const;

 private:
  Store<PathId, Path> paths_;
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, PathId> index_;
};

/// One loan that one slot may hold when the function is left. A slot that was changed but may hold nothing
/// has an output whose loan is None. In a slot with no output, each view is where it was.
struct Output {
  PathId root;
  /// An index into the slots of the root's type.
  uint32_t slot;
  PathId loan;
  auto operator<=>(const Output&) const = default;
};

/// All that a caller needs to know of a function's views. Each list is sorted.
struct Summary {
  /// What it may read and change. No entry lies within another of its list, and no read within a write.
  std::vector<PathId> reads;
  std::vector<PathId> writes;
  /// The Entry and Beyond roots whose views it may follow.
  std::vector<PathId> uses;
  /// The Entry and Beyond roots whose views it may put in a share, so that they must last for ever.
  std::vector<PathId> shares;
  /// What the result and each changed slot hold after it returns.
  std::vector<Output> on_return;
  /// What slots may have gained when it panics.
  std::vector<Output> on_unwind;
  /// False only while a cycle of calls is being solved, until some way to return is found.
  bool can_return = false;

  bool operator==(const Summary&) const = default;
};

enum class SummaryId : uint32_t { Empty = 0, None = kNoId };

/// How far a function touches the place that a lent or `inout` parameter stands for.
enum class Touch : uint8_t { Untouched, Read, Written };

/// The outcome of the view check. Functions with equal summaries share one.
struct Summaries {
  explicit Summaries(const core::Program& program);

  const Summary& operator[](core::FunctionId function) const { return distinct[index_of(ids[function])]; }
  /// Counts the place and what it owns, but not what views in it point to. Only a touched place is known to
  /// exist during the call. If it is touched, nothing else changes the parts that the callee reads, and
  /// nothing else reads the parts that it changes.
  [[nodiscard]] Touch touch(core::FunctionId function, uint32_t param) const;

  Shapes shapes;
  Paths paths;
  std::deque<Summary> distinct;
  Store<core::FunctionId, SummaryId> ids;
};

}  // namespace tenure::ownership
