#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

namespace tenure::tools {

struct Finished {
  /// Negative if it did not end by itself.
  int status;
  /// Standard output and standard error together.
  std::string output;
};

/// Runs a program, found on the PATH unless it has a `/`, with no shell and no input. Any thread may call it.
llvm::Expected<Finished> run_child(const std::vector<std::string>& words);

}  // namespace tenure::tools
