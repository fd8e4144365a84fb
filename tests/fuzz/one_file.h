#pragma once

#include <llvm/Support/JSON.h>

#include "driver/compilation.h"
#include "mutator.h"
#include "syntax/parse.h"

namespace tenure {

/// A disk with nothing on it but the fuzzer's input.
class OneFile : public driver::Files {
 public:
  static constexpr const char* kPath = "fuzz.tn";

  explicit OneFile(const std::string& text) : text_(text) {}

  llvm::ErrorOr<std::string> read(const std::string& path) override {
    if (path == kPath) return text_;
    return std::make_error_code(std::errc::no_such_file_or_directory);
  }
  bool is_folder(const std::string& /*path*/) override { return false; }

 private:
  const std::string& text_;
};

// NOLINTNEXTLINE(misc-definitions-in-headers)
bool is_well_written(const std::string& text) {
  if (!llvm::json::isUTF8(text)) return false;
  Sources sources;
  Diagnostics diagnostics;
  Arena arena;
  syntax::parse_file(sources.add(OneFile::kPath, text), syntax::Bodies::Parse, arena, diagnostics);
  return !diagnostics.has_errors();
}

}  // namespace tenure
