// The language's promise: the interpreter finds no fault in an accepted program without `unsafe`.

#include <llvm/ADT/STLExtras.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/text.h"
#include "fuzz.h"
#include "interp/interp.h"
#include "one_file.h"

namespace tenure {
namespace {

constexpr uint64_t kStepLimit = 300'000;
constexpr unsigned kMostSeconds = 2;
constexpr int kPanicStatus = 101;

/// A mutant may print, but must not touch files, processes or the network.
bool reaches_the_world(const core::Function& function) {
  struct Service {
    std::string_view effect, name;
  };
  constexpr Service kServices[] = {
#define HOST(effect, result, name, parameters) {#effect, #name},
#include "runtime/host.def"
  };
  constexpr std::string_view kHarmless[] = {"tn_print", "tn_eprint", "tn_flush_output", "tn_panic_report",
                                            "tn_unique_number"};
  if (function.kind != core::FunctionKind::Host) return function.kind == core::FunctionKind::Foreign;
  const std::string_view name = function.name.text();
  return !llvm::is_contained(kHarmless, name) && llvm::any_of(kServices, [&](const Service& service) {
    return name == service.name && (service.effect == "Io" || service.effect == "Waits");
  });
}

/// Gives how many points the run passed at which a panic could start, or 0 if it was cut short.
uint64_t run_clean(const driver::Compilation& compilation, const interp::Options& options) {
  const interp::Outcome outcome = interp::run(compilation.program(), compilation.sources(), options);
  if (!outcome.report) return outcome.panic_points;
  const std::string_view code = outcome.report->code;
  // A panic may be injected where none can start, into the code that hands a thread's own panic over.
  require(code == "step-limit" || code == "limit" || (options.panic_at != 0 && code == "unchecked-panic"),
          concat("with a panic at point ", options.panic_at, ": ",
                 render_text(*outcome.report, compilation.sources(), Colour::Off)));
  return 0;
}

/// A run that is cut short leaves the runtime in no state for another, so each program has a process.
[[noreturn]] void run_in_child(const driver::Compilation& compilation, uint64_t seed) {
  std::signal(SIGALRM, SIG_DFL);
  alarm(kMostSeconds);
  require(std::freopen("/dev/null", "w", stdout) != nullptr, "the output can be discarded");
  const uint64_t points = run_clean(compilation, {.seed = seed, .step_limit = kStepLimit});
  if (points != 0) run_clean(compilation, {.panic_at = 1 + seed % points, .step_limit = kStepLimit});
  std::_Exit(0);
}

}  // namespace

void fuzz(const std::string& input) {
  if (input.find("unsafe") != std::string::npos) return;
  OneFile files(input);
  const driver::Compilation compilation(
      files, {.packages = {{"", {OneFile::kPath}}}, .entry = driver::Entry::Main, .checks_core = true});
  if (!compilation.is_accepted() || llvm::any_of(compilation.program().functions, reaches_the_world)) return;

  const pid_t child = fork();
  if (child == 0) run_in_child(compilation, std::hash<std::string>()(input));
  int status = 0;
  while (waitpid(child, &status, 0) == -1) require(errno == EINTR, "the child can be waited for");
  // Running out of stack or memory ends a process as a panic does.
  const bool is_clean = WIFEXITED(status) ? llvm::is_contained({0, kPanicStatus}, WEXITSTATUS(status))
                                          : WTERMSIG(status) == SIGALRM;
  require(is_clean, "an accepted program runs clean");
}

}  // namespace tenure
