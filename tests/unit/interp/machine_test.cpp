#include <gtest/gtest.h>

#include "core/text.h"
#include "interp/interp.h"

// Programs that the checker would refuse, written in Core, and their legal twins.
namespace tenure::interp {
namespace {

constexpr std::string_view kPrelude = R"(
type Boxed = box i64
type Numbers = buffer i64
type Boxes = buffer Boxed
type Pair = struct { a: i64, b: i64 }
type Halves = struct { &mut [i64], &mut [i64] }
type Maybe = enum { None, Some { i64 } }
type Noisy = struct { id: i64 } destructor glue(drop_noisy)
fn drop_noisy(sink self: Noisy) -> () glue { b0: return }
fn bump(inout x: i64) -> () { b0: x = wrapping_add(copy x, i64 1) return }
fn ignore(inout x: i64) -> () { b0: return }
fn forever() -> () { b0: call forever() panic b1 return b1: unwind }
fn cosine(sink x: f64) -> f64 foreign
)";

/// Declares what the tests use, so that each is only its instructions.
constexpr std::string_view kLocals = R"(
  let mut x: i64  let mut y: i64  let mut i: u64  let mut f: f64  let mut more: bool
  let mut pair: Pair  let mut maybe: Maybe  let mut noisy: Noisy  let mut halves: Halves
  let mut first: Boxed  let mut second: Boxed  let mut numbers: Numbers  let mut boxes: Boxes
  let mut r: &i64  let mut m: &mut i64  let mut n: &mut i64  let mut whole: &mut Pair  let mut all: &Numbers
  let mut p: *mut i64
)";

struct Ran {
  Outcome outcome;
  /// The source under each label of the report.
  std::vector<std::string> labelled;

  [[nodiscard]] std::string_view code() const { return outcome.report ? outcome.report->code : "ok"; }
};

/// Runs instructions as `main`, whose status is `y`. The block `bad` gives 99.
Ran run_main(std::string_view instructions, const Options& options = {}) {
  Sources sources;
  core::Program program;
  Diagnostics diagnostics;
  const std::string text = std::string(kPrelude) + "entry main fn main() -> i32 {" + std::string(kLocals) +
                           "b0: y = use(i64 0)\n" + std::string(instructions) +
                           "\n_0 = cast(copy y) return  bad: _0 = use(i32 99) return }";
  if (!core::parse_program(sources.add("test.core", text), program, diagnostics)) {
    ADD_FAILURE() << diagnostics.all().front().message;
    return {};
  }
  Ran ran{run(program, sources, options)};
  if (ran.outcome.report) {
    for (const Label& label : ran.outcome.report->labels) ran.labelled.emplace_back(sources.text(label.span));
  }
  return ran;
}

void expect_status(int status, std::string_view instructions) {
  const Ran ran = run_main(instructions);
  EXPECT_EQ(ran.code(), "ok") << instructions;
  EXPECT_EQ(ran.outcome.status, status) << instructions;
}

void expect_stop(std::string_view code, std::string_view instructions) {
  EXPECT_EQ(run_main(instructions).code(), code) << instructions;
}

const std::string kThreeNumbers =
    "numbers = buffer_new() buffer_fill(inout numbers, u64 3, i64 7) i = use(u64 1) ";

TEST(Machine, AWriteEndsViewsAndAReadEndsExclusiveOnes) {
  expect_status(2, "x = use(i64 2) r = view(lent x) y = use(copy x) y = use(copy r.*)");
  expect_stop("view-ended", "x = use(i64 2) r = view(lent x) x = use(i64 3) y = use(copy r.*)");
  expect_stop("view-ended", "x = use(i64 2) m = view(inout x) y = use(copy x) m.* = use(i64 1)");
  expect_stop("view-ended", "x = use(i64 2) r = view(lent x) end(inout x) y = use(copy r.*)");
}

TEST(Machine, AnEndedViewShowsItsThreePoints) {
  const Ran ran = run_main("x = use(i64 2)\nr = view(lent x)\nx = use(i64 3)\ny = use(copy r.*)");
  ASSERT_EQ(ran.labelled.size(), 3U);
  EXPECT_TRUE(ran.labelled[0].starts_with("y = use"));
  EXPECT_TRUE(ran.labelled[1].starts_with("r = view"));
  EXPECT_TRUE(ran.labelled[2].starts_with("x = use(i64 3"));
}

TEST(Machine, AViewOutlivesTheOneThatItWasMadeThrough) {
  const std::string made = "pair = make(i64 1, i64 2) whole = view(inout pair) m = view(inout whole.*.a) ";
  expect_status(1, made + "pair.b = use(i64 5) y = use(copy m.*)");
  expect_status(1, made + "end(inout whole) y = use(copy m.*)");
  expect_stop("view-ended", made + "pair.b = use(i64 5) y = use(copy whole.*.a)");
  expect_stop("view-ended", made + "pair.a = use(i64 5) y = use(copy m.*)");
  expect_stop("view-ended", made + "y = use(copy whole.*.a) y = use(copy m.*)");
}

TEST(Machine, AnOwnerOverlapsAllThatItOwns) {
  const std::string element = kThreeNumbers + "r = view(lent numbers.inner[i]) ";
  expect_stop("view-ended", element + "buffer_truncate(inout numbers, u64 3) y = use(copy r.*)");
  expect_stop("view-ended", kThreeNumbers +
                                "all = view(lent numbers) numbers.inner[i] = use(i64 1) "
                                "y = use(copy all.*.inner[i])");
  expect_stop("view-ended",
              "boxes = buffer_new() first = box_new(i64 1) buffer_push(inout boxes, move first) "
              "i = use(u64 0) r = view(lent boxes.inner[i].inner) drop(move boxes) y = use(copy r.*)");
  expect_stop("view-ended",
              "first = box_new(i64 1) r = view(lent first.inner) second = use(move first) y = use(copy r.*)");
}

TEST(Machine, LendingEndsOnlyWhatTheCalleeTouches) {
  const std::string viewed = kThreeNumbers + "all = view(lent numbers) ";
  const std::string used =
      "(inout numbers.inner[i]) panic bad y = use(copy all.*.inner[i]) drop(move numbers)";
  expect_status(7, viewed + "call ignore" + used);
  expect_stop("view-ended", viewed + "call bump" + used);
}

TEST(Machine, TheHalvesOfASplitAreApart) {
  const std::string split = kThreeNumbers +
                            "halves = split(inout numbers.inner, u64 1) i = use(u64 0) "
                            "m = view(inout halves.0.*[i]) n = view(inout halves.1.*[i]) ";
  expect_status(3,
                split + "m.* = use(i64 1) n.* = use(i64 2) y = add(copy m.*, copy n.*) drop(move numbers)");
  expect_stop("view-ended", split + "y = use(copy numbers.inner[i]) m.* = use(i64 1)");
}

TEST(Machine, EachOwnerGoesExactlyOnce) {
  expect_status(4, "first = box_new(i64 4) y = use(move first.inner) box_free(inout first)");
  expect_stop("double-free", "first = box_new(i64 1) drop(move first) drop(move first)");
  expect_stop("absent-value", "first = box_new(i64 1) second = use(move first) y = use(copy first.inner)");
  expect_stop("absent-value", "y = use(copy x)");
  expect_stop("overwritten-owner", "first = box_new(i64 1) first = box_new(i64 2)");
  expect_stop("leak", "first = box_new(i64 1)");
  expect_stop("leak", "noisy = make(i64 1) end(inout noisy)");
  expect_stop("leak", "first = box_new(i64 1) p = box_into_raw(move first)");
  expect_status(0, "first = box_new(i64 1) forget(move first)");
  expect_status(0, "noisy = make(i64 1) drop(move noisy) panic bad");
}

TEST(Machine, PayloadsAndIndexesAreChecked) {
  expect_stop("wrong-variant", "maybe = make None() y = use(copy maybe.Some.0)");
  const std::string beyond = kThreeNumbers + "i = use(u64 3) y = use(copy numbers.inner[i]) ";
  expect_stop("unchecked-panic", beyond);
  expect_status(0, beyond + "panic b1 trap b1: drop(move numbers)");
}

TEST(Machine, AnElementMayBePushedOntoItsOwnBuffer) {
  const std::string push = "buffer_push(inout numbers, copy numbers.inner[i]) ";
  expect_status(7, kThreeNumbers + push + push + "y = buffer_pop(inout numbers) drop(move numbers)");
}

TEST(Machine, AFaultMovesNothing) {
  expect_status(5, "x = use(i64 5) y = div(move x, i64 0) panic b1 trap b1: y = use(copy x)");
}

TEST(Machine, RawPointersKnowTheirMemory) {
  const std::string raw = kThreeNumbers + "p = raw_of(inout numbers.inner) ";
  expect_status(7, raw + "p = raw_offset(copy p, i64 2) y = raw_read(copy p) drop(move numbers)");
  expect_stop("absent-value", raw + "p = raw_offset(copy p, i64 3) y = raw_read(copy p)");
  expect_stop("bad-pointer", raw + "p = raw_offset(copy p, i64 -1) y = use(copy p.*)");
  expect_stop("use-after-free", raw + "drop(move numbers) y = use(copy p.*)");
  expect_stop("bad-pointer", "p = cast(u64 0) y = use(copy p.*)");
  expect_stop("unsupported", "f = call cosine(f64 0.0) panic bad");
}

TEST(Machine, APanicCanBeInjectedAtEachPoint) {
  const std::string two = "y = add(copy y, i64 1) panic bad y = add(copy y, i64 1) panic bad";
  EXPECT_EQ(run_main(two).outcome.panic_points, 2U);
  EXPECT_EQ(run_main(two, {.panic_at = 2}).outcome.status, 99);
  EXPECT_EQ(run_main(two, {.panic_at = 3}).outcome.status, 2);
}

TEST(Machine, EndlessRunsStop) {
  EXPECT_EQ(run_main("goto b1 b1: goto b1 b2:", {.step_limit = 1000}).code(), "step-limit");
  EXPECT_EXIT(run_main("call forever() panic bad"), testing::ExitedWithCode(101),
              "^fatal: stack overflow\n$");
}

}  // namespace
}  // namespace tenure::interp
