#include "tools/commands/commands.h"
#include "tools/process.h"

namespace tenure::tools {
namespace {

/// In the order of `--help`.
void add_commands(Command& tenure) {
  add_run(tenure);
  add_build(tenure);
  add_check(tenure);
  add_debug(tenure);
  add_explain(tenure);
  add_verify(tenure);
  add_core(tenure);
  add_test(tenure);
  add_fmt(tenure);
  add_doc(tenure);
  add_lsp(tenure);
  add_new(tenure);
  add_help(tenure);
  add_n0(tenure);
}

}  // namespace
}  // namespace tenure::tools

int main(int argc, char** argv) {
  using namespace tenure::tools;
  run_as_process([&] { return run_command_line(argc, argv, add_commands); });
}
