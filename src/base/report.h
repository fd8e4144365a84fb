#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.h"

/// Diagnostics as their readers get them.
namespace tenure {

/// What is worth showing, in the order of the source: without repeats and without what lies in a shadow.
/// Each span in code that the compiler wrote is replaced by the user's code that asked for it.
std::vector<Diagnostic> presentable(const Diagnostics& diagnostics, const Sources& sources);

enum class Colour : bool { Off, On };

/// With excerpts of the source, ending in a line break.
std::string render_text(const Diagnostic& diagnostic, const Sources& sources, Colour colour);
/// One line, as docs/command-line.md describes it.
std::string render_json(const Diagnostic& diagnostic, const Sources& sources);

}  // namespace tenure
