#include "sema/check/obligations.h"

#include <llvm/ADT/STLExtras.h>

namespace tenure::sema {

void Obligations::add(const Predicate& goal) {
  ready_.push_back(entries_.size());
  entries_.push_back({goal, State::Ready});
}

void Obligations::add(List<Predicate> goals) {
  for (const Predicate& goal : goals) add(goal);
}

void Obligations::wake_changed() {
  for (; changes_seen_ < inference_.change_count(); ++changes_seen_) {
    auto waiting = waiters_.find(inference_.changed_variable(changes_seen_));
    if (waiting == waiters_.end()) continue;
    for (const uint32_t index : waiting->second) {
      if (entries_[index].state != State::Waiting) continue;
      entries_[index].state = State::Ready;
      ready_.push_back(index);
    }
    waiters_.erase(waiting);
  }
}

void Obligations::settle() {
  for (wake_changed(); !ready_.empty(); wake_changed()) {
    for (const uint32_t index : std::exchange(ready_, {})) attempt(index);
  }
}

void Obligations::retry_all() {
  for (uint32_t index = 0; index < entries_.size(); ++index) {
    if (entries_[index].state == State::Waiting) attempt(index);
  }
  settle();
}

void Obligations::attempt(uint32_t index) {
  const Predicate goal = entries_[index].goal;
  Predicates nested;
  const Answer answer = solver_.solve(goal, nested);
  entries_[index].state = answer == Answer::Maybe ? State::Waiting : State::Done;
  if (answer == Answer::Yes) return add(nested);
  if (answer == Answer::Maybe) {
    for (Ty argument : goal.args) wait_for_variables(argument, index);
    return;
  }
  if (std::exchange(last_reported_, goal.span) != goal.span)
    report_unmet(context_, inference_, solver_, goal);
  // Whatever depends on it is no news.
  inference_.unify(context_.types.tuple(goal.args), context_.types.error());
  if (goal.value != nullptr) inference_.unify(goal.value, context_.types.error());
}

void Obligations::wait_for_variables(Ty type, uint32_t index) {
  type = inference_.shallow(type);
  if (type->is(TypeKind::Variable)) waiters_[type->value].push_back(index);
  if (!type->has(Type::HasVariable)) return;
  for (Ty part : type->args) wait_for_variables(part, index);
}

Predicates Obligations::waiting_for(Ty variable) const {
  Predicates goals;
  if (auto waiting = waiters_.find(variable->value); waiting != waiters_.end()) {
    for (const uint32_t index : waiting->second) {
      if (entries_[index].state == State::Waiting) goals.push_back(entries_[index].goal);
    }
  }
  return goals;
}

const Predicate* Obligations::first_open() const {
  auto open = llvm::find_if(entries_, [](const Entry& entry) { return entry.state != State::Done; });
  return open == entries_.end() ? nullptr : &open->goal;
}

}  // namespace tenure::sema
