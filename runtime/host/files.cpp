#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "runtime/host.h"
#include "runtime/host/system.h"

using namespace tenure::runtime;

int64_t tn_open(const uint8_t* path, size_t /*length*/, int32_t flags, uint32_t mode) {
  return system_call([&] { return open(c_text(path), flags | O_CLOEXEC, mode); });
}

void tn_close(int32_t descriptor) { close(descriptor); }

int64_t tn_duplicate(int32_t descriptor) {
  return system_call([&] { return fcntl(descriptor, F_DUPFD_CLOEXEC, 3); });
}

int64_t tn_read(int32_t descriptor, uint8_t* out, size_t room) {
  return waiting_call([&] { return read(descriptor, out, room); });
}

int64_t tn_write(int32_t descriptor, const uint8_t* bytes, size_t length) {
  return system_call([&] { return write(descriptor, bytes, length); });
}

// A pipe without a reader must give an error and not end the process, so its signal is held and taken.
int64_t tn_write_pipe(int32_t descriptor, const uint8_t* bytes, size_t length) {
  // Before the signal is held, since standard output may be a broken pipe too.
  flush_before_waiting();
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const int64_t written = waiting_call([&] { return write(descriptor, bytes, length); });
  const timespec at_once{};
  sigtimedwait(&broken_pipe, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return written;
}

int64_t tn_seek(int32_t descriptor, int64_t offset, int32_t origin) {
  return system_call([&] { return lseek(descriptor, offset, origin); });
}

int64_t tn_sync(int32_t descriptor) {
  return system_call([&] { return fsync(descriptor); });
}

int64_t tn_set_length(int32_t descriptor, int64_t length) {
  return system_call([&] { return ftruncate(descriptor, length); });
}

int64_t tn_set_mode(int32_t descriptor, const uint8_t* path, size_t /*length*/, uint32_t mode) {
  return system_call([&] { return descriptor >= 0 ? fchmod(descriptor, mode) : chmod(c_text(path), mode); });
}

int64_t tn_read_at(int32_t descriptor, uint8_t* out, size_t room, int64_t offset) {
  return system_call([&] { return pread(descriptor, out, room, offset); });
}

int64_t tn_write_at(int32_t descriptor, const uint8_t* bytes, size_t length, int64_t offset) {
  return system_call([&] { return pwrite(descriptor, bytes, length, offset); });
}

int64_t tn_lock(int32_t descriptor, int32_t operation) {
  return waiting_call([&] { return flock(descriptor, operation); });
}

int64_t tn_link(const uint8_t* target, size_t /*target_length*/, const uint8_t* path, size_t /*length*/,
                bool is_symbolic) {
  return system_call([&] { return (is_symbolic ? symlink : link)(c_text(target), c_text(path)); });
}

int64_t tn_read_link(const uint8_t* path, size_t /*length*/, uint8_t* out, size_t room) {
  char target[PATH_MAX] = {};
  return readlink(c_text(path), target, sizeof target - 1) >= 0 ? give_text(target, out, room) : -errno;
}

int64_t tn_is_terminal(int32_t descriptor) { return isatty(descriptor); }

int64_t tn_status(int32_t descriptor, const uint8_t* path, size_t /*length*/, bool follows, int64_t* out,
                  size_t /*room*/) {
  struct stat status{};
  const int64_t result = system_call([&] {
    if (descriptor >= 0) return fstat(descriptor, &status);
    return follows ? stat(c_text(path), &status) : lstat(c_text(path), &status);
  });
  out[0] = status.st_mode;
  out[1] = status.st_size;
  out[2] = status.st_mtim.tv_sec;
  out[3] = status.st_mtim.tv_nsec;
  out[4] = static_cast<int64_t>(status.st_dev);
  out[5] = static_cast<int64_t>(status.st_ino);
  out[6] = status.st_atim.tv_sec;
  out[7] = status.st_atim.tv_nsec;
  out[8] = static_cast<int64_t>(status.st_nlink);
  out[9] = status.st_uid;
  out[10] = status.st_gid;
  return result;
}

int64_t tn_make_folder(const uint8_t* path, size_t /*length*/) {
  return system_call([&] { return mkdir(c_text(path), 0777); });
}

int64_t tn_open_at(int32_t folder, const uint8_t* name, size_t /*length*/) {
  return system_call(
      [&] { return openat(folder, c_text(name), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC); });
}

int64_t tn_remove_at(int32_t folder, const uint8_t* name, size_t /*length*/, bool is_folder) {
  return system_call([&] { return unlinkat(folder, c_text(name), is_folder ? AT_REMOVEDIR : 0); });
}

int64_t tn_rename(const uint8_t* from, size_t /*from_length*/, const uint8_t* to, size_t /*to_length*/) {
  return system_call([&] { return std::rename(c_text(from), c_text(to)); });
}

int64_t tn_read_folder(int32_t descriptor, uint8_t* out, size_t room) {
  return system_call([&] { return getdents64(descriptor, out, room); });
}

int64_t tn_real_path(const uint8_t* path, size_t /*length*/, uint8_t* out, size_t room) {
  char real[PATH_MAX];
  return realpath(c_text(path), real) != nullptr ? give_text(real, out, room) : -errno;
}

int64_t tn_change_folder(const uint8_t* path, size_t /*length*/) {
  return system_call([&] { return chdir(c_text(path)); });
}
