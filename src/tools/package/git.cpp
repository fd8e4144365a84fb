#include "tools/package/git.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <unistd.h>

#include <cstdlib>

#include "tools/child.h"
#include "tools/failure.h"

namespace tenure::tools {
namespace {

namespace fs = llvm::sys::fs;

/// Gives what git printed.
llvm::Expected<std::string> git(std::vector<std::string> words) {
  words.insert(words.begin(), "git");
  llvm::Expected<Finished> finished = run_child(words);
  if (!finished) return finished.takeError();
  const std::string output = llvm::StringRef(finished->output).trim().str();
  if (finished->status != 0) return failure(output);
  return output;
}

llvm::Expected<std::string> commit_of(const std::string& clone, const std::string& revision) {
  // A clone knows the branches only as the remote's.
  for (const std::string& name : {"refs/remotes/origin/" + revision, revision.empty() ? "HEAD" : revision}) {
    llvm::Expected<std::string> commit =
        git({"-C", clone, "rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
    if (commit) return commit;
    llvm::consumeError(commit.takeError());
  }
  return failure("it has no branch, tag or commit `", revision, "`");
}

}  // namespace

llvm::Expected<std::string> fetch(const GitSource& source, const std::string& cache) {
  // In a git hook these name the user's own repository, which a checkout would then overwrite.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) unsetenv(name);
  const std::string clone = concat(cache, "/fetching-", getpid());
  const llvm::scope_exit clean_up([&] { std::ignore = fs::remove_directories(clone); });
  if (auto done = git({"clone", "--quiet", "--no-checkout", "--", source.url, clone}); !done)
    return done.takeError();
  llvm::Expected<std::string> commit = commit_of(clone, source.revision);
  if (!commit) return commit;
  if (auto done = git({"-C", clone, "checkout", "--quiet", "--detach", *commit}); !done)
    return done.takeError();

  const std::string folder = concat(cache, '/', *commit);
  const std::error_code error = fs::rename(clone, folder);
  if (error && !fs::is_directory(folder)) return failure("cannot make `", folder, "`: ", error.message());
  return commit;
}

}  // namespace tenure::tools
