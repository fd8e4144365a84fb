#pragma once

#include <string_view>

namespace tenure::n0 {

/// What every lowered program starts with, in Core's text form. The lowering adds the type `Captures`, which
/// has a stack for each Handle. A function that ends the run appends the Ending to the answer and unwinds.
inline constexpr std::string_view kMachine = R"(
type Bytes = buffer u8
type Words = buffer u64
type Array = struct { start: u64, length: u64 } copy
type Cell = struct { region: u64, index: u64 } copy
type Region = struct { id: u64, cells: Words }
type Regions = buffer Region

// One clause in force. `handle` is the number of its Handle, `next` is tried after it, `outside` is in force while it runs, and `shares` says that its
// captures, or those of one further out, contain a Ref. Handler 0 stands for none.
type Handler = struct { operation: u64, handle: u64, captures: u64, next: u64, outside: u64, shares: bool } copy
type Handlers = buffer Handler

// A store is the open regions from some index on.
type Machine = struct { fuel: u64, regions: Regions, handlers: Handlers, captures: Captures, answer: Bytes }

fn tn_write(sink fd: i32, bytes: [u8]) -> i64 host

fn answer(inout m: Machine, sink word: u64) {
  let at: u64
start:
  at = len(lent m.answer.inner)
  buffer_fill(inout m.answer, u64 8, u8 0) panic stop
  bytes_store(inout m.answer.inner, copy at, copy word) panic stop
  return
stop:
  unwind
}

// The index of the open region `id` in the store; the number of open regions if there is none.
fn find_region(m: Machine, sink store: u64, sink id: u64) -> u64 {
  let count: u64
  let mut test: bool
start:
  count = len(lent m.regions.inner)
  _0 = use(copy store)
  goto loop
loop:
  test = lt(copy _0, copy count)
  branch(copy test) [compare, done]
compare:
  test = eq(copy m.regions.inner[_0].id, copy id) panic stop
  branch(copy test) [done, next]
next:
  _0 = wrapping_add(copy _0, u64 1)
  goto loop
done:
  return
stop:
  unwind
}

fn open_region(inout m: Machine, sink id: u64) {
  let cells: Words
  let region: Region
start:
  cells = buffer_new()
  region = make(copy id, move cells)
  buffer_push(inout m.regions, move region) panic stop
  return
stop:
  drop(move region)
  unwind
}

fn close_regions(inout m: Machine, sink count: u64) {
  let mut kept: u64
start:
  kept = len(lent m.regions.inner)
  kept = wrapping_sub(copy kept, copy count)
  buffer_truncate(inout m.regions, copy kept)
  return
}

fn new_cell(inout m: Machine, sink region: u64, sink word: u64) -> Cell {
  let index: u64
start:
  index = len(lent m.regions.inner[region].cells.inner) panic stop
  buffer_push(inout m.regions.inner[region].cells, copy word) panic stop
  _0 = make(copy region, copy index)
  return
stop:
  unwind
}

fn callee_store(m: Machine, sink store: u64, sink handler: u64, sink has_ref: bool) -> u64 {
start:
  has_ref = bit_or(copy has_ref, copy m.handlers.inner[handler].shares) panic stop
  branch(copy has_ref) [shared, fresh]
shared:
  _0 = use(copy store)
  return
fresh:
  _0 = len(lent m.regions.inner)
  return
stop:
  unwind
}

// The innermost handler for `operation`, or 0.
fn find_handler(m: Machine, sink handler: u64, sink operation: u64) -> u64 {
  let mut test: bool
start:
  _0 = use(copy handler)
  goto loop
loop:
  switch_value(copy _0) [0: done, compare]
compare:
  test = eq(copy m.handlers.inner[_0].operation, copy operation) panic stop
  branch(copy test) [done, next]
next:
  handler = use(copy _0)
  _0 = use(copy m.handlers.inner[handler].next) panic stop
  goto loop
done:
  return
stop:
  unwind
}

// The bound that a result has passed, given whether the true result is negative.
fn saturated(sink is_negative: bool) -> i64 {
start:
  branch(copy is_negative) [least, most]
least:
  _0 = use(i64 -9223372036854775808)
  return
most:
  _0 = use(i64 9223372036854775807)
  return
}

// Appends the fuel that is left, and writes the whole answer. Gives the exit status.
fn deliver(inout m: Machine, sink fd: i32) -> i32 {
  let mut sent: u64
  let mut size: u64
  let mut count: i64
  let mut more: u64
  let mut test: bool
start:
  call answer(inout m, copy m.fuel) panic failed
  size = len(lent m.answer.inner)
  sent = use(u64 0)
  goto loop
loop:
  count = call tn_write(copy fd, lent m.answer.inner[sent..size]) panic failed
  test = gt(copy count, i64 0)
  branch(copy test) [advance, failed]
advance:
  more = cast(copy count)
  sent = wrapping_add(copy sent, copy more)
  test = lt(copy sent, copy size)
  branch(copy test) [loop, done]
done:
  _0 = use(i32 0)
  return
failed:
  _0 = use(i32 1)
  return
}
)";

}  // namespace tenure::n0
