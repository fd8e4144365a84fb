#include "tools/package/manifest.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <sstream>

#define TOML_EXCEPTIONS 0
#include <toml++/toml.h>

#include "syntax/lexer.h"
#include "tools/disk.h"
#include "tools/failure.h"

namespace tenure::tools {
namespace {

/// Reads the tables of one file, and remembers its first fault.
class Reader {
 public:
  explicit Reader(const std::string& path) : path_(path) {
    const llvm::ErrorOr<std::string> text = Disk().read(path);
    if (!text) {
      fault_ = concat("cannot read `", path, "`: ", text.getError().message());
    } else if (toml::parse_result parsed = toml::parse(*text)) {
      root_ = std::move(parsed).table();
    } else {
      refuse(parsed.error().source(), parsed.error().description());
    }
  }

  [[nodiscard]] const toml::table& root() const { return root_; }

  void refuse(const toml::source_region& place, std::string_view why) {
    if (fault_.empty()) fault_ = concat(path_, ':', place.begin.line, ':', place.begin.column, ": ", why);
  }

  /// A missing table is an empty one. With no `keys`, any are allowed.
  const toml::table& table(const toml::node* node, std::initializer_list<std::string_view> keys = {}) {
    if (node != nullptr && !node->is_table()) refuse(node->source(), "expected a table");
    if (node == nullptr || !node->is_table()) return empty_;
    for (const auto& [key, value] : *node->as_table()) {
      if (keys.size() == 0 || llvm::is_contained(keys, key.str())) continue;
      refuse(key.source(), concat("unknown key `", key.str(), "`; expected ", llvm::join(keys, ", ")));
    }
    return *node->as_table();
  }

  /// Empty if it is missing.
  std::string text(const toml::table& table, std::string_view key) {
    const toml::node* node = table.get(key);
    if (node != nullptr && !node->is_string()) refuse(node->source(), concat('`', key, "` must be a string"));
    std::string value = table[key].value_or(std::string());
    if (value.find('\0') != std::string::npos) refuse(node->source(), concat('`', key, "` has a zero byte"));
    return value;
  }

  template <typename T>
  llvm::Expected<T> finish(T value) {
    if (!fault_.empty()) return failure(fault_);
    return value;
  }

 private:
  const std::string& path_;
  std::string fault_;
  toml::table root_;
  toml::table empty_;
};

Dependency read_dependency(Reader& reader, const toml::key& name, const toml::node& node) {
  if (node.is_string())
    reader.refuse(node.source(),
                  R"(there is no registry of packages; write `{ path = "…" }` or `{ git = "…" }`)");
  const toml::table& table = reader.table(&node, {"path", "git", "branch", "tag", "rev"});
  Dependency dependency{
      std::string(name.str()), reader.text(table, "path"), {.url = reader.text(table, "git")}};
  for (const char* key : {"branch", "tag", "rev"}) dependency.git.revision += reader.text(table, key);
  // A branch may have the same name.
  if (table.contains("tag")) dependency.git.revision.insert(0, "tags/");
  if (!is_package_name(name.str())) reader.refuse(name.source(), kPackageNameRule);
  const size_t most_keys = dependency.path.empty() ? 2 : 1;
  if (dependency.path.empty() == dependency.git.url.empty() || table.size() > most_keys) {
    reader.refuse(node.source(),
                  "a dependency has either `path`, or `git` and at most one of `branch`, `tag`, `rev`");
  }
  return dependency;
}

}  // namespace

bool is_package_name(std::string_view name) {
  const std::string text(name);
  const SourceFile file{.text = text, .start = 1};
  return llvm::all_of(name, [](char it) { return llvm::isAlnum(it) || it == '_'; }) &&
         llvm::isAlpha(text[0]) && name != "std" &&
         syntax::Lexer(file).token_at(file.start).kind == syntax::Tok::Name;
}

llvm::Expected<Manifest> read_manifest(const std::string& path) {
  Reader reader(path);
  const toml::table& root = reader.table(&reader.root(), {"package", "dependencies"});
  const toml::table& package =
      reader.table(root.get("package"), {"name", "version", "description", "license"});
  Manifest manifest{.name = reader.text(package, "name")};
  for (const char* key : {"version", "description", "license"}) reader.text(package, key);
  if (const toml::node* name = package.get("name"); name == nullptr) {
    reader.refuse(root.source(), "`[package]` needs a `name`");
  } else if (!is_package_name(manifest.name)) {
    reader.refuse(name->source(), kPackageNameRule);
  }
  for (const auto& [name, node] : reader.table(root.get("dependencies"))) {
    manifest.dependencies.push_back(read_dependency(reader, name, node));
  }
  return reader.finish(std::move(manifest));
}

llvm::Expected<Lock> read_lock(const std::string& path) {
  Lock lock;
  if (!llvm::sys::fs::exists(path)) return lock;
  Reader reader(path);
  const toml::array* entries = reader.table(&reader.root(), {"source"}).get_as<toml::array>("source");
  if (const toml::node* node = reader.root().get("source"); node != nullptr && entries == nullptr)
    reader.refuse(node->source(), "expected `[[source]]` entries");
  for (size_t i = 0; entries != nullptr && i < entries->size(); ++i) {
    const toml::table& entry = reader.table(entries->get(i), {"git", "revision", "commit"});
    const std::string commit = reader.text(entry, "commit");
    // It becomes the name of a folder.
    if (commit.size() < 40 || !llvm::all_of(commit, llvm::isHexDigit))
      reader.refuse(entry.source(), "`commit` must be a full hash");
    lock[{reader.text(entry, "git"), reader.text(entry, "revision")}] = commit;
  }
  return reader.finish(std::move(lock));
}

std::string print_lock(const Lock& lock) {
  toml::array entries;
  for (const auto& [source, commit] : lock) {
    entries.push_back(toml::table{{"git", source.url}, {"revision", source.revision}, {"commit", commit}});
  }
  std::ostringstream out;
  out << "# Written by tenure. Delete an entry to move its dependency to the newest commit.\n\n"
      << toml::table{{"source", entries}} << '\n';
  return out.str();
}

}  // namespace tenure::tools
