// Gives random Core programs to both checkers, which must agree on each. The proved one must also refuse each
// program with a drop left out or done twice, and with any one thing wrong in a summary.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/raw_ostream.h>

#include <map>

#include "base/text.h"
#include "core/flow.h"
#include "core/text.h"
#include "grower.h"
#include "moves/moves.h"
#include "ownership/analysis.h"
#include "ownership/check.h"
#include "verify/checker.h"
#include "verify/encode.h"

namespace tenure::generate {
namespace {

namespace cl = llvm::cl;

using ownership::Output;
using ownership::PathId;
using ownership::Summaries;
using Kind = verify::Verdict::Kind;

struct Flags {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> checker{"checker", cl::desc("The path of tenure-verify"), cl::Required,
                               cl::cat(category)};
  cl::opt<uint64_t> first{"first", cl::desc("The first seed"), cl::init(0), cl::cat(category)};
  cl::opt<uint64_t> seeds{"seeds", cl::desc("How many programs to grow"), cl::init(10), cl::cat(category)};
  cl::opt<uint32_t> steps{"steps", cl::desc("How many statements to try in each"), cl::init(60),
                          cl::cat(category)};
  cl::opt<std::string> keep{"keep", cl::desc("A folder for what the checker was given when it was wrong"),
                            cl::cat(category)};
  cl::opt<bool> has_extras{"extras", cl::desc("Allow threads, shares and pools"), cl::cat(category)};
  cl::opt<bool> skips_mutants{"no-mutants", cl::desc("Break no drops and no summaries"), cl::cat(category)};
};

/// How many programs of each kind were tried, and on how many the proved checker was wrong.
using Counts = std::map<std::string, std::pair<uint64_t, uint64_t>>;

/// The compiler checks even the generated functions that nothing calls. They end in a number.
verify::Encoding encode_all(const core::Program& program, const Summaries& summaries) {
  std::vector<core::FunctionId> generated;
  llvm::copy_if(program.functions.ids(), std::back_inserter(generated),
                [&](core::FunctionId id) { return llvm::isDigit(program.functions[id].name.text().back()); });
  return verify::encode(program, summaries, generated);
}

/// The programs of one seed, which the checker is given all at once.
class Batch {
 public:
  /// `note` says what is wrong with it, if anything.
  void add(const core::Program& program, const Summaries& summaries, std::string kind,
           std::string note = "") {
    verify::Encoding encoding = encode_all(program, summaries);
    entries_.push_back({std::move(kind), std::move(note), std::move(encoding)});
    if (entries_.size() - 1 == shown_) show(program);
  }

  /// Gives the first program with a wrong verdict.
  std::optional<size_t> judge(const std::string& checker, bool may_be_outside, Counts& counts) {
    std::string bytes;
    for (const Entry& entry : entries_) bytes += entry.encoding.bytes;
    auto verdicts = verify::run_checker(checker, bytes);
    if (!verdicts) internal_error(concat(checker, ' ', llvm::toString(verdicts.takeError())));
    if (verdicts->size() != entries_.size()) internal_error(concat(checker, " left out a program"));
    std::optional<size_t> first;
    for (const auto [index, entry, verdict] : llvm::enumerate(entries_, *verdicts)) {
      if (verdict.kind == Kind::Outside && may_be_outside) {
        ++counts[concat("outside the theorem (", verdict.construct, ')')].first;
        continue;
      }
      const bool is_right =
          verdict.kind != Kind::Outside && (verdict.kind == Kind::Proved) == entry.note.empty();
      ++counts[entry.kind].first;
      counts[entry.kind].second += is_right ? 0 : 1;
      if (is_right || first) continue;
      first = index;
      wrong_ = verdict;
    }
    return first;
  }

  /// Starts again, to print that program when it comes by.
  void rewind(size_t shown) {
    entries_.clear();
    shown_ = shown;
  }

  void save(size_t index, const std::string& path) const {
    std::error_code error;
    llvm::raw_fd_ostream(path, error) << entries_[index].encoding.bytes;
    if (error) internal_error(error.message());
  }

 private:
  struct Entry {
    std::string kind;
    std::string note;
    verify::Encoding encoding;
  };

  void show(const core::Program& program) const {
    const Entry& entry = entries_.back();
    llvm::outs() << core::print_program(program) << "\n// " << entry.kind << ": " << entry.note << '\n';
    if (wrong_.kind == Kind::Proved) return;
    llvm::outs() << "// refused by check " << index_of(wrong_.kind);
    if (wrong_.function != kNoId) {
      llvm::outs() << " in "
                   << program.functions[entry.encoding.functions[wrong_.function].function].name.text()
                   << ", b" << static_cast<int32_t>(wrong_.block) << ", instruction " << wrong_.position;
    }
    llvm::outs() << '\n';
  }

  std::vector<Entry> entries_;
  size_t shown_ = SIZE_MAX;
  verify::Verdict wrong_;
};

/// Breaks each drop in turn. The mutants are made in place, and undone.
void break_drops(const core::Program& program, const Summaries& summaries, core::FunctionId id,
                 Batch& batch) {
  const core::Function& function = program.functions[id];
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
        if (moves::check_placed(program, function, diagnostics)) return;
        batch.add(program, summaries, kind,
                  concat(function.name, ", b", index_of(block), ", instruction ", index));
      };
      code.erase(code.begin() + index);
      add("a drop left out");
      code.insert(code.begin() + index, 2, drop);
      add("a drop done twice");
      code.erase(code.begin() + index);
    }
  }
}

std::string spell(const ownership::Paths& paths, PathId path) {
  if (path == PathId::None) return "";
  constexpr std::string_view kWords[] = {"_", " in ", " beyond ", "raw", "ended", "kept", "",
                                         ".", ".",    ".inner",   "[]",  ".*",    ".#",   ".…"};
  const ownership::Part part = paths[path].part;
  return concat(spell(paths, paths[path].parent), kWords[index_of(part.kind)], part.first);
}

ownership::ViewKind kind_of(const core::Program& program, const Summaries& summaries,
                            const core::Function& function, PathId root, uint32_t slot) {
  using ownership::PartKind;
  const ownership::Path& link = summaries.paths[root];
  const uint32_t number = link.part.first;
  core::TypeId type = function.result;
  if (link.part.kind != PartKind::Local) {
    const ownership::ViewKind way = link.part.kind == PartKind::Beyond
                                        ? ownership::ViewKind(number)
                                        : kind_of(program, summaries, function, link.parent, number);
    type = program.types[way.view()].element;
  } else if (number != 0) {
    type = function.params[number - 1].type;
  }
  return summaries.shapes[type].slots[slot].kind;
}

/// Whether the summary would still be right without the output, whose slot is of that kind.
bool is_redundant(const ownership::Paths& paths, List<Output> outputs, const Output& output,
                  ownership::ViewKind kind) {
  using ownership::PartKind;
  if (output.loan == PathId::None) return true;
  // A thread's exclusive pin, in the next slot, forbids all that its shared one would.
  if (kind == ownership::ViewKind::pinned(false) && output.loan != PathId::Kept &&
      llvm::is_contained(outputs, Output{output.root, output.slot + 1, output.loan}))
    return true;
  return llvm::any_of(outputs, [&](const Output& other) {
    if (other.root != output.root || other.slot != output.slot || other == output ||
        other.loan == PathId::None)
      return false;
    if (other.loan == PathId::Ended) return true;
    // An open name stands for all that lies within its closed part.
    PathId closed = other.loan;
    if (paths[closed].part.kind == PartKind::Through) closed = paths[closed].parent;
    if (paths[closed].part.kind != PartKind::Any) return false;
    PathId around = output.loan;
    while (around != paths[closed].parent && !paths[around].part.is_root()) around = paths[around].parent;
    return around == paths[closed].parent;
  });
}

/// Sorts the outputs, and keeps one with no loan only where its slot has no other.
ownership::Summary tidied(ownership::Summary summary) {
  auto adds_nothing = [](const Output& kept, const Output& next) {
    return kept == next || (kept.root == next.root && kept.slot == next.slot && next.loan == PathId::None);
  };
  for (std::vector<Output>* outputs : {&summary.on_return, &summary.on_unwind}) {
    llvm::sort(*outputs);
    outputs->erase(llvm::unique(*outputs, adds_nothing), outputs->end());
  }
  return summary;
}

/// Leaves out each entry of a function's summary in turn, and has each output view the last parameter
/// instead.
void break_summary(const core::Program& program, Summaries& summaries, core::FunctionId id, Batch& batch) {
  const ownership::Summary right = summaries[id];
  const ownership::SummaryId right_id =
      std::exchange(summaries.ids[id], static_cast<ownership::SummaryId>(summaries.distinct.size()));
  ownership::Summary& wrong = summaries.distinct.emplace_back(right);
  const auto count = static_cast<uint32_t>(program.functions[id].params.size());
  const PathId last_parameter = summaries.paths.child(
      summaries.paths.child(PathId::None, {ownership::PartKind::Local, count}), {ownership::PartKind::Any});
  ownership::Analysis analysis(program, summaries);
  auto add = [&](const char* kind, const std::string& what) {
    wrong = tidied(wrong);
    // In a cycle of calls an entry may have had no ground but itself, and then the summary still holds.
    if (tidied(ownership::join(wrong, analysis.run(id), summaries.paths)) != wrong)
      batch.add(program, summaries, kind, concat(program.functions[id].name, ": ", what));
    wrong = right;
  };
  for (const auto list :
       {&ownership::Summary::reads, &ownership::Summary::writes, &ownership::Summary::uses}) {
    for (const PathId path : right.*list) {
      std::erase(wrong.*list, path);
      add(list == &ownership::Summary::uses ? "a use left out" : "an effect left out",
          spell(summaries.paths, path));
    }
  }
  for (const auto list : {&ownership::Summary::on_return, &ownership::Summary::on_unwind}) {
    for (const auto [index, output] : llvm::enumerate(right.*list)) {
      const ownership::ViewKind kind =
          kind_of(program, summaries, program.functions[id], output.root, output.slot);
      if (is_redundant(summaries.paths, right.*list, output, kind)) continue;
      const std::string what = concat(list == &ownership::Summary::on_return ? "return " : "unwind ",
                                      spell(summaries.paths, output.root), " slot ", output.slot, " holds ",
                                      spell(summaries.paths, output.loan));
      (wrong.*list)[index].loan = PathId::None;
      add("an output left out", what);
      (wrong.*list)[index].loan = last_parameter;
      add("an output's loan changed", what);
    }
  }
  summaries.ids[id] = right_id;
}

void fill(const Flags& flags, uint64_t seed, Batch& batch) {
  Grower grower(seed, true, flags.has_extras);
  const core::Program& program = grower.world().program;
  for (uint32_t step = 0; step < flags.steps; ++step) {
    if (grower.grow(0).kind == Verdict::Kind::Unmovable) continue;
    Diagnostics diagnostics;
    const Summaries summaries = ownership::check(program, diagnostics);
    if (diagnostics.has_errors()) {
      batch.add(program, summaries, "refused by the compiler", diagnostics.all().front().message);
    } else {
      batch.add(program, summaries, "accepted by the compiler");
    }
  }
  if (flags.skips_mutants) return;
  grower.settle();
  Diagnostics diagnostics;
  Summaries summaries = ownership::check(program, diagnostics);
  for (const verify::Reached& reached : encode_all(program, summaries).functions) {
    if (program.functions[reached.function].body != nullptr)
      break_drops(program, summaries, reached.function, batch);
    break_summary(program, summaries, reached.function, batch);
  }
}

}  // namespace
}  // namespace tenure::generate

int main(int argc, char** argv) {
  using namespace tenure::generate;
  Flags flags;
  llvm::cl::HideUnrelatedOptions(flags.category);
  llvm::cl::ParseCommandLineOptions(argc, argv, "Tests the proved checker on random Core programs\n");
  Counts counts;
  bool is_agreed = true;
  for (uint64_t seed = flags.first; seed < flags.first + flags.seeds; ++seed) {
    Batch batch;
    fill(flags, seed, batch);
    const std::optional<size_t> wrong = batch.judge(flags.checker, flags.has_extras, counts);
    if (!wrong) continue;
    is_agreed = false;
    if (!flags.keep.empty()) batch.save(*wrong, tenure::concat(flags.keep.getValue(), '/', seed));
    batch.rewind(*wrong);
    fill(flags, seed, batch);
    llvm::outs() << "// seed " << seed << '\n';
  }
  for (const auto& [kind, count] : counts)
    llvm::outs() << kind << ": " << count.first << ", of which judged wrongly: " << count.second << '\n';
  return is_agreed ? 0 : 1;
}
