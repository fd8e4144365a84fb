#include "base/text.h"
#include "tools/commands/commands.h"
#include "tools/compile.h"
#include "tools/disk.h"
#include "tools/doc/site.h"

namespace tenure::tools {
namespace {

struct DocOptions {
  SourceOptions source;
  std::string folder;
};

int document(const DocOptions& options) {
  SourceOptions source = options.source;
  source.keeps_mentions = true;
  const bool is_library = source.checks_library;
  const std::optional<Project> project =
      is_library ? Project{.name = "std", .root_files = {"/dev/null"}} : open(source);
  if (!project) return kWrongCall;
  const auto [compilation, status] =
      compile(*project, project->root_files.back(), source, driver::Entry::Optional);
  if (status != kSuccess) return status;

  const std::string folder =
      options.folder.empty() ? concat(project->folder, "build/doc/", project->name) : options.folder;
  if (!make_folder(folder)) return kRefused;
  const doc::Subject subject = is_library ? doc::Subject::Library : doc::Subject::Program;
  for (const auto& [name, text] : doc::make_site(*compilation, subject, project->name)) {
    if (!write_file(concat(folder, '/', name), text)) return kRefused;
  }
  print(concat(folder, "/index.html\n"));
  return kSuccess;
}

}  // namespace

void add_doc(Command& tenure) {
  tenure.add("doc", "Write searchable HTML about the public items", document,
             [](Command& command, DocOptions& options) {
               options.source.declare(command);
               command.flag("--std", options.source.checks_library, "Of the standard library");
               command.exclude("--std", "FILE");
               command.option("-o,--output", options.folder,
                              "The folder to write to; build/doc/NAME if none");
             });
}

}  // namespace tenure::tools
