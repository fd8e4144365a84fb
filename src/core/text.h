#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>

#include "base/diagnostic.h"
#include "core/program.h"

namespace tenure::core {

/// Core's text form, as docs/core.md describes it. Parsing the result and printing it again gives the same.
std::string print_program(const Program& program);

/// Only the chosen functions, for people to read.
std::string print_functions(const Program& program, llvm::function_ref<bool(FunctionId)> is_chosen);

/// Fills an empty program, whose spans then point into `file`. Stops at the first error and returns false.
/// Names are resolved, but the result may still not be well-formed.
bool parse_program(const SourceFile& file, Program& program, Diagnostics& diagnostics);

}  // namespace tenure::core
