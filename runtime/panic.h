#pragma once

#include <cstddef>
#include <cstdint>

/// The pending panic of each thread. Unwinding itself is ordinary control flow; this only remembers why.
///
/// `std` uses it through host.def. `tn_panic_start` starts one, unless one is pending: the first wins.
/// `tn_recover_begin` sets the pending one aside, and `tn_recover_end` forgets any newer one and brings it
/// back. `tn_panic_report` flushes standard output, prints the pending one and forgets it.
namespace tenure::runtime {

/// The status of a process that ends in a panic.
inline constexpr int kPanicStatus = 101;

/// Why an instruction faulted. Some messages quote two numbers, which are named here.
enum class Fault : uint32_t {
  AddOverflow,
  SubOverflow,
  MulOverflow,
  DivOverflow,
  RemOverflow,
  NegOverflow,
  ShlOverflow,
  ShrOverflow,
  DivByZero,
  RemByZero,
  Index,           ///< the index, the length
  RangeOrder,      ///< the start, the end
  RangeEnd,        ///< the end, the length
  SplitPoint,      ///< the middle, the length
  LengthMismatch,  ///< the source's length, the destination's
  InsertIndex,     ///< the index, the length
  RemoveIndex,     ///< the index, the length
  Empty,
  Capacity,
};

struct PanicState {
  bool is_pending = false;
  /// A panic that lost to the pending one has yet to give its place, which must be ignored.
  bool expects_later_place = false;
  /// All three are from `malloc`.
  char* message = nullptr;
  char* place = nullptr;
  /// Lines to print after the message.
  char* backtrace = nullptr;
  size_t length = 0;
  /// What `recover` has set aside.
  PanicState* outer = nullptr;
};

/// This thread's. An interpreter that runs many threads on one swaps it at each switch.
PanicState& panic_state();

/// What writes out buffered standard output. Whoever buffers any sets it.
extern void (*flush_output)();

/// Flushes standard output, prints one line to standard error and ends the process without unwinding.
[[noreturn]] void fatal(const char* line);

}  // namespace tenure::runtime

extern "C" {

/// Starts the panic for a fault. `place` is as for `tn_panic_note_place`, or null in library code.
void tn_panic_fault(tenure::runtime::Fault fault, uint64_t first, uint64_t second, const char* place);

/// Gives the pending panic its place, such as "main.tn:3:9", unless it has one. Back ends call it when a
/// panic leaves library code for the user's.
void tn_panic_note_place(const char* place);
}
