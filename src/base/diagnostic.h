#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.h"

namespace tenure {

enum class Severity : uint8_t { Error, Warning };

struct Label {
  Span span;
  std::string text;
};

/// An edit that cures a diagnostic.
struct Fix {
  Span span;
  std::string replacement;
};

/// As a shadow: every file.
inline constexpr Span kEverywhere{1, UINT32_MAX};

struct Diagnostic {
  Severity severity = Severity::Error;
  /// A string literal in kebab case, such as "view-ended".
  std::string_view code;
  std::string message;
  /// The first is the main one.
  std::vector<Label> labels;
  std::string cure;
  std::vector<Fix> fixes;
  /// The code that this error leaves in doubt. Errors in it are not shown, unless they have a shadow too.
  Span shadow;

  /// Words the main label.
  Diagnostic& here(std::string text);
  Diagnostic& label(Span span, std::string text);
  Diagnostic& help(std::string text);
  Diagnostic& fix(Span span, std::string replacement);
};

class Diagnostics {
 public:
  Diagnostic& error(std::string_view code, Span span, std::string message);
  Diagnostic& warning(std::string_view code, Span span, std::string message);

  [[nodiscard]] size_t error_count() const { return error_count_; }
  [[nodiscard]] bool has_errors() const { return error_count_ != 0; }
  [[nodiscard]] const std::deque<Diagnostic>& all() const { return all_; }

 private:
  std::deque<Diagnostic> all_;
  size_t error_count_ = 0;
};

/// Reports a fault of the compiler's own, and exits with 70.
[[noreturn]] void internal_error(std::string_view what);

}  // namespace tenure
