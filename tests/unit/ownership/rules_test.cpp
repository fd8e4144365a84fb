#include <gtest/gtest.h>

#include "base/text.h"
#include "core/text.h"
#include "core/well_formed.h"
#include "interp/interp.h"
#include "ownership/check.h"

// For each rule of docs/views.md, a program that only that rule refuses. tests/switch_off_rules.py shows that
// none is missing.
namespace tenure::ownership {
namespace {

constexpr std::string_view kPrelude = R"(
type Boxed = box i64
type Numbers = buffer i64
type Views = buffer &i64
type Muts = array &mut i64 2
type Maybe = enum { None, Some { i64 } }
type Maybes = array Maybe 2
type Holder = struct { m: &mut i64 }
type Both = struct { r: &i64, own: Boxed }
type Sides = struct { front: &i64, back: &i64 }
type Quiet = struct { r: &i64 }
type Any = dyn [Quiet, Sides]
type Chain = struct { up: Up, r: &i64 }
type Up = enum { Top, In { &Chain } }
type Halves = struct { &mut [i64], &mut [i64] }
type Noisy = struct { r: &i64 } destructor glue(drop_noisy)
type Behind = struct { raw: *mut &i64 }
type Job = box &i64
type Running = thread i64
type DeepJob = box &mut &mut i64
type ChainJob = box &Chain
type Finding = thread &i64
type Cell = struct { value: &i64 } cell
type Counted = rc &mut i64

fn drop_noisy(sink self: Noisy) -> () glue { let y: i64 b0: y = use(copy self.r.*) return }
fn write(inout a: i64) -> () library { b0: a = use(i64 1) return }
fn read(a: i64) -> i64 library { b0: _0 = use(copy a) return }
fn ignore(a: i64) -> () library { b0: return }
fn ignore_and_drop(a: Boxed, sink b: Boxed) -> () library { b0: drop(move b) return }
fn relay(inout a: i64) -> () library { b0: call write(inout a) panic b1 return b1: unwind }
fn write_then_read(inout a: i64, b: i64) -> i64 library { b0: a = use(i64 1) _0 = use(copy b) return }
fn write_while_viewing(inout a: i64, b: i64) -> i64 library {
  let r: &i64 b0: r = view(lent b) a = use(i64 1) _0 = use(copy r.*) return
}
fn follow(sink r: &i64) -> i64 library { b0: _0 = use(copy r.*) return }
fn poke(inout holder: Holder) -> () library { b0: holder.m.* = use(i64 1) return }
fn poke_once(sink m: &mut i64) -> () library { b0: m.* = use(i64 1) return }
fn view_of(a: i64) -> &i64 library { b0: _0 = view(lent a) return }
fn view_of_local() -> &i64 library { let x: i64 b0: x = use(i64 1) _0 = view(lent x) return }
fn keep(inout r: &i64, a: i64) -> () library { b0: r = view(lent a) return }
fn keep_and_panic(inout r: &i64, a: i64) -> () library {
  let y: i64 b0: r = view(lent a) y = div(i64 1, i64 0) panic b1 r = use(&i64 &7) return b1: unwind
}
fn maybe_reset(inout r: &i64, sink yes: bool) -> () library {
  b0: branch(copy yes) [b1, b2] b1: r = use(&i64 &7) goto b2 b2: return
}
fn maybe_keep(inout r: &i64, a: i64, sink yes: bool) -> () library {
  b0: branch(copy yes) [b1, b2] b1: r = view(lent a) goto b2 b2: return
}
fn turn(inout self: Any) -> () library dispatch [turn_quiet, turn_sides]
fn turn_quiet(inout self: Quiet) -> () library { b0: return }
fn turn_sides(inout self: Sides) -> () library { b0: swap(inout self.front, inout self.back) return }
fn topmost(chain: Chain) -> &i64 library {
  b0: switch_variant(lent chain.up) [b1, b2] b1: _0 = use(copy chain.r) return
  b2: _0 = call topmost(lent chain.up.In.0.*) panic b3 return b3: unwind
}
fn rotate(a: i64, b: i64, sink stop: bool) -> &i64 library {
  b0: branch(copy stop) [b1, b2] b1: _0 = view(lent a) return
  b2: _0 = call rotate(lent b, lent a, bool true) panic b3 return b3: unwind
}
fn either(a: i64, b: i64) -> &i64 library from(a, b) { b0: _0 = view(lent a) return }
fn anything(inout a: i64) -> () library unsafe { b0: return }
fn hide(inout behind: Behind, sink r: &i64) -> () library unsafe { b0: return }
fn find(behind: Behind) -> &i64 library unsafe { b0: _0 = use(&i64 &7) return }
fn run(sink job: Job) -> Boxed library { b0: _0 = box_new(copy job.inner.*) drop(move job) return }
fn idle(sink job: Job) -> Boxed library { b0: _0 = box_new(i64 0) drop(move job) return }
fn idle_deep(sink job: DeepJob) -> Boxed library { b0: _0 = box_new(i64 0) drop(move job) return }
fn pass_on(sink job: ChainJob) -> Job library { b0: _0 = box_new(copy job.inner.*.r) drop(move job) return }
fn put(cell: Cell, sink r: &i64) -> () library { b0: r = cell_swap(lent cell, copy r) return }
)";

/// `r` views `x`, and `s` a constant. A panic goes to `bad`.
constexpr std::string_view kStart = R"({
  let mut x: i64  let mut y: i64  let mut z: i64  let mut i: u64  let mut j: u64  let mut no: bool
  let mut r: &i64  let mut s: &i64  let mut m: &mut i64  let mut n: &mut i64
  let mut rr: &mut &i64  let mut mm: &mut &mut i64  let mut mb: &mut Boxed
  let mut first: Boxed  let mut second: Boxed  let mut numbers: Numbers  let mut others: Numbers  let mut views: Views
  let mut muts: Muts  let mut maybe: Maybe  let mut maybes: Maybes  let mut holder: Holder  let mut both: Both
  let mut sides: Sides  let mut ms: &mut Sides  let mut any: &mut Any  let mut halves: Halves  let mut noisy: Noisy
  let mut up: Up  let mut c1: Chain  let mut c2: Chain  let mut c3: Chain  let mut rc: &Chain  let mut behind: Behind
  let mut spare: Sides  let mut deep: DeepJob  let mut chained: ChainJob  let mut finding: Finding
  let mut p: *mut &i64  let mut job: Job  let mut running: Running  let mut cell: Cell  let mut counted: Counted

b0:
  x = use(i64 0)  y = use(i64 0)  z = use(i64 0)  i = use(u64 0)  j = use(u64 1)  no = use(bool false)
  r = view(lent x)  s = use(&i64 &7)
)";

class Checked {
 public:
  /// `marks` are those of `main`, and `items` more items.
  Checked(std::string_view instructions, std::string_view marks, std::string_view items = "") {
    const std::string text = concat(kPrelude, items, "\nentry main fn main() -> i32 ", marks, kStart,
                                    instructions, " _0 = use(i32 0) return bad: trap }");
    if (core::parse_program(sources_.add("test.core", text), program_, diagnostics_) &&
        core::check_well_formed(program_, diagnostics_)) {
      check(program_, diagnostics_);
    }
  }

  [[nodiscard]] std::string codes() const {
    std::string all;
    for (const Diagnostic& error : diagnostics_.all()) {
      const bool is_ours =
          error.code.starts_with("view-") || error.code == "overlap" || error.code == "broken-contract";
      all += concat(all.empty() ? "" : " ", is_ours ? error.code : error.message);
    }
    return all;
  }

  /// Why the interpreter stops the program.
  [[nodiscard]] std::string_view fault() const {
    const interp::Outcome outcome = interp::run(program_, sources_, {});
    return outcome.report ? outcome.report->code : "";
  }

 private:
  Sources sources_;
  core::Program program_;
  Diagnostics diagnostics_;
};

struct Case {
  std::string_view rule;
  std::string_view instructions;
  std::string_view code = "view-ended";
  std::string_view fault = "view-ended";
};

constexpr Case kUnsound[] = {
    {"a write ends a shared view", "x = use(i64 1) y = use(copy r.*)"},
    {"a read ends an exclusive view", "m = view(inout x) y = use(copy x) m.* = use(i64 1)"},
    {"an exclusive view is a write", "m = view(inout x) y = use(copy r.*)"},
    {"a move is a write",
     "first = box_new(i64 1) r = view(lent first.inner) second = use(move first) y = use(copy r.*)"},
    {"the end of storage is a write", "end(inout x) y = use(copy r.*)"},
    {"following a view reads it", "rr = view(inout r) y = use(copy r.*) rr.* = use(copy s)"},
    {"a view has the route that it was made by",
     "m = view(inout x) n = view(inout m.*) m.* = use(i64 1) n.* = use(i64 2)"},
    {"and every other name of that route",
     "m = view(inout x) mm = view(inout m) n = view(inout mm.*.*) m.* = use(i64 1) n.* = use(i64 2)"},
    {"and the loans of the view that it was made through",
     "s = view(lent r.*) x = use(i64 1) y = use(copy s.*)"},
    {"a store to one of two homes clears neither",
     "s = view(lent x) rr = view(inout r) branch(copy no) [b1, b2] b1: rr = view(inout s) goto b2 "
     "b2: rr.* = use(&i64 &7) x = use(i64 1) y = use(copy s.*)"},
    {"a store to an element clears no other",
     "views = buffer_new() buffer_push(inout views, copy s) panic bad buffer_push(inout views, copy r) panic "
     "bad "
     "views.inner[i] = use(copy s) panic bad x = use(i64 1) y = use(copy views.inner[j].*) panic bad"},
    {"nor deletes the routes through the others",
     "m = view(inout x) n = view(inout y) muts = make(move m, move n) n = view(inout muts[j].*) panic bad m "
     "= view(inout z) "
     "muts[i] = use(move m) panic bad muts[j].* = use(i64 1) panic bad n.* = use(i64 2)"},
    {"a join keeps both sides",
     "branch(copy no) [b2, b1] b1: s = use(copy r) goto b2 b2: x = use(i64 1) y = use(copy s.*)"},
    {"a join keeps an ended side",
     "branch(copy no) [b2, b1] b1: x = use(i64 1) goto b2 b2: y = use(copy r.*)"},
    {"a value in flight is a slot",
     "first = box_new(i64 1) r = view(lent first.inner) both = make(copy r, move first) y = use(copy "
     "both.r.*)"},
    {"a swap exchanges loans", "swap(inout r, inout s) x = use(i64 1) y = use(copy s.*)"},
    {"replace gives the old loans", "s = replace(inout r, copy s) x = use(i64 1) y = use(copy s.*)"},
    {"and stores the new", "r = replace(inout s, copy r) x = use(i64 1) y = use(copy s.*)"},
    {"a pop gives what was pushed",
     "views = buffer_new() buffer_push(inout views, copy r) panic bad s = buffer_pop(inout views) panic bad "
     "x = use(i64 1) y = use(copy s.*)"},
    {"a half views the whole",
     "numbers = buffer_new() buffer_push(inout numbers, i64 1) panic bad halves = split(inout numbers.inner, "
     "u64 0) panic bad "
     "numbers.inner[i] = use(i64 2) panic bad halves.1.*[i] = use(i64 3) panic bad"},
    {"a fault has an edge",
     "x = use(i64 1) y = div(i64 1, i64 0) panic b1 r = use(copy s) goto b1 b1: y = use(copy r.*)"},
    {"a drop calls the glue", "noisy = make(copy r) x = use(i64 1) drop(move noisy) panic bad"},
    {"a callee's write", "call write(inout x) panic bad y = use(copy r.*)"},
    {"a callee's read", "m = view(inout x) y = call read(lent x) panic bad m.* = use(i64 1)"},
    {"the write of a callee's callee", "call relay(inout x) panic bad y = use(copy r.*)"},
    {"a callee's write through an exclusive view",
     "m = view(inout x) holder = make(move m) n = view(inout holder.m.*) call poke(inout holder) panic bad "
     "n.* = use(i64 2)"},
    {"and through one that it is given",
     "m = view(inout x) n = view(inout m.*) call poke_once(move m) panic bad n.* = use(i64 2)"},
    {"a callee's use", "x = use(i64 1) y = call follow(copy r) panic bad"},
    {"the way to an argument", "y = call write_then_read(inout x, lent r.*) panic bad", "overlap"},
    {"one place as two arguments", "y = call write_while_viewing(inout x, lent x) panic bad", "overlap"},
    {"a result's loans", "s = call view_of(lent x) panic bad x = use(i64 1) y = use(copy s.*)"},
    {"a return ends the locals", "s = call view_of_local() panic bad y = use(copy s.*)"},
    {"a callee's store", "call keep(inout s, lent x) panic bad x = use(i64 1) y = use(copy s.*)"},
    {"a store before a panic",
     "call keep_and_panic(inout s, lent x) panic b1 trap b1: x = use(i64 1) y = use(copy s.*)"},
    {"a slot that a callee may leave alone",
     "call maybe_reset(inout r, copy no) panic bad x = use(i64 1) y = use(copy r.*)"},
    {"or add to", "call maybe_keep(inout r, lent z, copy no) panic bad x = use(i64 1) y = use(copy r.*)"},
    {"views move about in a dyn, by any member",
     "sides = make(copy r, copy s) ms = view(inout sides) any = unsize(move ms) call turn(inout any.*) panic "
     "bad "
     "x = use(i64 1) y = use(copy sides.back.*)"},
    {"also where the dyn has several homes",
     "sides = make(copy r, copy s) spare = make(copy s, copy s) ms = view(inout sides) "
     "branch(copy no) [b1, b2] b1: ms = view(inout spare) goto b2 "
     "b2: any = unsize(move ms) call turn(inout any.*) panic bad x = use(i64 1) y = use(copy sides.back.*)"},
    {"views beyond the end of a chain",
     "up = make Top() c1 = make(move up, copy r) rc = view(lent c1) up = make In(copy rc) c2 = make(move up, "
     "copy s) rc = view(lent c2) "
     "up = make In(copy rc) c3 = make(move up, copy s) s = call topmost(lent c3) panic bad x = use(i64 1) y "
     "= use(copy s.*)"},
    {"recursion takes rounds",
     "s = call rotate(lent y, lent x, copy no) panic bad x = use(i64 1) y = use(copy s.*)"},
    {"a variant is known on every path",
     "maybe = make None() switch_variant(lent maybe) [b2, b1] b1: goto b2 b2: y = use(copy maybe.Some.0)",
     "view-ended", "wrong-variant"},
    {"a write forgets a variant",
     "maybe = make Some(i64 1) switch_variant(lent maybe) [bad, b1] b1: maybe = make None() y = use(copy "
     "maybe.Some.0)",
     "view-ended", "wrong-variant"},
    {"a variant is known for one index",
     "maybes.0 = make Some(i64 1) maybes.1 = make None() switch_variant(lent maybes[i]) [bad, b1] panic bad "
     "b1: y = use(copy maybes[j].Some.0) panic bad",
     "view-ended", "wrong-variant"},
    {"while that index stays",
     "maybes.0 = make Some(i64 1) maybes.1 = make None() switch_variant(lent maybes[i]) [bad, b1] panic bad "
     "b1: i = use(u64 1) y = use(copy maybes[i].Some.0) panic bad",
     "view-ended", "wrong-variant"},
};

/// What these would do wrong takes another thread, a raw pointer, a later version or the native layout.
constexpr Case kUnsafe[] = {
    {"finding an argument reads its box",
     "first = box_new(i64 1) mb = view(inout first) call ignore(lent first.inner) panic bad mb.*.inner = "
     "use(i64 2)"},
    {"a result's place stays",
     "numbers = buffer_new() numbers.inner[i] = buffer_pop(inout numbers) panic bad", "overlap"},
    {"a thread pins its views",
     "job = box_new(copy r) running = spawn run(move job) x = use(i64 1) trap b1:"},
    {"those that it never follows too",
     "job = box_new(copy r) running = spawn idle(move job) x = use(i64 1) trap b1:"},
    {"and all that it can reach exclusively",
     "m = view(inout z) mm = view(inout m) deep = box_new(move mm) running = spawn idle_deep(move deep) "
     "y = use(copy z) trap b1:"},
    {"and what its result views",
     "up = make Top() c1 = make(move up, copy r) rc = view(lent c1) chained = box_new(copy rc) "
     "finding = spawn pass_on(move chained) x = use(i64 1) trap b1:"},
    {"a cell takes no loans", "cell = make(copy s) s = cell_swap(lent cell, copy r)", "view-escapes"},
    {"nor when it is made", "cell = make(copy r)", "view-escapes"},
    {"nor by way of a callee", "cell = make(copy s) call put(lent cell, copy r) panic bad", "view-escapes"},
    {"a counted box takes no exclusive view", "m = view(inout x) counted = box_new(move m)", "view-escapes"},
    {"callers see the contract",
     "s = call either(lent y, lent x) panic bad x = use(i64 1) y = use(copy s.*)"},
    {"unsafe code changes what it may", "call anything(inout x) panic bad y = use(copy r.*)"},
    {"and moves views behind raw pointers and back",
     "p = cast(u64 0) behind = make(copy p) call hide(inout behind, copy r) panic bad s = call find(lent "
     "behind) panic bad x = use(i64 1) y = use(copy s.*)"},
};

TEST(Rules, RefuseWhatTheInterpreterStops) {
  for (const Case& unsound : kUnsound) {
    const Checked checked(unsound.instructions, "library");
    EXPECT_EQ(checked.codes(), unsound.code) << unsound.rule;
    if (checked.codes() == unsound.code) EXPECT_EQ(checked.fault(), unsound.fault) << unsound.rule;
  }
}

TEST(Rules, RefuseWhatCouldGoWrongOutsideTheInterpreter) {
  for (const Case& unsafe : kUnsafe)
    EXPECT_EQ(Checked(unsafe.instructions, "library").codes(), unsafe.code) << unsafe.rule;
}

TEST(Rules, APlaceMayNotBeBothPassedAndMoved) {
  constexpr std::string_view kCall =
      "first = box_new(i64 1) call ignore_and_drop(lent first, move first) panic bad";
  EXPECT_EQ(Checked(kCall, "library").codes(), "overlap");
}

TEST(Rules, TwoElementsMayBeMovedAtOnce) {
  constexpr std::string_view kExchange =
      "m = view(inout x) n = view(inout y) muts = make(move m, move n) muts = make(move muts.1, move muts.0)";
  EXPECT_EQ(Checked(kExchange, "library").codes(), "");
}

TEST(Rules, OnlyTheUserMayNotStoreAnEndedView) {
  constexpr std::string_view kStore = "x = use(i64 1) s = use(copy r)";
  EXPECT_EQ(Checked(kStore, "library").codes(), "");
  EXPECT_EQ(Checked(kStore, "").codes(), "view-ended");
}

TEST(Rules, JudgeWhatLeavesAFunctionOfTheUsers) {
  auto codes = [](std::string_view function) { return Checked("", "", function).codes(); };
  EXPECT_EQ(codes("fn f() -> &i64 { let x: i64 b0: x = use(i64 1) _0 = view(lent x) return }"),
            "view-escapes");
  EXPECT_EQ(codes("fn f(inout r: &i64) -> () { let x: i64 b0: x = use(i64 1) r = view(lent x) return }"),
            "view-escapes");
  EXPECT_EQ(codes("fn f(sink p: *const i64) -> &i64 unsafe { b0: _0 = view(lent p.*) return }"),
            "view-escapes");
  EXPECT_EQ(codes("fn f(a: i64, b: i64) -> &i64 from(a) { b0: _0 = view(lent b) return }"),
            "broken-contract");
}

}  // namespace
}  // namespace tenure::ownership
