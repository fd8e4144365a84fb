#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/ThreadPool.h>

#include <chrono>
#include <cstdio>
#include <future>

#include "base/text.h"
#include "syntax/lexer.h"
#include "tools/child.h"
#include "tools/commands/commands.h"
#include "tools/compile.h"
#include "tools/disk.h"
#include "tools/scratch.h"

namespace tenure::tools {
namespace {

constexpr int kPanicStatus = 101;
/// After this a test is named, in case it never ends.
constexpr std::chrono::seconds kPatience{5};

struct TestOptions {
  SourceOptions source;
  NativeOptions native;
  std::string filter;
  uint64_t jobs = 0;
  bool shows_output = false;
  bool runs_ignored = false;
};

struct Tally {
  size_t passed = 0;
  size_t failed = 0;
  size_t skipped = 0;
};

struct Verdict {
  /// Empty if the test passed.
  std::string complaint;
  std::string output;
};

/// Safe code cannot leak, so only a program with this word needs the sanitizer's leak check.
bool has_unsafe_code(const SourceFile& file) {
  if (file.is_library || file.origin.is_known()) return false;
  const syntax::Lexer lexer(file);
  syntax::Token token = lexer.token_at(lexer.code_start());
  for (; token.kind != syntax::Tok::End; token = lexer.after(token)) {
    const bool is_in_hole =
        token.kind == syntax::Tok::Format && llvm::StringRef(lexer.text(token.span)).contains("unsafe");
    if (token.kind == syntax::Tok::Unsafe || is_in_hole) return true;
  }
  return false;
}

std::string complaint_about(const driver::Test& test, const Finished& run) {
  const llvm::StringRef output = run.output;
  if (output.contains("ERROR: LeakSanitizer")) return "it leaked";
  if (!test.should_panic) {
    if (run.status == kPanicStatus) return "it panicked";
    return run.status == 0 ? "" : run.status < 0 ? "it crashed" : concat("it exited with ", run.status);
  }
  if (run.status != kPanicStatus) return "it did not panic";
  const llvm::StringRef message = output.substr(output.rfind("panicked at ")).split(": ").second;
  return test.expected.empty() || message.contains(test.expected)
             ? ""
             : concat("its panic does not say `", test.expected, "`");
}

Verdict judge(const driver::Test& test, const std::string& executable, size_t index) {
  llvm::Expected<Finished> run = run_child({executable, std::to_string(index)});
  if (!run) return {toString(run.takeError())};
  return {complaint_about(test, *run), std::move(run->output)};
}

/// Each test has a process of its own. They run side by side, and are reported in order.
void run_tests(const std::vector<driver::Test>& tests, const std::string& executable,
               const TestOptions& options, Tally& tally) {
  // The pool's own futures cannot be waited for with a limit.
  std::vector<std::promise<Verdict>> verdicts(tests.size());
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(options.jobs));
  std::vector<std::pair<const driver::Test*, std::shared_future<Verdict>>> started;
  for (size_t index = 0; index < tests.size(); ++index) {
    const driver::Test& test = tests[index];
    if (!llvm::StringRef(test.name).contains(options.filter) || (test.is_ignored && !options.runs_ignored)) {
      ++tally.skipped;
    } else {
      started.emplace_back(&test, verdicts[index].get_future());
      pool.async([&, index] { verdicts[index].set_value(judge(tests[index], executable, index)); });
    }
  }
  for (const auto& [test, future] : started) {
    if (future.wait_for(kPatience) == std::future_status::timeout)
      std::fprintf(stderr, "still running: %s\n", test->name.c_str());
    const Verdict& verdict = future.get();
    const bool has_passed = verdict.complaint.empty();
    ++(has_passed ? tally.passed : tally.failed);
    print(has_passed ? concat("ok    ", test->name, '\n')
                     : concat("FAIL  ", test->name, ": ", verdict.complaint, '\n'));
    for (llvm::StringRef rest = verdict.output; (!has_passed || options.shows_output) && !rest.empty();) {
      const auto [line, after] = rest.split('\n');
      print(concat("      ", line, '\n'));
      rest = after;
    }
    std::fflush(stdout);
  }
}

int test_root(const Project& project, const std::string& root_file, const TestOptions& options,
              Tally& tally) {
  const auto [compilation, status] = compile(project, root_file, options.source, driver::Entry::Tests);
  if (status != kSuccess || compilation->tests().empty()) return status;
  NativeOptions native = options.native;
  if (native.codegen.sanitizer == codegen::Sanitizer::None &&
      llvm::any_of(compilation->sources().files(), has_unsafe_code)) {
    native.codegen.sanitizer = codegen::Sanitizer::Address;
  }
  const Scratch scratch;
  const std::string executable = scratch.path("tests");
  if (!scratch || !generate(*compilation, options.source, native, codegen::Profile::Debug, executable))
    return kRefused;
  run_tests(compilation->tests(), executable, options, tally);
  return kSuccess;
}

int test(const TestOptions& given) {
  TestOptions options = given;
  std::string& path = options.source.path;
  const bool names_source = path.ends_with(".tn") || llvm::sys::fs::exists(path + "/tenure.toml");
  if (!names_source && options.filter.empty()) std::swap(path, options.filter);
  const std::optional<Project> project = open(options.source);
  if (!project) return kWrongCall;

  options.native.share_library_folders();
  Tally tally;
  for (const std::string& root_file : project->root_files) {
    if (const int status = test_root(*project, root_file, options, tally); status != kSuccess) return status;
  }
  print(concat(tally.passed, " passed, ", tally.failed, " failed, ", tally.skipped, " skipped\n"));
  if (tally.passed + tally.failed == 0 && !options.filter.empty()) {
    return fail(kRefused, concat("no test's name contains `", options.filter, "`"));
  }
  return tally.failed == 0 ? kSuccess : kRefused;
}

}  // namespace

void add_test(Command& tenure) {
  tenure.add("test", "Run the #[test] functions", test, [](Command& command, TestOptions& options) {
    options.source.declare(command);
    command.option("FILTER", options.filter, "Only the tests whose names contain this");
    options.native.declare(command);
    command.option("-j,--jobs", options.jobs,
                   "How many to run at once; as many as there are processors if 0");
    command.flag("--show-output", options.shows_output, "Also show what the tests that pass print");
    command.flag("--include-ignored", options.runs_ignored, "Also run the tests marked #[ignore]");
  });
}

}  // namespace tenure::tools
