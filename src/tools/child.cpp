#include "tools/child.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>

#include "tools/disk.h"
#include "tools/failure.h"

namespace tenure::tools {

llvm::Expected<Finished> run_child(const std::vector<std::string>& words) {
  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(words.front());
  if (!program) return failure("`", words.front(), "` is not installed");
  llvm::SmallString<64> log;
  if (const std::error_code error = llvm::sys::fs::createTemporaryFile("tenure", "log", log)) {
    return failure("cannot make a temporary file: ", error.message());
  }
  const llvm::FileRemover remover(log);
  std::string why;
  const int status =
      llvm::sys::ExecuteAndWait(*program, std::vector<llvm::StringRef>(words.begin(), words.end()),
                                std::nullopt, {"", log.str(), log.str()}, 0, 0, &why);
  const llvm::ErrorOr<std::string> output = Disk().read(std::string(log));
  return Finished{status,
                  (output ? *output : "its output cannot be read: " + output.getError().message()) + why};
}

}  // namespace tenure::tools
