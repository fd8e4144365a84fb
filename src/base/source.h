#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace tenure {

/// A range of bytes. All files share one space of offsets, in which 0 means "nowhere".
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;

  [[nodiscard]] bool is_known() const { return begin != 0; }
  [[nodiscard]] Span to(Span last) const { return {begin, last.end}; }
  bool operator==(const Span&) const = default;
};

struct SourceFile {
  std::string path;
  /// Valid UTF-8, followed in memory by a zero byte.
  std::string_view text;
  /// The offset of the first byte.
  uint32_t start = 0;
  bool is_library = false;
  /// For code that the compiler wrote, what in the user's code asked for it.
  Span origin;
};

/// Both count from 1; a column counts characters.
struct Position {
  uint32_t line;
  uint32_t column;
};

class Sources {
 public:
  const SourceFile& add(std::string path, std::string text, Span origin = {});
  /// Adds text that outlives the compiler's run, without copying it.
  const SourceFile& add_library(std::string path, std::string_view text);

  /// These require a known span or offset.
  [[nodiscard]] const SourceFile& file_at(uint32_t offset) const;
  [[nodiscard]] std::string_view text(Span span) const;
  [[nodiscard]] Position position(uint32_t offset) const;
  /// How many UTF-16 units stand before it on its line.
  [[nodiscard]] uint32_t units_before(uint32_t offset) const;
  /// The line that holds `offset`, without its line break.
  [[nodiscard]] Span line_around(uint32_t offset) const;

  [[nodiscard]] const std::deque<SourceFile>& files() const { return files_; }

 private:
  struct Width {
    uint32_t characters = 0;
    uint32_t units = 0;
  };

  [[nodiscard]] Width width_of(Span span) const;
  SourceFile& place(SourceFile file);
  [[nodiscard]] size_t index_at(uint32_t offset) const;
  [[nodiscard]] const std::vector<uint32_t>& line_starts(size_t file) const;

  std::deque<SourceFile> files_;
  std::deque<std::string> owned_text_;
  mutable std::deque<std::vector<uint32_t>> line_starts_;
  /// For a file with a long line, the width of its start at even steps.
  mutable std::deque<std::vector<Width>> widths_;
  uint32_t next_start_ = 1;
};

}  // namespace tenure
