// From the states in which a function is left to its summary.

#include "ownership/analysis.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <iterator>
#include <optional>

#include "ownership/assumptions.h"

namespace tenure::ownership {
namespace {

using core::FunctionKind;

constexpr NameId kResult = static_cast<NameId>(core::LocalId::Result);

bool is_opaque(const core::Function& function) {
  return function.kind == FunctionKind::Host || function.kind == FunctionKind::Foreign ||
         (function.kind == FunctionKind::Defined && function.body->is_unsafe);
}

template <typename T>
void normalize(std::vector<T>& list) {
  llvm::sort(list);
  list.erase(llvm::unique(list), list.end());
}

template <typename T>
std::vector<T> united(const std::vector<T>& a, const std::vector<T>& b) {
  std::vector<T> both;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
  return both;
}

/// Whether the path, or if `strictly` one around it, is in the sorted list.
bool lies_within(PathId path, const std::vector<PathId>& list, const Paths& paths, bool strictly) {
  if (!strictly && llvm::binary_search(list, path)) return true;
  return !paths[path].part.is_root() && lies_within(paths[path].parent, list, paths, false);
}

/// Marks as kept each slot of the caller's that `changed` has and `other` leaves alone.
void keep_unchanged(const std::vector<Output>& changed, const std::vector<Output>& other, const Paths& paths,
                    std::vector<Output>& both) {
  for (const Output& output : changed) {
    const auto found = llvm::lower_bound(other, Output{output.root, output.slot, PathId{0}});
    const bool is_changed = found != other.end() && found->root == output.root && found->slot == output.slot;
    if (!is_changed && paths.origin(output.root) != core::LocalId::Result)
      both.push_back({output.root, output.slot, PathId::Kept});
  }
}

}  // namespace

Summary Analysis::run(core::FunctionId id, bool starts_thread) {
  frame_.reset(id);
  const core::Function& function = *frame_.function;
  const Exits exits = transfer_.run();
  frame_.start(exits.at_return.block, exits.at_return.position);
  std::optional<WorstCase> worst;
  if (is_opaque(function)) worst.emplace(frame_);

  Summary summary{.can_return = exits.returned.has_value()};
  auto arrive = [&](State state) {
    frame_.now = exits.at_return;
    frame_.state = state;
    if (worst) worst->move_views_outside();
  };
  if (exits.returned) {
    arrive(*exits.returned);
    output_changes(true, summary.on_return);
    const Value result = leaving_result();
    if (!function.contracts.empty()) {
      pin_to_contracts(frame_, result);
    } else if (worst) {
      worst->move_views_into(result);
    }
    output_result(result, summary.on_return);
    if (starts_thread) use_views_in(result);
  }
  if (exits.unwound) {
    arrive(*exits.unwound);
    output_changes(false, summary.on_unwind);
  }
  if (starts_thread) use_job();
  normalize(summary.on_return);
  normalize(summary.on_unwind);
  summarize_claims(summary);
  return summary;
}

void Analysis::use_views_in(Value value) {
  for (uint32_t slot = 0; slot < frame_.slots_of(value.type).size(); ++slot) {
    if (!frame_.loans.is_ended(frame_.slot_of(value, slot))) frame_.follow(frame_.slot_of(value, slot));
  }
}

/// A thread uses the views in its job at every moment. The crossing check also counts on all that it can
/// reach exclusively being its alone.
void Analysis::use_job() {
  frame_.state = State::Empty;
  frame_.doing(Action::Read, frame_.function->span);
  const Place job = frame_.find(core::Body::param(0));
  use_views_in(frame_.load(job));
  for (const auto [root, is_writable] : reachable_from(frame_, job, true)) {
    if (!is_writable) continue;
    frame_.record(root, Claim::Use);
    const core::TypeId type = frame_.names[root].type;
    auto is_exclusive = [](const Slot& slot) { return slot.kind.is_exclusive(); };
    if (type != core::TypeId::None && llvm::any_of(frame_.slots_of(type), is_exclusive))
      frame_.record(root, Claim::Read);
  }
}

void Analysis::summarize_claims(Summary& summary) {
  for (const NameId name : frame_.claimed()) {
    auto add = [&](Claim claim, std::vector<PathId>& list) {
      if (frame_.has_claim(name, claim) && !is_covered(name, claim))
        list.push_back(frame_.names.path_of(name, frame_.summaries.paths));
    };
    add(Claim::Read, summary.reads);
    add(Claim::Write, summary.writes);
    add(Claim::Use, summary.uses);
    add(Claim::Share, summary.shares);
  }
  for (std::vector<PathId>* list : {&summary.reads, &summary.writes, &summary.uses, &summary.shares})
    llvm::sort(*list);
}

bool Analysis::is_covered(NameId name, Claim claim) const {
  if (claim == Claim::Read && frame_.has_claim(name, Claim::Write)) return true;
  while (frame_.names[name].depth != 0) {
    name = frame_.names[name].parent;
    if (frame_.has_claim(name, claim) || frame_.has_claim(name, Claim::Write)) return true;
  }
  return false;
}

/// What a slot holds once every local is discarded, and the result moved out.
LoansId Analysis::without_locals(LoansId views, Key key) {
  NameList rest;
  for (const NameId loan : frame_.loans[views]) {
    const Name& name = frame_.names[loan];
    if (name.is_outside || !frame_.names.is_local(name.root)) {
      rest.push_back(loan);
    } else if (!name.is_route() || name.root == kResult) {
      return frame_.end_slot(key, views, loan, name.root);
    }
  }
  return rest.size() == frame_.loans[views].size() ? views : frame_.loans.of(std::move(rest));
}

Value Analysis::leaving_result() {
  const Value result = frame_.load(frame_.find(core::LocalId::Result));
  const List<Slot> slots = frame_.slots_of(result.type);
  for (uint32_t slot = 0; slot < slots.size(); ++slot) {
    LoansId& views = frame_.slot_of(result, slot);
    views = without_locals(views, {slots[slot].kind.is_pinned() ? Key::kPinned : 0});
    if (!is_users(*frame_.function)) continue;
    if (frame_.loans.is_ended(views) && !slots[slot].is_behind_raw)
      frame_.report({.kind = ProblemKind::Returned, .loans = views});
    if (frame_.function->contracts.empty()) refuse_raw(views);
  }
  return result;
}

void Analysis::output_result(Value result, std::vector<Output>& outputs) {
  for (uint32_t slot = 0; slot < frame_.slots_of(result.type).size(); ++slot) {
    if (frame_.slot_of(result, slot) != LoansId::Empty)
      output(kResult, slot, frame_.slot_of(result, slot), outputs);
  }
}

void Analysis::output_changes(bool is_return, std::vector<Output>& outputs) {
  frame_.states.for_each(frame_.state, Key::kIncoming, [&](Key key, LoansId held) {
    const NameId root = frame_.names.owner_of(key.number());
    if (!frame_.names[root].is_outside) return;
    const LoansId views = without_locals(held, key);
    if (is_return && is_users(*frame_.function) && frame_.loans.is_ended(views)) {
      frame_.report({.kind = ProblemKind::LeftBehind, .loans = views, .loan = root});
    }
    refuse_raw(views);
    // A panic clears nothing in the caller.
    if (is_return || views != LoansId::Empty)
      output(root, key.number() - frame_.names[root].first_slot, views, outputs);
  });
}

void Analysis::output(NameId root, uint32_t slot, LoansId views, std::vector<Output>& outputs) {
  Paths& paths = frame_.summaries.paths;
  const PathId holder = frame_.names.path_of(root, paths);
  if (frame_.loans.is_ended(views)) {
    if (frame_.trace != nullptr) frame_.trace->passed_on = frame_.loans.unite(frame_.trace->passed_on, views);
    outputs.push_back({holder, slot, PathId::Ended});
    return;
  }
  const size_t before = outputs.size();
  for (const NameId loan : frame_.loans[views]) {
    const Name& name = frame_.names[loan];
    if (name.is_mark()) continue;
    const bool is_own = name.parent == root && name.part == Part{PartKind::Entry, slot};
    outputs.push_back({holder, slot, is_own ? PathId::Kept : frame_.names.path_of(loan, paths)});
  }
  if (outputs.size() == before) outputs.push_back({holder, slot, PathId::None});
}

void Analysis::refuse_raw(LoansId views) {
  for (const NameId loan : frame_.loans[views]) {
    if (frame_.names[loan].part.kind == PartKind::Raw)
      frame_.report({.kind = ProblemKind::RawEscapes, .loans = views});
  }
}

Summary join(const Summary& a, const Summary& b, const Paths& paths) {
  Summary both{.uses = united(a.uses, b.uses),
               .shares = united(a.shares, b.shares),
               .on_return = united(a.on_return, b.on_return),
               .on_unwind = united(a.on_unwind, b.on_unwind),
               .can_return = a.can_return || b.can_return};
  const std::vector<PathId> writes = united(a.writes, b.writes);
  const std::vector<PathId> reads = united(a.reads, b.reads);
  llvm::copy_if(writes, std::back_inserter(both.writes),
                [&](PathId path) { return !lies_within(path, writes, paths, true); });
  llvm::copy_if(reads, std::back_inserter(both.reads), [&](PathId path) {
    return !lies_within(path, reads, paths, true) && !lies_within(path, writes, paths, false);
  });
  if (a.can_return && b.can_return) {
    keep_unchanged(a.on_return, b.on_return, paths, both.on_return);
    keep_unchanged(b.on_return, a.on_return, paths, both.on_return);
    normalize(both.on_return);
  }
  return both;
}

}  // namespace tenure::ownership
