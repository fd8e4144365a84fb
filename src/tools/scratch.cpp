#include "tools/scratch.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>

#include "tools/command.h"

namespace tenure::tools {

Scratch::Scratch() {
  llvm::SmallString<64> made;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("tenure", made)) {
    fail(kRefused, "cannot make the temporary folder `" + std::string(made) + "`: " + error.message());
  } else {
    folder_ = made.str();
  }
}

Scratch::~Scratch() {
  if (!folder_.empty()) std::ignore = llvm::sys::fs::remove_directories(folder_);
}

}  // namespace tenure::tools
