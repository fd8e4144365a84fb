#include "codegen/codegen.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include "base/text.h"
#include "codegen/c_header.h"
#include "codegen/machine/link.h"
#include "codegen/machine/start.h"

namespace tenure::codegen {
namespace {

std::optional<std::string> write_text(llvm::StringRef text, const std::string& path) {
  llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << text;
    return llvm::Error::success();
  });
  return error ? std::optional(llvm::toString(std::move(error))) : std::nullopt;
}

/// lld removes its output before it knows that it will succeed, so it writes beside it.
std::optional<std::string> replace_executable(const Plan& plan, List<Bytes> objects,
                                              const std::string& path) {
  namespace fs = llvm::sys::fs;
  auto cannot_write = [&](std::error_code error) {
    return concat("cannot write `", path, "`: ", error.message());
  };
  // A device such as /dev/null must not be replaced.
  if (fs::exists(path) && !fs::is_regular_file(path) && !fs::is_directory(path))
    return link_executable(plan, objects, path);
  llvm::SmallString<128> draft;
  fs::createUniquePath(".%%%%%%%%", draft, false);
  const std::string beside = concat(path, std::string_view(draft.str()));
  // Says why, in the user's terms, if nothing can be written there.
  std::error_code error;
  llvm::raw_fd_ostream trial(beside, error, fs::CD_CreateNew);
  if (error) return cannot_write(error);
  trial.close();
  std::optional<std::string> failure = link_executable(plan, objects, beside);
  if (!failure) error = fs::rename(beside, path);
  if (error) failure = cannot_write(error);
  if (failure) static_cast<void>(fs::remove(beside));
  return failure;
}

}  // namespace

std::optional<std::string> build(const Program& program, const Sources& sources, const Options& options,
                                 const std::string& path) {
  start_llvm();
  const Plan plan(program, sources, options);
  if (plan.oversized != FunctionId::None) {
    return concat("`", program.functions[plan.oversized].name,
                  "` has a value of more than 1 GiB, which no stack can hold; use a `Vec`");
  }
  const std::vector<Bytes> objects = compile_units(plan, sources);
  switch (options.output) {
    case Output::Executable: return replace_executable(plan, objects, path);
    case Output::StaticLibrary: {
      llvm::SmallString<128> header(path);
      llvm::sys::path::replace_extension(header, "h");
      if (header == path) return concat("`", path, "` is the name that the library's header would have");
      const std::optional<std::string> failure = write_library(objects, path);
      return failure ? failure : write_text(c_header(plan), std::string(header));
    }
    case Output::LlvmIr: return write_text(objects[0], path);
  }
  llvm_unreachable("every output is handled");
}

}  // namespace tenure::codegen
