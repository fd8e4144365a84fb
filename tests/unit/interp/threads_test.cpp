#include <gtest/gtest.h>

#include <set>

#include "core/text.h"
#include "interp/interp.h"

namespace tenure::interp {
namespace {

/// `main` starts a thread that sets `x` to 1 and then raises a flag.
constexpr std::string_view kStart = R"(
type Flag = struct { i64 } cell
type Job = struct { x: &mut i64, flag: &Flag }
type BoxedJob = box Job
type Done = box i64
type Running = thread i64
entry main

fn work(sink job: BoxedJob) -> Done {
b0:
  job.inner.x.* = use(i64 1)
  atomic_release(lent job.inner.flag.*, i64 1)
  drop(move job)
  _0 = box_new(i64 0)
  return
}

fn main() -> i32 {
  let mut x: i64  let flag: Flag  let m: &mut i64  let r: &Flag  let job: Job  let boxed: BoxedJob
  let running: Running  let done: Done  let mut seen: i64
b0:
  x = use(i64 0)
  flag = make(i64 0)
  m = view(inout x)
  r = view(lent flag)
  job = make(move m, copy r)
  boxed = box_new(move job)
  running = spawn work(move boxed)
)";

/// How the runs of many seeds end: with a status, or with the code of a report.
std::set<std::string> endings(std::string_view before_join) {
  Sources sources;
  core::Program program;
  Diagnostics diagnostics;
  const std::string text = std::string(kStart) + std::string(before_join) +
                           " done = join(move running) drop(move done) _0 = cast(copy seen) return }";
  if (!core::parse_program(sources.add("test.core", text), program, diagnostics)) {
    return {diagnostics.all().front().message};
  }
  std::set<std::string> found;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Outcome outcome = run(program, sources, {.seed = seed});
    found.insert(outcome.report ? std::string(outcome.report->code) : std::to_string(outcome.status));
  }
  return found;
}

using Endings = std::set<std::string>;

TEST(Threads, SeedsPickDifferentSchedules) {
  EXPECT_EQ(endings("seen = atomic_load(lent flag)"), (Endings{"0", "1"}));
}

TEST(Threads, ARaceIsReportedInEveryOrder) {
  // If the read comes first, it ends the thread's view.
  EXPECT_EQ(endings("seen = use(copy x)"), (Endings{"data-race", "view-ended"}));
}

TEST(Threads, AnAtomicOrdersWhatCameBeforeIt) {
  EXPECT_EQ(endings("goto b1 b1: seen = atomic_load(lent flag) switch_value(copy seen) [0: b1, b2] "
                    "b2: seen = use(copy x)"),
            Endings{"1"});
}

}  // namespace
}  // namespace tenure::interp
