#include "base/source.h"

#include <algorithm>

namespace tenure {

const SourceFile& Sources::add(std::string path, std::string text, Span origin) {
  return place(
      {.path = std::move(path), .text = owned_text_.emplace_back(std::move(text)), .origin = origin});
}

const SourceFile& Sources::add_library(std::string path, std::string_view text) {
  return place({.path = std::move(path), .text = text, .is_library = true});
}

SourceFile& Sources::place(SourceFile file) {
  file.start = next_start_;
  next_start_ += static_cast<uint32_t>(file.text.size()) + 1;
  line_starts_.emplace_back();
  return files_.emplace_back(std::move(file));
}

size_t Sources::index_at(uint32_t offset) const {
  auto after = std::partition_point(files_.begin(), files_.end(),
                                    [&](const SourceFile& file) { return file.start <= offset; });
  return after - files_.begin() - 1;
}

const SourceFile& Sources::file_at(uint32_t offset) const { return files_[index_at(offset)]; }

std::string_view Sources::text(Span span) const {
  const SourceFile& file = file_at(span.begin);
  return file.text.substr(span.begin - file.start, span.end - span.begin);
}

const std::vector<uint32_t>& Sources::line_starts(size_t file) const {
  std::vector<uint32_t>& starts = line_starts_[file];
  if (!starts.empty()) return starts;
  const std::string_view text = files_[file].text;
  starts.push_back(files_[file].start);
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    starts.push_back(files_[file].start + static_cast<uint32_t>(at) + 1);
  }
  return starts;
}

Position Sources::position(uint32_t offset) const {
  const std::vector<uint32_t>& starts = line_starts(index_at(offset));
  auto next = std::upper_bound(starts.begin(), starts.end(), offset);
  const std::string_view before = text({*(next - 1), offset});
  auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  return {static_cast<uint32_t>(next - starts.begin()),
          static_cast<uint32_t>(std::count_if(before.begin(), before.end(), starts_character)) + 1};
}

Span Sources::line_around(uint32_t offset) const {
  const size_t index = index_at(offset);
  const std::vector<uint32_t>& starts = line_starts(index);
  auto next = std::upper_bound(starts.begin(), starts.end(), offset);
  const uint32_t file_end = files_[index].start + static_cast<uint32_t>(files_[index].text.size());
  return {*(next - 1), next == starts.end() ? file_end : *next - 1};
}

}  // namespace tenure
