#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace tenure::tools {

inline constexpr int kSuccess = 0;
inline constexpr int kRefused = 1;
inline constexpr int kWrongCall = 2;

/// Declares a command and its arguments. It keeps CLI11, which is slow to compile, in one file.
/// A name without dashes is a positional argument, and empty help hides an option.
class Command {
 public:
  using Action = std::function<int()>;
  /// What the command line asks for.
  struct Call {
    Action action;
    std::vector<std::string> after_dashes;
  };

  Command(CLI::App& app, Call& call) : app_(&app), call_(&call) {}

  /// Adds a command that runs `run` on a new `Options`, which `declare` binds to the arguments.
  template <typename Options, typename Declare>
  void add(const std::string& name, const std::string& help, int (*run)(const Options&), Declare declare) {
    auto options = std::make_shared<Options>();
    add_leaf(
        name, help, [options, run] { return run(*options); },
        [options, declare](Command& added) { declare(added, *options); });
  }
  /// Adds a command that only has commands of its own.
  Command add_group(const std::string& name, const std::string& help);

  void flag(const std::string& name, bool& value, const std::string& help);
  void option(const std::string& name, std::string& value, const std::string& help);
  void option(const std::string& name, uint64_t& value, const std::string& help);
  void option(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void required(const std::string& name, std::string& value, const std::string& help);
  /// Takes all that follows `--`, and any words left over before it.
  void rest(const std::string& name, std::vector<std::string>& values, const std::string& help);
  /// Makes it a wrong call to give both.
  void exclude(const std::string& name, const std::string& other);

  template <typename Enum>
  void choice(const std::string& name, Enum& value, const std::map<std::string, Enum>& words,
              const std::string& help) {
    std::vector<std::string> keys;
    keys.reserve(words.size());
    for (const auto& [key, meaning] : words) keys.push_back(key);
    one_of(name, keys, [&value, words](const std::string& word) { value = words.at(word); }, help);
  }

 private:
  void add_leaf(const std::string& name, const std::string& help, Action action,
                std::function<void(Command&)> declare);
  void one_of(const std::string& name, const std::vector<std::string>& words,
              const std::function<void(const std::string&)>& take, const std::string& help);

  CLI::App* app_;
  Call* call_;
};

/// Parses the command line, runs the command that it names, and gives the exit status.
int run_command_line(int argc, char** argv, void (*add_commands)(Command& tenure));

/// Prints a one-line error of the tool's own, and gives `status` back.
int fail(int status, const std::string& message);

}  // namespace tenure::tools
