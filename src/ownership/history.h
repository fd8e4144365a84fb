#pragma once

#include <llvm/ADT/DenseMap.h>

#include <memory>
#include <string>

#include "base/diagnostic.h"
#include "ownership/analysis.h"

namespace tenure::ownership {

/// A function analysed a second time, with a trace of why its views end and its summary is what it is.
class History {
 public:
  History(const core::Program& program, Summaries& summaries, core::FunctionId function);

  [[nodiscard]] const Frame& frame() const { return analysis_.frame(); }
  [[nodiscard]] const core::Function& function() const { return *frame().function; }
  [[nodiscard]] List<Problem> problems() const { return trace_.problems; }
  /// Each `&` and each call that makes a view of a place.
  [[nodiscard]] std::vector<Event> makings() const;
  /// All that each named variable holds at some time.
  [[nodiscard]] LoansId held_by(core::LocalId variable) const { return trace_.held.lookup(variable); }
  [[nodiscard]] const Mark& mark(NameId name) const { return trace_.marks[frame().names[name].part.first]; }
  /// Of the reasons for which a view has ended, the best to tell. Null if it has not.
  [[nodiscard]] const Mark* ending(LoansId view) const;
  /// Where a view was made that has the loan, or else any of its makings. Null if it came from the caller.
  [[nodiscard]] const Event* making(LoansId view, NameId loan) const;
  [[nodiscard]] const Mark* passed_on() const { return ending(trace_.passed_on); }
  /// What the function does to earn an entry of its summary. Null if only an assumption says so.
  [[nodiscard]] const Event* witness(PathId path, Claim claim) const;
  /// Whether only a panic leads to the event.
  [[nodiscard]] bool is_unwinding(const Event& event) const {
    return !is_normal_.empty() && !is_normal_[index_of(event.block)];
  }

  /// The place in backticks, or `otherwise` if it has no name.
  [[nodiscard]] std::string quote(NameId name, std::string_view otherwise) const;
  [[nodiscard]] std::string quote(PathId path, std::string_view otherwise) const;

 private:
  Trace trace_;
  Analysis analysis_;
  std::vector<bool> is_normal_;
};

/// Makes each function's history when it is first asked for, and follows reasons from one into the next.
class Histories {
 public:
  Histories(const core::Program& program, Summaries& summaries) : program_(program), summaries_(summaries) {}

  const History& operator[](core::FunctionId function);
  /// If the event happens in a callee, labels the lines of the user's that it leads through.
  void label_callees(const Event& event, Diagnostic& diagnostic);
  /// "`name`", or words for a function without a useful one.
  [[nodiscard]] std::string quote(core::FunctionId function) const;

 private:
  void label_conversion(const core::Function& dispatch, const Event& call, Diagnostic& diagnostic) const;
  [[nodiscard]] std::string deed(const History& history, const Event& asked, const Event& done) const;

  const core::Program& program_;
  Summaries& summaries_;
  llvm::DenseMap<core::FunctionId, std::unique_ptr<History>> histories_;
};

}  // namespace tenure::ownership
