#include "tools/compile.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cstdlib>

#include "base/activity.h"
#include "base/text.h"
#include "tools/disk.h"

namespace tenure::tools {
namespace {

#ifdef NDEBUG
constexpr bool kAlwaysChecksCore = false;
#else
constexpr bool kAlwaysChecksCore = true;
#endif

/// Empty if the user has no home.
std::string cache_folder() {
  llvm::SmallString<128> folder;
  if (!llvm::sys::path::cache_directory(folder) || !llvm::sys::path::is_absolute(folder)) return "";
  return std::string(folder) + "/tenure";
}

}  // namespace

void SourceOptions::declare(Command& command) {
  command.option("FILE", path,
                 "A root file or a package's folder; if none, the package that this folder is in");
  command.choice("--format", format, {{"text", Format::Text}, {"json", Format::Json}},
                 "How to print diagnostics");
  command.flag("--check-core", checks_core, "");
  command.flag("--time-passes", prints_times, "");
}

std::optional<Project> open(const SourceOptions& options) {
  llvm::Expected<Project> project = open_project(options.path, Fetching::Allowed);
  if (project) return std::move(*project);
  fail(kWrongCall, toString(project.takeError()));
  return std::nullopt;
}

Compiled compile(const SourceOptions& options, driver::Entry entry) {
  const std::optional<Project> project = open(options);
  return project ? compile(*project, project->root_files.front(), options, entry) : Compiled();
}

Compiled compile(const Project& project, const std::string& root_file, const SourceOptions& options,
                 driver::Entry entry) {
  static Disk disk;
  driver::Compilation* compilation = nullptr;
  {
    Progress progress(options.prints_times);
    // Never freed: the process is about to end.
    compilation = new driver::Compilation(
        disk, {.packages = project.rooted_at(root_file),
               .entry = entry,
               .checks_library = options.checks_library,
               .checks_core = options.checks_core || kAlwaysChecksCore,
               .wants_only_verdict = options.wants_only_verdict && !options.checks_core &&
                                     !kAlwaysChecksCore && !options.checks_library,
               .keeps_mentions = options.keeps_mentions,
               .on_stage = [&](std::string_view it) { progress.start(it); }});
  }
  print_diagnostics(compilation->diagnostics(), compilation->sources(), options.format);
  if (compilation->sources().files().empty()) return {};
  return {compilation, compilation->is_accepted() ? kSuccess : kRefused};
}

std::vector<std::string> inputs_of(const Project& project, const Sources& sources) {
  std::vector<std::string> inputs = project.settings;
  for (const SourceFile& file : sources.files()) {
    if (!file.is_library && !file.origin.is_known()) inputs.push_back(file.path);
  }
  return inputs;
}

bool refuses_to_replace(const std::vector<std::string>& inputs, const std::string& output) {
  const bool is_input =
      llvm::sys::fs::is_regular_file(output) && llvm::any_of(inputs, [&](const std::string& input) {
        return llvm::sys::fs::equivalent(input, output);
      });
  if (is_input) fail(kWrongCall, concat("the output `", output, "` is one of the program's own files"));
  return is_input;
}

void NativeOptions::share_library_folders() const {
  if (codegen.library_folders.empty()) return;
  std::vector<std::string> folders = codegen.library_folders;
  if (const char* others = std::getenv("LD_LIBRARY_PATH")) folders.emplace_back(others);
  setenv("LD_LIBRARY_PATH", llvm::join(folders, ":").c_str(), 1);
}

void NativeOptions::declare(Command& command) {
  using codegen::Allocator, codegen::Cpu, codegen::Sanitizer;
  command.flag("--debug", is_debug, "Compile quickly, without optimising, for a debugger");
  command.flag("--release", is_release, "Optimise");
  command.exclude("--debug", "--release");
  command.flag("-g,--debug-info", codegen.debug_info, "Describe lines and locals for a debugger");
  command.choice("--allocator", codegen.allocator,
                 {{"tenure", Allocator::Tenure}, {"system", Allocator::System}},
                 "With `system`, valgrind and heaptrack see every block");
  command.choice("--sanitize", codegen.sanitizer,
                 {{"address", Sanitizer::Address}, {"thread", Sanitizer::Thread}},
                 "Check `unsafe` code and C calls as they run");
  command.choice("--cpu", codegen.cpu, {{"baseline", Cpu::Baseline}, {"native", Cpu::Native}},
                 "With `native`, use all that this machine's processor has");
  command.option("-L,--library-folder", codegen.library_folders, "Also look here for `#[link]` libraries");
  command.flag("--no-cache", ignores_cache, "Neither reuse the code of earlier builds nor keep this one's");
}

bool generate(const driver::Compilation& compilation, const SourceOptions& source,
              const NativeOptions& native, codegen::Profile usual, const std::string& path) {
  codegen::Options options = native.codegen;
  options.profile = native.is_debug     ? codegen::Profile::Debug
                    : native.is_release ? codegen::Profile::Release
                                        : usual;
  options.debug_info |= native.is_debug;
  if (!native.ignores_cache) options.cache_folder = cache_folder();
  std::optional<std::string> failure;
  {
    const Activity activity("generating code");
    Progress progress(source.prints_times);
    progress.start(Activity::current());
    failure = codegen::build(compilation.program(), compilation.sources(), options, path);
  }
  if (failure) fail(kRefused, *failure);
  return !failure;
}

}  // namespace tenure::tools
