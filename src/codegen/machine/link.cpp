#include "codegen/machine/link.h"

#include <lld/Common/Driver.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ArchiveWriter.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/text.h"
#include "codegen/embedded.h"

LLD_HAS_DRIVER(elf)

namespace tenure::codegen {
namespace {

/// The linker's command line. It reads only files, so what is in memory becomes a file that is too.
class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  ~Command() { llvm::for_each(files_, close); }

  void add(std::initializer_list<std::string> words) { words_.insert(words_.end(), words); }

  void add_input(llvm::StringRef bytes) {
    const int file = memfd_create("tenure", MFD_CLOEXEC);
    if (file < 0 || write(file, bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size())) {
      error_ = concat("cannot make a file in memory: ", std::strerror(errno));
    }
    if (file >= 0) files_.push_back(file);
    add({concat("/proc/self/fd/", file)});
  }

  std::optional<std::string> run() {
    if (error_) return error_;
    std::vector<const char*> arguments;
    arguments.reserve(words_.size());
    for (const std::string& word : words_) arguments.push_back(word.c_str());
    std::string messages;
    llvm::raw_string_ostream out(messages);
    if (lld::lldMain(arguments, out, out, {{lld::Gnu, &lld::elf::link}}).retCode == 0) return std::nullopt;
    return explain(messages);
  }

 private:
  /// Keeps what lld says of the program, and drops what it says of our own files.
  static std::string explain(llvm::StringRef messages) {
    std::string text = "linking failed";
    for (llvm::StringRef line : llvm::split(messages, '\n')) {
      if (line.consume_front("ld.lld: error: ")) text += concat("\n  ", std::string_view(line));
    }
    return text;
  }

  std::vector<std::string> words_;
  std::vector<int> files_;
  std::optional<std::string> error_;
};

void add_sanitizer(Command& command, Sanitizer sanitizer) {
  if (sanitizer == Sanitizer::None) return;
  const std::string stem =
      concat(TENURE_SANITIZER_FOLDER "/libclang_rt.", sanitizer == Sanitizer::Address ? "asan" : "tsan");
  command.add({"--whole-archive", stem + "-x86_64.a"});
  if (sanitizer == Sanitizer::Address) command.add({stem + "_static-x86_64.a"});
  command.add({"--no-whole-archive", "--dynamic-list=" + stem + "-x86_64.a.syms", "-l:libgcc_s.so.1",
               "-l:libm.so.6", "-l:libresolv.so.2"});
}

}  // namespace

std::optional<std::string> link_executable(const Plan& plan, List<Bytes> objects, const std::string& path) {
  Command command;
  command.add({"ld.lld", "-o", path, "-pie", "--dynamic-linker=/lib64/ld-linux-x86-64.so.2", "--eh-frame-hdr",
               "--hash-style=gnu", "-znow", "--threads=1", "-O0"});
  command.add({TENURE_LIBC_FOLDER "/Scrt1.o"});
  if (plan.is_release()) command.add({"--gc-sections"});
  for (const std::string& folder : plan.options.library_folders) command.add({"-L", folder});
  command.add({"-L/usr/local/lib", "-L" TENURE_LIBC_FOLDER, "-L/lib/x86_64-linux-gnu", "-L/usr/lib"});
  add_sanitizer(command, plan.options.sanitizer);
  for (const Bytes& object : objects) command.add_input(object);
  command.add_input(runtime_archive());
  command.add({"--as-needed"});
  for (const std::string& library : plan.program.libraries) command.add({"-l", library});
  command.add_input(builtins_archive());
  command.add({"-l:libm.so.6", "-lc"});
  return command.run();
}

std::optional<std::string> write_library(List<Bytes> objects, const std::string& path) {
  std::vector<llvm::NewArchiveMember> members;
  for (const Bytes& object : objects) members.emplace_back(llvm::MemoryBufferRef(object, "program.o"));
  const auto runtime = llvm::cantFail(llvm::object::Archive::create({runtime_archive(), "runtime"}));
  llvm::Error error = llvm::Error::success();
  for (const auto& child : runtime->children(error))
    members.push_back(llvm::cantFail(llvm::NewArchiveMember::getOldMember(child, true)));
  llvm::cantFail(std::move(error));
  error = llvm::writeArchive(path, members, llvm::SymtabWritingMode::NormalSymtab,
                             llvm::object::Archive::K_GNU, true, false);
  return error ? std::optional(llvm::toString(std::move(error))) : std::nullopt;
}

}  // namespace tenure::codegen
