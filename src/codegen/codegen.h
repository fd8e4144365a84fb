#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/source.h"
#include "core/program.h"

/// Turns checked Core into native code. docs/code-generation.md says how.
namespace tenure::codegen {

enum class Profile : uint8_t { Debug, Release };
enum class Allocator : uint8_t { Tenure, System };
/// Either one implies the system's allocator.
enum class Sanitizer : uint8_t { None, Address, Thread };
enum class Cpu : uint8_t { Baseline, Native };

enum class Output : uint8_t {
  Executable,
  /// The `extern "C"` functions and the runtime, for a C program to link. A header is written beside it.
  StaticLibrary,
  /// LLVM's text form, after optimisation.
  LlvmIr,
};

struct Options {
  Profile profile = Profile::Debug;
  Allocator allocator = Allocator::Tenure;
  Sanitizer sanitizer = Sanitizer::None;
  Cpu cpu = Cpu::Baseline;
  Output output = Output::Executable;
  /// Lines and locals for a debugger. Function names are always there.
  bool debug_info = false;
  /// Where to look for the program's `libraries`, before the system's folders.
  std::vector<std::string> library_folders;
  /// Where object code is kept between builds. Empty if it is not.
  std::string cache_folder;
};

/// Writes the file at `path`, or else leaves it as it was and says why, in words for the user.
/// Requires that `program` passed the ownership check, and has an entry if it is to be an executable.
[[nodiscard]] std::optional<std::string> build(const core::Program& program, const Sources& sources,
                                               const Options& options, const std::string& path);

}  // namespace tenure::codegen
