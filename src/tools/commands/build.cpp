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

/// Neither Make nor Ninja has a way to escape these.
constexpr std::string_view kNotForMake = "=;|*\t\r\n";

/// The `#[link]` libraries that lie in a folder of `-L`. The system's are left out, as its headers are in C.
std::vector<std::string> own_libraries(const core::Program& program, const codegen::Options& options) {
  std::vector<std::string> found;
  for (const std::string& folder : options.library_folders) {
    for (const std::string& name : program.libraries) {
      for (const char* kind : {".so", ".a"}) {
        if (std::string path = concat(folder, "/lib", name, kind); llvm::sys::fs::exists(path))
          found.push_back(std::move(path));
      }
    }
  }
  return found;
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

/// Prints what is wrong if it is not.
bool is_depfile_possible(const std::string& depfile, const std::string& output,
                         std::vector<std::string> paths) {
  paths.push_back(output);
  const auto odd = llvm::find_if(
      paths, [](const std::string& it) { return it.find_first_of(kNotForMake) != std::string::npos; });
  const bool is_output = depfile == output || llvm::sys::fs::equivalent(depfile, output);
  if (is_output) fail(kWrongCall, "the depfile and the output are the same file");
  if (odd != paths.end())
    fail(kWrongCall, concat("a depfile cannot name `", *odd,
                            "`: Make would misread its `=`, `;`, `|`, `*`, tab or line break"));
  return !is_output && odd == paths.end();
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
  std::vector<std::string> inputs = inputs_of(*project, compilation->sources());
  if (kind == Output::Executable)
    llvm::append_range(inputs, own_libraries(compilation->program(), options.native.codegen));
  if (refuses_to_replace(inputs, output) || refuses_to_replace(inputs, options.depfile) ||
      (!options.depfile.empty() && !is_depfile_possible(options.depfile, output, inputs)))
    return kWrongCall;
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
