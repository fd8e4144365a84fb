#pragma once

#include "ownership/transfer.h"

namespace tenure::ownership {

/// Analyses functions one at a time, against the summaries that their callees have so far.
class Analysis {
 public:
  Analysis(const core::Program& program, Summaries& summaries, Trace* trace = nullptr)
      : frame_(program, summaries, trace), transfer_(frame_) {}

  /// A function that `starts_thread` counts as using all that the thread's handle must hold.
  Summary run(core::FunctionId function, bool starts_thread = false);
  /// As the last run left it.
  [[nodiscard]] const Frame& frame() const { return frame_; }

 private:
  void use_views_in(Value value);
  void use_job();
  void summarize_claims(Summary& summary);
  [[nodiscard]] bool is_covered(NameId name, Claim claim) const;
  Value leaving_result();
  void output_result(Value result, std::vector<Output>& outputs);
  void output_changes(bool is_return, std::vector<Output>& outputs);
  LoansId without_locals(LoansId views, Key key);
  void output(NameId root, uint32_t slot, LoansId views, std::vector<Output>& outputs);
  void refuse_raw(LoansId views);

  Frame frame_;
  Transfer transfer_;
};

/// A summary that holds wherever either does.
Summary join(const Summary& a, const Summary& b, const Paths& paths);

}  // namespace tenure::ownership
