#include <llvm/ADT/STLExtras.h>

#include "base/activity.h"
#include "base/text.h"
#include "tools/commands/commands.h"
#include "tools/console.h"
#include "tools/disk.h"
#include "tools/format/format.h"

namespace tenure::tools {
namespace {

struct FormatOptions {
  std::vector<std::string> paths;
  bool only_checks = false;
};

int format_file(const std::string& path, bool only_checks) {
  const bool is_piped = path == "-";
  const llvm::ErrorOr<std::string> saved = Disk().read(is_piped ? "/dev/stdin" : path);
  if (!saved) return fail(kWrongCall, concat("cannot read `", path, "`: ", saved.getError().message()));

  const std::string doing = "formatting " + path;
  const Activity activity(doing);
  Sources sources;
  Diagnostics diagnostics;
  const std::optional<std::string> text =
      format::format(driver::add_source(sources, path, *saved, diagnostics), diagnostics);
  print_diagnostics(diagnostics, sources);
  if (!text || diagnostics.has_errors()) return kRefused;

  if (is_piped && !only_checks) {
    print(*text);
    return kSuccess;
  }
  if (*text == *saved) return kSuccess;
  if (!only_checks) return write_file(path, *text) ? kSuccess : kRefused;
  const auto differs = std::mismatch(saved->begin(), saved->end(), text->begin(), text->end()).first;
  print(concat(path, ':', std::count(saved->begin(), differs, '\n') + 1, ": not formatted\n"));
  return kRefused;
}

int format_all(const FormatOptions& options) {
  int status = kSuccess;
  for (const std::string& path : options.paths.empty() ? std::vector<std::string>{"."} : options.paths) {
    for (const std::string& file : Disk().is_folder(path) ? source_files_in(path) : std::vector{path}) {
      status = std::max(status, format_file(file, options.only_checks));
    }
  }
  return status;
}

}  // namespace

void add_fmt(Command& tenure) {
  tenure.add(
      "fmt", "Rewrite files in the one style", format_all, [](Command& command, FormatOptions& options) {
        command.option("PATH", options.paths, "Files, folders (this one if none), or `-` for standard input");
        command.flag("--check", options.only_checks, "Change nothing, and fail if a file would change");
      });
}

}  // namespace tenure::tools
