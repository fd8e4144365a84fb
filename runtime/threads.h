#pragma once

#include <cstddef>
#include <cstdint>

/// What `std` builds threads and shares on. It declares these `#[host]`, but they are not in host.def: the
/// interpreter has its own, which work on its scheduler.
namespace tenure::runtime {

/// Why a wait has ended.
enum class Waking : uint8_t {
  Woken,  ///< or the word had changed already
  TimedOut,
  Deadlock,   ///< every thread waits, and none has a timeout
  Abandoned,  ///< the thread that holds the lock has ended
};

inline constexpr uint64_t kNoTimeout = UINT64_MAX;

}  // namespace tenure::runtime

extern "C" {

/// Never 0, and never used again.
uint64_t tn_thread_id();
/// The id of the thread that this one started last.
uint64_t tn_thread_newest();
/// Sets the least stack and the name of the next thread that this one starts.
void tn_thread_prepare(size_t stack_size, const uint8_t* name, size_t length);
bool tn_thread_has_ended(uint64_t id);
void tn_thread_yield();
void tn_thread_sleep(uint64_t nanoseconds);
/// Lets a little time pass while another core does something; twice as much for each `round`.
void tn_spin(uint32_t round);
/// 0 if the system does not say.
size_t tn_core_count();

/// Waits for a `tn_wake` of the word, provided that it is still `expected`.
tenure::runtime::Waking tn_park(const uint64_t* word, uint64_t expected, uint64_t nanoseconds);
/// Waits for a `tn_wake` of `sleepers`, provided that neither word is 0; `holder` is the id of a thread. It
/// first fences every other thread, so that unlocking may be a plain store to `holder` and then a load of
/// `sleepers`.
tenure::runtime::Waking tn_park_on_lock(const uint64_t* sleepers, const uint64_t* holder);
/// Wakes up to `count` threads, those that have waited longest first.
void tn_wake(const uint64_t* word, uint64_t count);

/// The set of locks that this thread is reading. `begin` returns false if the lock is in it already.
bool tn_reading_begin(const uint64_t* word);
void tn_reading_end(const uint64_t* word);
}
