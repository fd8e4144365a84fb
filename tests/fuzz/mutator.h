#pragma once

#include <string>

namespace tenure {

/// Whether a mutant is worth a run, which costs far more than making another. Each target that links the
/// mutator defines this.
bool is_well_written(const std::string& text);

}  // namespace tenure
