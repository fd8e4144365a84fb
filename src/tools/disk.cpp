#include "tools/disk.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <cstdio>

#include "base/text.h"
#include "tools/command.h"

namespace tenure::tools {

namespace {

namespace fs = llvm::sys::fs;

std::error_code write_to(int descriptor, std::string_view text) {
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << text;
  out.close();
  const std::error_code error = out.error();
  out.clear_error();
  return error;
}

/// Follows a symbolic link and keeps the file's permissions. A device or a pipe is written in place.
std::error_code replace(const std::string& path, std::string_view text) {
  fs::file_status old;
  const bool exists = !fs::status(path, old);
  int descriptor = 0;
  if (exists && !fs::is_regular_file(old)) {
    const std::error_code error = fs::openFileForWrite(path, descriptor);
    return error ? error : write_to(descriptor, text);
  }
  llvm::SmallString<128> target;
  if (fs::real_path(path, target)) target = path;
  const std::string draft = concat(target.str(), ".", getpid(), ".tmp");
  std::error_code error = fs::openFileForWrite(draft, descriptor);
  if (!error) error = write_to(descriptor, text);
  if (!error && exists) error = fs::setPermissions(draft, old.permissions());
  if (!error) error = fs::rename(draft, target);
  if (error) std::ignore = fs::remove(draft);
  return error;
}

}  // namespace

/// The size is only a hint, since the path may be a pipe, or a device without end.
llvm::ErrorOr<std::string> Disk::read(const std::string& path) {
  int file = 0;
  if (const std::error_code error = fs::openFileForRead(path, file)) return error;
  const llvm::scope_exit close([&] { std::ignore = fs::closeFile(file); });
  fs::file_status status;
  if (const std::error_code error = fs::status(file, status)) return error;
  if (status.getSize() > driver::kMaxFileBytes) return std::errc::file_too_large;

  std::string bytes(status.getSize() + 1, '\0');
  for (size_t size = 0; size <= driver::kMaxFileBytes;) {
    if (size == bytes.size()) bytes.resize(std::min(2 * size, driver::kMaxFileBytes + 1));
    llvm::Expected<size_t> count = fs::readNativeFile(file, {bytes.data() + size, bytes.size() - size});
    if (!count) return llvm::errorToErrorCode(count.takeError());
    size += *count;
    if (*count != 0) continue;
    bytes.resize(size);
    return bytes;
  }
  return std::errc::file_too_large;
}

bool Disk::is_folder(const std::string& path) { return fs::is_directory(path); }

std::vector<std::string> source_files_in(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error, /*follow_symlinks=*/false), end; entry != end;
       entry.increment(error)) {
    if (llvm::sys::path::filename(entry->path()).starts_with('.')) {
      entry.no_push();
    } else if (entry->path().ends_with(".tn") && entry->type() != fs::file_type::directory_file) {
      files.push_back(llvm::sys::path::remove_leading_dotslash(entry->path()).str());
    }
  }
  llvm::sort(files);
  return files;
}

bool write_file(const std::string& path, std::string_view text) {
  const std::error_code error = replace(path, text);
  if (error) fail(kRefused, concat("cannot write `", path, "`: ", error.message()));
  return !error;
}

bool make_folder(const std::string& path) {
  const std::error_code error = fs::create_directories(path, true, fs::all_all);
  if (error) fail(kRefused, concat("cannot make the folder `", path, "`: ", error.message()));
  return !error;
}

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

}  // namespace tenure::tools
