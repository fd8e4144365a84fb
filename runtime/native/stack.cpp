#include "runtime/native/stack.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstdlib>
#include <utility>

#include "runtime/native/pages.h"

extern "C" {

// AddressSanitizer has these, and must be told of each change of stack.
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_bottom, size_t* old_size);

/// Calls `function(argument)` with the stack pointer at `top`.
[[gnu::naked]] static void call_on_stack(void* /*argument*/, void (* /*function*/)(void*), char* /*top*/) {
  asm(R"(
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret)");
}
}

namespace tenure::runtime {
namespace {

constexpr size_t kSignalStackSize = 64 << 10;
constexpr size_t kSegmentSize = 8 << 20;
constexpr size_t kGuardSize = 4 << 10;
/// What the destructors that a drop calls may count on.
constexpr size_t kHeadroom = 256 << 10;

/// A wide tree at the edge of a segment crosses it again and again, so one is kept.
constinit thread_local char* spare_segment = nullptr;
struct sigaction outer_action;

void on_bad_access(int signal, siginfo_t* info, void* context) {
  const auto stack = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RSP];
  if (std::abs(reinterpret_cast<intptr_t>(info->si_addr) - stack) < (64 << 10)) fatal("stack overflow");
  // The access is made again, and meets whatever would have handled it.
  sigaction(signal, &outer_action, nullptr);
}

void install_handler() {
  struct sigaction action = {};
  action.sa_sigaction = on_bad_access;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &outer_action);
}

char* take_segment() {
  if (spare_segment != nullptr) return std::exchange(spare_segment, nullptr);
  void* memory = mmap(nullptr, kSegmentSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) out_of_memory(kSegmentSize);
  mprotect(memory, kGuardSize, PROT_NONE);
  return static_cast<char*>(memory);
}

void keep_segment(char* segment) {
  if (char* older = std::exchange(spare_segment, segment)) munmap(older, kSegmentSize);
}

struct Resumption {
  bool (*resume)(void*);
  void* argument;
  bool panicked;
};

void run_resumption(void* data) {
  auto& resumption = *static_cast<Resumption*>(data);
  const void* old_bottom = nullptr;
  size_t old_size = 0;
  const bool is_sanitized = __sanitizer_start_switch_fiber != nullptr;
  if (is_sanitized) __sanitizer_finish_switch_fiber(nullptr, &old_bottom, &old_size);
  resumption.panicked = resumption.resume(resumption.argument);
  if (is_sanitized) __sanitizer_start_switch_fiber(nullptr, old_bottom, old_size);
}

}  // namespace

StackWatch::StackWatch(size_t size) : signal_stack_(std::malloc(kSignalStackSize)) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, install_handler);
  if (signal_stack_ == nullptr) out_of_memory(kSignalStackSize);
  const stack_t stack = {.ss_sp = signal_stack_, .ss_size = kSignalStackSize};
  sigaltstack(&stack, nullptr);
  tn_thread.stack_limit = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - size + kHeadroom;
}

StackWatch::~StackWatch() {
  const stack_t none = {.ss_flags = SS_DISABLE};
  sigaltstack(&none, nullptr);
  std::free(signal_stack_);
  keep_segment(nullptr);
}

}  // namespace tenure::runtime

using namespace tenure::runtime;

bool tn_stack_is_low() {
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < tn_thread.stack_limit;
}

bool tn_on_fresh_stack(bool (*resume)(void*), void* argument) {
  char* segment = take_segment();
  const uintptr_t old_limit =
      std::exchange(tn_thread.stack_limit, reinterpret_cast<uintptr_t>(segment) + kHeadroom);
  Resumption resumption{resume, argument, false};
  void* saved = nullptr;
  const bool is_sanitized = __sanitizer_start_switch_fiber != nullptr;
  if (is_sanitized) __sanitizer_start_switch_fiber(&saved, segment, kSegmentSize);
  call_on_stack(&resumption, run_resumption, segment + kSegmentSize);
  if (is_sanitized) __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
  tn_thread.stack_limit = old_limit;
  keep_segment(segment);
  return resumption.panicked;
}
