#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "tools/lsp/workspace.h"

namespace tenure::tools::lsp {

/// Checks the functions that have changed since `before`, and those that name a changed declaration, ahead of
/// the rest of `compilation`, which has only loaded its modules. `show` is given their diagnostics together
/// with the earlier ones of all other code.
void preview(driver::Compilation& compilation, Analysis& before,
             llvm::function_ref<void(const std::vector<Diagnostic>&, Certainty)> show);

}  // namespace tenure::tools::lsp
