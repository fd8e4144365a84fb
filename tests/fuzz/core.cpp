#include "core/text.h"
#include "core/well_formed.h"
#include "fuzz.h"
#include "moves/moves.h"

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
