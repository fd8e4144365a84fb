#include "runtime/panic.h"

#include <sys/uio.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/host.h"

namespace tenure::runtime {
namespace {

constinit thread_local PanicState state;

/// A format with up to two numbers.
const char* format_of(Fault fault) {
  switch (fault) {
    case Fault::AddOverflow: return "attempt to add with overflow";
    case Fault::SubOverflow: return "attempt to subtract with overflow";
    case Fault::MulOverflow: return "attempt to multiply with overflow";
    case Fault::DivOverflow: return "attempt to divide with overflow";
    case Fault::RemOverflow: return "attempt to calculate the remainder with overflow";
    case Fault::NegOverflow: return "attempt to negate with overflow";
    case Fault::ShlOverflow: return "attempt to shift left with overflow";
    case Fault::ShrOverflow: return "attempt to shift right with overflow";
    case Fault::DivByZero: return "attempt to divide by zero";
    case Fault::RemByZero: return "attempt to calculate the remainder with a divisor of zero";
    case Fault::Index: return "index out of bounds: the len is %2$" PRIu64 " but the index is %1$" PRIu64;
    case Fault::RangeOrder: return "slice index starts at %" PRIu64 " but ends at %" PRIu64;
    case Fault::RangeEnd: return "range end index %" PRIu64 " out of range for slice of length %" PRIu64;
    case Fault::SplitPoint: return "cannot split at %" PRIu64 ": the len is %" PRIu64;
    case Fault::LengthMismatch: return "cannot copy %" PRIu64 " elements into a slice of %" PRIu64;
    case Fault::InsertIndex: return "cannot insert at index %" PRIu64 ": the len is %" PRIu64;
    case Fault::RemoveIndex: return "cannot remove index %" PRIu64 ": the len is %" PRIu64;
    case Fault::Empty: return "cannot take an element from an empty buffer";
    case Fault::Capacity: return "capacity overflow";
  }
  __builtin_unreachable();
}

void* allocate(size_t size) {
  void* memory = std::malloc(size);
  if (memory == nullptr) fatal("out of memory");
  return memory;
}

iovec piece(const char* text) { return {const_cast<char*>(text), std::strlen(text)}; }

/// Writes in one call, so that the reports of two threads do not mix.
template <size_t kCount>
void write_error(const iovec (&pieces)[kCount]) {
  if (flush_output != nullptr) flush_output();
  writev(STDERR_FILENO, pieces, kCount);
}

void forget_pending() {
  std::free(state.message);
  std::free(state.place);
  std::free(state.backtrace);
  state = {.outer = state.outer};
}

}  // namespace

void (*flush_output)() = nullptr;

PanicState& panic_state() { return state; }

void fatal(const char* line) {
  write_error({piece("fatal: "), piece(line), piece("\n")});
  _exit(kPanicStatus);
}

}  // namespace tenure::runtime

using namespace tenure::runtime;

void tn_panic_start(const uint8_t* message, size_t length) {
  if (state.is_pending) {
    state.expects_later_place = true;
    return;
  }
  state.is_pending = true;
  state.message = static_cast<char*>(allocate(length + 1));
  state.length = length;
  if (length != 0) std::memcpy(state.message, message, length);
}

void tn_panic_fault(Fault fault, uint64_t first, uint64_t second, const char* place) {
  char text[128];
  const int length = std::snprintf(text, sizeof text, format_of(fault), first, second);
  tn_panic_start(reinterpret_cast<const uint8_t*>(text), length);
  if (place != nullptr) tn_panic_note_place(place);
}

void tn_panic_note_place(const char* place) {
  if (state.place == nullptr && !state.expects_later_place) state.place = strdup(place);
  state.expects_later_place = false;
}

bool tn_panic_is_pending() { return state.is_pending; }

size_t tn_panic_message_length() { return state.length; }

void tn_panic_copy_message(uint8_t* out, size_t length) {
  if (length > state.length) length = state.length;
  if (length != 0) std::memcpy(out, state.message, length);
}

size_t tn_panic_place_length() { return state.place == nullptr ? 0 : std::strlen(state.place); }

void tn_panic_copy_place(uint8_t* out, size_t length) {
  if (length > tn_panic_place_length()) length = tn_panic_place_length();
  if (length != 0) std::memcpy(out, state.place, length);
}

void tn_panic_resume(const uint8_t* message, size_t length, const uint8_t* place, size_t place_length) {
  if (!state.is_pending && place_length != 0)
    state.place = strndup(reinterpret_cast<const char*>(place), place_length);
  tn_panic_start(message, length);
}

void tn_recover_begin() {
  auto* outer = static_cast<PanicState*>(allocate(sizeof(PanicState)));
  *outer = state;
  state = {.outer = outer};
}

void tn_recover_end() {
  forget_pending();
  PanicState* outer = state.outer;
  state = *outer;
  std::free(outer);
}

void tn_panic_report() {
  const bool has_place = state.place != nullptr;
  write_error({piece(has_place ? "panicked at " : "panicked"), piece(has_place ? state.place : ""),
               piece(": "), iovec{state.message, state.length}, piece("\n"),
               piece(state.backtrace != nullptr ? state.backtrace : "")});
  forget_pending();
}
