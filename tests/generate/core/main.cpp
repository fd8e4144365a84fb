// Grows random Core programs, and requires that each one that the checker accepts runs clean in the
// interpreter.

#include <llvm/ADT/SetVector.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <map>
#include <set>

#include "base/text.h"
#include "core/text.h"
#include "grower.h"

namespace tenure::generate {
namespace {

namespace cl = llvm::cl;

struct Flags {
  cl::OptionCategory category{"Options"};
  cl::opt<uint64_t> first{"first", cl::desc("The first seed"), cl::init(0), cl::cat(category)};
  cl::opt<uint64_t> seeds{"seeds", cl::desc("How many programs to grow"), cl::init(100), cl::cat(category)};
  cl::opt<uint32_t> steps{"steps", cl::desc("How many statements to try in each"), cl::init(120),
                          cl::cat(category)};
  cl::opt<uint32_t> injections{"injections",
                               cl::desc("At how many points of each grown program to inject a panic"),
                               cl::init(16), cl::cat(category)};
  cl::opt<std::string> keep{"keep",
                            cl::desc("A folder for each grown program, and the last refused variant of it"),
                            cl::cat(category)};
};

/// Counts what the seeds have covered.
class Census {
 public:
  void add(const Verdict& verdict, const World& world) {
    add_runs(verdict);
    if (verdict.kind == Verdict::Kind::Refused)
      ++counts_[concat("refused: ", verdict.reason.substr(0, verdict.reason.find(':')))];
    if (verdict.kind == Verdict::Kind::Unmovable) ++counts_["refused by the move check"];
    if (verdict.kind != Verdict::Kind::Clean && verdict.kind != Verdict::Kind::Barren) return;
    ++accepted_;
    ++sizes_[size_of(world)];
  }

  void add_runs(const Verdict& verdict) { runs_ += verdict.runs; }

  /// Counts only the code that was grown, and what that calls.
  void add_features(const core::Program& program) {
    std::set<std::string_view> found;
    llvm::SetVector<core::FunctionId> reached;
    reached.insert(program.entry);
    for (size_t next = 0; next < reached.size(); ++next) {
      const core::Function& function = program.functions[reached[next]];
      reached.insert_range(function.callees);
      reached.insert_range(function.targets);
      if (function.body == nullptr) found.insert("dispatch");
      if (function.body == nullptr || next == 0) continue;
      for (const core::Block& block : function.body->blocks) {
        for (const core::Instruction& instruction : block.instructions)
          found.insert(core::op_text(instruction.op));
      }
    }
    for (const std::string_view feature : found) ++counts_[concat("grown programs with ", feature)];
  }

  void print() const {
    uint64_t below = 0;
    const auto median =
        llvm::find_if(sizes_, [&](const auto& entry) { return (below += entry.second) * 2 >= accepted_; });
    llvm::outs() << accepted_ << " accepted programs ran clean, in " << runs_ << " runs; the median has "
                 << (median == sizes_.end() ? 0 : median->first) << " instructions\n";
    for (const auto& [what, count] : counts_) llvm::outs() << "  " << what << ": " << count << '\n';
  }

 private:
  /// Without the functions that every world has, or the ends of storage, which do little.
  static size_t size_of(const World& world) {
    size_t size = 0;
    for (const core::Body& body : llvm::drop_begin(world.program.bodies, world.fixed_bodies)) {
      for (const core::Block& block : body.blocks) {
        size += llvm::count_if(block.instructions,
                               [](const core::Instruction& one) { return one.op != core::Op::End; });
      }
    }
    return size;
  }

  uint64_t accepted_ = 0;
  uint64_t runs_ = 0;
  std::map<size_t, uint64_t> sizes_;
  std::map<std::string, uint64_t> counts_;
};

void keep(const Flags& flags, uint64_t seed, std::string_view verdict, const World& world) {
  if (flags.keep.empty()) return;
  std::error_code error;
  llvm::raw_fd_ostream file(concat(flags.keep.getValue(), "/", seed, "_", verdict, ".core"), error);
  if (error) internal_error(concat("cannot write to ", flags.keep.getValue(), ": ", error.message()));
  file << core::print_program(world.program);
}

bool run_seed(const Flags& flags, uint64_t seed, Census& census) {
  // Programs that are kept are for the proved checker, which has only the rules that soundness needs.
  Grower grower(seed, !flags.keep.empty() || seed % 4 != 0, flags.keep.empty() && seed % 3 == 0);
  Verdict verdict{Verdict::Kind::Clean};
  for (uint32_t step = 0; step < flags.steps && verdict.kind != Verdict::Kind::Faulty; ++step) {
    verdict = grower.grow(step % 4 == 0 ? 1 : 0);
    census.add(verdict, grower.world());
    if (verdict.kind == Verdict::Kind::Refused) keep(flags, seed, "refused", grower.world());
  }
  if (verdict.kind != Verdict::Kind::Faulty) {
    grower.settle();
    verdict = try_program(grower.world(), flags.injections);
    census.add_runs(verdict);
  }
  if (verdict.kind == Verdict::Kind::Faulty) {
    verdict = grower.shrink();
    llvm::outs() << core::print_program(grower.world().program) << "\n// seed " << seed << ": "
                 << verdict.reason << '\n';
    return false;
  }
  census.add_features(grower.world().program);
  keep(flags, seed, "accepted", grower.world());
  return true;
}

}  // namespace
}  // namespace tenure::generate

int main(int argc, char** argv) {
  using namespace tenure::generate;
  Flags flags;
  llvm::cl::HideUnrelatedOptions(flags.category);
  llvm::cl::ParseCommandLineOptions(argc, argv, "Tests the ownership check on random Core programs\n");
  Census census;
  for (uint64_t seed = flags.first; seed < flags.first + flags.seeds; ++seed) {
    if (!run_seed(flags, seed, census)) return 1;
  }
  census.print();
  return 0;
}
