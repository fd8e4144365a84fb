#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <vector>

#include "interp/code.h"
#include "runtime/panic.h"
#include "runtime/threads.h"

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

enum class ThreadState : uint8_t { Runnable, Parked, Sleeping, Joining, InHost, Ended };

/// How long the scheduler waits for a host function before it looks for other work.
inline constexpr std::chrono::milliseconds kHostPatience{2};

/// The functions of runtime/threads.h.
enum class ThreadService : uint8_t {
  None,
  Id,
  Newest,
  HasEnded,
  Yield,
  Sleep,
  CoreCount,
  Park,
  ParkOnLock,
  Wake,
  ReadingBegin,
  ReadingEnd,
};

struct Pool {
  /// The regions that got memory from it, each with the generation that it had then.
  std::vector<std::pair<Region*, uint32_t>> regions;
  bool is_paused = false;
};

struct Thread {
  /// As the program knows it.
  uint32_t id = 1;
  /// Its place in the race detector's clocks, which a later thread may get.
  uint32_t number = 0;
  uint32_t newest_child = 0;

  ThreadState state = ThreadState::Runnable;
  const uint64_t* word = nullptr;
  /// If it waits for a lock.
  const uint64_t* holder = nullptr;
  /// Orders those that are parked.
  uint64_t parking = 0;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// An instruction that waits runs again afterwards, and then finds this.
  std::optional<runtime::Waking> waking;
  Thread* joiner = nullptr;
  /// Of a host function that is waiting on a real thread.
  std::future<Uint128> host_answer;
  std::vector<const uint64_t*> reading;

  /// While it is not the running thread.
  const Instruction* next = nullptr;
  runtime::PanicState panic;

  std::vector<Frame> frames;
  std::vector<Held> held;
  std::vector<Pool> pools;
  size_t stack_size = 0;
  /// The result of the call at the bottom, or null after a panic.
  Region* result = nullptr;
  /// How many frames lie beneath that call.
  size_t floor = 0;
};

/// Frees all that a panic state holds.
void forget_panics(runtime::PanicState& state);

}  // namespace tenure::interp
