#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "driver/files.h"

namespace tenure::tools {

class Disk : public driver::Files {
 public:
  llvm::ErrorOr<std::string> read(const std::string& path) override;
  bool is_folder(const std::string& path) override;
};

/// The `.tn` files at any depth of a folder, sorted. Hidden folders and links to folders are not entered.
std::vector<std::string> source_files_in(const std::string& folder);

/// Replaces the file whole, or else leaves it as it was and prints why.
[[nodiscard]] bool write_file(const std::string& path, std::string_view text);

/// With its parents, or else prints why it cannot.
[[nodiscard]] bool make_folder(const std::string& path);

/// To standard output. A failure is reported at exit.
void print(std::string_view text);

}  // namespace tenure::tools
