#pragma once

#include "base/diagnostic.h"
#include "base/symbol.h"

namespace tenure::sema {

/// If `name`, of the library's module, type or function `owner`, is something of Rust's that Tenure has
/// otherwise or not at all, says what to write instead.
void advise_on_left_out(Diagnostic& diagnostic, Symbol owner, Symbol name);

}  // namespace tenure::sema
