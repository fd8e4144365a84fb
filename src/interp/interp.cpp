#include "interp/interp.h"

#include <llvm/Support/SaveAndRestore.h>

#include <utility>

#include "base/text.h"
#include "interp/machine.h"
#include "runtime/host.h"
#include "runtime/process.h"

namespace tenure::interp {
namespace {

constexpr uint64_t kConstantStepLimit = 100'000'000;
constexpr const char* kGarbled = "a pointer is made of plain bytes, or a part of one is read or overwritten";

/// Gives a machine a clean panic state, and leaves none of its own behind, however it stops.
class FreshPanicState {
 public:
  FreshPanicState() : outer_(std::exchange(runtime::panic_state(), {})) {}
  FreshPanicState(const FreshPanicState&) = delete;
  FreshPanicState& operator=(const FreshPanicState&) = delete;
  ~FreshPanicState() {
    forget_panics(runtime::panic_state());
    runtime::panic_state() = outer_;
  }

 private:
  runtime::PanicState outer_;
};

int run_program(Machine& machine, const core::Program& program) {
  bool has_started = true;
  for (const core::GlobalId global : program.startup)
    has_started = has_started && machine.make_global(global);
  const Region* status = has_started ? machine.call_root(program.entry) : nullptr;
  if (status == nullptr) tn_panic_report();
  machine.check_leaks();
  return status == nullptr ? runtime::kPanicStatus : status->cells().get<int32_t>();
}

void report_failure(Diagnostics& diagnostics, Span where, std::string_view reason, List<Label> labels) {
  const bool has_place = !labels.empty() && labels[0].span.is_known();
  Diagnostic& error = diagnostics.error("const-failed", has_place ? labels[0].span : where,
                                        concat("this constant cannot be evaluated: ", reason));
  if (has_place && where.is_known() && where != labels[0].span) error.label(where, "the constant");
}

}  // namespace

Outcome run(const core::Program& program, const Sources& sources, const Options& options) {
  const FreshPanicState panic_state;
  std::vector<const char*> arguments;
  arguments.reserve(options.arguments.size());
  for (const std::string& argument : options.arguments) arguments.push_back(argument.c_str());
  const llvm::SaveAndRestore outer(runtime::arguments,
                                   {static_cast<int>(arguments.size()), arguments.data()});
  Machine machine(program, sources, options, nullptr);
  Outcome outcome;
  try {
    outcome.status = run_program(machine, program);
  } catch (const Garbled&) {
    outcome = {.status = kStoppedStatus, .report = machine.report("bad-pointer", kGarbled)};
  } catch (Stopped& stopped) {
    outcome = {.status = kStoppedStatus, .report = std::move(stopped.report)};
  }
  if (runtime::flush_output != nullptr) runtime::flush_output();
  outcome.panic_points = machine.panic_points();
  return outcome;
}

Evaluation evaluate(core::Program& program, const Sources& sources, core::FunctionId function, Span where,
                    Diagnostics& diagnostics, const Prepare& prepare) {
  const FreshPanicState panic_state;
  const Options options{.step_limit = kConstantStepLimit};
  Machine machine(program, sources, options, &prepare);
  try {
    if (const Region* result = machine.call_root(function)) {
      const core::ConstantId value =
          machine.to_constant(program, result->cells(), program.functions[function].result);
      return {value == core::ConstantId::None ? Evaluation::Kind::NotPlain : Evaluation::Kind::Plain, value};
    }
    const runtime::PanicState& panic = runtime::panic_state();
    report_failure(diagnostics, where, concat("it panics: ", std::string_view(panic.message, panic.length)),
                   Label{machine.panic_span()});
  } catch (const Garbled&) {
    report_failure(diagnostics, where, kGarbled, machine.report("bad-pointer", {}).labels);
  } catch (const Stopped& stopped) {
    if (stopped.report) report_failure(diagnostics, where, stopped.report->message, stopped.report->labels);
  }
  return {};
}

}  // namespace tenure::interp
