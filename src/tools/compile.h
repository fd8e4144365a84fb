#pragma once

#include <optional>
#include <string>

#include "codegen/codegen.h"
#include "driver/compilation.h"
#include "tools/command.h"
#include "tools/console.h"
#include "tools/package/project.h"

/// What the commands that compile a program have in common.
namespace tenure::tools {

struct SourceOptions {
  std::string path;
  Format format = Format::Text;
  bool checks_library = false;
  bool checks_core = false;
  bool wants_only_verdict = false;
  bool keeps_mentions = false;
  bool prints_times = false;

  void declare(Command& command);
};

struct Compiled {
  /// It lasts until the process ends. Null after a wrong call.
  driver::Compilation* compilation = nullptr;
  /// What to exit with if there is nothing more to do.
  int status = kWrongCall;
};

/// None after a wrong call, which has been printed.
std::optional<Project> open(const SourceOptions& options);

/// Checks the program and prints its diagnostics.
Compiled compile(const Project& project, const std::string& root_file, const SourceOptions& options,
                 driver::Entry entry);
/// The same for the project's first root file.
Compiled compile(const SourceOptions& options, driver::Entry entry);

/// The files that were read: the project's settings, and the sources but for `std`.
std::vector<std::string> inputs_of(const Project& project, const Sources& sources);
/// Says so if writing `output` would destroy one of them.
bool refuses_to_replace(const std::vector<std::string>& inputs, const std::string& output);

struct NativeOptions {
  codegen::Options codegen;
  bool is_debug = false;
  bool is_release = false;
  bool ignores_cache = false;

  void declare(Command& command);
  /// Has the programs that this process starts find the shared libraries that they were linked with.
  void share_library_folders() const;
};

/// Writes the program's native code to `path`, or else prints why it cannot.
[[nodiscard]] bool generate(const driver::Compilation& compilation, const SourceOptions& source,
                            const NativeOptions& native, codegen::Profile usual, const std::string& path);

}  // namespace tenure::tools
