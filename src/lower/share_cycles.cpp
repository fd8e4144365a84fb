// Counts cannot free a cycle, and only a share that changes can close one. So no type may own itself through
// one.

#include <llvm/ADT/DenseSet.h>

#include "base/components.h"
#include "base/text.h"
#include "core/describe.h"
#include "core/drop_needs.h"
#include "lower/shares.h"

namespace tenure::lower {
namespace {

class Cycles {
 public:
  Cycles(const core::Program& program, const TypeMap& types, Diagnostics& diagnostics)
      : program_(program), types_(types), diagnostics_(diagnostics) {}

  void run() {
    for_each_component<TypeId>(
        program_.types.size(), [&](TypeId type, std::vector<TypeId>& out) { add_owned(type, out); },
        [&](List<TypeId> members, bool is_cycle) {
          const auto* cell =
              llvm::find_if(members, [&](TypeId type) { return program_.types[type].is_cell; });
          if (is_cycle && cell != members.end())
            report(shortest_cycle(*cell, {members.begin(), members.end()}));
        });
  }

 private:
  void add_owned(TypeId id, std::vector<TypeId>& out) const {
    const core::Type& type = program_.types[id];
    if (type.box_kind != core::BoxKind::Peek)
      core::for_each_owned_type(type, [&](TypeId part) { out.push_back(part); });
    if (type.kind != core::TypeKind::Dyn) return;
    for (const core::Member& member : type.members) out.push_back(member.type);
  }

  /// Each owns the next, and the last owns the first.
  std::vector<TypeId> shortest_cycle(TypeId start, const llvm::DenseSet<TypeId>& within) const {
    llvm::DenseMap<TypeId, TypeId> reached_from;
    std::vector<TypeId> queue{start};
    for (size_t i = 0; !reached_from.contains(start); ++i) {
      std::vector<TypeId> owned;
      add_owned(queue[i], owned);
      for (const TypeId next : owned) {
        if (within.contains(next) && reached_from.try_emplace(next, queue[i]).second) queue.push_back(next);
      }
    }
    std::vector<TypeId> cycle{start};
    for (TypeId type = reached_from[start]; type != start; type = reached_from[type]) cycle.push_back(type);
    std::reverse(cycle.begin(), cycle.end());
    return cycle;
  }

  [[nodiscard]] const sema::Adt* adt_of(TypeId type) const {
    if (program_.types[type].name.empty()) return nullptr;
    const Ty origin = types_.origin(type).type;
    return origin != nullptr && origin->is(sema::TypeKind::Adt) ? &origin->item<sema::Adt>() : nullptr;
  }

  /// Names what the user wrote, leaving out the library's insides.
  std::string describe(List<TypeId> cycle) const {
    std::string text;
    bool is_written = true;
    for (const TypeId id : cycle) {
      const core::Type& type = program_.types[id];
      const sema::Adt* adt = adt_of(id);
      const bool is_library = adt != nullptr && adt->is_library;
      if (is_written || !is_library) text += concat('`', core::describe_type(program_, id), "` -> ");
      is_written = !is_library && (adt != nullptr || type.is_closure || type.kind == core::TypeKind::Dyn);
    }
    return concat(text, '`', core::describe_type(program_, cycle[0]), '`');
  }

  void report(std::vector<TypeId> cycle) {
    auto is_users = [&](TypeId type) { return adt_of(type) != nullptr && !adt_of(type)->is_library; };
    auto first = llvm::find_if(cycle, is_users);
    if (first == cycle.end()) {
      first =
          llvm::find_if(cycle, [&](TypeId type) { return program_.types[type].kind == core::TypeKind::Dyn; });
    }
    std::rotate(cycle.begin(), first, cycle.end());

    std::vector<Label> labels;
    for (const auto [i, type] : llvm::enumerate(cycle)) {
      if (is_users(type)) labels.push_back({adt_of(type)->span, "part of the cycle"});
      for (const core::Member& member : program_.types[type].members) {
        if (member.type != cycle[(i + 1) % cycle.size()]) continue;
        labels.push_back({member.converted_at, concat("a `", core::describe_type(program_, type),
                                                      "` may hold what is converted here")});
      }
    }
    Diagnostic& error =
        diagnostics_.error("share-cycle", labels[0].span,
                           concat('`', core::describe_type(program_, cycle[0]),
                                  "` can own itself through a share, and would never be dropped"));
    error.here(describe(cycle))
        .help("make one link a `Weak`, or keep the values in an `Arena` and link them by `Handle`");
    for (Label& label : llvm::drop_begin(labels)) error.label(label.span, std::move(label.text));
  }

  const core::Program& program_;
  const TypeMap& types_;
  Diagnostics& diagnostics_;
};

}  // namespace

void refuse_share_cycles(const core::Program& program, const TypeMap& types, Diagnostics& diagnostics) {
  const bool has_cells = llvm::any_of(program.types, [](const core::Type& type) { return type.is_cell; });
  if (has_cells) Cycles(program, types, diagnostics).run();
}

}  // namespace tenure::lower
