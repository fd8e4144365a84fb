#pragma once

#include "base/diagnostic.h"
#include "core/program.h"
#include "ownership/summary.h"

namespace tenure::ownership {

/// Infers a summary for every function and reports each misuse of a view, by the rules of docs/views.md.
/// Requires a well-formed program whose drops are placed. The result refers to `program`.
Summaries check(const core::Program& program, Diagnostics& diagnostics);

}  // namespace tenure::ownership
