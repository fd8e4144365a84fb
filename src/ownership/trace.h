#pragma once

#include <llvm/ADT/DenseMap.h>

#include <map>
#include <tuple>
#include <vector>

#include "ownership/loans.h"

namespace tenure::ownership {

enum class Action : uint8_t {
  Read,
  Change,
  Move,
  Assign,
  View,
  ViewExclusively,
  Drop,
  End,
  Call,

  Return
};

/// What a function may owe to an entry of its summary.
enum class Claim : uint8_t { Read, Write, Use, Share, Loan };

/// Something that a function does, in enough detail to tell the user.
struct Event {
  Action action = Action::Read;
  Span span;
  core::BlockId block = core::BlockId::Entry;
  /// The instruction's position in the block.
  uint32_t position = 0;
  /// The place as written, if there is one.
  NameId place = NameId::None;
  /// If it happens in a callee: the entry of its summary that says so.
  core::FunctionId callee = core::FunctionId::None;
  Claim claim = Claim::Read;
  PathId path = PathId::None;

  [[nodiscard]] bool is_same_instruction(const Event& other) const {
    return block == other.block && position == other.position;
  }
};

/// What a Made or an Ended mark among a slot's loans says.
struct Mark {
  /// The making of the view, or what ended it.
  Event event;
  /// For an Ended mark: the Made mark and the loan that the event hit, where they are known.
  NameId made = NameId::None;
  NameId loan = NameId::None;
};

enum class ProblemKind : uint8_t {
  Followed,        ///< an ended view is followed, here or by a callee
  Stored,          ///< an ended view is put in a named place
  Returned,        ///< the result holds an ended view
  LeftBehind,      ///< a caller's slot holds an ended view
  Pinned,          ///< a view that a thread uses ends
  UnknownVariant,  ///< a payload's variant is not known
  Overlap,         ///< `event` and `other` conflict
  Shared,          ///< `loan` is put in a share
  RawEscapes,      ///< a view made from a raw pointer leaves the function
  BrokenContract,  ///< the result holds `loan`, against the contract at `other`
};

struct Problem {
  ProblemKind kind;
  Event event;
  /// The Ended marks of the view, or else its loans with their Made marks.
  LoansId loans = LoansId::Empty;
  NameId loan = NameId::None;
  Event other;
};

/// The history of a function's views. Only a function with a problem to explain is analysed with one.
struct Trace {
  /// Numbers marks, so that the same one is made each time round a loop.
  uint32_t number(const Mark& mark) {
    const Event& event = mark.event;
    const auto [entry, is_new] = numbers.try_emplace(
        {event.block, event.position, event.action, event.place, event.callee, mark.made, mark.loan},
        marks.size());
    if (is_new) marks.push_back(mark);
    return entry->second;
  }

  /// Keeps the first witness, but prefers one that needs no further callee to explain it.
  void witness(PathId path, Claim claim, const Event& event) {
    const auto [entry, is_new] = witnesses.try_emplace({path, claim}, event);
    if (entry->second.callee != core::FunctionId::None && event.callee == core::FunctionId::None)
      entry->second = event;
  }

  std::vector<Mark> marks;
  std::map<std::tuple<core::BlockId, uint32_t, Action, NameId, core::FunctionId, NameId, NameId>, uint32_t>
      numbers;
  std::map<std::pair<PathId, Claim>, Event> witnesses;
  std::vector<Problem> problems;
  /// The loans that each local is ever given.
  llvm::DenseMap<core::LocalId, LoansId> held;
  /// The Ended marks in the function's outputs.
  LoansId passed_on = LoansId::Empty;
};

}  // namespace tenure::ownership
