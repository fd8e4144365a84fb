#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/program.h"
#include "driver/loader.h"
#include "driver/tests.h"
#include "lower/lower.h"
#include "ownership/summary.h"

/// From source text to checked Core. It reads only through `Files` and prints nothing.
namespace tenure::driver {

enum class Entry : uint8_t {
  Optional,  ///< `main`, if there is one
  Main,
  Tests,  ///< a harness that runs one of `tests()`
};

class Compilation;

struct Request {
  Packages packages;
  Entry entry = Entry::Optional;
  /// Checks every function of `std`, not only those that the program reaches.
  bool checks_library = false;
  /// Has the compiler check its own output.
  bool checks_core = false;
  /// Only the diagnostics are wanted, so `program` may lack the bodies of library functions.
  bool wants_only_verdict = false;
  /// Keeps `Sema::mentions`, for an editor.
  bool keeps_mentions = false;
  /// If set, it is told of each stage as it starts.
  std::function<void(std::string_view)> on_stage;
  /// If set, it is called once the modules are loaded, and may have a part of the program checked first.
  std::function<void(Compilation&)> after_loading;
  /// If set, it is asked before each later stage whether to give up.
  std::function<bool()> is_unwanted;
};

class Compilation {
 public:
  /// Runs the whole pipeline. After an error it goes on with what is sound, to find the others.
  Compilation(Files& files, Request request);

  [[nodiscard]] bool is_accepted() const { return !diagnostics_.has_errors(); }
  [[nodiscard]] bool was_given_up() const { return was_given_up_; }
  [[nodiscard]] const Sources& sources() const { return sources_; }
  [[nodiscard]] const Diagnostics& diagnostics() const { return diagnostics_; }
  [[nodiscard]] const core::Program& program() const { return program_; }
  /// Null if errors stopped the pipeline before them.
  [[nodiscard]] const ownership::Summaries* summaries() const { return summaries_ ? &*summaries_ : nullptr; }
  /// The user's functions and globals that have no errors in their names and types.
  [[nodiscard]] List<const sema::Body*> bodies() const { return bodies_; }
  [[nodiscard]] const std::vector<Test>& tests() const { return tests_; }
  sema::Sema& sema() { return sema_; }

  /// For `after_loading`. Lowers these bodies and all that they reach, which the pipeline then need not do,
  /// and checks their views and sets `summaries` unless that makes more than `limit` functions. False if it
  /// did not.
  bool check_views_early(List<const sema::Body*> bodies, size_t limit, Diagnostics& errors);

 private:
  // Each stage says whether the next may run.
  bool load();
  bool check_types();
  bool choose_entry();
  bool lower();
  bool check_core();
  bool check_ownership();
  bool evaluate_constants();

  void check_views(Diagnostics& errors);
  std::optional<sema::Evaluated> evaluate_early(const sema::Callee& constant);
  [[nodiscard]] bool is_in_doubt() const;

  Request request_;
  Sources sources_;
  Diagnostics diagnostics_;
  Loader loader_;
  sema::Sema sema_;
  core::Program program_;
  lower::Lowering lowering_;

  bool has_stand_ins_ = request_.wants_only_verdict;
  bool was_given_up_ = false;
  const SourceFile* root_ = nullptr;
  std::vector<const sema::Body*> bodies_;
  std::vector<Test> tests_;
  const sema::Function* entry_ = nullptr;
  std::optional<ownership::Summaries> summaries_;
};

}  // namespace tenure::driver
