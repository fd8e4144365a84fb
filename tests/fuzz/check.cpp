#include "fuzz.h"
#include "one_file.h"

void tenure::fuzz(const std::string& input) {
  OneFile files(input);
  const driver::Compilation compilation(files, {.packages = {{"", {OneFile::kPath}}}, .checks_core = true});
  render(compilation.diagnostics(), compilation.sources());
  require(compilation.is_accepted() || !presentable(compilation.diagnostics(), compilation.sources()).empty(),
          "a refusal has a message");
}
