#pragma once

#include <string>

#include "base/text.h"
#include "core/text.h"

namespace tenure::core {

/// A program read from Core's text form, for tests.
struct Parsed {
  explicit Parsed(std::string text)
      : is_read(parse_program(sources.add("test.core", std::move(text)), program, diagnostics)) {}

  /// One line for each diagnostic, with the line of its main span.
  [[nodiscard]] std::string errors() const {
    std::string text;
    for (const Diagnostic& error : diagnostics.all()) {
      const Span span = error.labels[0].span;
      text += concat(span.is_known() ? sources.position(span.begin).line : 0, ": ", error.code, ": ",
                     error.message, "\n");
    }
    return text;
  }

  Sources sources;
  Diagnostics diagnostics;
  Program program;
  bool is_read;
};

}  // namespace tenure::core
