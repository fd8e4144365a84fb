#pragma once

#include <llvm/Support/Error.h>

#include "n0/program.h"

namespace tenure::n0 {

/// A value laid out flat: a word for each scalar and for each Sum's constructor, and for each Array its start
/// and length among `elements`.
struct Values {
  std::vector<uint64_t> words;
  std::vector<uint64_t> elements;
};

struct Budget {
  uint64_t steps;
  uint32_t depth;
};

enum class Ending : uint8_t {
  Return,
  Overflow,
  Bounds,
  Unhandled,
  OutOfSteps,
  TooDeep,
  RegionReopened,
  RegionClosed
};

struct Outcome {
  Ending ending;
  uint64_t steps;
  /// For Unhandled, the operation's signature.
  TypeId signature = TypeId::None;
  /// The result, or the operation's arguments. Arrays in them refer to the input's elements.
  std::vector<uint64_t> words;
  bool operator==(const Outcome&) const = default;
};

enum class Engine : uint8_t { Fastest, Interpreter, Debug, Release };

/// Runs a verified program on arguments of its entry's types. Every engine gives the same outcome.
/// Fails only if the machine does, as when no temporary file can be made.
llvm::Expected<Outcome> run(const Program& program, const Values& arguments, Budget budget, Engine engine);

}  // namespace tenure::n0
