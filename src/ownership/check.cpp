// Infers summaries from the leaves of the call graph up.

#include "ownership/check.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include <deque>

#include "base/components.h"
#include "ownership/analysis.h"
#include "ownership/call_graph.h"
#include "ownership/report.h"

namespace tenure::ownership {
namespace {

using core::FunctionId;

/// Looks things up by a list of numbers.
class WordIndex {
 public:
  void start() { words_.clear(); }
  template <typename... Words>
  void add(Words... words) {
    (words_.push_back(index_of(words)), ...);
  }
  /// None if the words added since `start` are new.
  [[nodiscard]] SummaryId find() const { return index_.lookup_or(words_, SummaryId::None); }
  void insert(SummaryId summary) { index_[arena_.copy(words_)] = summary; }

 private:
  std::vector<uint32_t> words_;
  llvm::DenseMap<List<uint32_t>, SummaryId> index_;
  Arena arena_;
};

class Inference {
 public:
  Inference(const core::Program& program, Summaries& summaries)
      : program_(program),
        summaries_(summaries),
        graph_(program),
        analysis_(program, summaries),
        reporter_(program, summaries) {}

  void run(Diagnostics& diagnostics) {
    for_each_component<FunctionId>(
        program_.functions.size(),
        [&](FunctionId function, std::vector<FunctionId>& out) {
          llvm::copy_if(graph_.callees(function), std::back_inserter(out),
                        [](FunctionId callee) { return callee != FunctionId::None; });
        },
        [&](List<FunctionId> functions, bool is_cycle) {
          is_cycle ? solve_cycle(functions) : solve(functions.front());
        });
    reporter_.finish(diagnostics);
  }

 private:
  void solve(FunctionId id) {
    const core::Function& function = program_.functions[id];
    const bool may_share = function.kind == core::FunctionKind::Defined && function.contracts.empty();
    if (may_share) {
      describe_instance(id);
      if (const SummaryId shared = instances_.find(); shared != SummaryId::None) {
        summaries_.ids[id] = shared;
        return;
      }
    }
    Summary summary = analysis_.run(id, graph_.starts_thread(id));
    const Frame& frame = analysis_.frame();
    settle(id, std::move(summary), frame.has_problem && reporter_.examine(id));
    if (may_share && !frame.has_problem && !frame.is_type_dependent) instances_.insert(summaries_.ids[id]);
  }

  /// Spells all that the analysis of a function depends on.
  void describe_instance(FunctionId id) {
    const core::Function& function = program_.functions[id];
    const auto body = reinterpret_cast<uintptr_t>(function.body);
    instances_.start();
    instances_.add(body, body >> 32, is_users(function), graph_.starts_thread(id),
                   summaries_.shapes[function.result].sharing_class);
    for (const core::Param& param : function.params) instances_.add(param.mode);
    for (const core::TypeId type : function.types) instances_.add(summaries_.shapes[type].sharing_class);
    for (const FunctionId callee : graph_.callees(id)) {
      instances_.add(callee == FunctionId::None ? SummaryId::None : summaries_.ids[callee]);
    }
  }

  /// Grows the summaries of functions that call each other, from nothing, until they hold.
  void solve_cycle(List<FunctionId> functions) {
    struct Member {
      std::vector<FunctionId> callers;
      bool is_pending = true;
      bool has_problem = false;
    };
    llvm::DenseMap<FunctionId, Member> members;
    for (const FunctionId function : functions) members[function];
    for (const FunctionId function : functions) {
      for (const FunctionId callee : graph_.callees(function)) {
        if (callee != FunctionId::None && members.contains(callee))
          members[callee].callers.push_back(function);
      }
    }
    std::deque<FunctionId> pending(functions.rbegin(), functions.rend());
    auto grow = [&](FunctionId function, const Summary& more) {
      const SummaryId grown = intern(join(summaries_[function], more, summaries_.paths));
      if (std::exchange(summaries_.ids[function], grown) == grown) return;
      for (const FunctionId caller : members[function].callers) {
        if (!std::exchange(members[caller].is_pending, true)) pending.push_back(caller);
      }
    };
    while (!pending.empty()) {
      for (; !pending.empty(); pending.pop_front()) {
        const FunctionId function = pending.front();
        const Summary found = analysis_.run(function, graph_.starts_thread(function));
        members[function].is_pending = false;
        members[function].has_problem = analysis_.frame().has_problem;
        grow(function, found);
      }
      // The code after a call that never returns is checked too.
      for (const FunctionId function : functions) {
        if (!summaries_[function].can_return) grow(function, {.can_return = true});
      }
    }
    for (const FunctionId function : functions) {
      members[function].has_problem = members[function].has_problem && reporter_.examine(function);
    }
    for (const FunctionId function : functions)
      settle(function, summaries_[function], members[function].has_problem);
  }

  /// Gives a function the summary that its callers see.
  void settle(FunctionId function, Summary summary, bool is_refused) {
    // Every branch counts as possible, so the code after a call that never returns is checked too.
    summary.can_return = true;
    if (is_refused) {
      // The error is reported here, and not again at each caller.
      for (std::vector<Output>* outputs : {&summary.on_return, &summary.on_unwind}) {
        for (Output& output : *outputs) {
          if (output.loan != PathId::None && summaries_.paths[output.loan].part.kind == PartKind::Raw)
            output.loan = PathId::None;
          if (output.loan == PathId::Ended) output.loan = PathId::None;
        }
        llvm::sort(*outputs);
      }
    }
    summaries_.ids[function] = intern(std::move(summary));
  }

  SummaryId intern(Summary summary) {
    if (summary == summaries_.distinct.front()) return SummaryId::Empty;
    distinct_.start();
    distinct_.add(summary.can_return);
    for (const std::vector<PathId>* list :
         {&summary.reads, &summary.writes, &summary.uses, &summary.shares}) {
      distinct_.add(list->size());
      for (const PathId path : *list) distinct_.add(path);
    }
    for (const std::vector<Output>* list : {&summary.on_return, &summary.on_unwind}) {
      distinct_.add(list->size());
      for (const Output& output : *list) distinct_.add(output.root, output.slot, output.loan);
    }
    if (const SummaryId known = distinct_.find(); known != SummaryId::None) return known;
    const auto id = static_cast<SummaryId>(summaries_.distinct.size());
    summaries_.distinct.push_back(std::move(summary));
    distinct_.insert(id);
    return id;
  }

  const core::Program& program_;
  Summaries& summaries_;
  CallGraph graph_;
  Analysis analysis_;
  Reporter reporter_;
  WordIndex instances_;
  WordIndex distinct_;
};

}  // namespace

Summaries check(const core::Program& program, Diagnostics& diagnostics) {
  Summaries summaries(program);
  Inference(program, summaries).run(diagnostics);
  return summaries;
}

}  // namespace tenure::ownership
