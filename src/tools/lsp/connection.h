#pragma once

#include <llvm/Support/JSON.h>

#include <optional>
#include <string>

namespace tenure::tools::lsp {

namespace json = llvm::json;

std::string text_of(const json::Value& value);

/// The protocol's messages, with their headers, over standard input and output.
class Connection {
 public:
  /// The next message's JSON text. None at the end of the input, or if its header is unreadable.
  std::optional<std::string> receive();
  /// Whether more input has already arrived.
  [[nodiscard]] bool is_busy() const;
  /// Whether some of that input has this text.
  bool has_waiting(std::string_view text);
  static void send(json::Object message);
  static void send_text(const std::string& message);

 private:
  bool read_more();

  std::string input_;
};

}  // namespace tenure::tools::lsp
