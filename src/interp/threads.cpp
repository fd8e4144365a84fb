// Threads take turns on the interpreter's own, in an order and at lengths that the seed picks.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/ErrorHandling.h>

#include <cstdlib>
#include <thread>
#include <utility>

#include "base/text.h"
#include "interp/machine.h"

namespace tenure::interp {
namespace {

using runtime::Waking;
using Time = std::chrono::steady_clock;

constexpr uint64_t kLoneTurn = 1 << 16;
/// A turn among several threads is up to 2 to a random power below this long.
constexpr uint64_t kTurnPowers = 12;
/// What a program is told, so that its run does not depend on the machine.
constexpr uint64_t kCoreCount = 4;

void wake_up(Thread& thread, Waking waking) {
  thread.state = ThreadState::Runnable;
  thread.waking = waking;
  thread.deadline.reset();
}

uint64_t load_word(const uint64_t* word) {
  uint64_t value = 0;
  std::memcpy(&value, static_cast<const void*>(word), sizeof value);
  return value;
}

/// Gives the time at which to look at the thread again, if it still waits for the clock or the world.
std::optional<Time::time_point> wake_if_due(Thread& thread) {
  if (thread.deadline && *thread.deadline <= Time::now()) wake_up(thread, Waking::TimedOut);
  if (thread.state != ThreadState::InHost) return thread.deadline;
  if (thread.host_answer.wait_for(Time::duration::zero()) != std::future_status::ready)
    return Time::now() + kHostPatience;
  thread.state = ThreadState::Runnable;
  return std::nullopt;
}

Time::time_point after(uint64_t nanoseconds) {
  return Time::now() + std::chrono::nanoseconds(std::min<uint64_t>(nanoseconds, INT64_MAX / 2));
}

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
  Thread& next = next_thread();
  fuel_ = threads_.size() == 1 ? kLoneTurn : 1 + random_() % (uint64_t{1} << random_() % kTurnPowers);
  if (const uint64_t limit = options_.step_limit; limit != 0) {
    if (steps_ == limit) stop("step-limit", concat("it is still running after ", limit, " steps"));
    fuel_ = std::min(fuel_, limit - steps_);
  }
  steps_ += fuel_;
  if (&next != thread_) switch_to(next);
}

Thread& Machine::next_thread() {
  while (true) {
    llvm::SmallVector<Thread*, 16> runnable;
    std::optional<Time::time_point> earliest;
    for (const auto& thread : threads_) {
      if (const auto time = wake_if_due(*thread)) earliest = std::min(*time, earliest.value_or(*time));
      if (thread->state == ThreadState::Runnable) runnable.push_back(thread.get());
    }
    if (!runnable.empty()) return *runnable[random_() % runnable.size()];
    if (earliest) {
      std::this_thread::sleep_until(*earliest);
      continue;
    }
    auto is_parked = [](const auto& thread) { return thread->state == ThreadState::Parked; };
    if (llvm::none_of(threads_, is_parked)) stop("deadlock", "threads wait for each other to end");
    for (const auto& thread : llvm::make_filter_range(threads_, is_parked))
      wake_up(*thread, Waking::Deadlock);
  }
}

void Machine::switch_to(Thread& thread) {
  thread_->next = next_;
  thread_->panic = std::exchange(runtime::panic_state(), std::exchange(thread.panic, {}));
  thread_ = &thread;
  code_ = thread.frames.back().code;
  frame_ = thread.frames.back().region;
  now_ = next_ = thread.next;
}

/// Ends the turn after this instruction.
void Machine::cut_turn() {
  steps_ -= fuel_ - 1;
  fuel_ = 1;
}

/// Schedules differ most usefully where threads meet.
void Machine::maybe_cut_turn() {
  if (threads_.size() > 1 && random_() % 4 == 0) cut_turn();
}

void Machine::wait(ThreadState state) {
  thread_->state = state;
  next_ = now_;
  cut_turn();
}

Thread* Machine::find_thread(uint64_t id) {
  const auto found = llvm::find_if(threads_, [&](const auto& thread) { return thread->id == id; });
  return found == threads_.end() ? nullptr : found->get();
}

bool Machine::spawn() {
  if (prepare_ != nullptr) stop("unsupported", "it starts a thread");
  const Frame frame = new_frame(code_of(static_cast<core::FunctionId>(now_->index)));
  take(operand(0), frame.region->cells() + frame.code->offsets[1]);

  if (spare_thread_numbers_.empty()) spare_thread_numbers_.push_back(threads_.size());
  Thread& child = *threads_.emplace_back(std::make_unique<Thread>());
  child.id = thread_->newest_child = ++last_thread_id_;
  child.number = spare_thread_numbers_.back();
  spare_thread_numbers_.pop_back();
  child.frames.push_back(frame);
  child.stack_size = frame.code->stack_cost();
  child.next = frame.code->instructions.data();
  races_.order(thread_->number, child.number);
  cut_turn();

  Region& handle = allocate(RegionKind::Heap, 0);
  return give(Handle{&handle, handle.generation, child.id}, Mark::Owner);
}

void Machine::end_thread() {
  if (thread_->result == nullptr)
    stop("unchecked-panic", "a panic leaves the function that a thread started with");
  let_go(0);
  thread_->state = ThreadState::Ended;
  // Whoever finds one of its locks abandoned comes after it.
  races_.release(thread_->number, &threads_);
  if (thread_->joiner != nullptr) thread_->joiner->state = ThreadState::Runnable;
  for (const auto& waiter : threads_) {
    if (waiter->state != ThreadState::Parked || waiter->holder == nullptr) continue;
    if (load_word(waiter->holder) == thread_->id) wake_up(*waiter, Waking::Woken);
  }
  cut_turn();
}

bool Machine::join() {
  const auto handle = peek<Handle>(operand(0));
  Region& region = region_of(handle);
  Thread& child = *find_thread(handle.member);
  if (child.state != ThreadState::Ended) {
    child.joiner = thread_;
    wait(ThreadState::Joining);
    return true;
  }
  races_.order(child.number, thread_->number);
  take(operand(0), scratch(sizeof handle));
  free_region(region);
  const auto result = child.result->cells().get<Handle>();
  free_region(*child.result);
  forget_panics(child.panic);
  spare_thread_numbers_.push_back(child.number);
  llvm::erase_if(threads_, [&](const auto& thread) { return thread.get() == &child; });
  return give(result, Mark::Owner);
}

/// Gives nothing if the thread has to wait first.
std::optional<uint64_t> Machine::call_thread_service(ThreadService service, List<Uint128> words) {
  if (const auto waking = std::exchange(thread_->waking, std::nullopt)) return index_of(*waking);
  auto word = [&](size_t index = 0) {
    return reinterpret_cast<const uint64_t*>(static_cast<uintptr_t>(words[index]));
  };
  switch (service) {
    case ThreadService::Id: return thread_->id;
    case ThreadService::Newest: return thread_->newest_child;
    case ThreadService::HasEnded: return has_ended(words[0]);
    case ThreadService::Yield: cut_turn(); return 0;
    case ThreadService::Sleep:
      if (runtime::flush_output != nullptr) runtime::flush_output();
      thread_->deadline = after(words[0]);
      wait(ThreadState::Sleeping);
      return std::nullopt;
    case ThreadService::CoreCount: return kCoreCount;
    case ThreadService::Park: return park(word(), words[1], words[2], nullptr);
    case ThreadService::ParkOnLock: return park(word(), 1, runtime::kNoTimeout, word(1));
    case ThreadService::Wake: wake(word(), words[1]); return 0;
    case ThreadService::ReadingBegin:
      if (llvm::is_contained(thread_->reading, word())) return 0;
      thread_->reading.push_back(word());
      return 1;
    case ThreadService::ReadingEnd: llvm::erase(thread_->reading, word()); return 0;
    case ThreadService::None: break;
  }
  llvm_unreachable("every service is handled");
}

bool Machine::has_ended(uint64_t id) {
  const Thread* thread = find_thread(id);
  if (thread != nullptr && thread->state != ThreadState::Ended) return false;
  races_.acquire(thread_->number, &threads_);
  return true;
}

std::optional<uint64_t> Machine::park(const uint64_t* word, uint64_t expected, uint64_t nanoseconds,
                                      const uint64_t* holder) {
  if (load_word(word) != expected) return index_of(Waking::Woken);
  if (holder != nullptr && load_word(holder) == 0) return index_of(Waking::Woken);
  if (holder != nullptr && has_ended(load_word(holder))) return index_of(Waking::Abandoned);
  thread_->word = word;
  thread_->holder = holder;
  thread_->parking = ++parkings_;
  if (nanoseconds != runtime::kNoTimeout) thread_->deadline = after(nanoseconds);
  wait(ThreadState::Parked);
  return std::nullopt;
}

void Machine::wake(const uint64_t* word, uint64_t count) {
  llvm::SmallVector<Thread*, 8> parked;
  for (const auto& thread : threads_) {
    if (thread->state == ThreadState::Parked && thread->word == word) parked.push_back(thread.get());
  }
  llvm::sort(parked, [](const Thread* a, const Thread* b) { return a->parking < b->parking; });
  for (Thread* thread : List<Thread*>(parked).take_front(count)) wake_up(*thread, Waking::Woken);
  maybe_cut_turn();
}

}  // namespace tenure::interp
