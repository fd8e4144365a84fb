// What the view check has found. The proved checker takes it as a claim, and trusts none of it.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "verify/encoder.h"

namespace tenure::verify {

using ownership::PathId;

uint32_t Encoder::summary(core::FunctionId function) {
  const ownership::SummaryId id = summaries_.ids[function];
  if (const auto known = summary_numbers_.find(id); known != summary_numbers_.end()) return known->second;
  const ownership::Summary& found = summaries_[function];
  Bytes out;
  for (const std::vector<PathId>* paths : {&found.reads, &found.writes, &found.uses, &found.shares})
    out.put_each(*paths, [&](PathId path) { put_path(out, path); });
  for (const std::vector<ownership::Output>* outputs : {&found.on_return, &found.on_unwind}) {
    out.put_each(*outputs, [&](const ownership::Output& output) {
      put_path(out, output.root);
      out.put(output.slot);
      put_path(out, output.loan);
    });
  }
  return summary_numbers_[id] = distinct_summaries_.add(out);
}

/// Its parts, from the root on. None has none.
void Encoder::put_path(Bytes& out, PathId path) {
  llvm::SmallVector<ownership::Part, 8> parts;
  for (; path != PathId::None; path = summaries_.paths[path].parent)
    parts.push_back(summaries_.paths[path].part);
  std::ranges::reverse(parts);
  out.put_each(parts, [&](ownership::Part part) {
    const ownership::ViewKind kind(part.first);
    const bool names_type = part.kind == ownership::PartKind::Beyond && !kind.is_pinned();
    out.put(part.kind, names_type ? number(kind.view()) : part.first, part.second);
  });
}

/// Whether the type is recursive, whether it is folded, and if so the kinds of its slots.
void Encoder::put_folding(Bytes& out, core::TypeId type) {
  const ownership::Shape& shape = summaries_.shapes[type];
  const auto slots =
      llvm::filter_to_vector(shape.slots, [](const auto& slot) { return !slot.kind.is_pinned(); });
  out.put(shape.is_recursive, slots.size() != shape.slots.size(), shape.is_folded);
  if (!shape.is_folded) return;
  out.put_each(slots, [&](const ownership::Slot& slot) { out.put(number(slot.kind.view())); });
}

}  // namespace tenure::verify
