#include <sys/random.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "runtime/host.h"
#include "runtime/host/system.h"
#include "runtime/panic.h"
#include "runtime/process.h"

using namespace tenure::runtime;

int64_t tn_argument(size_t index, uint8_t* out, size_t room) {
  return index < static_cast<size_t>(arguments.count) ? give_text(arguments.values[index], out, room)
                                                      : -ENOENT;
}

int64_t tn_environment_entry(size_t index, uint8_t* out, size_t room) {
  return environ[index] != nullptr ? give_text(environ[index], out, room) : -ENOENT;
}

int64_t tn_variable(const uint8_t* name, size_t /*length*/, uint8_t* out, size_t room) {
  const char* value = std::getenv(c_text(name));
  return value != nullptr ? give_text(value, out, room) : -ENOENT;
}

int64_t tn_set_variable(const uint8_t* name, size_t /*length*/, const uint8_t* value, size_t value_length) {
  return system_call(
      [&] { return value_length == 0 ? unsetenv(c_text(name)) : setenv(c_text(name), c_text(value), 1); });
}

int64_t tn_error_text(int32_t code, uint8_t* out, size_t room) {
  char spare[128];
  return give_text(strerror_r(code, spare, sizeof spare), out, room);
}

int64_t tn_clock(bool is_calendar) {
  timespec now{};
  clock_gettime(is_calendar ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1'000'000'000) + now.tv_nsec;
}

uint64_t tn_random_word() {
  uint64_t word = 0;
  if (system_call([&] { return getrandom(&word, sizeof word, 0); }) != sizeof word)
    fatal("the system gives no random bytes");
  return word;
}

// Each map keeps the seed that it was given, so threads that race here need not agree.
uint64_t tn_hash_seed() {
  static std::atomic<uint64_t> seed = 0;
  if (seed.load(std::memory_order_relaxed) == 0) seed.store(tn_random_word(), std::memory_order_relaxed);
  return seed.load(std::memory_order_relaxed);
}

uint64_t tn_unique_number() {
  static std::atomic<uint64_t> next = 0;
  return next.fetch_add(1, std::memory_order_relaxed);
}

void tn_observe(const uint8_t* /*address*/) {}

uint32_t tn_process_id() { return getpid(); }

void tn_exit(int32_t status) {
  tn_flush_output();
  std::fflush(nullptr);
  _exit(status);
}

void tn_abort() {
  tn_flush_output();
  std::abort();
}
