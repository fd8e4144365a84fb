#include "trial.h"

#include "base/text.h"
#include "core/well_formed.h"
#include "interp/interp.h"
#include "ownership/check.h"

namespace tenure::generate {
namespace {

constexpr uint64_t kStepLimit = 20'000;

std::string reason(const Diagnostic& error) { return concat(error.code, ": ", error.message); }

}  // namespace

Verdict try_program(const World& world, uint32_t injections) {
  Diagnostics diagnostics;
  if (!core::check_well_formed(world.program, diagnostics))
    return {Verdict::Kind::Faulty, reason(diagnostics.all().front())};
  ownership::check(world.program, diagnostics);
  if (diagnostics.has_errors()) return {Verdict::Kind::Refused, reason(diagnostics.all().front())};

  Verdict verdict{Verdict::Kind::Clean};
  auto run = [&](uint64_t panic_at) {
    const interp::Outcome outcome =
        interp::run(world.program, world.sources, {.panic_at = panic_at, .step_limit = kStepLimit});
    ++verdict.runs;
    if (outcome.report && outcome.report->code != "step-limit") {
      verdict.kind = Verdict::Kind::Faulty;
      verdict.reason =
          concat(reason(*outcome.report), panic_at == 0 ? "" : concat(", with a panic at point ", panic_at));
    } else if (panic_at == 0 && outcome.status >= kRounds) {
      verdict.kind = Verdict::Kind::Barren;
    }
    return outcome.panic_points;
  };
  const uint64_t points = run(0);
  const uint64_t stride = points / std::max(injections, 1U) + 1;
  for (uint64_t point = 1 + points % stride;
       injections != 0 && point <= points && verdict.kind == Verdict::Kind::Clean; point += stride)
    run(point);
  return verdict;
}

}  // namespace tenure::generate
