#pragma once

#include <string>

#include "world.h"

namespace tenure::generate {

/// What became of a program.
struct Verdict {
  enum class Kind : uint8_t {
    Unmovable,  ///< the move check refuses it
    Refused,    ///< the view check refuses it
    Clean,
    Barren,  ///< it is accepted and safe, but never ends, or does little but panic
    Faulty,  ///< it is accepted, and the interpreter stops it
  };

  Kind kind;
  /// For a refused or faulty one.
  std::string reason;
  uint32_t runs = 0;
};

/// The entry of a generated program exits with how many of its rounds panicked.
inline constexpr int kRounds = 3;

/// Checks the views of a program and, if they are accepted, runs it: once as it is, then with a panic
/// injected at each of up to `injections` points.
Verdict try_program(const World& world, uint32_t injections);

}  // namespace tenure::generate
