#include "tools/lsp/workspace.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "base/report.h"
#include "base/text.h"
#include "tools/lsp/preview.h"
#include "tools/package/project.h"

namespace tenure::tools::lsp {
namespace {

namespace path = llvm::sys::path;

/// A dependency's path may go through `..`, but an editor knows the file by its plain path.
std::string plain(const std::string& written) {
  llvm::SmallString<128> result(written);
  path::remove_dots(result, /*remove_dot_dot=*/true);
  return std::string(result);
}

std::string library_copies() {
  llvm::SmallString<128> cache;
  if (!path::cache_directory(cache)) path::system_temp_directory(/*erasedOnReboot=*/false, cache);
  return concat(cache.str(), "/tenure/" TENURE_VERSION "/");
}

std::string path_for_editor(const SourceFile& file) {
  if (!file.is_library) return plain(file.path);
  const std::string copy = library_copies() + file.path;
  const llvm::ErrorOr<std::string> present = Disk().read(copy);
  if ((!present || *present != file.text) && make_folder(path::parent_path(copy).str())) {
    std::ignore = write_file(copy, file.text);
  }
  return copy;
}

/// The root files that may reach `file`: a `main.tn` or a `lib.tn` beside it or above, nearest first.
std::vector<std::string> roots_above(const std::string& file) {
  std::vector<std::string> roots;
  for (llvm::StringRef folder = path::parent_path(file); !folder.empty();
       folder = path::parent_path(folder)) {
    for (const char* name : {"/lib.tn", "/main.tn"}) {
      if (llvm::sys::fs::exists(folder + name)) roots.push_back(concat(folder, name));
    }
    if (llvm::sys::fs::exists(folder + "/tenure.toml")) break;
  }
  return roots;
}

}  // namespace

llvm::ErrorOr<std::string> Documents::read(const std::string& path) {
  const auto open = texts.find(plain(path));
  return open != texts.end() ? open->second : Disk::read(path);
}

// The compiler must count lines and columns as the editor does, for which a lone CR always ends a line, and a
// byte-order mark has a width.
void Documents::set(const std::string& path, std::string text) {
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  constexpr std::string_view kMark = "\uFEFF";
  if (text.starts_with(kMark) && text.compare(kMark.size(), 2, "#!") != 0) text.replace(0, kMark.size(), " ");
  texts[plain(path)] = std::move(text);
}

Analysis::Analysis(Documents& documents, driver::Request request)
    : packages(request.packages),
      compilation(documents, std::move(request)),
      diagnostics(presentable(compilation.diagnostics(), compilation.sources())) {}

const SourceFile* Analysis::file_at(const std::string& path) const {
  const auto& files = sources().files();
  const auto found =
      llvm::find_if(files, [&](const SourceFile& it) { return !it.is_library && plain(it.path) == path; });
  return found == files.end() ? nullptr : &*found;
}

json::Object location_of(Span span, const Sources& sources) {
  return json::Object{{"uri", uri_of(path_for_editor(sources.file_at(span.begin)))},
                      {"range", range_of(span, sources)}};
}

json::Value edit_for(const std::vector<Fix>& edits, const Sources& sources) {
  json::Object changes;
  for (const Fix& edit : edits) {
    json::Value& in_file =
        changes.try_emplace(text_member(location_of(edit.span, sources), "uri"), json::Array()).first->second;
    in_file.getAsArray()->push_back(edit_of(edit, sources));
  }
  return json::Object{{"changes", std::move(changes)}};
}

void Workspace::set_text(const std::string& path, std::string text) {
  documents_.set(path, std::move(text));
  outdate_analyses();
}

void Workspace::close(const std::string& path) {
  documents_.texts.erase(path);
  outdate_analyses();
}

void Workspace::outdate_analyses() {
  for (Program& program : llvm::make_second_range(programs_)) {
    program.is_current = false;
    if (program.index != nullptr) stale_.push_back(std::move(program.index));
  }
}

void Workspace::forget_unused_programs() {
  std::erase_if(programs_, [](const auto& entry) { return !entry.second.is_current; });
}

Analysis* Workspace::verdict_from(const driver::Packages& packages, const Listener& listener) {
  const std::string& root = packages.at("").root_file;
  Program& program = programs_[root];
  if (program.is_current) return program.verdict.get();
  auto check_edits_first = [&](driver::Compilation& compilation) {
    if (program.verdict == nullptr || !listener.show) return;
    preview(compilation, *program.verdict, [&](const std::vector<Diagnostic>& found, Certainty certainty) {
      listener.show(root, found, compilation.sources(), certainty);
    });
  };
  stale_.push_back(
      std::make_unique<Analysis>(documents_, driver::Request{.packages = packages,
                                                             .wants_only_verdict = true,
                                                             .after_loading = check_edits_first,
                                                             .is_unwanted = listener.is_unwanted}));
  if (stale_.back()->compilation.was_given_up()) return nullptr;
  std::swap(program.verdict, stale_.back());
  program.is_current = true;
  return program.verdict.get();
}

llvm::Expected<Analysis*> Workspace::verdict_on(const std::string& path, const Listener& listener) {
  // Opening a file in an editor must not run git.
  llvm::Expected<Project> project = open_project(path, Fetching::Refused);
  if (!project) return project.takeError();
  for (const std::string& root : roots_above(path)) {
    Analysis* analysis = verdict_from(project->rooted_at(root), listener);
    if (analysis == nullptr || analysis->file_at(path) != nullptr) return analysis;
  }
  return verdict_from(project->rooted_at(path), listener);
}

Analysis* Workspace::last_verdict_on(const std::string& path) {
  std::vector<std::string> roots = roots_above(path);
  roots.push_back(path);
  for (const std::string& root : roots) {
    const auto found = programs_.find(root);
    Analysis* verdict = found == programs_.end() ? nullptr : found->second.verdict.get();
    if (verdict != nullptr && verdict->file_at(path) != nullptr) return verdict;
  }
  return nullptr;
}

Analysis& Workspace::index_of(const Analysis& verdict) {
  std::unique_ptr<Analysis>& index = programs_.at(verdict.packages.at("").root_file).index;
  if (index == nullptr)
    index = std::make_unique<Analysis>(documents_,
                                       driver::Request{.packages = verdict.packages, .keeps_mentions = true});
  return *index;
}

bool is_library_copy(const std::string& path) { return path.starts_with(library_copies()); }

}  // namespace tenure::tools::lsp
