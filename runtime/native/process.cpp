// How an executable starts, ends and places its panics.
#include "runtime/process.h"

#include <sys/resource.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "runtime/host.h"
#include "runtime/native/abi.h"
#include "runtime/native/stack.h"

using namespace tenure::runtime;

namespace {

size_t main_stack_left() {
  rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  // The arguments and the environment lie above `main`, and take at most a quarter of the limit.
  return std::min<size_t>(limit.rlim_cur, size_t{1} << 30) / 4 * 3;
}

}  // namespace

void tn_start(int count, const char* const* values) {
  arguments = {count, values};
  alignas(StackWatch) static char watch[sizeof(StackWatch)];
  new (watch) StackWatch(main_stack_left());
}

void tn_start_library() {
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
  const char* file = tn_program.files;
  for (unsigned index = 0; index < site.file; ++index) file += std::strlen(file) + 1;
  char place[PATH_MAX + 32];
  std::snprintf(place, sizeof place, "%s:%u:%u", file, unsigned{site.line}, unsigned{site.column});
  tn_panic_note_place(place);
}

void tn_panic_in_c() {
  tn_panic_report();
  fatal("a panic cannot unwind into C");
}
