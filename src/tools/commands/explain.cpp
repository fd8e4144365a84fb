#include "tools/explain/explain.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "tools/commands/commands.h"
#include "tools/compile.h"
#include "tools/describe.h"
#include "tools/disk.h"

namespace tenure::tools {
namespace {

struct ExplainOptions {
  SourceOptions source;
  std::string function;
  std::string output;
  bool is_html = false;
};

/// The user's own functions in the order of the source. A name selects some, with or without their type or
/// module.
std::vector<core::FunctionId> written_functions(const driver::Compilation& compilation,
                                                std::string_view name) {
  const auto& functions = compilation.program().functions;
  const Inferred inferred(compilation);
  std::vector<core::FunctionId> chosen;
  llvm::copy_if(inferred.functions(), std::back_inserter(chosen), [&](core::FunctionId id) {
    const std::string_view full = functions[id].name.text();
    return !functions[id].is_library && functions[id].span.is_known() &&
           (name.empty() || full == name || full.ends_with(concat("::", name)));
  });
  llvm::sort(chosen, [&](core::FunctionId a, core::FunctionId b) {
    return functions[a].span.begin < functions[b].span.begin;
  });
  return chosen;
}

int explain(const ExplainOptions& options) {
  const auto [compilation, status] = compile(options.source, driver::Entry::Optional);
  // A refused program is explained too, as far as it was checked.
  if (compilation == nullptr || compilation->summaries() == nullptr) return status;
  const std::vector<core::FunctionId> functions = written_functions(*compilation, options.function);
  if (functions.empty() && !options.function.empty() && status == kSuccess) {
    return fail(kWrongCall, "no function is named `" + options.function + "`");
  }
  const std::string text = (options.is_html ? explain_as_page : explain_as_text)(*compilation, functions);
  if (options.output.empty()) {
    print(text);
  } else if (!write_file(options.output, text)) {
    return kRefused;
  }
  return status;
}

}  // namespace

void add_explain(Command& tenure) {
  tenure.add("explain", "Show each function's summary, and where each value is destroyed", explain,
             [](Command& command, ExplainOptions& options) {
               options.source.declare(command);
               command.option("--fn", options.function,
                              "Only the functions of this name, such as `word` or `Lexer::word`");
               command.flag("--html", options.is_html,
                            "Draw each value's life beside the source, as a web page");
               command.option("-o,--output", options.output, "Write to this file");
             });
}

}  // namespace tenure::tools
