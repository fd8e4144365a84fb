#pragma once

#include <llvm/Support/Error.h>

#include "base/text.h"

namespace tenure::tools {

/// An error whose message, joined from `parts`, is for the user.
template <typename... Parts>
llvm::Error failure(const Parts&... parts) {
  return llvm::createStringError(concat(parts...));
}

}  // namespace tenure::tools
