#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "base/text.h"
#include "tools/commands/commands.h"
#include "tools/disk.h"
#include "tools/package/manifest.h"

namespace tenure::tools {
namespace {

constexpr std::string_view kMain = R"(fn main() {
    println(greeting("world"));
}

)";

constexpr std::string_view kGreeting = R"(/// What to say to `name`.
pub fn greeting(name: str) -> String {
    f"Hello, {name}!"
}

#[test]
fn greets_by_name() {
    assert_eq(greeting("you"), "Hello, you!");
}
)";

struct NewOptions {
  std::string folder;
  bool is_library = false;
};

int make_package(const NewOptions& options) {
  const std::string& folder = options.folder;
  std::string name = llvm::sys::path::filename(llvm::StringRef(folder).rtrim('/')).str();
  // The name starts paths in the source.
  std::ranges::replace(name, '-', '_');
  if (!is_package_name(name)) return fail(kWrongCall, concat('`', name, "` will not do: ", kPackageNameRule));
  if (llvm::sys::fs::exists(folder)) return fail(kWrongCall, concat("`", folder, "` exists already"));

  const bool is_made =
      make_folder(folder + "/src") &&
      write_file(folder + "/tenure.toml",
                 concat("[package]\nname = \"", name, "\"\nversion = \"0.1.0\"\n\n[dependencies]\n")) &&
      write_file(folder + "/.gitignore", "/build/\n/.tenure/\n") &&
      (options.is_library ? write_file(folder + "/src/lib.tn", kGreeting)
                          : write_file(folder + "/src/main.tn", concat(kMain, kGreeting)));
  return is_made ? kSuccess : kRefused;
}

}  // namespace

void add_new(Command& tenure) {
  tenure.add("new", "Start a package", make_package, [](Command& command, NewOptions& options) {
    command.required("NAME", options.folder, "The folder to make");
    command.flag("--lib", options.is_library, "A library, for other packages to use");
  });
}

}  // namespace tenure::tools
