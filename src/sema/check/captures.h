#pragma once

#include "sema/check/builder.h"

namespace tenure::sema {

/// Decides what a closure captures and how, and rewrites its body to use the captures.
/// Requires: its types are resolved, and the closures inside it have been analysed.
void find_captures(Context& context, Builder& build, const Env* env, ClosureExpr& made);

}  // namespace tenure::sema
