#include "n0/run.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "base/text.h"
#include "codegen/codegen.h"
#include "core/text.h"
#include "core/well_formed.h"
#include "interp/interp.h"
#include "moves/moves.h"
#include "n0/lower.h"
#include "ownership/check.h"

namespace tenure::n0 {
namespace {

/// About as many steps as the interpreter takes while a small program is compiled, and while one more term
/// is.
constexpr uint64_t kStepsWorthCompiling = 20'000;
constexpr uint64_t kStepsWorthCompilingTerm = 50;
/// Optimising pays once each term is run about this often.
constexpr uint64_t kStepsWorthOptimisingTerm = 100'000;

/// An anonymous file that the lowered program writes to, in this process or in a child.
class AnswerFile {
 public:
  AnswerFile() : fd(memfd_create("n0-answer", 0)) {}
  AnswerFile(const AnswerFile&) = delete;
  ~AnswerFile() { close(fd); }

  [[nodiscard]] llvm::Expected<Outcome> read(Budget budget) const {
    const auto bytes = llvm::MemoryBuffer::getOpenFile(fd, "the answer", UINT64_MAX);
    if (!bytes) return llvm::errorCodeToError(bytes.getError());
    std::vector<uint64_t> words((*bytes)->getBufferSize() / sizeof(uint64_t));
    std::memcpy(words.data(), (*bytes)->getBufferStart(), words.size() * sizeof(uint64_t));
    List<uint64_t> rest = words;
    Outcome outcome{static_cast<Ending>(rest.consume_front()), budget.steps - rest.consume_back()};
    if (outcome.ending == Ending::Unhandled) outcome.signature = static_cast<TypeId>(rest.consume_front());
    outcome.words = rest.vec();
    return outcome;
  }

  const int fd;
};

/// The verifier's word is not taken for it: the lowered program passes every check that any Core does.
void read_and_check(const SourceFile& text, const Sources& sources, core::Program& program) {
  Diagnostics faults;
  if (core::parse_program(text, program, faults) && core::check_well_formed(program, faults)) {
    auto body = program.bodies.begin();
    for (const core::Function& function : program.functions) {
      if (function.body != nullptr && moves::check_and_place(program, function, *body++, faults)) {
        moves::check_placed(program, function, faults);
      }
    }
  }
  if (!faults.has_errors()) ownership::check(program, faults);
  if (!faults.has_errors()) return;
  const Diagnostic& fault = faults.all().front();
  const Span span = fault.labels[0].span;
  internal_error(concat("a verified N0 program was lowered to bad Core: ", fault.message, "\n",
                        span.is_known() ? sources.text(sources.line_around(span.begin)) : ""));
}

llvm::Error run_natively(const core::Program& program, const Sources& sources, codegen::Profile profile) {
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createTemporaryFile("tenure-n0", "", path)) {
    return llvm::createStringError(error, "cannot make a temporary file: " + error.message());
  }
  const llvm::FileRemover remover(path);
  if (const auto failure = codegen::build(program, sources, {.profile = profile}, path.str().str())) {
    return llvm::createStringError(*failure);
  }
  std::string why;
  const int status = llvm::sys::ExecuteAndWait(path, {path}, std::nullopt, {}, 0, 0, &why);
  return status == 0 ? llvm::Error::success()
                     : llvm::createStringError("the compiled program did not finish. " + why);
}

llvm::Expected<Outcome> run_in(Engine engine, const Program& program, const Values& arguments,
                               Budget budget) {
  const AnswerFile answer;
  if (answer.fd < 0) return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  Sources sources;
  core::Program lowered;
  read_and_check(sources.add("n0.core", lower(program, arguments, budget, answer.fd)), sources, lowered);
  if (engine != Engine::Interpreter) {
    const auto profile = engine == Engine::Release ? codegen::Profile::Release : codegen::Profile::Debug;
    if (llvm::Error error = run_natively(lowered, sources, profile)) return error;
  } else if (const interp::Outcome ended = interp::run(lowered, sources, {}); ended.status != 0) {
    return llvm::createStringError(ended.report ? ended.report->message : "the answer could not be written");
  }
  return answer.read(budget);
}

}  // namespace

llvm::Expected<Outcome> run(const Program& program, const Values& arguments, Budget budget, Engine engine) {
  if (engine != Engine::Fastest) return run_in(engine, program, arguments, budget);
  // A large budget need not mean a long run. Runs have no effects, so each engine in turn gets the steps that
  // it can take before the next would have paid off.
  const uint64_t terms = program.terms.size();
  const std::pair<Engine, uint64_t> trials[] = {
      {Engine::Interpreter, kStepsWorthCompiling + kStepsWorthCompilingTerm * terms},
      {Engine::Debug,
       terms > kStepsWorthCompiling / kStepsWorthCompilingTerm ? kStepsWorthOptimisingTerm * terms : 0}};
  for (const auto& [quicker, most_steps] : trials) {
    if (most_steps == 0) continue;
    llvm::Expected<Outcome> outcome =
        run_in(quicker, program, arguments, {std::min(budget.steps, most_steps), budget.depth});
    if (!outcome || outcome->ending != Ending::OutOfSteps || budget.steps <= most_steps) return outcome;
  }
  return run_in(Engine::Release, program, arguments, budget);
}

}  // namespace tenure::n0
