#pragma once

#include "base/arena.h"
#include "n0/run.h"

namespace tenure::n0 {

/// Reads a JSON list of the entry's arguments, or says which one does not fit its type.
llvm::Expected<Values> read_arguments(const Program& program, std::string_view json);

/// Takes a value from the front of `words`, and gives it as JSON.
std::string json_of(const Types& types, TypeId type, List<uint64_t>& words, List<uint64_t> elements);

}  // namespace tenure::n0
