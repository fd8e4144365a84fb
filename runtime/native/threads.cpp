// Threads and their waits. One mutex guards who runs and who waits, and a waker counts the woken as running
// before it lets go, so a deadlock is seen the moment that it happens, and never when it has not.
#include "runtime/threads.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <new>
#include <utility>

#include "runtime/native/abi.h"
#include "runtime/native/large.h"
#include "runtime/native/pages.h"
#include "runtime/native/stack.h"
#include "runtime/process.h"

namespace tenure::runtime {

struct Settings {
  size_t stack_size = 8 << 20;
  char name[16] = {};
};

struct Thread {
  uint64_t id = 0;
  Settings settings;
  Thread* next_alive = nullptr;
  pthread_t handle = {};
  void* (*run)(void*) = nullptr;
  /// The job, and then the result.
  void* value = nullptr;
  bool has_ended = false;
  bool is_awaited = false;

  /// The futex that it sleeps on.
  uint32_t is_parked = 0;
  const uint64_t* word = nullptr;
  /// If it waits for a lock.
  const uint64_t* holder = nullptr;
  bool has_timeout = false;
  Waking waking = Waking::Woken;
  Thread* next_parked = nullptr;
};

namespace {

/// What the C library may take of a stack for thread-local data.
constexpr size_t kStackOverhead = 128 << 10;
constexpr size_t kBucketCount = 256;
constexpr uint64_t kSecond = 1'000'000'000;

pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
uint64_t last_id = 0;
/// The threads that are alive, and neither wait for another nor are parked without a timeout.
size_t running = 0;
size_t parked_on_locks = 0;
Thread* alive[kBucketCount];
Thread* parked[kBucketCount];

constinit thread_local Thread* this_thread = nullptr;
constinit thread_local uint64_t newest_child = 0;
/// For the next thread that this one starts.
constinit thread_local Settings next_settings = {};

struct ReadingSet {
  const uint64_t** words;
  size_t size;
  size_t capacity;
};
constinit thread_local ReadingSet reading = {};

Thread*& parked_on(const uint64_t* word) {
  return parked[(reinterpret_cast<uintptr_t>(word) * 0x9E37'79B9'7F4A'7C15 >> 32) % kBucketCount];
}

uint64_t load(const uint64_t* word) { return __atomic_load_n(word, __ATOMIC_SEQ_CST); }

/// Holds the mutex. The last thread that it wakes is signalled only after letting go.
class Scheduler {
 public:
  Scheduler() { pthread_mutex_lock(&mutex); }
  Scheduler(const Scheduler&) = delete;
  ~Scheduler() {
    pthread_mutex_unlock(&mutex);
    signal(nullptr);
  }

  /// Wakes up to `count` of the threads in a list that `test` picks.
  template <typename Test>
  void wake(Thread*& list, uint64_t count, Waking waking, Test test) {
    for (Thread** link = &list; *link != nullptr && count != 0;) {
      Thread& thread = **link;
      if (!test(thread)) {
        link = &thread.next_parked;
        continue;
      }
      *link = thread.next_parked;
      --count;
      if (!thread.has_timeout) ++running;
      if (thread.holder != nullptr) --parked_on_locks;
      thread.waking = waking;
      __atomic_store_n(&thread.is_parked, 0, __ATOMIC_RELEASE);
      if (&thread != this_thread) signal(&thread.is_parked);
    }
  }

  void stop_running() {
    if (--running != 0) return;
    for (Thread*& list : parked) wake(list, UINT64_MAX, Waking::Deadlock, [](const Thread&) { return true; });
  }

 private:
  /// The thread may be gone by now. Whoever has the address then wakes for nothing, as any futex may.
  void signal(uint32_t* next) {
    if (uint32_t* futex = std::exchange(unsignalled_, next)) syscall(SYS_futex, futex, FUTEX_WAKE_PRIVATE, 1);
  }

  uint32_t* unsignalled_ = nullptr;
};

/// The link that leads to a live thread, or else the null one at the end of its list. Requires the mutex.
Thread** find_alive(uint64_t id) {
  Thread** link = &alive[id % kBucketCount];
  while (*link != nullptr && (*link)->id != id) link = &(*link)->next_alive;
  return link;
}

Thread& add_thread() {
  void* memory = std::malloc(sizeof(Thread));
  if (memory == nullptr) out_of_memory(sizeof(Thread));
  const Scheduler scheduler;
  auto* thread = new (memory) Thread{.id = ++last_id};
  thread->next_alive = std::exchange(alive[thread->id % kBucketCount], thread);
  ++running;
  return *thread;
}

void become(Thread& thread) {
  this_thread = &thread;
  tn_thread.id = thread.id;
}

/// The main thread, or one that C started, is added when it first needs to be, and stays for ever.
[[gnu::noinline]] Thread& current() {
  if (this_thread == nullptr) become(add_thread());
  return *this_thread;
}

void end_thread(Thread& thread) {
  std::free(reading.words);
  Scheduler scheduler;
  *find_alive(thread.id) = thread.next_alive;
  thread.has_ended = true;
  if (thread.is_awaited) ++running;
  for (size_t i = 0; i < kBucketCount && parked_on_locks != 0; ++i) {
    scheduler.wake(parked[i], UINT64_MAX, Waking::Woken, [&](const Thread& waiter) {
      return waiter.holder != nullptr && load(waiter.holder) == thread.id;
    });
  }
  scheduler.stop_running();
}

void* run_thread(void* data) {
  auto& thread = *static_cast<Thread*>(data);
  become(thread);
  if (thread.settings.name[0] != '\0') pthread_setname_np(pthread_self(), thread.settings.name);
  const StackWatch watch(thread.settings.stack_size - kStackOverhead);
  thread.value = thread.run(thread.value);
  end_thread(thread);
  return nullptr;
}

timespec after(uint64_t nanoseconds) {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  const uint64_t fraction = time.tv_nsec + nanoseconds % kSecond;
  time.tv_sec += static_cast<time_t>(nanoseconds / kSecond + fraction / kSecond);
  time.tv_nsec = static_cast<long>(fraction % kSecond);
  return time;
}

Waking sleep_until_woken(Thread& self, uint64_t nanoseconds) {
  const timespec deadline = self.has_timeout ? after(nanoseconds) : timespec{};
  const Sleep sleep;
  while (__atomic_load_n(&self.is_parked, __ATOMIC_ACQUIRE) != 0) {
    const long status = syscall(SYS_futex, &self.is_parked, FUTEX_WAIT_BITSET_PRIVATE, 1,
                                self.has_timeout ? &deadline : nullptr, nullptr, FUTEX_BITSET_MATCH_ANY);
    if (status != 0 && errno == ETIMEDOUT) {
      Scheduler().wake(parked_on(self.word), 1, Waking::TimedOut,
                       [&](const Thread& it) { return &it == &self; });
    }
  }
  return self.waking;
}

Waking park(const uint64_t* word, uint64_t expected, uint64_t nanoseconds, const uint64_t* holder) {
  Thread& self = current();
  {
    Scheduler scheduler;
    if (load(word) != expected) return Waking::Woken;
    if (holder != nullptr) {
      const uint64_t id = load(holder);
      if (*find_alive(id) == nullptr) return id == 0 ? Waking::Woken : Waking::Abandoned;
    }
    self.is_parked = 1;
    self.word = word;
    self.holder = holder;
    self.has_timeout = nanoseconds != kNoTimeout;
    self.next_parked = nullptr;
    Thread** last = &parked_on(word);
    while (*last != nullptr) last = &(*last)->next_parked;
    *last = &self;
    if (holder != nullptr) ++parked_on_locks;
    if (!self.has_timeout) scheduler.stop_running();
  }
  return sleep_until_woken(self, nanoseconds);
}

[[gnu::noinline]] void grow_reading_set() {
  reading.capacity = std::max<size_t>(8, 2 * reading.capacity);
  const size_t size = reading.capacity * sizeof *reading.words;
  reading.words = static_cast<const uint64_t**>(std::realloc(reading.words, size));
  if (reading.words == nullptr) out_of_memory(size);
}

}  // namespace
}  // namespace tenure::runtime

using namespace tenure::runtime;

Thread* tn_thread_spawn(void* (*run)(void*), void* job) {
  current();
  Thread& thread = add_thread();
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    // Asking for the fence takes milliseconds once a second thread runs.
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0);
    share_large_blocks(tn_core_count());
  });
  thread.run = run;
  thread.value = job;
  thread.settings = std::exchange(next_settings, {});
  newest_child = thread.id;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, thread.settings.stack_size);
  if (pthread_create(&thread.handle, &attributes, run_thread, &thread) != 0) {
    fatal("the system has no room for another thread");
  }
  pthread_attr_destroy(&attributes);
  return &thread;
}

void* tn_thread_join(Thread* thread) {
  if (Scheduler scheduler; !thread->has_ended) {
    thread->is_awaited = true;
    scheduler.stop_running();
  }
  const Sleep sleep;
  pthread_join(thread->handle, nullptr);
  void* result = thread->value;
  std::free(thread);
  return result;
}

uint64_t tn_thread_id() { return current().id; }

void tn_thread_prepare(size_t stack_size, const uint8_t* name, size_t length) {
  next_settings.stack_size = std::max(stack_size, next_settings.stack_size);
  std::copy_n(name, std::min(length, sizeof next_settings.name - 1), next_settings.name);
}

uint64_t tn_thread_newest() { return newest_child; }

bool tn_thread_has_ended(uint64_t id) {
  const Scheduler scheduler;
  return *find_alive(id) == nullptr;
}

void tn_thread_yield() { sched_yield(); }

void tn_thread_sleep(uint64_t nanoseconds) {
  if (flush_output != nullptr) flush_output();
  const timespec deadline = after(nanoseconds);
  const Sleep sleep;
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr) == EINTR) {
  }
}

void tn_spin(uint32_t round) {
  for (uint64_t i = 0; i < uint64_t{1} << round; ++i) __builtin_ia32_pause();
}

size_t tn_core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 0;
}

Waking tn_park(const uint64_t* word, uint64_t expected, uint64_t nanoseconds) {
  return park(word, expected, nanoseconds, nullptr);
}

Waking tn_park_on_lock(const uint64_t* sleepers, const uint64_t* holder) {
  // Where a sandbox forbids the fence, time does its work: no core keeps a store to itself for a millisecond.
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0) != 0) usleep(1000);
  return park(sleepers, 1, kNoTimeout, holder);
}

void tn_wake(const uint64_t* word, uint64_t count) {
  Scheduler().wake(parked_on(word), count, Waking::Woken, [&](const Thread& it) { return it.word == word; });
}

bool tn_reading_begin(const uint64_t* word) {
  for (size_t i = 0; i < reading.size; ++i) {
    if (reading.words[i] == word) return false;
  }
  if (reading.size == reading.capacity) grow_reading_set();
  reading.words[reading.size++] = word;
  return true;
}

void tn_reading_end(const uint64_t* word) {
  const uint64_t** place = &reading.words[--reading.size];
  const uint64_t* last = *place;
  while (*place != word) --place;
  *place = last;
}
