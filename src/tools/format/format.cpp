#include "tools/format/format.h"

#include <llvm/ADT/STLExtras.h>

#include "syntax/lexer.h"
#include "tools/format/layout.h"

namespace tenure::tools::format {
namespace {

/// Each round opens one more level of brackets; code nested deeper than this fits no line anyway.
constexpr unsigned kMaxRounds = 32;

std::vector<Line> fit(Words& words) {
  for (unsigned round = 1;; ++round) {
    settle_breaks(words);
    std::vector<Line> lines = lay_out(words);
    bool has_changed = false;
    for (const Line& line : lines) {
      const std::string_view first_row = std::string_view(line.text).substr(0, line.text.find('\n'));
      if (line.end != 0 && columns(first_row) > kLineWidth)
        has_changed |= wrap_line(words, line.first, line.end);
    }
    if (!has_changed || round == kMaxRounds) return lines;
  }
}

/// The comments that end neighbouring lines start in one column, as far as they fit.
void append_lines(const std::vector<Line>& lines, std::string& out) {
  for (auto first = lines.begin(); first != lines.end();) {
    const auto end = std::find_if(first, lines.end(), [](const Line& it) { return it.remark.empty(); });
    size_t column = 0;
    for (auto line = first; line != end; ++line) column = std::max(column, columns(line->text));
    for (; first != end; ++first) {
      const size_t padding = column + columns(first->remark) < kLineWidth ? column - columns(first->text) : 0;
      out.append(first->text).append(padding + 1, ' ').append(first->remark) += '\n';
    }
    if (first != lines.end()) out.append(first++->text) += '\n';
  }
}

/// A carriage return before a line break means nothing, in a string or out of one.
std::string without_returns(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n") || plain.ends_with('\r')) plain += text[at];
  }
  return plain;
}

/// Reads the result back, so that a fault of the formatter's cannot reach the user's file.
void verify(const Words& words, const std::string& formatted) {
  Sources sources;
  Diagnostics errors;
  const SourceFile& file = sources.add("", formatted);
  const std::vector<syntax::OutlineToken> tokens = syntax::outline(file, errors);
  auto is_same = [](const Word& a, const Word& b) {
    return a.text == b.text && a.roles == b.roles &&
           llvm::equal(a.comments, b.comments,
                       [](const Comment& x, const Comment& y) { return x.text == y.text; });
  };
  if (errors.has_errors() || !llvm::equal(words, read_words(file, tokens), is_same)) {
    internal_error("formatting would change the file's meaning, so it is left as it was");
  }
}

}  // namespace

std::optional<std::string> format(const SourceFile& file, Diagnostics& diagnostics) {
  const size_t earlier_errors = diagnostics.error_count();
  syntax::outline(file, diagnostics);
  if (diagnostics.error_count() != earlier_errors) return std::nullopt;

  Sources sources;
  const SourceFile& plain = sources.add(file.path, without_returns(file.text));
  Words words = read_words(plain, syntax::outline(plain, diagnostics));
  std::string out(plain.text.substr(0, syntax::Lexer(plain).code_start() - plain.start));
  if (!out.empty()) out += '\n';
  append_lines(fit(words), out);
  verify(words, out);
  return out;
}

}  // namespace tenure::tools::format
