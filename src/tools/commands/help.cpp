#include <llvm/ADT/StringExtras.h>

#include <map>

#include "base/embed.h"
#include "base/text.h"
#include "tools/commands/commands.h"
#include "tools/disk.h"

TENURE_EMBED(tenure_errors_page, TENURE_SOURCE_DIR "/docs/errors.md");

namespace tenure::tools {
namespace {

struct HelpOptions {
  std::string code;
};

/// The text under each `### code` heading, with its examples indented in place of their fences.
std::map<std::string, std::string> explanations() {
  std::map<std::string, std::string> all;
  std::string* text = nullptr;
  bool is_in_example = false;
  for (llvm::StringRef line : llvm::split(TENURE_EMBEDDED(tenure_errors_page), '\n')) {
    if (line.starts_with("```")) {
      is_in_example = !is_in_example;
    } else if (!is_in_example && line.starts_with('#')) {
      text = line.consume_front("### ") ? &all[line.str()] : nullptr;
    } else if (text != nullptr) {
      *text += concat(is_in_example && !line.empty() ? "    " : "", line, '\n');
    }
  }
  return all;
}

int help(const HelpOptions& options) {
  const std::map<std::string, std::string> all = explanations();
  if (const auto found = all.find(options.code); found != all.end()) {
    print(concat(llvm::StringRef(found->second).trim(), '\n'));
    return kSuccess;
  }
  if (!options.code.empty()) {
    return fail(kWrongCall,
                concat("no error has the code `", options.code, "`; `tenure help` lists the codes"));
  }
  print("`tenure --help` lists the commands. `tenure help CODE` explains these:\n");
  for (const auto& [code, text] : all) print(concat("  ", code, '\n'));
  return kSuccess;
}

}  // namespace

void add_help(Command& tenure) {
  tenure.add("help", "Explain an error's code, with an example and its cure", help,
             [](Command& command, HelpOptions& options) {
               command.option("CODE", options.code, "Such as view-ended; or a command, for its options");
             });
}

}  // namespace tenure::tools
