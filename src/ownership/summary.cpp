#include "ownership/summary.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace tenure::ownership {

Paths::Paths() {
  child(PathId::None, {PartKind::Ended});
  child(PathId::None, {PartKind::Kept});
}

PathId Paths::child(PathId parent, Part part) {
  const auto [entry, is_new] =
      index_.try_emplace(link_key(index_of(parent), part), static_cast<PathId>(paths_.size()));
  if (is_new) paths_.add({parent, part, part.is_root() ? entry->second : paths_[parent].root});
  return entry->second;
}

llvm::SmallVector<Part, 8> Paths::steps(PathId path) const {
  llvm::SmallVector<Part, 8> parts;
  for (; !paths_[path].part.is_root(); path = paths_[path].parent) parts.push_back(paths_[path].part);
  std::reverse(parts.begin(), parts.end());
  return parts;
}

core::LocalId Paths::origin(PathId path) const {
  while (paths_[path].parent != PathId::None) path = paths_[path].parent;
  const Part root = paths_[path].part;
  return root.kind == PartKind::Local ? static_cast<core::LocalId>(root.first) : core::LocalId::None;
}

Summaries::Summaries(const core::Program& program)
    : shapes(program), distinct(1), ids(program.functions.size(), SummaryId::Empty) {}

Touch Summaries::touch(core::FunctionId function, uint32_t param) const {
  const Part root{PartKind::Local, index_of(core::Body::param(param))};
  auto is_within = [&](PathId path) { return paths[paths[path].root].part == root; };
  const Summary& summary = (*this)[function];
  if (llvm::any_of(summary.writes, is_within)) return Touch::Written;
  return llvm::any_of(summary.reads, is_within) ? Touch::Read : Touch::Untouched;
}

}  // namespace tenure::ownership
