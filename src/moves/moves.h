#pragma once

#include "base/diagnostic.h"
#include "core/program.h"

namespace tenure::moves {

/// As the `index` of a `drop` that is not yet placed: the binding is `nodrop`, so it must have gone by now.
inline constexpr uint32_t kMustBeConsumed = 1;

/// Checks the moves and the mutability of a freshly lowered body, then places its drops and tidies it.
/// Returns false, and leaves the body unplaced, if it reported an error.
///
/// `function` is the identity instance of `body`. Its callees are not looked at. Requires that:
/// - each `drop` names an owned place outside any value with a destructor, and means "whatever is present";
/// - each `drop` has a panic block, unless its type needs no glue;
/// - a binding in a loop has its `end` before it is bound again;
/// - an Opaque type that is not Copy has `needs_drop` and `needs_glue`.
///
/// Ensures that the body passes `check_placed`. It gains no locals and no type slots, but a `drop` may now
/// name a part of what it named before, whose type then needs its glue.
bool check_and_place(const core::Program& program, const core::Function& function, core::Body& body,
                     Diagnostics& diagnostics);

/// Checks that a well-formed function with a body keeps Core's rules for presence, writability and leaks,
/// taking each `drop` as written. Returns false if it reported an error.
bool check_placed(const core::Program& program, const core::Function& function, Diagnostics& diagnostics);

}  // namespace tenure::moves
