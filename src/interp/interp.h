#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "core/program.h"

/// The checking interpreter of Core. docs/interpreter.md says what it checks.
namespace tenure::interp {

struct Options {
  /// As in C, the first is the program's name.
  std::vector<std::string> arguments;
  /// Picks the schedule of threads.
  uint64_t seed = 0;
  /// If not 0, a panic starts at this point, counting from 1, of those where one could.
  uint64_t panic_at = 0;
  /// If not 0, the run stops after this many instructions.
  uint64_t step_limit = 0;
};

struct Outcome {
  /// What the process should exit with.
  int status = 0;
  /// Why the machine stopped, if the program did not end by itself. The caller prints it.
  std::optional<Diagnostic> report;
  /// How many points the run passed that `panic_at` could name.
  uint64_t panic_points = 0;
};

/// The status of a run that has a report.
inline constexpr int kStoppedStatus = 70;

/// Makes the globals in `startup` order, then calls `entry`. Standard output is flushed on return.
Outcome run(const core::Program& program, const Sources& sources, const Options& options);

struct Evaluation {
  enum class Kind : uint8_t {
    Plain,     ///< `value` is the result
    NotPlain,  ///< the result owns memory or holds an address, so it has to be made at run time
    Failed,    ///< it panicked, did I/O or ran too long, which is reported
  };
  Kind kind = Kind::Failed;
  core::ConstantId value = core::ConstantId::None;
};

/// Called once before a function first runs, and may add to the program. It gives the function its finished
/// body, or returns false if it has reported why it cannot.
using Prepare = std::function<bool(core::FunctionId)>;

/// Calls `function`, which has no parameters, within a step limit and without I/O. A `const` that it views is
/// evaluated on the way. Errors have the code `const-failed`, and name `where` if they have no better place.
Evaluation evaluate(core::Program& program, const Sources& sources, core::FunctionId function, Span where,
                    Diagnostics& diagnostics, const Prepare& prepare = {});

}  // namespace tenure::interp
