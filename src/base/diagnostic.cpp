#include "base/diagnostic.h"

#include <sysexits.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>

#include "base/activity.h"

namespace tenure {

Diagnostic& Diagnostic::here(std::string text) {
  labels.front().text = std::move(text);
  return *this;
}

Diagnostic& Diagnostic::label(Span span, std::string text) {
  if (span.is_known()) labels.push_back({span, std::move(text)});
  return *this;
}

Diagnostic& Diagnostic::help(std::string text) {
  cure = std::move(text);
  return *this;
}

Diagnostic& Diagnostic::fix(Span span, std::string replacement) {
  fixes.push_back({span, std::move(replacement)});
  return *this;
}

Diagnostic& Diagnostics::error(std::string_view code, Span span, std::string message) {
  ++error_count_;
  return all_.emplace_back(Diagnostic{Severity::Error, code, std::move(message), {{span, {}}}});
}

Diagnostic& Diagnostics::warning(std::string_view code, Span span, std::string message) {
  return all_.emplace_back(Diagnostic{Severity::Warning, code, std::move(message), {{span, {}}}});
}

void internal_error(std::string_view what) {
  const std::string_view activity = Activity::current();
  const std::string_view parts[] = {"tenure: internal error: ", what, activity.empty() ? "" : "\n  while ",
                                    activity,
                                    "\nThis is a fault of the compiler's own, not of your program.\n"};
  // No stdio: a signal handler calls this too.
  for (const std::string_view part : parts) std::ignore = write(STDERR_FILENO, part.data(), part.size());
#ifdef TENURE_FUZZ
  std::abort();  // so that the fuzzer keeps its input
#endif
  std::_Exit(EX_SOFTWARE);
}

}  // namespace tenure
