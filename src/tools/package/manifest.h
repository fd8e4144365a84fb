#pragma once

#include <llvm/Support/Error.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

/// `tenure.toml` and `tenure.lock`, as docs/packages.md describes them.
namespace tenure::tools {

/// A repository, and the branch, tag or commit wanted of it, which is empty for its default branch.
struct GitSource {
  std::string url;
  std::string revision;
  auto operator<=>(const GitSource&) const = default;
};

struct Dependency {
  std::string name;
  /// Either this or `git.url` is empty.
  std::string path;
  GitSource git;
};

struct Manifest {
  std::string name;
  std::vector<Dependency> dependencies;
};

/// The commit that each source stands for.
using Lock = std::map<GitSource, std::string>;

bool is_package_name(std::string_view name);
inline constexpr std::string_view kPackageNameRule =
    "a package's name is made of ASCII letters, digits and `_`, starts with a letter, and is not `std` or a "
    "keyword";

llvm::Expected<Manifest> read_manifest(const std::string& path);
/// Empty if there is no such file.
llvm::Expected<Lock> read_lock(const std::string& path);
std::string print_lock(const Lock& lock);

}  // namespace tenure::tools
