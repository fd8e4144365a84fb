#include "verify/checker.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

namespace tenure::verify {
namespace {

/// `proved`, or `KIND FUNCTION BLOCK POSITION CONSTRUCT`. Functions and blocks count from 1, and 0 is none.
std::optional<Verdict> parse_verdict(llvm::StringRef line) {
  constexpr llvm::StringLiteral kWords[] = {"proved", "outside", "ownership", "variants", "views"};
  llvm::SmallVector<llvm::StringRef, 5> words;
  line.split(words, ' ', 4);
  const auto* word = llvm::find(kWords, words[0]);
  if (word == std::end(kWords)) return std::nullopt;
  Verdict verdict{.kind = static_cast<Verdict::Kind>(word - kWords)};
  if (verdict.kind == Verdict::Kind::Proved) return verdict;
  uint32_t block = 0;
  if (words.size() < 4 || !llvm::to_integer(words[1], verdict.function) ||
      !llvm::to_integer(words[2], block) || !llvm::to_integer(words[3], verdict.position))
    return std::nullopt;
  --verdict.function;
  verdict.block = core::BlockId{block - 1};
  if (words.size() > 4) verdict.construct = words[4];
  return verdict;
}

}  // namespace

llvm::ErrorOr<std::string> find_checker() {
  const std::string self = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  const llvm::ErrorOr<std::string> beside =
      llvm::sys::findProgramByName(kChecker, {llvm::sys::path::parent_path(self)});
  return beside ? beside : llvm::sys::findProgramByName(kChecker);
}

std::optional<std::vector<Verdict>> run_checker(const std::string& checker, std::string_view encodings) {
  llvm::SmallString<64> input;
  llvm::SmallString<64> output;
  int descriptor = -1;
  if (llvm::sys::fs::createTemporaryFile("tenure", "core", descriptor, input)) return std::nullopt;
  const llvm::FileRemover input_remover(input);
  llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
  file << encodings;
  file.close();
  const bool is_written = !file.has_error();
  file.clear_error();
  if (!is_written || llvm::sys::fs::createTemporaryFile("tenure", "verdicts", output)) return std::nullopt;
  const llvm::FileRemover output_remover(output);

  if (llvm::sys::ExecuteAndWait(checker, {checker, input}, std::nullopt,
                                {std::nullopt, output.str(), std::nullopt}) != 0)
    return std::nullopt;
  const auto text = llvm::MemoryBuffer::getFile(output);
  if (!text) return std::nullopt;
  std::vector<Verdict> verdicts;
  for (const llvm::StringRef line : llvm::split((*text)->getBuffer().rtrim(), '\n')) {
    std::optional<Verdict> verdict = parse_verdict(line);
    if (!verdict) return std::nullopt;
    verdicts.push_back(std::move(*verdict));
  }
  return verdicts;
}

}  // namespace tenure::verify
