// Gives a target a few mutants of each file, the same ones every time. It needs no special build.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdint>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed);
extern "C" size_t LLVMFuzzerMutate(uint8_t* /*data*/, size_t size, size_t /*room*/) { return size / 2; }
// NOLINTEND(readability-identifier-naming)

int main(int argc, char** argv) {
  constexpr unsigned kMutants = 4;
  unsigned seed = 0;
  for (const char* path : llvm::ArrayRef(argv, argc).drop_front()) {
    const auto file = llvm::MemoryBuffer::getFile(path);
    llvm::errs() << path << '\n';
    if (!file) return 1;
    const llvm::StringRef text = (*file)->getBuffer();
    for (unsigned count = 0; count < kMutants; ++count) {
      std::vector<uint8_t> mutant(text.begin(), text.end());
      mutant.resize(2 * text.size());
      LLVMFuzzerTestOneInput(mutant.data(),
                             LLVMFuzzerCustomMutator(mutant.data(), text.size(), mutant.size(), ++seed));
    }
  }
  return 0;
}
