#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "runtime/host.h"
#include "runtime/host/system.h"
#include "runtime/panic.h"

using namespace tenure::runtime;

namespace {

/// The list that `exec` takes, made from texts that each end in a zero byte.
class TextList {
 public:
  TextList(const uint8_t* bytes, size_t length)
      : texts_(static_cast<char**>(std::calloc(length + 1, sizeof(char*)))) {
    if (texts_ == nullptr) fatal("out of memory");
    for (size_t at = 0, count = 0; at < length; at += std::strlen(c_text(bytes + at)) + 1)
      texts_[count++] = const_cast<char*>(c_text(bytes + at));
  }
  ~TextList() { std::free(static_cast<void*>(texts_)); }
  TextList(const TextList&) = delete;
  TextList& operator=(const TextList&) = delete;

  [[nodiscard]] char** get() const { return texts_; }

 private:
  char** texts_;
};

}  // namespace

int64_t tn_pipe(int32_t* ends, size_t /*count*/) {
  return system_call([&] { return pipe2(ends, O_CLOEXEC); });
}

int64_t tn_spawn_process(const uint8_t* words, size_t words_length, const uint8_t* variables,
                         size_t variables_length, const uint8_t* folder, size_t folder_length,
                         const int32_t* streams, size_t stream_count) {
  flush_before_waiting();
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (error != 0) return -error;
  for (size_t stream = 0; stream < stream_count && error == 0; ++stream) {
    if (streams[stream] >= 0)
      error = posix_spawn_file_actions_adddup2(&actions, streams[stream], static_cast<int>(stream));
  }
  if (error == 0 && folder_length > 0) error = posix_spawn_file_actions_addchdir_np(&actions, c_text(folder));
  const TextList command(words, words_length);
  const TextList environment(variables, variables_length);
  pid_t child = 0;
  if (error == 0)
    error = posix_spawnp(&child, c_text(words), &actions, nullptr, command.get(), environment.get());
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? child : -error;
}

int64_t tn_wait_process(int32_t child, bool blocks) {
  int status = 0;
  const int64_t ended = waiting_call([&] { return waitpid(child, &status, blocks ? 0 : WNOHANG); });
  if (ended <= 0) return ended == 0 ? -EAGAIN : ended;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 256 + WTERMSIG(status);
}

int64_t tn_kill_process(int32_t child) {
  return system_call([&] { return kill(child, SIGKILL); });
}

int64_t tn_first_readable(int32_t first, int32_t second) {
  pollfd watched[] = {{first, POLLIN, 0}, {second, POLLIN, 0}};
  const int64_t ready = waiting_call([&] { return poll(watched, 2, -1); });
  if (ready < 0) return ready;
  return watched[0].revents != 0 ? 0 : 1;
}
