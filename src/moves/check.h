#pragma once

#include "moves/absence.h"

namespace tenure::moves {

/// A `drop` as lowering wrote it, with what is present when it is reached.
struct DropSite {
  Point point;
  Row row;
};

/// Walks the reachable code once and reports what breaks the rules of its stage.
/// Returns the drops to be placed, each block's together and in order.
std::vector<DropSite> check_body(PresenceFlow& flow, Errors& errors);

}  // namespace tenure::moves
