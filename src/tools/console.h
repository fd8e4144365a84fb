#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "base/diagnostic.h"

namespace tenure::tools {

enum class Format : uint8_t { Text, Json };

/// Text goes to standard error, in colour on a terminal, and JSON to standard output.
void print_diagnostic(const Diagnostic& diagnostic, const Sources& sources, Format format = Format::Text);
void print_diagnostics(const Diagnostics& diagnostics, const Sources& sources, Format format = Format::Text);

/// Shows on a terminal which stage a long build has reached, or else prints the time of each.
class Progress {
 public:
  explicit Progress(bool prints_times) : prints_times_(prints_times) {}
  Progress(const Progress&) = delete;
  ~Progress() { end_stage(); }

  void start(std::string_view stage);

 private:
  using Clock = std::chrono::steady_clock;
  void end_stage();

  bool prints_times_;
  bool is_shown_ = false;
  std::string_view stage_;
  Clock::time_point stage_start_;
};

}  // namespace tenure::tools
