#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

#include "tools/commands/commands.h"
#include "tools/compile.h"

namespace tenure::tools {
namespace {

using codegen::Output;

struct BuildOptions {
  SourceOptions source;
  NativeOptions native;
  std::string output;
};

bool is_source(const Sources& sources, const std::string& path) {
  return llvm::any_of(sources.files(), [&](const SourceFile& file) {
    return !file.is_library && llvm::sys::fs::equivalent(file.path, path);
  });
}

int build(const BuildOptions& options) {
  const bool needs_main = options.native.codegen.output == Output::Executable;
  const auto [compilation, status] = compile(options.source, needs_main ? driver::Entry::Main : driver::Entry::Optional);
  if (status != kSuccess) return status;
  if (is_source(compilation->sources(), options.output)) {
    return fail(kWrongCall, "the output `" + options.output + "` is one of the program's own files");
  }
  const bool is_made = generate(*compilation, options.source, options.native, codegen::Profile::Release, options.output);
  return is_made ? kSuccess : kRefused;
}

}  // namespace

void add_build(Command& tenure) {
  tenure.add("build", "Make an optimised executable", build, [](Command& command, BuildOptions& options) {
    options.source.declare(command);
    command.required("-o,--output", options.output, "The file to make");
    options.native.declare(command);
    command.choice("--emit", options.native.codegen.output,
                   {{"exe", Output::Executable}, {"staticlib", Output::StaticLibrary}, {"llvm", Output::LlvmIr}},
                   "What kind of file to make");
  });
}

}  // namespace tenure::tools
