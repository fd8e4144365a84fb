#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Path.h>

#include "base/text.h"
#include "interp/host_server.h"
#include "interp/interp.h"
#include "tools/commands/commands.h"
#include "tools/compile.h"
#include "tools/disk.h"
#include "tools/scratch.h"
#include "verify/checker.h"
#include "verify/encode.h"

namespace tenure::tools {
namespace {

using verify::kChecker;
using verify::Verdict;

constexpr std::string_view kClaim = R"(proved, for every run and every schedule of threads, panics included:
  no use of a value that is moved, freed or not yet assigned, and no confusion of types or variants
  no view is followed after it has ended, and no index goes unchecked
  no data race
  no double free, no leak, and no destructor skipped
trusted:
  the front end, and the meaning that proof/Tenure/Core gives to Core
  code generation and the runtime
)";

struct VerifyOptions {
  SourceOptions source;
  std::string dump;
  /// For testing that the proved checker finds by itself what the compiler's view check refuses.
  bool ignores_views = false;
  bool runs = false;
  uint64_t steps = UINT64_MAX;
  std::vector<std::string> arguments;
};

class Report {
 public:
  Report(const driver::Compilation& compilation, const verify::Encoding& encoding, Format format)
      : compilation_(compilation), encoding_(encoding), format_(format) {}

  [[nodiscard]] int tell(const Verdict& verdict) const {
    switch (verdict.kind) {
      case Verdict::Kind::Proved: break;
      case Verdict::Kind::Outside: return exclude(verdict, verdict.construct);
      case Verdict::Kind::Ownership: return disagree(verdict, "types, moves or drops");
      case Verdict::Kind::Variants: return disagree(verdict, "use of a variant");
      case Verdict::Kind::Views:
        return may_return_raw_view(verdict)
                   ? exclude(verdict, "a result that views what a raw pointer points to")
                   : disagree(verdict, "views");
    }
    std::string text(kClaim);
    for (const std::string& what : encoding_.trusted) text += concat("  ", what, '\n');
    print(text);
    return kSuccess;
  }

 private:
  /// The compiler takes such a function's `from` on trust. To the proved checker, the view ends with the
  /// call.
  [[nodiscard]] bool may_return_raw_view(const Verdict& verdict) const {
    if (verdict.function == kNoId || verdict.block != core::BlockId::None) return false;
    const core::Function& function = source_of(verdict.function);
    return function.body != nullptr && function.body->is_unsafe && !function.contracts.empty();
  }

  [[nodiscard]] int exclude(const Verdict& verdict, std::string_view construct) const {
    return refuse(verdict, concat("the proof does not cover ", construct),
                  "the program may well be sound, but nothing has been proved of it");
  }

  [[nodiscard]] int disagree(const Verdict& verdict, std::string_view what) const {
    return refuse(verdict, concat("the proved checker refuses the ", what, " of this code"),
                  "the compiler accepted it, so this is a fault in one of the two; please report it");
  }

  /// Shows the place, and the user's call that leads to it.
  [[nodiscard]] int refuse(const Verdict& verdict, std::string message, std::string help) const {
    Diagnostic diagnostic{.code = "not-proved", .message = std::move(message), .cure = std::move(help)};
    if (verdict.function < encoding_.functions.size()) {
      const Span refused = span_of(verdict);
      uint32_t function = verdict.function;
      Span span = refused;
      while (function != kNoId && (source_of(function).is_library || !span.is_known())) {
        span = encoding_.functions[function].called_at;
        function = encoding_.functions[function].caller;
      }
      if (span.is_known())
        diagnostic.label(span, function == verdict.function ? "here" : "reached from here");
      if (function != verdict.function && refused.is_known())
        diagnostic.label(refused, concat("in `", source_of(verdict.function).name, '`'));
    }
    print_diagnostic(diagnostic, compilation_.sources(), format_);
    return kRefused;
  }

  [[nodiscard]] const core::Function& source_of(uint32_t function) const {
    return compilation_.program().functions[encoding_.functions[function].function];
  }

  [[nodiscard]] Span span_of(const Verdict& verdict) const {
    const core::Function& function = source_of(verdict.function);
    if (function.body == nullptr || index_of(verdict.block) >= function.body->blocks.size())
      return function.span;
    const core::Block& block = function.body->blocks[verdict.block];
    const Span span = verdict.position < block.instructions.size() ? block.instructions[verdict.position].span
                                                                   : block.exit.span;
    return span.is_known() ? span : function.span;
  }

  const driver::Compilation& compilation_;
  const verify::Encoding& encoding_;
  Format format_;
};

/// Runs the program on the machine that the theorems are about, whether or not the checker accepts it.
int run_on_machine(const std::string& checker, std::string_view encoding, const VerifyOptions& options,
                   const Sources& sources) {
  const Scratch scratch;
  const std::string path = scratch.path("core");
  if (!scratch || !write_file(path, encoding)) return kWrongCall;
  std::vector<std::string> arguments = options.arguments;
  arguments.insert(arguments.begin(), llvm::sys::path::stem(sources.files().front().path).str());
  const std::optional<int> status =
      interp::serve_host({checker, "--run", std::to_string(options.steps), path}, arguments);
  return status ? *status : fail(interp::kStoppedStatus, "the machine did not run to an end");
}

int verify_program(const VerifyOptions& options) {
  const auto [compilation, status] = compile(options.source, driver::Entry::Main);
  const bool is_lowered = compilation != nullptr && compilation->summaries() != nullptr;
  if (status != kSuccess && !(options.ignores_views && is_lowered)) return status;
  const verify::Encoding encoding = verify::encode(compilation->program(), *compilation->summaries());
  if (!options.dump.empty()) return write_file(options.dump, encoding.bytes) ? kSuccess : kWrongCall;

  const llvm::ErrorOr<std::string> checker = verify::find_checker();
  if (!checker)
    return fail(kWrongCall, concat('`', kChecker,
                                   "` is neither beside `tenure` nor on the PATH; `./dev proof` builds it"));
  if (options.runs) return run_on_machine(*checker, encoding.bytes, options, compilation->sources());
  llvm::Expected<std::vector<Verdict>> verdicts = verify::run_checker(*checker, encoding.bytes);
  if (!verdicts) return fail(kWrongCall, concat('`', *checker, "` ", llvm::toString(verdicts.takeError())));
  return Report(*compilation, encoding, options.source.format).tell(verdicts->front());
}

}  // namespace

void add_verify(Command& tenure) {
  tenure.add("verify", "Run the proved checker on the program", verify_program,
             [](Command& command, VerifyOptions& options) {
               options.source.declare(command);
               command.flag("--run", options.runs, "Run the program on the machine of the proof instead");
               command.option("--steps", options.steps, "With --run, stop after this many steps");
               command.rest("ARGS", options.arguments, "With --run, the program's arguments, after `--`");
               command.flag("--despite-views", options.ignores_views, "");
               command.option("--dump", options.dump,
                              "Write what the checker would be given to this file, instead of running it");
             });
}

}  // namespace tenure::tools
