#include "tools/command.h"

#include <llvm/ADT/StringRef.h>

#include <CLI/CLI.hpp>
#include <cstdio>

namespace tenure::tools {
namespace {

void hide_if_unexplained(CLI::Option* option) {
  if (option->get_description().empty()) option->group("");
}

}  // namespace

Command Command::add_group(const std::string& name, const std::string& help) {
  return {*app_->add_subcommand(name, help)->require_subcommand(1), *call_};
}

void Command::add_leaf(const std::string& name, const std::string& help, Action action,
                       std::function<void(Command&)> declare) {
  CLI::App* added = app_->add_subcommand(name, help)->require_subcommand(0, 0);
  added->callback([call = call_, action = std::move(action)] { call->action = action; });
  // Declaring every command's arguments would take longer than checking a hundred lines.
  added->preparse_callback([command = Command(*added, *call_), declare = std::move(declare)](size_t) mutable {
    declare(command);
  });
}

void Command::flag(const std::string& name, bool& value, const std::string& help) {
  hide_if_unexplained(app_->add_flag(name, value, help));
}

void Command::option(const std::string& name, std::string& value, const std::string& help) {
  hide_if_unexplained(app_->add_option(name, value, help));
}

void Command::option(const std::string& name, uint64_t& value, const std::string& help) {
  // CLI11's own conversion takes `-1` for the largest number, and `010` for 8.
  auto take = [name, &value](const std::string& text) {
    if (llvm::StringRef(text).getAsInteger(10, value))
      throw CLI::ValidationError(name, "it takes a number from 0 to 2^64 - 1");
  };
  hide_if_unexplained(app_->add_option_function<std::string>(name, take, help)->type_name("N"));
}

void Command::option(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  CLI::Option* added = app_->add_option(name, values, help);
  added->allow_extra_args(added->get_positional());
  hide_if_unexplained(added);
}

void Command::required(const std::string& name, std::string& value, const std::string& help) {
  app_->add_option(name, value, help)->required();
}

void Command::rest(const std::string& name, std::vector<std::string>& values, const std::string& help) {
  option(name, values, help);
  app_->parse_complete_callback([call = call_, &values] {
    const std::vector<std::string> after = std::exchange(call->after_dashes, {});
    values.insert(values.end(), after.begin(), after.end());
  });
}

void Command::exclude(const std::string& name, const std::string& other) {
  app_->get_option(name)->excludes(other);
}

void Command::one_of(const std::string& name, const std::vector<std::string>& words,
                     const std::function<void(const std::string&)>& take, const std::string& help) {
  hide_if_unexplained(app_->add_option_function(name, take, help)->check(CLI::IsMember(words)));
}

int run_command_line(int argc, char** argv, void (*add_commands)(Command& tenure)) {
  CLI::App app("The Tenure compiler and its tools", "tenure");
  app.set_version_flag("-V,--version", "tenure " TENURE_VERSION);
  app.require_subcommand(0, 1);
  // CLI11 would give what follows `--` to FILE, and split arguments that look like `[a,b]`.
  char** dashes = std::find(argv, argv + argc, std::string_view("--"));
  Command::Call call{.after_dashes = {std::min(dashes + 1, argv + argc), argv + argc}};
  Command tenure(app, call);
  add_commands(tenure);
  auto is_command = [&](std::string_view word) {
    return !app.get_subcommands([&](const CLI::App* it) { return it->get_name() == word; }).empty();
  };
  std::vector<const char*> words(argv, dashes);
  if (words.size() > 1 && words[1][0] != '-' && !is_command(words[1]))
    return fail(kWrongCall,
                std::string("there is no command `") + words[1] + "`; `tenure --help` lists them");
  if (words.size() == 3 && words[1] == std::string_view("help") && is_command(words[2]))
    words = {words[0], words[2], "--help"};
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongCall;
  }
  if (!call.after_dashes.empty()) return fail(kWrongCall, "only `run` takes arguments after `--`");
  if (call.action) return call.action();
  std::fputs(app.help().c_str(), stderr);
  return kWrongCall;
}

int fail(int status, const std::string& message) {
  std::fprintf(stderr, "tenure: %s\n", message.c_str());
  return status;
}

}  // namespace tenure::tools
