// Starts a panic at each point of a run where one could start, in turn. The interpreter stops at any value
// that is then leaked, destroyed twice or used after it has gone.

#include <gtest/gtest.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include "base/text.h"
#include "driver/compilation.h"
#include "interp/interp.h"

namespace tenure {
namespace {

class Disk final : public driver::Files {
  llvm::ErrorOr<std::string> read(const std::string& path) override {
    auto buffer = llvm::MemoryBuffer::getFile(path);
    if (!buffer) return buffer.getError();
    return (*buffer)->getBuffer().str();
  }
  bool is_folder(const std::string& path) override { return llvm::sys::fs::is_directory(path); }
};

interp::Outcome run_quietly(const driver::Compilation& compilation, const interp::Options& options) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  interp::Outcome outcome = interp::run(compilation.program(), compilation.sources(), options);
  testing::internal::GetCapturedStdout();
  testing::internal::GetCapturedStderr();
  return outcome;
}

class PanicPoints : public testing::TestWithParam<const char*> {};

TEST_P(PanicPoints, LeaveNothingBehind) {
  Disk disk;
  const driver::Compilation compilation(
      disk,
      {.packages = {{"", {concat(TENURE_CASES, "/", GetParam(), ".tn")}}}, .entry = driver::Entry::Main});
  ASSERT_TRUE(compilation.is_accepted());
  const uint64_t points = run_quietly(compilation, {}).panic_points;
  ASSERT_GT(points, 0U);
  for (uint64_t point = 1; point <= points; ++point) {
    const interp::Outcome outcome = run_quietly(compilation, {.panic_at = point});
    ASSERT_FALSE(outcome.report) << "--panic-at " << point << ": " << outcome.report->message;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Cases, PanicPoints,
    testing::Values("panics/workout_sequences", "panics/workout_maps", "panics/workout_iterators",
                    "drops/assignment_displaces", "drops/closure_captures", "drops/conditional_move",
                    "drops/defer_order", "drops/dyn_values", "drops/loop_over_owner_left_early",
                    "drops/partial_move", "drops/question_mark_exit", "drops/struct_update_and_replace",
                    "drops/temporaries_in_condition", "last_use/conditional_and_partial_move",
                    "last_use/holder_keeps_owner", "last_use/nodrop_refilled_in_loop",
                    "lowering/calling_modes", "lowering/guards_and_alternatives", "lowering/slice_patterns",
                    "panics/double_panic", "panics/half_built_before_lent",
                    "panics/value_dropped_when_leaving_panics", "pools/early_exits",
                    "pools/error_carried_out", "pools/release_through_containers",
                    "pools/values_leaving_are_on_the_heap"));

}  // namespace
}  // namespace tenure
