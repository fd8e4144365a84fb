#pragma once

#include <string>
#include <vector>

#include "core/program.h"
#include "ownership/summary.h"

/// Hands Core to the proved checker. docs/proof.md says what that establishes.
namespace tenure::verify {

/// A function that the entry or a global leads to.
struct Reached {
  core::FunctionId function;
  /// The first place that names it. There is no caller for the entry and the initializers.
  uint32_t caller = kNoId;
  Span called_at;
};

struct Encoding {
  /// As `proof/Tenure/Read.lean` reads them.
  std::string bytes;
  /// In the checker's order.
  std::vector<Reached> functions;
  /// What this program adds to the list of things that are taken on trust.
  std::vector<std::string> trusted;
};

/// Writes down all that the program's entry and globals reach, with its summaries. The functions in
/// `also` count as reached.
Encoding encode(const core::Program& program, const ownership::Summaries& summaries,
                List<core::FunctionId> also = {});

}  // namespace tenure::verify
