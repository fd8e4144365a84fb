#include "interp/host_server.h"

#include <llvm/ADT/APInt.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <list>
#include <map>
#include <utility>

#include "interp/host_table.h"
#include "runtime/panic.h"
#include "runtime/process.h"

namespace tenure::interp {
namespace {

/// Nothing if the request is not a call that the runtime knows.
std::optional<std::string> reply_to(llvm::StringRef request) {
  const auto [name, rest] = request.split(' ');
  llvm::SmallVector<llvm::StringRef, 8> arguments;
  rest.split(arguments, ' ', -1, /*KeepEmpty=*/false);
  const HostFunction* host = find_host_function(name);
  if (host == nullptr || host->call == nullptr || host->word_count != arguments.size()) return std::nullopt;

  std::list<std::string> read;
  std::list<std::string> written;
  llvm::SmallVector<Uint128, 8> words;
  for (const llvm::StringRef argument : arguments) {
    uint64_t number = 0;
    if (!llvm::to_integer(argument, number, 10)) {
      std::string& bytes = (argument.front() == 'w' ? written : read).emplace_back();
      if (!llvm::tryGetFromHex(argument.drop_front(), bytes)) return std::nullopt;
      number = reinterpret_cast<uintptr_t>(bytes.data());
    }
    words.push_back(number);
  }
  const Uint128 result = host->call(words.data());
  std::string reply = llvm::toString(
      llvm::APInt(128, {static_cast<uint64_t>(result), static_cast<uint64_t>(result >> 64)}), 10, false);
  for (const std::string& bytes : written) reply += ' ' + llvm::toHex(bytes, /*LowerCase=*/true);
  return reply + '\n';
}

/// Each thread has its own pending panic.
class Panics {
 public:
  void switch_to(llvm::StringRef thread) {
    others_[std::exchange(current_, thread.str())] = runtime::panic_state();
    runtime::panic_state() = others_[current_];
  }

 private:
  std::string current_ = "1";
  std::map<std::string, runtime::PanicState> others_;
};

/// Replies until the other end closes, and says whether every request had a reply.
bool serve(std::FILE* channel) {
  char* line = nullptr;
  size_t room = 0;
  bool is_served = true;
  Panics panics;
  while (is_served && getline(&line, &room, channel) > 0) {
    llvm::StringRef request = llvm::StringRef(line).rtrim('\n');
    const bool is_switch = request.consume_front("thread ");
    if (is_switch) panics.switch_to(request);
    const std::optional<std::string> reply = is_switch ? "0\n" : reply_to(request);
    is_served =
        reply && send(fileno(channel), reply->data(), reply->size(), MSG_NOSIGNAL) == std::ssize(*reply);
  }
  std::free(line);
  return is_served;
}

/// Its standard input and output are `channel`.
std::optional<pid_t> start(std::vector<std::string>& command, int channel) {
  auto words = llvm::map_to_vector(command, [](std::string& word) { return word.data(); });
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    posix_spawn_file_actions_adddup2(&actions, channel, stream);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? std::optional(child) : std::nullopt;
}

}  // namespace

std::optional<int> serve_host(std::vector<std::string> command, const std::vector<std::string>& arguments) {
  const auto words = llvm::map_to_vector(arguments, [](const std::string& word) { return word.c_str(); });
  const llvm::SaveAndRestore outer(runtime::arguments, {static_cast<int>(words.size()), words.data()});
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return std::nullopt;
  const std::optional<pid_t> child = start(command, ends[1]);
  close(ends[1]);
  std::FILE* channel = fdopen(ends[0], "r");
  const bool is_served = serve(channel);
  std::fclose(channel);
  if (runtime::flush_output != nullptr) runtime::flush_output();
  int status = 0;
  if (!child || waitpid(*child, &status, 0) != *child || !is_served || !WIFEXITED(status))
    return std::nullopt;
  return WEXITSTATUS(status);
}

}  // namespace tenure::interp
