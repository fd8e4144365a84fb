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

llvm::Expected<std::vector<Verdict>> run_checker(const std::string& checker, std::string_view encodings) {
  auto no_file = [](std::error_code error) {
    return llvm::createStringError("needs a temporary file: " + error.message());
  };
  llvm::SmallString<64> input;
  llvm::SmallString<64> output;
  int descriptor = -1;
  if (const auto error = llvm::sys::fs::createTemporaryFile("tenure", "core", descriptor, input))
    return no_file(error);
  const llvm::FileRemover input_remover(input);
  llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
  file << encodings;
  file.close();
  const std::error_code unwritten = file.error();
  file.clear_error();
  if (unwritten) return no_file(unwritten);
  if (const auto error = llvm::sys::fs::createTemporaryFile("tenure", "verdicts", output))
    return no_file(error);
  const llvm::FileRemover output_remover(output);

  std::string mishap;
  const int status = llvm::sys::ExecuteAndWait(checker, {checker, input}, std::nullopt,
                                               {std::nullopt, output.str(), std::nullopt}, 0, 0, &mishap);
  if (status < 0) return llvm::createStringError("did not run to an end: " + mishap);
  const auto text = llvm::MemoryBuffer::getFile(output);
  if (!text) return no_file(text.getError());
  std::vector<Verdict> verdicts;
  for (const llvm::StringRef line : llvm::split((*text)->getBuffer().rtrim(), '\n')) {
    std::optional<Verdict> verdict = parse_verdict(line);
    if (status != 0 || !verdict)
      return llvm::createStringError("gave no verdict; it must come from the same version as `tenure`");
    verdicts.push_back(std::move(*verdict));
  }
  return verdicts;
}

}  // namespace tenure::verify
