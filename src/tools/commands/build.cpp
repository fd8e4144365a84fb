#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include "base/text.h"
#include "tools/commands/commands.h"
#include "tools/compile.h"
#include "tools/disk.h"

namespace tenure::tools {
namespace {

using codegen::Output;

struct BuildOptions {
  SourceOptions source;
  NativeOptions native;
  std::string output;
  std::string depfile;
};

std::vector<std::string> inputs_of(const Project& project, const Sources& sources) {
  std::vector<std::string> inputs = project.settings;
  for (const SourceFile& file : sources.files()) {
    if (!file.is_library && !file.origin.is_known()) inputs.push_back(file.path);
  }
  return inputs;
}

std::string usual_output(const Project& project, Output kind) {
  const std::string folder = project.settings.empty() ? "" : project.folder + "build/";
  switch (kind) {
    case Output::StaticLibrary: return concat(folder, "lib", project.name, ".a");
    case Output::LlvmIr: return concat(folder, project.name, ".ll");
    case Output::Executable: break;
  }
  return folder + project.name;
}

std::string escaped_for_make(std::string_view path) {
  std::string out;
  for (const char letter : path) {
    if (letter == ' ' || letter == '#' || letter == ':') out += '\\';
    if (letter == '$') out += '$';
    out += letter;
  }
  return out;
}

/// Each input also gets an empty rule, so that Make goes on when one has been deleted.
std::string make_rules(const std::string& output, const std::vector<std::string>& inputs) {
  std::string rule = escaped_for_make(output) + ':';
  std::string empty_rules;
  for (const std::string& input : inputs) {
    rule += ' ' + escaped_for_make(input);
    empty_rules += escaped_for_make(input) + ":\n";
  }
  return concat(rule, '\n', empty_rules);
}

int build(const BuildOptions& options) {
  const std::optional<Project> project = open(options.source);
  if (!project) return kWrongCall;
  const Output kind = options.native.codegen.output;
  const std::string& root_file =
      kind == Output::StaticLibrary ? project->root_files.back() : project->root_files.front();
  const auto [compilation, status] =
      compile(*project, root_file, options.source,
              kind == Output::Executable ? driver::Entry::Main : driver::Entry::Optional);
  if (status != kSuccess) return status;

  const std::string output = options.output.empty() ? usual_output(*project, kind) : options.output;
  const std::vector<std::string> inputs = inputs_of(*project, compilation->sources());
  for (const std::string& made : {output, options.depfile}) {
    if (llvm::any_of(inputs,
                     [&](const std::string& input) { return llvm::sys::fs::equivalent(input, made); })) {
      return fail(kWrongCall, concat("the output `", made, "` is one of the program's own files"));
    }
  }
  const bool needs_folder = options.output.empty() && !project->settings.empty();
  const bool is_made =
      (!needs_folder || make_folder(project->folder + "build")) &&
      generate(*compilation, options.source, options.native, codegen::Profile::Release, output) &&
      (options.depfile.empty() || write_file(options.depfile, make_rules(output, inputs)));
  return is_made ? kSuccess : kRefused;
}

}  // namespace

void add_build(Command& tenure) {
  tenure.add("build", "Make an optimised executable", build, [](Command& command, BuildOptions& options) {
    options.source.declare(command);
    command.option("-o,--output", options.output, "The file to make; in a package, build/NAME if none");
    options.native.declare(command);
    command.choice(
        "--emit", options.native.codegen.output,
        {{"exe", Output::Executable}, {"staticlib", Output::StaticLibrary}, {"llvm", Output::LlvmIr}},
        "What kind of file to make");
    command.option("--depfile", options.depfile, "Also write the files that were read, for Make or Ninja");
  });
}

}  // namespace tenure::tools
