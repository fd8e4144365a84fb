#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "interp/machine.h"

namespace tenure::interp {
namespace {

constexpr uint64_t kLongestTurn = 1 << 16;

}  // namespace

void forget_panics(runtime::PanicState& state) {
  for (runtime::PanicState* level = &state; level != nullptr;) {
    std::free(level->message);
    std::free(level->place);
    runtime::PanicState* done = std::exchange(level, level->outer);
    if (done != &state) std::free(done);
  }
}

void Machine::end_turn() {
  fuel_ = kLongestTurn;
  if (const uint64_t limit = options_.step_limit; limit != 0) {
    if (steps_ == limit) stop("step-limit", concat("it is still running after ", limit, " steps"));
    fuel_ = std::min(fuel_, limit - steps_);
  }
  steps_ += fuel_;
}

}  // namespace tenure::interp
