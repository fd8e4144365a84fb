#include "tools/commands/commands.h"
#include "tools/compile.h"

namespace tenure::tools {
namespace {

int check(const SourceOptions& options) { return compile(options, driver::Entry::Optional).status; }

}  // namespace

void add_check(Command& tenure) {
  tenure.add("check", "Report all errors and warnings, and make no code", check,
             [](Command& command, SourceOptions& options) {
               options.declare(command);
               command.flag("--library", options.checks_library, "");
             });
}

}  // namespace tenure::tools
