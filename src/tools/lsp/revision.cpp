#include "tools/lsp/revision.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>

namespace tenure::tools::lsp {
namespace {

Revision::Change change_between(const SourceFile& before, const SourceFile& after) {
  const std::string_view a = before.text;
  const std::string_view b = after.text;
  const auto head = static_cast<uint32_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const size_t tail =
      std::mismatch(a.rbegin(), a.rend() - head, b.rbegin(), b.rend() - head).first - a.rbegin();
  auto middle = [&](const SourceFile& file) {
    return Span{file.start + head, static_cast<uint32_t>(file.start + file.text.size() - tail)};
  };
  return {middle(before), middle(after)};
}

}  // namespace

Revision::Revision(const Sources& before, const Sources& after) : before_(before) {
  llvm::StringMap<const SourceFile*> earlier;
  for (const SourceFile& file : llvm::make_filter_range(before.files(), is_users)) earlier[file.path] = &file;
  for (const SourceFile& file : llvm::make_filter_range(after.files(), is_users)) {
    const SourceFile* old = earlier.lookup(file.path);
    has_same_files_ &= old != nullptr;
    if (old == nullptr) continue;
    File& entry = files_[old->start] = {file.start};
    if (old->text != file.text) entry.change = changes_.emplace_back(change_between(*old, file));
  }
  has_same_files_ &= files_.size() == earlier.size();
}

std::optional<Span> Revision::carry(Span span) const {
  const auto found = span.is_known() ? files_.find(before_.file_at(span.begin).start) : files_.end();
  if (found == files_.end()) return std::nullopt;
  const auto& [start, change] = found->second;
  if (change && touches(span, change->before)) return std::nullopt;
  const bool is_later = change && span.begin > change->before.end;
  const uint32_t shift = is_later ? change->after.end - change->before.end : start - found->first;
  return Span{span.begin + shift, span.end + shift};
}

std::optional<Diagnostic> Revision::carry(Diagnostic diagnostic) const {
  // The library's files are loaded on demand, so they may have no place yet.
  std::erase_if(diagnostic.labels, [&](const Label& label) {
    return label.span.is_known() && before_.file_at(label.span.begin).is_library;
  });
  for (Label& label : diagnostic.labels) {
    const std::optional<Span> span = carry(label.span);
    if (!span) return std::nullopt;
    label.span = *span;
  }
  diagnostic.fixes.clear();
  return diagnostic.labels.empty() ? std::nullopt : std::optional(std::move(diagnostic));
}

}  // namespace tenure::tools::lsp
