#include "tools/process.h"

#include <llvm/Support/Alignment.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>
#include <malloc.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/diagnostic.h"
#include "base/text.h"
#include "tools/command.h"

namespace tenure::tools {
namespace {

/// Address space only: a page is real once it is touched.
constexpr size_t kStackBytes = size_t{512} << 20;
constexpr size_t kGuardBytes = size_t{1} << 20;
constexpr size_t kHugePageBytes = size_t{2} << 20;

llvm::function_ref<int()> pending_work;
char* stack_guard = nullptr;

void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  if (std::getenv("TENURE_BACKTRACE") != nullptr) llvm::sys::PrintStackTrace(llvm::errs(), 40);
  const auto* address = static_cast<const char*>(info->si_addr);
  const bool is_overflow = signal == SIGSEGV && stack_guard <= address && address < stack_guard + kGuardBytes;
  internal_error(is_overflow ? "the stack overflowed" : sigdescr_np(signal));
}

void report_crashes() {
  static std::array<char, size_t{1} << 18> memory;
  const stack_t handler_stack{.ss_sp = memory.data(), .ss_size = memory.size()};
  sigaltstack(&handler_stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP})
    sigaction(signal, &action, nullptr);
  std::set_new_handler([] { internal_error("out of memory"); });
}

/// The compiler's heap only grows, so it is cheaper to grow it in large steps and give nothing back.
void tune_heap() {
  constexpr int kStepBytes = 256 << 20;
  constexpr int kLargestInHeap = 32 << 20;
  constexpr size_t kLeastGap = 256 << 10;
  mallopt(M_TOP_PAD, kStepBytes);
  mallopt(M_MMAP_THRESHOLD, kLargestInHeap);
  mallopt(M_TRIM_THRESHOLD, 4 * kStepBytes);
  // Take the first step now, in huge pages: faulting in small ones would be a seventh of a check. The block
  // is never used. It exceeds what the heap has left, and ends just before the first huge page.
  char* const start = static_cast<char*>(sbrk(0));
  const size_t gap = kLeastGap + llvm::offsetToAlignedAddr(start + kLeastGap, llvm::Align(kHugePageBytes));
  [[maybe_unused]] static void* volatile padding = std::malloc(gap - getpagesize());
  madvise(start, static_cast<char*>(sbrk(0)) - start, MADV_HUGEPAGE);
}

[[noreturn]] void work_and_exit() {
  int status = pending_work();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    status = fail(kRefused, concat("cannot write to standard output: ", std::strerror(errno)));
  }
  std::_Exit(status);
}

}  // namespace

// A thread would do too, but a process that has started one pays for locks in every `malloc`.
void run_as_process(llvm::function_ref<int()> work) {
  report_crashes();
  tune_heap();
  void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) internal_error("out of memory for the stack");
  stack_guard = static_cast<char*>(stack);
  mprotect(stack_guard, kGuardBytes, PROT_NONE);

  pending_work = work;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = stack, .ss_size = kStackBytes};
  makecontext(&context, work_and_exit, 0);
  setcontext(&context);
  internal_error("cannot switch stacks");
}

}  // namespace tenure::tools
