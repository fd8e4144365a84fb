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
  widths_.emplace_back();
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
  return {static_cast<uint32_t>(next - starts.begin()), width_of({*(next - 1), offset}).characters + 1};
}

uint32_t Sources::units_before(uint32_t offset) const {
  return width_of({line_around(offset).begin, offset}).units;
}

Sources::Width Sources::width_of(Span span) const {
  constexpr size_t kStep = 256;
  auto add = [](Width width, std::string_view text) {
    for (const unsigned char byte : text) {
      const uint32_t starts = (byte & 0xC0) != 0x80 ? 1 : 0;
      width.characters += starts;
      width.units += byte >= 0xF0 ? 2 : starts;
    }
    return width;
  };
  if (span.end - span.begin <= kStep) return add({}, text(span));
  const SourceFile& file = file_at(span.begin);
  std::vector<Width>& steps = widths_[index_at(span.begin)];
  if (steps.empty()) {
    steps.emplace_back();
    for (size_t at = 0; at < file.text.size(); at += kStep)
      steps.push_back(add(steps.back(), file.text.substr(at, kStep)));
  }
  auto up_to = [&](size_t at) {
    return add(steps[at / kStep], file.text.substr(at - (at % kStep), at % kStep));
  };
  const Width first = up_to(span.begin - file.start);
  const Width last = up_to(span.end - file.start);
  return {last.characters - first.characters, last.units - first.units};
}

Span Sources::line_around(uint32_t offset) const {
  const size_t index = index_at(offset);
  const std::vector<uint32_t>& starts = line_starts(index);
  auto next = std::upper_bound(starts.begin(), starts.end(), offset);
  const uint32_t file_end = files_[index].start + static_cast<uint32_t>(files_[index].text.size());
  return {*(next - 1), next == starts.end() ? file_end : *next - 1};
}

}  // namespace tenure
