// Feeds a fuzz target every truncation and every one-byte change of the files named.

#include <llvm/Support/MemoryBuffer.h>

#include <cstdio>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int argc, char** argv) {
  size_t count = 0;
  auto feed = [&](const std::string& input, size_t size) {
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), size);
    ++count;
  };
  for (const char* path : llvm::ArrayRef(argv + 1, argc - 1)) {
    const auto file = llvm::MemoryBuffer::getFile(path);
    if (!file) {
      std::fprintf(stderr, "cannot read %s: %s\n", path, file.getError().message().c_str());
      return 1;
    }
    std::string input = (*file)->getBuffer().str();
    for (size_t at = 0; at < input.size(); ++at) {
      feed(input, at);
      // The last turn puts the byte back.
      for (int turn = 0; turn < 256; ++turn) {
        ++input[at];
        feed(input, input.size());
      }
    }
  }
  std::printf("%zu inputs\n", count);
  return count == 0 ? 1 : 0;
}
