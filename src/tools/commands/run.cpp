#include <fcntl.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/activity.h"
#include "base/text.h"
#include "interp/interp.h"
#include "tools/commands/commands.h"
#include "tools/compile.h"
#include "tools/scratch.h"

namespace tenure::tools {
namespace {

struct RunOptions {
  SourceOptions source;
  NativeOptions native;
  bool interprets = false;
  interp::Options machine;
};

int interpret(const driver::Compilation& compilation, const interp::Options& options) {
  const Activity activity("interpreting the program");
  const interp::Outcome outcome = interp::run(compilation.program(), compilation.sources(), options);
  if (outcome.report) print_diagnostic(*outcome.report, compilation.sources());
  return outcome.status;
}

/// The program takes this process's place, so signals, the terminal and the exit status are simply its own.
int become(int executable, std::vector<std::string> arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  fexecve(executable, pointers.data(), environ);
  return fail(kRefused, concat("cannot start the program from the temporary folder: ", std::strerror(errno)));
}

int run_as_child(const std::string& path, const std::vector<std::string>& arguments) {
  std::string why;
  const int status = llvm::sys::ExecuteAndWait(
      path, std::vector<llvm::StringRef>(arguments.begin(), arguments.end()), std::nullopt, {}, 0, 0, &why);
  return status >= 0 ? status : fail(kRefused, "the program did not end by itself: " + why);
}

int run(const RunOptions& options) {
  SourceOptions source = options.source;
  source.checks_core |= options.interprets;
  const auto [compilation, status] = compile(source, driver::Entry::Main);
  if (status != kSuccess) return status;
  std::fflush(stdout);

  interp::Options machine = options.machine;
  const std::string name = llvm::sys::path::stem(compilation->sources().files().front().path).str();
  machine.arguments.insert(machine.arguments.begin(), name);
  if (options.interprets) return interpret(*compilation, machine);

  options.native.share_library_folders();
  int executable = -1;
  {
    const Scratch scratch;
    const std::string path = scratch.path("program");
    if (!scratch || !generate(*compilation, source, options.native, codegen::Profile::Debug, path))
      return kRefused;
    // A sanitizer reads the file by its name to word a report, so the file has to stay until the end.
    if (options.native.codegen.sanitizer != codegen::Sanitizer::None)
      return run_as_child(path, machine.arguments);
    executable = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  }
  return become(executable, machine.arguments);
}

int debug(const RunOptions& options) {
  const llvm::ErrorOr<std::string> gdb = llvm::sys::findProgramByName("gdb");
  if (!gdb) return fail(kWrongCall, "`gdb` is not installed");
  const auto [compilation, status] = compile(options.source, driver::Entry::Main);
  if (status != kSuccess) return status;
  NativeOptions native = options.native;
  native.codegen.debug_info = true;
  const Scratch scratch;
  const std::string path = scratch.path("program");
  if (!scratch || !generate(*compilation, options.source, native, codegen::Profile::Debug, path))
    return kRefused;
  native.share_library_folders();
  // gdb is to trust the printers in this one file, which was made just now.
  std::vector<std::string> words{"gdb", "-q", "-iex", "add-auto-load-safe-path " + path, "--args", path};
  llvm::append_range(words, options.machine.arguments);
  // An interrupt is meant for gdb. Unlike ignoring it, a handler is not handed down.
  std::signal(SIGINT, [](int) {});
  return run_as_child(*gdb, words);
}

}  // namespace

void add_debug(Command& tenure) {
  tenure.add("debug", "Build for debugging, and open the program in gdb", debug,
             [](Command& command, RunOptions& options) {
               options.source.declare(command);
               command.rest("ARGS", options.machine.arguments, "The program's arguments, after `--`");
               options.native.declare(command);
             });
}

void add_run(Command& tenure) {
  tenure.add("run", "Build for a quick start, and run", run, [](Command& command, RunOptions& options) {
    options.source.declare(command);
    command.rest("ARGS", options.machine.arguments, "The program's arguments, after `--`");
    options.native.declare(command);
    command.flag("--interpret", options.interprets, "Run in the checking interpreter");
    for (const char* native : {"--release", "--sanitize", "--allocator"})
      command.exclude("--interpret", native);
    command.option("--seed", options.machine.seed, "Picks the interpreter's schedule of threads");
    command.option("--panic-at", options.machine.panic_at, "");
  });
}

}  // namespace tenure::tools
