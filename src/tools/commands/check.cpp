#include <llvm/ADT/STLExtras.h>

#include "tools/commands/commands.h"
#include "tools/compile.h"

namespace tenure::tools {
namespace {

int check(const SourceOptions& options) {
  const std::optional<Project> project = open(options);
  if (!project) return kWrongCall;
  // The library first, since the program may use it and would repeat its errors.
  for (const std::string& root_file : llvm::reverse(project->root_files)) {
    const int status = compile(*project, root_file, options, driver::Entry::Optional).status;
    if (status != kSuccess) return status;
  }
  return kSuccess;
}

}  // namespace

void add_check(Command& tenure) {
  tenure.add("check", "Report all errors and warnings, and make no code", check,
             [](Command& command, SourceOptions& options) {
               options.wants_only_verdict = true;
               options.declare(command);
               command.flag("--library", options.checks_library, "");
             });
}

}  // namespace tenure::tools
