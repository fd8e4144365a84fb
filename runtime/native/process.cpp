// How an executable starts, ends and places its panics.
#include "runtime/process.h"

// The header is written for C alone.
#define _Bool bool
#include <sys/platform/x86.h>
#undef _Bool
#include <sys/resource.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "runtime/host.h"
#include "runtime/native/abi.h"
#include "runtime/native/stack.h"

using namespace tenure::runtime;

bool tn_has_wide_vectors = false;

namespace {

/// Beyond this a backtrace is cut short.
constexpr size_t kMaxBacktrace = 16 << 10;

bool wants_backtrace = false;

/// Unwinding passes through each caller in turn, so a backtrace needs no tables and costs nothing before
/// then.
void extend_backtrace(const char* function, const char* place) {
  char*& backtrace = panic_state().backtrace;
  if (backtrace != nullptr && (!tn_program.traces_panics || std::strlen(backtrace) > kMaxBacktrace)) return;
  const char* note =
      tn_program.traces_panics ? "" : "  (for its callers, build with --debug or --debug-info)\n";
  char* longer = nullptr;
  if (asprintf(&longer, "%s  in %s at %s\n%s", backtrace != nullptr ? backtrace : "", function, place, note) <
      0)
    return;
  std::free(std::exchange(backtrace, longer));
}

/// The C library has asked the processor already, and asking again is slow in a virtual machine.
bool is_level_three() {
  return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2) &&
         CPU_FEATURE_ACTIVE(F16C) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(LZCNT) &&
         CPU_FEATURE_ACTIVE(MOVBE) && CPU_FEATURE_ACTIVE(POPCNT);
}

void read_surroundings() {
  tn_has_wide_vectors = is_level_three();
  const char* backtrace = std::getenv("TENURE_BACKTRACE");
  wants_backtrace = backtrace != nullptr && std::strcmp(backtrace, "0") != 0;
}

size_t main_stack_left() {
  rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  // The arguments and the environment lie above `main`, and take at most a quarter of the limit.
  return std::min<size_t>(limit.rlim_cur, size_t{1} << 30) / 4 * 3;
}

}  // namespace

void tn_start(int count, const char* const* values) {
  arguments = {count, values};
  tn_start_library();
  alignas(StackWatch) static char watch[sizeof(StackWatch)];
  new (watch) StackWatch(main_stack_left());
}

void tn_start_library() {
  read_surroundings();
  // C code may call `exit`, or have handlers that print after `main`.
  std::atexit([] { tn_finish(0); });
}

int tn_finish(int status) {
  if (flush_output != nullptr) flush_output();
  return status;
}

int tn_finish_panicking() {
  tn_panic_report();
  return kPanicStatus;
}

void tn_fault(Site site, uint64_t first, uint64_t second) {
  tn_panic_fault(static_cast<Fault>(site.fault), first, second, nullptr);
  if (site.line != 0) tn_blame(site);
}

void tn_blame(Site site) {
  const auto [name, path] = tn_program.functions[site.function];
  const bool needs_place = panic_state().place == nullptr;
  if (!needs_place && !wants_backtrace) return tn_panic_note_place("");
  char place[PATH_MAX + 32];
  std::snprintf(place, sizeof place, "%s:%u:%u", tn_program.names + path, unsigned{site.line},
                unsigned{site.column});
  tn_panic_note_place(place);
  if (wants_backtrace) extend_backtrace(tn_program.names + name, place);
}

void tn_panic_in_c() {
  tn_panic_report();
  fatal("a panic cannot unwind into C");
}
