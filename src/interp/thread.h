#pragma once

#include <vector>

#include "interp/code.h"
#include "runtime/panic.h"

namespace tenure::interp {

struct Frame {
  Code* code;
  Region* region;
  /// The instruction in progress, while the frame is not the running one.
  const Instruction* at = nullptr;
  /// How many views the thread held when the frame began, its arguments' included.
  size_t held = 0;
  /// The nearest call in the user's code.
  Span blame;
};

/// A view that a place was found by, kept for as long as the place is in use.
struct Held {
  View* view;
  /// A handle on the way that other views cover. They end when the place is really touched, since lending a
  /// place to a function that ignores it ends nothing.
  const uint8_t* handle;
  uint32_t previous;
};

struct Thread {
  uint32_t number = 0;
  std::vector<Frame> frames;
  std::vector<Held> held;
  /// Of its frames. Glue does not count, since dropping a deep value never overflows the stack.
  size_t stack_size = 0;
  /// The result of the call at the bottom, or null after a panic.
  Region* result = nullptr;
  /// How many frames lie beneath that call.
  size_t floor = 0;
};

/// Frees all that a panic state holds.
void forget_panics(runtime::PanicState& state);

}  // namespace tenure::interp
