#pragma once

#include <string>
#include <vector>

#include "base/source.h"
#include "core/program.h"
#include "ownership/history.h"

namespace tenure::tools {

/// Something that happens to a variable, or to a part of it, when nothing panics.
struct Moment {
  enum class Kind : uint8_t { Used, Assigned, Viewed, Moved, MaybeDestroyed, Destroyed };

  Kind kind;
  Span span;
  core::LocalId variable;
  std::string place;
};

/// As in "`text` is moved".
std::string describe(const Moment& moment);

/// The moments of a function's named variables, in the order of the source. They have no views among them.
std::vector<Moment> moments_of(const core::Program& program, const core::Function& function);

/// Where views of named variables are made, by `&` or by a call.
std::vector<Moment> views_made(const ownership::History& history);

/// The named places that a variable may view at some time.
std::vector<std::string> viewed_by(const ownership::History& history, core::LocalId variable);

}  // namespace tenure::tools
