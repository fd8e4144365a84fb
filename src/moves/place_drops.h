#pragma once

#include "moves/check.h"

namespace tenure::moves {

/// Rewrites each drop to destroy just what is present: deletes it, keeps it, guards it, or splits it by part.
/// Requires that `body` is the one that `flow` describes, and that it passed the check.
void place_drops(const PresenceFlow& flow, List<DropSite> sites, core::Body& body);

}  // namespace tenure::moves
