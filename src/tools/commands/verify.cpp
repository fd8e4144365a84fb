#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include "base/text.h"
#include "tools/commands/commands.h"
#include "tools/compile.h"
#include "tools/disk.h"
#include "tools/scratch.h"
#include "verify/translate.h"

namespace tenure::tools {
namespace {

constexpr std::string_view kChecker = "tenure-verify";

constexpr std::string_view kProved = R"(proved, for every run, panics included:
  no use of a value that is moved, freed or not yet assigned, and no confusion of types or variants
  no double free, no leak, and no destructor skipped
)";
constexpr std::string_view kProvedOfViews =
    "  no view is followed after its target has moved, been freed or been reallocated\n";
constexpr std::string_view kAlwaysTrusted = R"(trusted:
  the front end, and the translation of Core for the checker
  that exclusive views and `inout` arguments are unique, which only the compiler checks
  code generation, with its bounds checks, and the runtime
)";

struct VerifyOptions {
  SourceOptions source;
  bool prints_kernel = false;
  /// For testing that the proved checker finds by itself what the compiler's view check refuses.
  bool ignores_views = false;
};

/// A place in a kernel function.
using Point = std::pair<uint32_t, Span>;

struct Verdict {
  /// `proved`, or else the check that failed: `ownership` or `views`.
  std::string word;
  /// What it refused, and then any calls that lead there.
  std::vector<Point> points;
};

/// Beside this program, or else on the PATH.
llvm::ErrorOr<std::string> find_checker() {
  const std::string self = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  const llvm::ErrorOr<std::string> beside =
      llvm::sys::findProgramByName(kChecker, {llvm::sys::path::parent_path(self)});
  return beside ? beside : llvm::sys::findProgramByName(kChecker);
}

std::optional<Verdict> run_checker(const std::string& checker, const verify::Translation& translation) {
  const Scratch scratch;
  const std::string input = scratch.path("program");
  const std::string output = scratch.path("verdict");
  if (!scratch || !write_file(input, translation.text)) return std::nullopt;
  if (llvm::sys::ExecuteAndWait(checker, {checker, input}, std::nullopt,
                                {std::nullopt, output, std::nullopt}) != 0)
    return std::nullopt;
  const llvm::ErrorOr<std::string> text = Disk().read(output);
  llvm::SmallVector<llvm::StringRef> words;
  if (text) llvm::SplitString(*text, words);
  if (words.empty()) return std::nullopt;

  Verdict verdict{words[0].str()};
  for (size_t i = 1; i + 1 < words.size(); i += 2) {
    uint32_t function = 0;
    uint32_t index = 0;
    if (!llvm::to_integer(words[i], function) || !llvm::to_integer(words[i + 1], index) ||
        function >= translation.functions.size() || index >= translation.functions[function].spans.size())
      return std::nullopt;
    verdict.points.emplace_back(function, translation.functions[function].spans[index]);
  }
  return verdict;
}

class Report {
 public:
  Report(const driver::Compilation& compilation, const verify::Translation& translation, Format format)
      : compilation_(compilation), translation_(translation), format_(format) {}

  /// Shows the first point, and the user's call that leads to it.
  int refuse(std::string message, std::vector<Point> points, std::string help) const {
    while (!points.empty() && !is_users(points.back()) &&
           translation_.functions[points.back().first].caller != kNoId) {
      const verify::KernelFunction& function = translation_.functions[points.back().first];
      points.emplace_back(function.caller, function.called_at);
    }
    Diagnostic diagnostic{.code = "not-proved", .message = std::move(message), .cure = std::move(help)};
    const auto users = llvm::find_if(points, [&](const Point& point) { return is_users(point); });
    if (users != points.end())
      diagnostic.label(users->second, users == points.begin() ? "here" : "reached from here");
    if (users != points.begin() && points[0].second.is_known())
      diagnostic.label(points[0].second, concat("in `", name_of(points[0]), '`'));
    print_diagnostic(diagnostic, compilation_.sources(), format_);
    return kRefused;
  }

  void print_claim(bool has_views) const {
    std::string text = concat(kProved, has_views ? kProvedOfViews : "", kAlwaysTrusted);
    for (const verify::Remark& remark : translation_.trusted) text += concat("  ", remark.what, '\n');
    print(text);
  }

 private:
  [[nodiscard]] const core::Function* source_of(const Point& point) const {
    const core::FunctionId id = translation_.functions[point.first].source;
    return id == core::FunctionId::None ? nullptr : &compilation_.program().functions[id];
  }
  [[nodiscard]] bool is_users(const Point& point) const {
    return point.second.is_known() && (source_of(point) == nullptr || !source_of(point)->is_library);
  }
  [[nodiscard]] std::string_view name_of(const Point& point) const {
    return source_of(point) == nullptr ? "startup" : source_of(point)->name.text();
  }

  const driver::Compilation& compilation_;
  const verify::Translation& translation_;
  Format format_;
};

int verify_program(const VerifyOptions& options) {
  const auto [compilation, status] = compile(options.source, driver::Entry::Main);
  const bool is_lowered = compilation != nullptr && compilation->summaries() != nullptr;
  if (status != kSuccess && !(options.ignores_views && is_lowered)) return status;
  const verify::Translation translation = verify::translate(compilation->program());
  const Report report(*compilation, translation, options.source.format);
  if (const std::optional<verify::Remark>& remark = translation.unsupported) {
    return report.refuse(concat("the proof does not cover ", remark->what),
                         {{remark->function, remark->span}},
                         "the program may well be sound, but nothing has been proved of it");
  }
  if (options.prints_kernel) {
    print(translation.text);
    return kSuccess;
  }

  const llvm::ErrorOr<std::string> checker = find_checker();
  if (!checker)
    return fail(kWrongCall, concat('`', kChecker,
                                   "` is neither beside `tenure` nor on the PATH; `./dev proof` builds it"));
  const std::optional<Verdict> verdict = run_checker(*checker, translation);
  if (!verdict)
    return fail(kWrongCall,
                concat('`', *checker, "` gave no verdict; it must come from the same version as `tenure`"));
  if (verdict->word == "proved") {
    report.print_claim(true);
    return kSuccess;
  }
  if (verdict->word == "views") {
    report.print_claim(false);
    return report.refuse(
        "cannot prove that the views used here have not ended", verdict->points,
        "the proved checker is coarser than the compiler's: it cannot tell apart two exclusive "
        "views into one collection or recursive value");
  }
  return report.refuse("the proved checker refuses the types, moves or drops of this code", verdict->points,
                       "the compiler accepted it, so this is a fault in one of the two; please report it");
}

}  // namespace

void add_verify(Command& tenure) {
  tenure.add("verify", "Run the proved checker on the program", verify_program,
             [](Command& command, VerifyOptions& options) {
               options.source.declare(command);
               command.flag("--despite-views", options.ignores_views, "");
               command.flag("--kernel", options.prints_kernel,
                            "Print what the checker would be given, instead of running it");
             });
}

}  // namespace tenure::tools
