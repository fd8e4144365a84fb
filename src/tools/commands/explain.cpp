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

bool is_in_dependency(const std::string& path, const Project& project) {
  return llvm::any_of(project.packages, [&](const auto& entry) {
    const llvm::StringRef folder = llvm::StringRef(entry.second.root_file).rsplit('/').first;
    return folder != project.folder + "src" && path.starts_with(concat(folder, '/'));
  });
}

int explain(const ExplainOptions& options) {
  const std::optional<Project> project = open(options.source);
  if (!project) return kWrongCall;
  const auto [compilation, status] =
      compile(*project, project->root_files.front(), options.source, driver::Entry::Optional);
  // A refused program is explained too, as far as it was checked.
  if (compilation == nullptr || compilation->summaries() == nullptr) return status;
  if (refuses_to_replace(inputs_of(*project, compilation->sources()), options.output)) return kWrongCall;
  std::vector<core::FunctionId> functions = written_functions(*compilation, options.function);
  // A dependency's functions are shown if they are asked for, or may be where the error is.
  std::erase_if(functions, [&](core::FunctionId id) {
    const SourceFile& file = compilation->sources().file_at(compilation->program().functions[id].span.begin);
    return options.function.empty() && status == kSuccess && is_in_dependency(file.path, *project);
  });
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
