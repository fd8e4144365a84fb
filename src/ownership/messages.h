#pragma once

#include <optional>

#include "ownership/history.h"

namespace tenure::ownership {

struct Message {
  Diagnostic diagnostic;
  /// Where the view was made that the problem is about.
  Span cause;
};

/// Says where the view was made, what ended it, where it was used and what cures that. Gives nothing for an
/// ended view that may be left to the caller.
std::optional<Message> word(const Problem& problem, const History& history, Histories& histories);

}  // namespace tenure::ownership
