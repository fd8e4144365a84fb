#include "tools/lsp/connection.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FormatVariadic.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdio>

#include "base/text.h"
#include "tools/disk.h"

namespace tenure::tools::lsp {
namespace {

constexpr std::string_view kHeaderEnd = "\r\n\r\n";
constexpr size_t kMaxHeaderBytes = 1 << 16;

std::optional<size_t> content_length(llvm::StringRef header) {
  for (llvm::StringRef line : llvm::split(header, "\r\n")) {
    size_t length = 0;
    if (line.consume_front_insensitive("Content-Length:") && !line.trim().getAsInteger(10, length))
      return length;
  }
  return std::nullopt;
}

bool is_input_ready() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, 0) > 0;
}

}  // namespace

std::string text_of(const json::Value& value) { return llvm::formatv("{0}", value); }

bool Connection::read_more() {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = llvm::sys::RetryAfterSignal(-1, read, STDIN_FILENO, buffer.data(), buffer.size());
  if (count > 0) input_.append(buffer.data(), count);
  return count > 0;
}

std::optional<std::string> Connection::receive() {
  while (input_.find(kHeaderEnd) == std::string::npos) {
    if (input_.size() > kMaxHeaderBytes || !read_more()) return std::nullopt;
  }
  const size_t start = input_.find(kHeaderEnd) + kHeaderEnd.size();
  const std::optional<size_t> length = content_length({input_.data(), start});
  if (!length || *length > 2 * driver::kMaxFileBytes) return std::nullopt;
  while (input_.size() < start + *length) {
    if (!read_more()) return std::nullopt;
  }
  std::string content = input_.substr(start, *length);
  input_.erase(0, start + *length);
  return content;
}

bool Connection::is_busy() const { return !input_.empty() || is_input_ready(); }

bool Connection::has_waiting(std::string_view text) {
  if (is_input_ready()) read_more();
  return input_.find(text) != std::string::npos;
}

void Connection::send(json::Object message) {
  message["jsonrpc"] = "2.0";
  send_text(text_of(std::move(message)));
}

void Connection::send_text(const std::string& message) {
  print(concat("Content-Length: ", message.size(), kHeaderEnd, message));
  std::fflush(stdout);
}

}  // namespace tenure::tools::lsp
