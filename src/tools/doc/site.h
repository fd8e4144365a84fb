#pragma once

#include <map>
#include <string>

#include "driver/compilation.h"

namespace tenure::tools::doc {

enum class Subject : uint8_t { Program, Library };

/// The files that document the public items, by name: `index.html`, a page for each module, and what they
/// load. Requires an accepted program that has kept its mentions.
std::map<std::string, std::string> make_site(driver::Compilation& compilation, Subject subject,
                                             const std::string& name);

}  // namespace tenure::tools::doc
