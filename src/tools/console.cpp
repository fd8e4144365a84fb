#include "tools/console.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/report.h"
#include "base/text.h"
#include "tools/disk.h"

namespace tenure::tools {
namespace {

/// Beyond this many, a person is only told how many more there are.
constexpr size_t kMaxShown = 100;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_terminal() { return isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

void print_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

void print_diagnostic(const Diagnostic& diagnostic, const Sources& sources, Format format) {
  if (format == Format::Json) return print(render_json(diagnostic, sources));
  const Colour colour = is_terminal() && environment("NO_COLOR").empty() ? Colour::On : Colour::Off;
  print_error(render_text(diagnostic, sources, colour) + '\n');
}

void print_diagnostics(const Diagnostics& diagnostics, const Sources& sources, Format format) {
  const std::vector<Diagnostic> all = presentable(diagnostics, sources);
  const size_t count = format == Format::Json ? all.size() : std::min(all.size(), kMaxShown);
  for (size_t i = 0; i < count; ++i) print_diagnostic(all[i], sources, format);
  if (count < all.size()) print_error(concat("and ", all.size() - count, " more\n"));
}

void Progress::start(std::string_view stage) {
  end_stage();
  stage_ = stage;
  stage_start_ = Clock::now();
  is_shown_ = !prints_times_ && is_terminal();
  if (is_shown_) print_error(concat(stage, "…\r"));
}

void Progress::end_stage() {
  if (is_shown_) print_error("\x1b[K");
  if (!prints_times_ || stage_.empty()) return;
  const std::chrono::duration<double, std::milli> time = Clock::now() - stage_start_;
  std::fprintf(stderr, "%10.2f ms  %s\n", time.count(), std::string(stage_).c_str());
}

}  // namespace tenure::tools
