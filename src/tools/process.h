#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

namespace tenure::tools {

/// Runs `work` on a stack deep enough for any program within the limits, turns a crash into a report, and
/// exits with its result without freeing anything.
[[noreturn]] void run_as_process(llvm::function_ref<int()> work);

}  // namespace tenure::tools
