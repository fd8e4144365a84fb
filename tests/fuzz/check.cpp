#include "driver/compilation.h"
#include "fuzz.h"

namespace {

class OneFile : public tenure::driver::Files {
 public:
  explicit OneFile(const std::string& text) : text_(text) {}

  llvm::ErrorOr<std::string> read(const std::string& path) override {
    if (path == "fuzz.tn") return text_;
    return std::make_error_code(std::errc::no_such_file_or_directory);
  }
  bool is_folder(const std::string& /*path*/) override { return false; }

 private:
  const std::string& text_;
};

}  // namespace

void tenure::fuzz(const std::string& input) {
  OneFile files(input);
  const driver::Compilation compilation(files, {.packages = {{"", {"fuzz.tn"}}}, .checks_core = true});
  render(compilation.diagnostics(), compilation.sources());
  require(compilation.is_accepted() || !presentable(compilation.diagnostics(), compilation.sources()).empty(),
          "a refusal has a message");
}
