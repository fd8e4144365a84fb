#include "ownership/report.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

#include "base/text.h"
#include "ownership/messages.h"

namespace tenure::ownership {

using core::FunctionId;

bool Reporter::examine(FunctionId id) {
  const History& history = histories_[id];
  const size_t before = findings_.size();
  // The solver meets each problem on each of its sweeps.
  std::set<std::tuple<core::BlockId, uint32_t, ProblemKind, const Mark*, NameId>> seen;
  for (const Problem& problem : history.problems()) {
    const Mark* ending = history.ending(problem.loans);
    if (!seen.insert({problem.event.block, problem.event.position, problem.kind, ending, problem.loan})
             .second)
      continue;
    std::optional<Message> message = word(problem, history, histories_);
    if (!message) continue;
    const bool is_instance = history.function().requested_by != FunctionId::None;
    const unsigned rank = (is_instance ? 2 : 0) + (history.is_unwinding(problem.event) ? 1 : 0);
    Finding finding{std::move(message->diagnostic)};
    if (!history.function().is_library)
      finding.causes = {message->cause, finding.diagnostic.labels.front().span};
    blame_user(history.function(), finding);
    findings_.emplace(rank, std::move(finding));
  }
  return findings_.size() != before;
}

/// Moves an error in an instance of generic code to the line that asked for the instance.
void Reporter::blame_user(const core::Function& function, Finding& finding) const {
  const core::Function* asked = &function;
  while (asked->requested_by != FunctionId::None &&
         program_.functions[asked->requested_by].requested_by != FunctionId::None) {
    asked = &program_.functions[asked->requested_by];
  }
  std::vector<Label>& labels = finding.diagnostic.labels;
  if (asked->requested_by != FunctionId::None && asked->requested_at.is_known()) {
    labels.insert(labels.begin(),
                  {asked->requested_at,
                   concat("`", asked->name, "` cannot work with the views that it is given here")});
  }
  finding.causes.push_back(labels.front().span);
}

void Reporter::finish(Diagnostics& diagnostics) {
  llvm::DenseSet<std::pair<uint32_t, uint32_t>> told;
  std::multimap<uint32_t, Diagnostic> by_position;
  for (auto& [rank, finding] : findings_) {
    auto is_told = [&](Span cause) { return cause.is_known() && told.contains({cause.begin, cause.end}); };
    const uint32_t position = finding.diagnostic.labels.front().span.begin;
    if (llvm::none_of(finding.causes, is_told)) by_position.emplace(position, std::move(finding.diagnostic));
    for (const Span cause : finding.causes) told.insert({cause.begin, cause.end});
  }
  for (auto& [position, error] : by_position) {
    Diagnostic& added = diagnostics.error(error.code, {}, {});
    added = std::move(error);
  }
}

}  // namespace tenure::ownership
