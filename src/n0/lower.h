#pragma once

#include "n0/run.h"

namespace tenure::n0 {

/// A whole Core program in its text form, with its drops not yet placed, that runs a verified program and
/// writes to `fd` as little-endian words: the Ending; for Unhandled the signature; the Outcome's words; the
/// unused steps.
std::string lower(const Program& program, const Values& arguments, Budget budget, int fd);

}  // namespace tenure::n0
