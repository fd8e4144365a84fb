// A diagnostic as text, with the lines that it is about.

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>

#include "base/report.h"
#include "base/text.h"

namespace tenure {
namespace {

constexpr std::string_view kRed = "\x1b[1;31m";
constexpr std::string_view kYellow = "\x1b[1;33m";
constexpr std::string_view kBlue = "\x1b[1;34m";
constexpr std::string_view kBold = "\x1b[1m";
constexpr std::string_view kPlain = "\x1b[0m";

/// A longer line is shown only around its label.
constexpr uint32_t kMaxLineBytes = 200;

/// Source text that is safe to send to a terminal, and the columns that it takes there.
struct Shown {
  std::string text;
  size_t width = 0;

  explicit Shown(std::string_view source) {
    while (!source.empty()) {
      const std::string_view character = source.substr(0, llvm::getNumBytesForUTF8(source.front()));
      source.remove_prefix(character.size());
      if (character == "\r") continue;
      const std::string_view spaced = character == "\t" ? "    " : character;
      const int columns = llvm::sys::unicode::columnWidthUTF8(spaced);
      text += columns < 0 ? "\uFFFD" : spaced;
      width += columns < 0 ? 1 : columns;
    }
  }
};

class Renderer {
 public:
  Renderer(const Diagnostic& diagnostic, const Sources& sources, Colour colour)
      : diagnostic_(diagnostic), sources_(sources), colour_(colour) {}

  std::string render() && {
    const bool is_error = diagnostic_.severity == Severity::Error;
    paint(accent(), concat(is_error ? "error" : "warning", '[', diagnostic_.code, ']'));
    paint(kBold, concat(": ", diagnostic_.message));
    out_ += '\n';

    llvm::MapVector<const SourceFile*, std::vector<const Label*>> by_file;
    for (const Label& label : diagnostic_.labels) {
      if (!label.span.is_known()) continue;
      by_file[&sources_.file_at(label.span.begin)].push_back(&label);
      gutter_ = std::max(gutter_, std::to_string(line_of(label)).size());
    }
    for (const auto& [file, labels] : by_file) write_file(*file, labels);
    if (!diagnostic_.cure.empty()) {
      paint(kBlue, std::string(gutter_, ' ') + " = ");
      paint(kBold, "help");
      out_ += concat(": ", diagnostic_.cure, '\n');
    }
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::string_view accent() const {
    return diagnostic_.severity == Severity::Error ? kRed : kYellow;
  }
  [[nodiscard]] uint32_t line_of(const Label& label) const {
    return sources_.position(label.span.begin).line;
  }

  void paint(std::string_view style, std::string_view text) {
    out_ += colour_ == Colour::On ? concat(style, text, kPlain) : text;
  }

  void write_gutter(const std::string& number = "") {
    paint(kBlue, concat(std::string(gutter_ - number.size(), ' '), number, " |"));
  }

  void write_file(const SourceFile& file, std::vector<const Label*> labels) {
    const Position place = sources_.position(labels.front()->span.begin);
    paint(kBlue, std::string(gutter_, ' ') + "--> ");
    out_ += concat(file.path, ':', place.line, ':', place.column, '\n');
    write_gutter();
    out_ += '\n';

    llvm::sort(labels, [](const Label* a, const Label* b) {
      return std::pair(a->span.begin, a) < std::pair(b->span.begin, b);
    });
    Span previous;
    uint32_t previous_line = line_of(*labels.front());
    for (const Label* label : labels) {
      const Span window = window_around(label->span.begin);
      const uint32_t line = line_of(*label);
      if (line > previous_line + 1) paint(kBlue, "...\n");
      if (window != previous) write_line(line, window);
      write_underline(*label, window);
      previous = window;
      previous_line = line;
    }
  }

  /// The line of `offset`, or the part of a long line that is near it.
  [[nodiscard]] Span window_around(uint32_t offset) const {
    const Span line = sources_.line_around(offset);
    if (line.end - line.begin <= kMaxLineBytes) return line;
    auto at_character = [&](uint32_t at) {
      while (at < line.end && (sources_.text({at, at + 1}).front() & 0xC0) == 0x80) ++at;
      return at;
    };
    return {at_character(offset - std::min(offset - line.begin, kMaxLineBytes / 4)),
            at_character(std::min(line.end, offset + (kMaxLineBytes / 4)))};
  }

  void write_line(uint32_t line, Span window) {
    write_gutter(std::to_string(line));
    const std::string text = Shown(sources_.text(window)).text;
    out_ += concat(text.empty() ? "" : " ", text, '\n');
  }

  void write_underline(const Label& label, Span window) {
    const uint32_t end = std::clamp(label.span.end, label.span.begin, window.end);
    const size_t indent = Shown(sources_.text({window.begin, label.span.begin})).width;
    const size_t width = std::max<size_t>(1, Shown(sources_.text({label.span.begin, end})).width);
    const bool is_main = &label == &diagnostic_.labels.front();
    write_gutter();
    out_.append(indent + 1, ' ');
    paint(is_main ? accent() : kBlue,
          concat(std::string(width, is_main ? '^' : '-'), label.text.empty() ? "" : " ", label.text));
    out_ += '\n';
  }

  const Diagnostic& diagnostic_;
  const Sources& sources_;
  Colour colour_;
  size_t gutter_ = 1;
  std::string out_;
};

}  // namespace

std::string render_text(const Diagnostic& diagnostic, const Sources& sources, Colour colour) {
  return Renderer(diagnostic, sources, colour).render();
}

}  // namespace tenure
