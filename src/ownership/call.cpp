#include "ownership/call.h"

#include <llvm/ADT/STLExtras.h>

namespace tenure::ownership {

using core::TypeId;

/// The first of the slots of a type that overlap one of its parts, and how many there are.
static std::pair<uint32_t, uint32_t> slots_under(const Frame& frame, TypeId type, List<Part> parts) {
  uint32_t first = 0;
  for (const Part part : parts) {
    if (frame.shapes[type].is_folded || part.kind > PartKind::Element) break;
    const core::Step step = step_of(part);
    first += frame.shapes.offset_of(type, step);
    type = frame.program.step_type(type, step);
  }
  return {first, frame.slots_of(type).size()};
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
  for (const PathId written : summary_.writes) {
    stir(written, on_return_, true);
    stir(written, on_unwind_, false);
  }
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
    for (const NameId name : frame_.loans[loans_of(paths_[path].root)]) {
      if (frame_.names[name].is_outside && frame_.names[name].is_home())
        frame_.record(extend(name, path), effect);
    }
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

LoansId Call::loans_of(PathId path) {
  const Root described = root(path);
  if (described.loans != LoansId::None) return described.loans;
  const Path link = paths_[path];
  LoansId found = LoansId::Empty;
  if (link.part.kind == PartKind::Local) {
    const NameList& names = arguments_[described.argument].place.names;
    found = names.size() == 1 ? frame_.loans.of(names.front()) : frame_.loans.of(names);
  } else if (link.part.kind == PartKind::Entry) {
    found = held_in(link.parent, link.part.first);
  } else {
    find_beyond(link.parent);
    found = beyond_.lookup({link.parent, link.part.first});
  }
  return roots_[path].loans = found;
}

LoansId Call::held_in(PathId path, uint32_t slot) {
  const Root holder = root(path);
  const Argument& argument = arguments_[holder.argument];
  if (paths_[path].part.kind == PartKind::Local && argument.is_value())
    return frame_.slot_of(argument.value, slot);
  const LoansId homes = loans_of(path);
  return frame_.loans.is_ended(homes) ? homes : frame_.held(frame_.loans[homes], holder.type, slot);
}

void Call::find_beyond(PathId path) {
  constexpr uint32_t kSearched = kNoId - 2;
  if (!beyond_.try_emplace({path, kSearched}).second) return;
  frame_.is_type_dependent = true;
  frame_.for_each_beyond(loans_of(path), root(path).kind, /*only_exclusive=*/false,
                         [&](ViewKind kind, LoansId views) {
                           LoansId& all = beyond_[{path, kind.bits()}];
                           all = frame_.loans.unite(all, views);
                         });
}

LoansId Call::rename(PathId loan) {
  claim(Claim::Loan, loan);
  if (loan == PathId::Ended) return frame_.ended(LoansId::Empty, NameId::None, NameId::None);
  const PathId base = paths_[loan].root;
  const PartKind kind = paths_[base].part.kind;
  if (kind == PartKind::Raw)
    return frame_.mark_made(frame_.loans.of(frame_.names.special(PartKind::Raw)), NameId::None);
  LoansId renamed = loans_of(base);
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
    all.back().is_kept |= output.loan == PathId::Kept;
    if (output.loan == PathId::None || output.loan == PathId::Kept) continue;
    const LoansId gained = rename(output.loan);
    all.back().loans = frame_.loans.unite(all.back().loans, gained);
    if (frame_.loans.is_ended(gained) && output.loan != PathId::Ended && !is_result(output.root) &&
        is_users(*frame_.function) && arguments_[root(paths_[output.loan].root).argument].is_value()) {
      frame_.report({.kind = ProblemKind::Stored, .loans = gained});
    }
  }
  return all;
}

/// A slot that the callee may write and yet keeps counts as taken out and put back, at any of its homes.
void Call::stir(PathId written, Changes& changes, bool is_return) {
  const PathId base = paths_[written].root;
  const TypeId type = root(base).type;
  if (type == TypeId::None || frame_.slots_of(type).empty() ||
      frame_.is_one_home(frame_.loans[loans_of(base)], type))
    return;
  // A chain, or the values behind a dyn, may well mix the caller's places with locals, whose views must stay
  // apart.
  auto is_home = [&](NameId name) { return frame_.names[name].is_home(); };
  const bool is_dyn = frame_.program.types[type].kind == core::TypeKind::Dyn;
  if (paths_[base].part.kind == PartKind::Beyond ||
      (is_dyn && llvm::count_if(frame_.loans[loans_of(base)], is_home) > 1))
    return;
  const auto [first, count] = slots_under(frame_, type, paths_.steps(written));
  for (uint32_t slot = first; slot < first + count; ++slot) {
    auto replaces = [&](const Change& change) {
      return change.root == base && change.slot == slot && !change.is_kept;
    };
    if (!is_return || llvm::none_of(changes, replaces))
      changes.push_back({base, slot, held_in(base, slot), true});
  }
}

void Call::apply(const Changes& changes) {
  for (const Change& change : changes) {
    if (is_result(change.root)) continue;
    const Root target = root(change.root);
    frame_.add(frame_.loans[target.loans], target.type, change.slot, change.loans);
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
    } else if (!change.is_kept && !only_adds) {
      const Root target = root(change.root);
      frame_.clear(frame_.loans[target.loans], target.type, change.slot);
    }
  }
  apply(on_return_);
  return result;
}

}  // namespace tenure::ownership
