#include <llvm/ADT/STLExtras.h>

#include "ownership/assumptions.h"

namespace tenure::ownership {
namespace {

/// What a `from` clause lets a result hold: anything within these names.
class Bound {
 public:
  Bound(Frame& frame, const core::Contract& contract) : frame_(frame) {
    const State at_exit = std::exchange(frame.state, State::Empty);
    for (const core::ContractSource& source : contract.sources) add(source);
    frame.state = at_exit;
  }

  [[nodiscard]] bool allows(NameId loan) const {
    return llvm::any_of(all_, [&](NameId allowed) { return frame_.names.is_within(loan, allowed); });
  }

  /// An exclusive view cannot point to what is only lent, and must not end when that is read.
  LoansId loans(ViewKind kind) { return frame_.loans.of(kind.is_exclusive() ? writable_ : all_); }

 private:
  void add(const core::ContractSource& source) {
    const Place place = frame_.find(core::Body::param(source.param), source.steps);
    const bool is_writable = frame_.function->params[source.param].mode != Mode::Lent && !place.is_detached;
    for (const NameId name : place.names) {
      if (!source.only_held && frame_.names[name].is_outside) add(whole_around(name), is_writable);
    }
    for (const Reached& reached : reachable_from(frame_, place, is_writable))
      add(reached.root, reached.is_writable);
  }

  void add(NameId name, bool is_writable) {
    const core::TypeId type = frame_.names[frame_.names[name].closed].type;
    NameList added{frame_.names.child(name, {PartKind::Any})};
    if (type != core::TypeId::None &&
        llvm::any_of(frame_.slots_of(type), [](const Slot& slot) { return slot.kind.is_exclusive(); })) {
      added.push_back(frame_.names.child(added.front(), {PartKind::Through}));
    }
    llvm::append_range(all_, added);
    if (is_writable) llvm::append_range(writable_, added);
  }

  /// A field of a value that is one place stands for all of that value.
  [[nodiscard]] NameId whole_around(NameId name) const {
    NameId whole = name;
    for (NameId outer = frame_.names[name].closed; frame_.names[outer].depth != 0;) {
      outer = frame_.names[outer].parent;
      if (frame_.shapes[frame_.names[outer].type].is_one_place) whole = outer;
    }
    return whole;
  }

  Frame& frame_;
  NameList all_;
  NameList writable_;
};

void check_against(Frame& frame, Value result, const core::Contract& contract) {
  const Bound bound(frame, contract);
  for (uint32_t slot = 0; slot < frame.slots_of(result.type).size(); ++slot) {
    const LoansId views = frame.slot_of(result, slot);
    for (const NameId loan : frame.loans[views]) {
      if (!frame.names[loan].is_outside || bound.allows(loan)) continue;
      frame.report({.kind = ProblemKind::BrokenContract,
                    .loans = views,
                    .loan = loan,
                    .other = {.span = contract.span}});
    }
  }
}

}  // namespace

void pin_to_contracts(Frame& frame, Value result) {
  for (const core::Contract* contract : frame.function->contracts) check_against(frame, result, *contract);
  const core::Contract& seen = *frame.function->contracts.front();
  Bound bound(frame, seen);
  frame.doing(Action::Return, seen.span);
  if (frame.trace != nullptr)
    std::erase_if(frame.trace->witnesses,
                  [](const auto& entry) { return entry.first.second == Claim::Loan; });
  const List<Slot> slots = frame.slots_of(result.type);
  for (uint32_t slot = 0; slot < slots.size(); ++slot) {
    LoansId& views = frame.slot_of(result, slot);
    if (!frame.loans.is_ended(views)) views = frame.mark_made(bound.loans(slots[slot].kind), NameId::None);
  }
}

}  // namespace tenure::ownership
