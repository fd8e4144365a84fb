#include "core/text.h"
#include "core/well_formed.h"
#include "fuzz.h"
#include "moves/moves.h"
#include "mutator.h"

bool tenure::is_well_written(const std::string& text) {
  Sources sources;
  Diagnostics diagnostics;
  core::Program program;
  return llvm::json::isUTF8(text) &&
         core::parse_program(sources.add("fuzz.core", text), program, diagnostics);
}

void tenure::fuzz(const std::string& input) {
  if (!llvm::json::isUTF8(input)) return;
  Sources sources;
  Diagnostics diagnostics;
  core::Program program;
  if (!core::parse_program(sources.add("fuzz.core", input), program, diagnostics) ||
      !core::check_well_formed(program, diagnostics))
    return;

  const std::string printed = core::print_program(program);
  core::Program again;
  require(core::parse_program(sources.add("printed.core", printed), again, diagnostics) &&
              core::check_well_formed(again, diagnostics),
          "printed Core can be read");
  for (const core::Function& function : program.functions) {
    if (function.body != nullptr) moves::check_placed(program, function, diagnostics);
  }
}
