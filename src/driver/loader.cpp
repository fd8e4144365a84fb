#include "driver/loader.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "driver/library_files.h"

namespace tenure::driver {
namespace {

/// Null if there is none.
const LibraryFile* first_library_file_from(std::string_view module) {
  const List<LibraryFile> all = library_files();
  const auto* found = llvm::partition_point(all, [&](const LibraryFile& file) { return file.module < module; });
  return found == all.end() ? nullptr : found;
}

}  // namespace

Loader::Loader(Files& files, const std::string& root_file, Sources& sources, Diagnostics& diagnostics)
    : files_(files),
      root_file_(root_file),
      folder_(root_file.substr(0, root_file.rfind('/') + 1)),
      sources_(sources),
      diagnostics_(diagnostics) {}

const SourceFile* Loader::root() { return read(root_file_, true); }

const SourceFile* Loader::file(Root root, std::string_view path) {
  if (root == Root::Program) return read(concat(folder_, path, ".tn"), false);
  const LibraryFile* found = first_library_file_from(path);
  if (found == nullptr || found->module != path) return nullptr;
  return &sources_.add_library(concat("std/", path, ".tn"), found->text);
}

bool Loader::has_folder(Root root, std::string_view path) {
  if (root == Root::Program) return files_.is_folder(concat(folder_, path));
  const std::string prefix = concat(path, '/');
  const LibraryFile* found = first_library_file_from(prefix);
  return found != nullptr && found->module.starts_with(prefix);
}

const SourceFile* Loader::read(const std::string& path, bool is_required) {
  llvm::ErrorOr<std::string> bytes = files_.read(path);
  if (bytes) return &add_source(sources_, path, std::move(*bytes), diagnostics_);
  const std::error_code why = bytes.getError();
  if (is_required || (why != std::errc::no_such_file_or_directory && why != std::errc::not_a_directory)) {
    Diagnostic& error = diagnostics_.error("unreadable", {}, concat("cannot read `", path, "`: ", why.message()));
    if (why == std::errc::file_too_large) error.help(concat("the limit is ", kMaxFileBytes >> 20, " MiB a file"));
    error.shadow = kEverywhere;
  }
  return nullptr;
}

}  // namespace tenure::driver
