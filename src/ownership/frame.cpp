// Accesses, and the marks that explain what they ended.

#include "ownership/frame.h"

#include <llvm/ADT/STLExtras.h>

namespace tenure::ownership {

Frame::Frame(const core::Program& program, Summaries& summaries, Trace* trace)
    : program(program),
      summaries(summaries),
      shapes(summaries.shapes),
      trace(trace),
      names(program, shapes),
      loans(names),
      states(loans) {}

void Frame::reset(core::FunctionId id) {
  function = &program.functions[id];
  names.reset(*function);
  loans.reset();
  states.reset();
  state = State::Empty;
  now = {.span = function->span};
  has_problem = is_type_dependent = false;
  values_.clear();
  last_uses_.reset();
  claims_.clear();
  claimed_.clear();
  spellings_.clear();
}

void Frame::start(core::BlockId block, uint32_t position) {
  values_.clear();
  now.block = block;
  now.position = position;
}

void Frame::access(const Place& place, Access how) {
  now.place = place.written;
  if (!place.is_detached) end_conflicts(place.written, how);
  check_guards(place);
  for (const NameId name : place.names) record(name, how == Access::Read ? Claim::Read : Claim::Write);
}

void Frame::read_shell(Place place) {
  place.written = names.child(place.written, {PartKind::Cell});
  for (NameId& name : place.names) name = names.extend(name, {PartKind::Cell});
  access(place, Access::Read);
}

void Frame::end_conflicts(NameId written, Access how) {
  rewrite_all(names[written].root, how == Access::Read ? Key::kExclusive : 0,
              [&](Key key, LoansId view) { return after_access(view, key, written, how); });
}

void Frame::rewrite_all(NameId root, uint32_t flags, States::Rewrite change) {
  if (states.may_have_root(state, root)) state = states.rewrite(state, flags, root, change);
  for (Carried& value : values_) {
    const Key key{(value.kind.is_exclusive() ? Key::kExclusive : 0) |
                  (value.kind.is_pinned() ? Key::kPinned : 0)};
    if ((key.bits & flags) == flags && loans.roots(value.loans).contains(root))
      value.loans = change(key, value.loans);
  }
}

LoansId Frame::after_access(LoansId view, Key key, NameId written, Access how) {
  const bool spares_routes = how == Access::Discard && !key.has(Key::kVariant);
  for (const NameId loan : loans[view]) {
    if (!names.overlap(loan, written) || (spares_routes && names.is_route_within(loan, written))) continue;
    return end_slot(key, view, loan, written);
  }
  return spares_routes && !names[written].has_element ? without_routes(view, written) : view;
}

/// A pinned slot is emptied instead. If it were ended, a recursive call would hand that back, and hide the
/// very loan that is the error.
LoansId Frame::end_slot(Key key, LoansId view, NameId loan, NameId place) {
  const LoansId marks = ended(view, loan, place);
  if (!key.has(Key::kPinned)) return marks;
  report({.kind = ProblemKind::Pinned, .loans = marks});
  return LoansId::Empty;
}

LoansId Frame::without_routes(LoansId view, NameId place) {
  auto is_gone = [&](NameId loan) { return names.is_route_within(loan, place); };
  if (llvm::none_of(loans[view], is_gone)) return view;
  NameList rest(loans[view]);
  llvm::erase_if(rest, is_gone);
  return loans.of(std::move(rest));
}

/// The views at an exact home have been overwritten, by way of another name for it.
void Frame::delete_routes(NameId home) {
  auto change = [&](Key key, LoansId view) {
    return key.has(Key::kVariant) ? view : without_routes(view, home);
  };
  if (names.is_local(names[home].root)) return rewrite_all(names[home].root, 0, change);
  // States keep no index of outside roots.
  states.for_each(state, 0,
                  [&](Key key, LoansId view) { state = states.put(state, key, change(key, view)); });
  for (Carried& value : values_) value.loans = without_routes(value.loans, home);
}

void Frame::record(NameId name, Claim claim) {
  if (!names[name].is_outside || names[name].is_route()) return;
  name = names[name].closed;
  if (index_of(name) >= claims_.size()) claims_.resize(names.size());
  if (claims_[name] == 0) claimed_.push_back(name);
  claims_[name] |= 1 << index_of(claim);
  if (trace != nullptr) trace->witness(names.path_of(name, summaries.paths), claim, now);
}

void Frame::follow(LoansId view) {
  if (loans.is_ended(view)) return report({.kind = ProblemKind::Followed, .loans = view});
  for (const NameId loan : loans[view]) {
    const NameId root = names[loan].root;
    if (names[root].is_entry()) record(root, Claim::Use);
  }
}

void Frame::share(LoansId view) {
  if (loans.is_ended(view)) return report({.kind = ProblemKind::Followed, .loans = view});
  for (const NameId loan : loans[view]) {
    const NameId root = names[loan].root;
    if (names[root].is_entry()) {
      record(root, Claim::Share);
    } else if (!names[root].is_mark()) {
      return report({.kind = ProblemKind::Shared, .loans = view, .loan = loan});
    }
  }
}

void Frame::report(Problem problem) {
  has_problem = true;
  if (trace == nullptr) return;
  problem.event = now;
  trace->problems.push_back(problem);
}

LoansId Frame::mark_made(LoansId view, NameId place) {
  if (trace == nullptr || loans.is_ended(view)) return view;
  Event event = now;
  event.place = place;
  for (const NameId loan : loans[view]) {
    if (names[loan].is_outside) trace->witness(names.path_of(loan, summaries.paths), Claim::Loan, event);
  }
  return loans.unite(view, loans.of(names.special(PartKind::Made, trace->number({event}))));
}

LoansId Frame::ended(LoansId view, NameId loan, NameId place) {
  if (trace == nullptr) return loans.of(names.special(PartKind::Ended));
  Mark mark{now, making(view, loan), loan};
  mark.event.place = place;
  return loans.of(names.special(PartKind::Ended, trace->number(mark)));
}

NameId Frame::making(LoansId view, NameId loan) const {
  NameId first = NameId::None;
  for (const NameId name : loans[view]) {
    if (names[name].part.kind != PartKind::Made) continue;
    const NameId place = trace->marks[names[name].part.first].event.place;
    if (place != NameId::None && loan != NameId::None && names.overlap(place, loan)) return name;
    if (first == NameId::None) first = name;
  }
  return first;
}

}  // namespace tenure::ownership
