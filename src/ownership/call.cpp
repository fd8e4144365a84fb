#include "ownership/call.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace tenure::ownership {

using core::TypeId;

/// Whether a slot of a type overlaps one of its parts.
static bool is_under(const Frame& frame, TypeId type, List<Part> parts, uint32_t slot) {
  uint32_t first = 0;
  for (const Part part : parts) {
    if (frame.shapes[type].is_folded || part.kind == PartKind::Any) break;
    if (part.kind == PartKind::Cell)
      return slot == first && frame.program.types[type].kind == core::TypeKind::View;
    const core::Step step = step_of(part);
    first += frame.shapes.offset_of(type, step);
    type = frame.program.step_type(type, step);
  }
  return slot - first < frame.slots_of(type).size();
}

Call::Call(Frame& frame, Arguments& arguments, core::FunctionId callee)
    : frame_(frame),
      arguments_(arguments),
      callee_(frame.program.functions[callee]),
      summary_(frame.summaries[callee]),
      paths_(frame.summaries.paths) {
  take_values();
  frame_.now.callee = callee;
  do_effects(summary_.writes, Claim::Write);
  do_effects(summary_.reads, Claim::Read);
  claim(Claim::Use, PathId::None);
  arguments_.check();
  for (const PathId used : summary_.uses) {
    claim(Claim::Use, used);
    frame_.follow(loans_of(used));
  }
  for (const PathId shared : summary_.shares) {
    claim(Claim::Share, shared);
    frame_.share(loans_of(shared));
  }
  record_effects(summary_.writes, Claim::Write);
  record_effects(summary_.reads, Claim::Read);
  on_return_ = changes(summary_.on_return);
  on_unwind_ = changes(summary_.on_unwind);
}

void Call::claim(Claim claim, PathId path) {
  frame_.now.claim = claim;
  frame_.now.path = path;
  frame_.now.place = NameId::None;
}

void Call::take_values() {
  // A variadic function has more arguments than parameters.
  for (uint32_t index = 0; index < arguments_.size(); ++index) {
    const bool is_move = arguments_[index].kind == core::OperandKind::Move;
    arguments_.take(index, is_move && !needs_exclusive_views(index) ? Access::Discard : Access::Write);
  }
  for (uint32_t index = 0; index < callee_.params.size(); ++index) {
    Argument& argument = arguments_[index];
    if (argument.is_value()) argument.value = frame_.convert(argument.value, callee_.params[index].type);
  }
}

/// If the callee only throws an argument's exclusive views away, the views made through them can live on.
bool Call::needs_exclusive_views(uint32_t argument) {
  if (frame_.slots_of(arguments_[argument].place.type).empty()) return false;
  auto is_needed = [&](PathId path) {
    if (path == PathId::None || paths_.origin(path) != core::Body::param(argument)) return false;
    PathId first = paths_[path].root;
    while (paths_[paths_[first].parent].parent != PathId::None) first = paths_[first].parent;
    return root(first).kind.is_exclusive();
  };
  auto is_output = [&](const Output& output) { return is_needed(output.loan); };
  return llvm::any_of(summary_.uses, is_needed) || llvm::any_of(summary_.shares, is_needed) ||
         llvm::any_of(summary_.on_return, is_output) || llvm::any_of(summary_.on_unwind, is_output);
}

void Call::do_effects(List<PathId> paths, Claim effect) {
  for (const PathId path : paths) {
    const Root base = root(paths_[path].root);
    arguments_[base.argument].is_touched |= !arguments_[base.argument].is_value();
    if (base.written == NameId::None) continue;
    claim(effect, path);
    arguments_.touch(base.argument, written(base.written, path),
                     effect == Claim::Read ? Access::Read : Access::Write);
  }
}

void Call::record_effects(List<PathId> paths, Claim effect) {
  for (const PathId path : paths) {
    claim(effect, path);
    const Root base = bound(paths_[path].root);
    auto record = [&](LoansId homes, Claim how) {
      for (const NameId name : frame_.loans[homes]) {
        if (frame_.names[name].is_outside && frame_.names[name].is_home())
          frame_.record(extend(name, path), how);
      }
    };
    record(base.writable, effect);
    if (base.loans != base.writable) record(base.loans, Claim::Read);
  }
}

Call::Root Call::root(PathId path) {
  if (const auto known = roots_.find(path); known != roots_.end()) return known->second;
  const Root described = describe_root(path);
  return roots_[path] = described;
}

Call::Root Call::describe_root(PathId path) {
  const Part part = paths_[path].part;
  if (part.kind == PartKind::Local) {
    const Argument& argument = arguments_[part.first - 1];
    const bool is_written = !argument.is_value() && !argument.place.is_detached;
    return {callee_.params[part.first - 1].type, part.first - 1,
            is_written ? argument.place.written : NameId::None};
  }
  const Root holder = root(paths_[path].parent);
  const bool is_entry = part.kind == PartKind::Entry;
  const ViewKind kind = is_entry ? frame_.slots_of(holder.type)[part.first].kind : ViewKind(part.first);
  Root result{.argument = holder.argument, .kind = kind};
  if (kind.is_pinned()) return result;
  result.type = frame_.program.types[kind.view()].element;
  if (kind.is_exclusive() && holder.written != NameId::None) {
    result.written =
        is_entry ? written_behind(holder, part.first) : frame_.names.child(holder.written, {PartKind::Any});
  }
  return result;
}

NameId Call::written_behind(const Root& holder, uint32_t slot) {
  const SlotPath way = frame_.shapes.path_to(holder.type, slot);
  NameId name = holder.written;
  TypeId type = holder.type;
  for (const core::Step& step : way.steps) {
    name = frame_.names.child(name, part_of(step, frame_.program.types[type]));
    type = frame_.program.step_type(type, step);
  }
  if (way.is_folded) name = frame_.names.child(name, {PartKind::Any});
  return frame_.names.child(name, {PartKind::Through});
}

NameId Call::written(NameId base, PathId path) {
  const Path link = paths_[path];
  return link.part.is_root() ? base : frame_.names.child(written(base, link.parent), link.part);
}

NameId Call::extend(NameId base, PathId path) {
  const Path link = paths_[path];
  return link.part.is_root() ? base : frame_.names.extend(extend(base, link.parent), link.part);
}

/// The root with its loans, until another root is asked for.
const Call::Root& Call::bound(PathId path) {
  const Root described = root(path);
  const Path link = paths_[path];
  if (link.part.kind == PartKind::Beyond) find_beyond(link.parent);
  if (const Root& known = roots_[path]; known.loans != LoansId::None) return known;
  LoansId found = LoansId::Empty;
  if (link.part.kind == PartKind::Local) {
    const NameList& names = arguments_[described.argument].place.names;
    found = names.size() == 1 ? frame_.loans.of(names.front()) : frame_.loans.of(names);
  } else if (link.part.kind == PartKind::Entry) {
    found = held_in(link.parent, link.part.first);
  }
  Root& known = roots_[path];
  known.loans = known.writable = found;
  return known;
}

LoansId Call::held_in(PathId path, uint32_t slot) {
  const Root holder = root(path);
  const Argument& argument = arguments_[holder.argument];
  if (paths_[path].part.kind == PartKind::Local && argument.is_value())
    return frame_.slot_of(argument.value, slot);
  const LoansId homes = loans_of(path);
  return frame_.loans.is_ended(homes) ? homes : frame_.held(frame_.loans[homes], holder.type, slot);
}

/// Whether the callee reads or writes that slot of a root. A contract speaks for any body.
bool Call::gets_at(PathId root, TypeId type, uint32_t slot) const {
  auto has_slot = [&](PathId effect) {
    return paths_[effect].root == root && is_under(frame_, type, paths_.steps(effect), slot);
  };
  return !callee_.contracts.empty() || llvm::any_of(summary_.reads, has_slot) ||
         llvm::any_of(summary_.writes, has_slot);
}

/// Binds the Beyond roots of the last Entry root of a chain, by following each view that the callee gets at.
void Call::find_beyond(PathId last) {
  if (llvm::is_contained(searched_, last)) return;
  searched_.push_back(last);
  frame_.is_type_dependent = true;
  using Visit = std::tuple<PathId, NameId, unsigned>;
  llvm::DenseSet<Visit> seen;
  llvm::SmallVector<Visit> pending;
  auto reach = [&](PathId path, LoansId targets, bool is_writable) {
    for (const NameId name : frame_.loans[targets]) {
      if (frame_.names[name].is_home() && seen.insert({path, name, is_writable}).second)
        pending.emplace_back(path, name, is_writable);
    }
  };
  reach(last, loans_of(last), true);
  while (!pending.empty()) {
    const auto [path, home, is_writable] = pending.pop_back_val();
    const TypeId type = root(path).type;
    for (const auto [index, slot] : llvm::enumerate(frame_.slots_of(type))) {
      if (!gets_at(path, type, index)) continue;
      const PathId next = paths_.child(last, {PartKind::Beyond, slot.kind.bits()});
      const LoansId found = frame_.held(home, type, index);
      const bool stays_writable = is_writable != 0 && slot.kind.is_exclusive();
      Root beyond = bound(next);
      beyond.loans = frame_.loans.unite(beyond.loans, found);
      if (stays_writable) beyond.writable = frame_.loans.unite(beyond.writable, found);
      roots_[next] = beyond;
      if (!slot.kind.is_pinned()) reach(next, found, stays_writable);
    }
  }
}

/// What a loan of the summary stands for in a slot of that kind.
LoansId Call::rename(PathId loan, ViewKind held) {
  claim(Claim::Loan, loan);
  if (loan == PathId::Ended) return frame_.ended(LoansId::Empty, NameId::None, NameId::None);
  const PathId base = paths_[loan].root;
  const PartKind kind = paths_[base].part.kind;
  if (kind == PartKind::Raw)
    return frame_.mark_made(frame_.loans.of(frame_.names.special(PartKind::Raw)), NameId::None);
  LoansId renamed = held.is_exclusive() && !held.is_pinned() ? bound(base).writable : loans_of(base);
  if (loan != base) {
    NameList extended;
    for (const NameId name : frame_.loans[renamed]) extended.push_back(extend(name, loan));
    renamed = frame_.loans.of(std::move(extended));
  }
  if (frame_.trace == nullptr || kind != PartKind::Local) return renamed;
  return frame_.mark_made(renamed, written(arguments_[root(base).argument].place.written, loan));
}

Call::Changes Call::changes(List<Output> outputs) {
  Changes all;
  for (const Output& output : outputs) {
    if (all.empty() || all.back().root != output.root || all.back().slot != output.slot) {
      all.push_back({output.root, output.slot});
      if (!is_result(output.root)) loans_of(output.root);
    }
    if (output.loan == PathId::None) continue;
    if (output.loan == PathId::Kept) {
      // The callee's own views may have gone from any of the root's homes to any other.
      all.back().loans = frame_.loans.unite(all.back().loans, held_in(output.root, output.slot));
      continue;
    }
    const TypeId holder = is_result(output.root) ? callee_.result : root(output.root).type;
    const LoansId gained = rename(output.loan, frame_.slots_of(holder)[output.slot].kind);
    all.back().loans = frame_.loans.unite(all.back().loans, gained);
    if (frame_.loans.is_ended(gained) && output.loan != PathId::Ended && !is_result(output.root) &&
        is_users(*frame_.function) && arguments_[root(paths_[output.loan].root).argument].is_value()) {
      frame_.report({.kind = ProblemKind::Stored, .loans = gained});
    }
  }
  return all;
}

void Call::apply(const Changes& changes) {
  for (const Change& change : changes) {
    if (is_result(change.root)) continue;
    const Root target = root(change.root);
    frame_.add(frame_.loans[target.writable], target.type, change.slot, change.loans);
  }
}

State Call::unwound() {
  const State before = frame_.state;
  apply(on_unwind_);
  return std::exchange(frame_.state, before);
}

void Call::for_each_used(llvm::function_ref<void(ViewKind, LoansId)> visit) {
  for (const PathId used : summary_.uses) visit(root(used).kind, loans_of(used));
}

Value Call::finish(bool only_adds) {
  const Value result = frame_.new_value(callee_.result);
  for (const Change& change : on_return_) {
    if (is_result(change.root)) {
      frame_.slot_of(result, change.slot) = change.loans;
    } else if (!only_adds) {
      const Root target = root(change.root);
      frame_.clear(frame_.loans[target.writable], target.type, change.slot);
    }
  }
  apply(on_return_);
  return result;
}

}  // namespace tenure::ownership
