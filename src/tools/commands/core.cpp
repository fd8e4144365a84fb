#include "core/text.h"
#include "tools/commands/commands.h"
#include "tools/compile.h"
#include "tools/disk.h"

namespace tenure::tools {
namespace {

struct CoreOptions {
  SourceOptions source;
  std::string function;
};

int print_core(const CoreOptions& options) {
  const auto [compilation, status] = compile(options.source, driver::Entry::Optional);
  if (compilation == nullptr) return status;
  const core::Program& program = compilation->program();
  // One function's Core helps to see why it is refused.
  if (!options.function.empty()) {
    const std::string text = core::print_functions(
        program, [&](core::FunctionId id) { return program.functions[id].name == options.function; });
    if (text.empty() && status == kSuccess)
      return fail(kWrongCall, "no function is named `" + options.function + "`");
    print(text);
  } else if (status == kSuccess) {
    print(core::print_program(program));
  }
  return status;
}

}  // namespace

void add_core(Command& tenure) {
  tenure.add("core", "Print the checked Core", print_core, [](Command& command, CoreOptions& options) {
    options.source.declare(command);
    command.option("--function", options.function, "Only the functions of this name, such as `Vec::push`");
  });
}

}  // namespace tenure::tools
