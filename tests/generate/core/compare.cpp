// Gives random Core programs to the proved checker. It must accept the moves and drops of each that the
// compiler does, and refuse each with one drop left out or done twice. Its view check is not the compiler's,
// so how often the two agree is only counted.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <map>

#include "base/text.h"
#include "core/flow.h"
#include "core/text.h"
#include "grower.h"
#include "moves/moves.h"
#include "verify/translate.h"

namespace tenure::generate {
namespace {

namespace cl = llvm::cl;

struct Flags {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> checker{"checker", cl::desc("The path of tenure-verify"), cl::Required,
                               cl::cat(category)};
  cl::opt<uint64_t> first{"first", cl::desc("The first seed"), cl::init(0), cl::cat(category)};
  cl::opt<uint64_t> seeds{"seeds", cl::desc("How many programs to grow"), cl::init(10), cl::cat(category)};
  cl::opt<uint32_t> steps{"steps", cl::desc("How many statements to try in each"), cl::init(60),
                          cl::cat(category)};
};

/// What the ownership check must say. A variant that is no longer known is its matter, but the compiler's
/// view check reports it.
enum class Expect : uint8_t { Accept, Refuse, Either };

/// The programs of one seed, which the checker is given all at once.
class Batch {
 public:
  Batch() {
    if (llvm::sys::fs::createUniqueDirectory("compare", folder_))
      internal_error("cannot make a temporary folder");
  }
  Batch(const Batch&) = delete;
  ~Batch() {
    if (llvm::sys::fs::remove_directories(folder_)) llvm::errs() << "cannot remove " << folder_ << '\n';
  }

  void add(const core::Program& program, std::string kind, Expect expect) {
    const verify::Translation translation = verify::translate(program);
    if (translation.unsupported) internal_error(translation.unsupported->what);
    std::error_code error;
    llvm::raw_fd_ostream(path(entries_.size()), error) << translation.text;
    if (error) internal_error(error.message());
    entries_.push_back({std::move(kind), expect, core::print_program(program)});
  }

  /// False, after printing the program, if the ownership check gives a wrong verdict.
  bool judge(const std::string& checker, std::map<std::string, uint64_t>& counts) const {
    std::vector<std::string> words{checker};
    for (size_t index = 0; index < entries_.size(); ++index) words.push_back(path(index));
    const std::string output = path(entries_.size());
    const std::vector<llvm::StringRef> arguments(words.begin(), words.end());
    if (llvm::sys::ExecuteAndWait(checker, arguments, std::nullopt, {std::nullopt, output, std::nullopt}) !=
        0)
      internal_error(concat(checker, " failed"));
    const std::unique_ptr<llvm::MemoryBuffer> text = std::move(*llvm::MemoryBuffer::getFile(output));
    llvm::SmallVector<llvm::StringRef> lines;
    text->getBuffer().split(lines, '\n', -1, false);
    for (const auto [entry, line] : llvm::zip_equal(entries_, lines)) {
      const std::string verdict = line.split(' ').first.str();
      ++counts[concat(entry.kind, ": ", verdict == "proved" ? verdict : "refused for " + verdict)];
      if (entry.expect != (verdict == "ownership" ? Expect::Accept : Expect::Refuse)) continue;
      llvm::outs() << entry.text << "\n// " << entry.kind << ": " << line << '\n';
      return false;
    }
    return true;
  }

 private:
  struct Entry {
    std::string kind;
    Expect expect;
    std::string text;
  };

  [[nodiscard]] std::string path(size_t index) const {
    return concat(std::string_view(folder_.str()), '/', index);
  }

  llvm::SmallString<64> folder_;
  std::vector<Entry> entries_;
};

/// Breaks each drop in turn, in the functions that the entry reaches.
void add_mutants(const core::Program& program, Batch& batch) {
  for (const verify::KernelFunction& reached : verify::translate(program).functions) {
    if (reached.source == core::FunctionId::None) continue;
    const core::Function& function = program.functions[reached.source];
    if (function.body == nullptr) continue;
    // The mutants are made in place, and undone.
    auto& body = const_cast<core::Body&>(*function.body);
    const core::BlockOrder order(body);
    for (const core::BlockId block : order.blocks()) {
      std::vector<core::Instruction>& code = body.blocks[block].instructions;
      for (ptrdiff_t index = 0; index < std::ssize(code); ++index) {
        const core::Instruction drop = code[index];
        if (drop.op != core::Op::Drop) continue;
        auto add = [&](const char* kind) {
          // A drop on a path that cannot be taken may be left out with no harm.
          Diagnostics diagnostics;
          if (!moves::check_placed(program, function, diagnostics)) batch.add(program, kind, Expect::Refuse);
        };
        code.erase(code.begin() + index);
        add("a drop left out");
        code.insert(code.begin() + index, 2, drop);
        add("a drop done twice");
        code.erase(code.begin() + index);
      }
    }
  }
}

bool run_seed(const Flags& flags, uint64_t seed, std::map<std::string, uint64_t>& counts) {
  Batch batch;
  Grower grower(seed, true);
  for (uint32_t step = 0; step < flags.steps; ++step) {
    const Verdict::Kind kind = grower.grow(0).kind;
    if (kind == Verdict::Kind::Unmovable) continue;
    if (kind == Verdict::Kind::Refused) {
      batch.add(grower.world().program, "views that the compiler refuses", Expect::Either);
    } else {
      batch.add(grower.world().program, "views that the compiler accepts", Expect::Accept);
    }
  }
  grower.settle();
  add_mutants(grower.world().program, batch);
  return batch.judge(flags.checker, counts);
}

}  // namespace
}  // namespace tenure::generate

int main(int argc, char** argv) {
  using namespace tenure::generate;
  Flags flags;
  llvm::cl::HideUnrelatedOptions(flags.category);
  llvm::cl::ParseCommandLineOptions(argc, argv, "Tests the proved checker on random Core programs\n");
  std::map<std::string, uint64_t> counts;
  for (uint64_t seed = flags.first; seed < flags.first + flags.seeds; ++seed) {
    if (run_seed(flags, seed, counts)) continue;
    llvm::outs() << "// seed " << seed << '\n';
    return 1;
  }
  for (const auto& [what, count] : counts) llvm::outs() << what << ": " << count << '\n';
  return 0;
}
