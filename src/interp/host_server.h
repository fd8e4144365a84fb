#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tenure::interp {

/// Runs `command`, a machine that has no runtime of its own, and lends it ours. Gives its exit status, or
/// nothing if it did not start or did not end by itself. `arguments` are those of the program that it runs.
///
/// It calls a function of runtime/host.def by printing a line: the name and then each argument, with spaces
/// between. An argument is a decimal number, or a letter and bytes in hexadecimal, whose address is passed:
/// `r` if they are only read, and `w` if they may be written. It then reads a line: the result, and what
/// each `w` now holds. The line `thread N` says that its thread N makes the calls from now on; 1 is the
/// first.
std::optional<int> serve_host(std::vector<std::string> command, const std::vector<std::string>& arguments);

}  // namespace tenure::interp
