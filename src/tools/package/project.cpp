#include "tools/package/project.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cstdio>
#include <optional>

#include "tools/disk.h"
#include "tools/failure.h"
#include "tools/package/git.h"

namespace tenure::tools {
namespace {

namespace fs = llvm::sys::fs;

std::string as_folder(const std::string& path) {
  if (path.empty() || path == ".") return "";
  return path.ends_with('/') ? path : path + '/';
}

/// The nearest folder with a manifest, from `folder` upwards, spelled as shortly as `folder` allows.
std::optional<std::string> enclosing_package(std::string folder) {
  while (!fs::exists(folder + "tenure.toml")) {
    if (!fs::is_directory(folder + "..") || fs::equivalent(folder + ".", folder + "..")) return std::nullopt;
    const std::string parent =
        as_folder(llvm::sys::path::parent_path(llvm::StringRef(folder).rtrim('/')).str());
    folder = fs::equivalent(parent + ".", folder + "..") ? parent : folder + "../";
  }
  return folder;
}

class Resolver {
 public:
  Resolver(Project& project, Fetching fetching) : project_(project), fetching_(fetching) {}

  llvm::Error resolve() {
    const std::string lock_path = project_.folder + "tenure.lock";
    if (llvm::Error error = read_lock(lock_path).moveInto(old_lock_)) return error;
    if (llvm::Error error = add("", project_.folder)) return error;
    if (const std::string library = project_.folder + "src/lib.tn"; fs::exists(library)) {
      driver::Package& program = project_.packages[""];
      project_.packages.try_emplace(project_.name, driver::Package{library, program.dependencies});
      program.dependencies.insert(project_.name);
    }
    if (!lock_.empty()) project_.settings.push_back(lock_path);
    const bool is_stale = lock_ != old_lock_ && fetching_ == Fetching::Allowed;
    if (is_stale && !write_file(lock_path, print_lock(lock_)))
      return failure("the dependencies are not locked");
    return llvm::Error::success();
  }

 private:
  llvm::Error add(const std::string& name, const std::string& folder) {
    if (const auto [known, is_new] = folders_.try_emplace(name, folder); !is_new) {
      if (fs::equivalent(known->second + ".", folder + ".")) return llvm::Error::success();
      return failure("two dependencies are named `", name, "`: `", known->second, "` and `", folder, "`");
    }
    llvm::Expected<Manifest> manifest = read_manifest(project_.settings.emplace_back(folder + "tenure.toml"));
    if (!manifest && name.empty()) return manifest.takeError();
    if (!manifest) return failure("in the dependency `", name, "`: ", toString(manifest.takeError()));
    if (name.empty()) project_.name = manifest->name;
    driver::Package& package = project_.packages[name] = {.root_file = folder + "src/lib.tn"};
    if (!name.empty() && !fs::exists(package.root_file)) {
      return failure("the dependency `", name, "` is no library: there is no `", package.root_file, "`");
    }
    for (const Dependency& dependency : manifest->dependencies) {
      package.dependencies.insert(dependency.name);
      llvm::Expected<std::string> found = folder_of(dependency, folder);
      if (!found)
        return failure("cannot get the dependency `", dependency.name, "`: ", toString(found.takeError()));
      if (llvm::Error error = add(dependency.name, *found)) return error;
    }
    return llvm::Error::success();
  }

  llvm::Expected<std::string> folder_of(const Dependency& dependency, const std::string& from) {
    if (!dependency.path.empty())
      return as_folder(dependency.path.starts_with('/') ? dependency.path : from + dependency.path);

    // The same relative path in two manifests is two repositories, so it is locked as it leads from the
    // project.
    GitSource locked = dependency.git;
    const bool is_relative = !locked.url.starts_with('/') && locked.url.find(':') == std::string::npos;
    if (is_relative)
      locked.url.insert(0, from.starts_with(project_.folder) ? from.substr(project_.folder.size()) : from);

    const std::string cache = project_.folder + ".tenure";
    std::string& commit = lock_[locked];
    if (commit.empty() && old_lock_.contains(locked)) commit = old_lock_.at(locked);
    if (commit.empty() || !fs::is_directory(concat(cache, '/', commit))) {
      if (fetching_ == Fetching::Refused) return failure("it is not fetched yet; run `tenure check`");
      std::fprintf(stderr, "fetching %s\n", dependency.name.c_str());
      const GitSource source{is_relative ? from + dependency.git.url : locked.url,
                             commit.empty() ? locked.revision : commit};
      if (llvm::Error error = fetch(source, cache).moveInto(commit)) return error;
    }
    return concat(cache, '/', commit, '/');
  }

  Project& project_;
  Fetching fetching_;
  Lock old_lock_;
  Lock lock_;
  std::map<std::string, std::string> folders_;
};

}  // namespace

driver::Packages Project::rooted_at(const std::string& root_file) const {
  driver::Packages all = packages;
  all[""].root_file = root_file;
  return all;
}

llvm::Expected<Project> open_project(const std::string& path, Fetching fetching) {
  const bool is_file = !path.empty() && !fs::is_directory(path);
  std::optional<std::string> folder = as_folder(is_file ? llvm::sys::path::parent_path(path).str() : path);
  if (is_file || path.empty()) folder = enclosing_package(*folder);
  if (!folder && !is_file)
    return failure("name a file, or work in a package: no `tenure.toml` is here or above");

  Project project{.folder = folder.value_or("")};
  if (folder) {
    if (llvm::Error error = Resolver(project, fetching).resolve()) return error;
  }
  if (is_file) {
    project.name = llvm::sys::path::stem(path).str();
    project.root_files = {path};
    return project;
  }
  for (const char* root : {"src/main.tn", "src/lib.tn"}) {
    if (fs::exists(project.folder + root)) project.root_files.push_back(project.folder + root);
  }
  if (project.root_files.empty())
    return failure("the package `", project.name, "` has no `src/main.tn` or `src/lib.tn`");
  return project;
}

}  // namespace tenure::tools
