#include "driver/loader.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "base/text.h"
#include "driver/library_files.h"

namespace tenure::driver {
namespace {

/// Null if there is none.
const LibraryFile* first_library_file_from(std::string_view module) {
  const List<LibraryFile> all = library_files();
  const auto* found =
      llvm::partition_point(all, [&](const LibraryFile& file) { return file.module < module; });
  return found == all.end() ? nullptr : found;
}

/// Empty, or ending in `/`.
std::string folder_of(const Package& package) {
  return package.root_file.substr(0, package.root_file.rfind('/') + 1);
}

}  // namespace

const Package& Loader::take_package(std::string_view& path) const {
  if (!path.starts_with('@')) return packages_.at("");
  const auto [name, rest] = llvm::StringRef(path).drop_front().split('/');
  path = rest;
  return packages_.at(name.str());
}

bool Loader::depends_on(std::string_view path, std::string_view name) {
  return take_package(path).dependencies.contains(name);
}

const SourceFile* Loader::root() { return file(Root::Program, ""); }

const SourceFile* Loader::file(Root root, std::string_view path) {
  if (root == Root::Program) {
    const Package& package = take_package(path);
    if (path.empty()) return read(package.root_file, true);
    const SourceFile* beside = read(concat(folder_of(package), path, ".tn"), false);
    return beside != nullptr ? beside : read(concat(folder_of(package), path, "/mod.tn"), false);
  }
  const LibraryFile* found = first_library_file_from(path);
  if (found == nullptr || found->module != path) return nullptr;
  return &sources_.add_library(concat("std/", path, ".tn"), found->text);
}

bool Loader::has_folder(Root root, std::string_view path) {
  if (root == Root::Program) {
    const Package& package = take_package(path);
    return files_.is_folder(concat(folder_of(package), path));
  }
  const std::string prefix = concat(path, '/');
  const LibraryFile* found = first_library_file_from(prefix);
  return found != nullptr && found->module.starts_with(prefix);
}

const SourceFile* Loader::read(const std::string& path, bool is_required) {
  llvm::ErrorOr<std::string> bytes = files_.read(path);
  if (bytes) return &add_source(sources_, path, std::move(*bytes), diagnostics_);
  const std::error_code why = bytes.getError();
  if (is_required || (why != std::errc::no_such_file_or_directory && why != std::errc::not_a_directory)) {
    Diagnostic& error =
        diagnostics_.error("unreadable", {}, concat("cannot read `", path, "`: ", why.message()));
    if (why == std::errc::file_too_large)
      error.help(concat("the limit is ", kMaxFileBytes >> 20, " MiB a file"));
    error.shadow = kEverywhere;
  }
  return nullptr;
}

}  // namespace tenure::driver
