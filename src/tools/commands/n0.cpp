#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include "base/text.h"
#include "n0/codec.h"
#include "n0/text.h"
#include "n0/values.h"
#include "n0/verify.h"
#include "tools/commands/commands.h"
#include "tools/console.h"
#include "tools/disk.h"

namespace tenure::tools {
namespace {

/// The status of a run that did not return.
constexpr int kOtherOutcome = 3;

struct N0Options {
  std::string file;
  std::string output;
  std::string hash = "none";
  Format format = Format::Text;
  uint64_t steps = 1'000'000'000;
  uint64_t depth = n0::kDeepestLevel;
  std::string arguments = "[]";
  n0::Engine engine = n0::Engine::Fastest;
};

/// The fields of an answer, each with its value in JSON.
using Answer = std::vector<std::pair<std::string_view, std::string>>;

std::string quoted(std::string_view text) {
  return llvm::formatv("{0}", llvm::json::Value(std::string(text)));
}

void print_answer(const Answer& answer, Format format) {
  std::vector<std::string> fields;
  for (const auto& [name, value] : answer) {
    fields.push_back(format == Format::Json
                         ? concat(quoted(name), ": ", value)
                         : concat(name, ": ", std::string_view(llvm::StringRef(value).trim('"'))));
  }
  print(format == Format::Json ? concat("{", llvm::join(fields, ", "), "}\n")
                               : llvm::join(fields, "\n") + "\n");
}

int refuse(const N0Options& options, List<n0::Refusal> refusals) {
  std::vector<std::string> faults;
  for (const auto& [code, path, message] : refusals) {
    if (options.format == Format::Text)
      fail(kRefused, concat(options.file, ": ", path, ": ", message, " [", code, "]"));
    faults.push_back(concat(R"({"code": )", quoted(code), R"(, "path": )", quoted(path), R"(, "message": )",
                            quoted(message), "}"));
  }
  if (options.format == Format::Json) {
    print_answer(
        {{"refused", quoted(refusals[0].code)}, {"faults", concat("[", llvm::join(faults, ", "), "]")}},
        Format::Json);
  }
  return kRefused;
}

template <typename Use>
int with_file(const N0Options& options, Use use) {
  llvm::ErrorOr<std::string> bytes = Disk().read(options.file);
  return bytes ? use(*bytes)
               : fail(kWrongCall, concat("cannot read `", options.file, "`: ", bytes.getError().message()));
}

template <typename Use>
int with_verified(const N0Options& options, Use use) {
  const bool has_claim = options.hash != N0Options().hash;
  if (has_claim &&
      (options.hash.size() != 2 * n0::kDigestSize || !llvm::all_of(options.hash, llvm::isHexDigit))) {
    return fail(kWrongCall, "--hash takes 64 hexadecimal digits");
  }
  return with_file(options, [&](const std::string& bytes) {
    n0::Program program;
    const auto refusals =
        n0::load(bytes, has_claim ? std::optional<std::string_view>(options.hash) : std::nullopt, program);
    return refusals.empty() ? use(program, Answer{{"sha256", quoted(n0::hash_of(bytes))}})
                            : refuse(options, refusals);
  });
}

int verify(const N0Options& options) {
  return with_verified(options, [&](const n0::Program& /*program*/, const Answer& answer) {
    print_answer(answer, options.format);
    return kSuccess;
  });
}

Answer describe(const n0::Program& program, const n0::Outcome& outcome, List<uint64_t> elements) {
  List<uint64_t> words = outcome.words;
  auto take = [&](n0::TypeId type) { return n0::json_of(program.types, type, words, elements); };
  auto ended = [](std::string_view word) {
    return std::pair<std::string_view, std::string>("outcome", quoted(word));
  };
  switch (outcome.ending) {
    case n0::Ending::Return: return {ended("return"), {"value", take(program.find(program.entry)->result)}};
    case n0::Ending::Overflow: return {ended("error"), {"error", quoted("Overflow")}};
    case n0::Ending::Bounds: return {ended("error"), {"error", quoted("Bounds")}};
    case n0::Ending::OutOfSteps: return {ended("out-of-steps")};
    case n0::Ending::TooDeep: return {ended("too-deep")};
    case n0::Ending::RegionReopened:
      return {ended("fault"), {"fault", quoted("a region was opened twice in one store")}};
    case n0::Ending::RegionClosed:
      return {ended("fault"), {"fault", quoted("`new` named a region that is not open in its store")}};
    case n0::Ending::Unhandled: break;
  }
  const n0::Type& signature = program.types[outcome.signature];
  llvm::SmallVector<std::string> arguments;
  for (const n0::TypeId type : signature.parts) arguments.push_back(take(type));
  return {ended("unhandled"),
          {"operation", concat(signature.id)},
          {"arguments", concat("[", llvm::join(arguments, ", "), "]")}};
}

int run(const N0Options& options) {
  if (options.depth > UINT32_MAX) return fail(kWrongCall, "--depth takes at most 4294967295");
  return with_verified(options, [&](const n0::Program& program, Answer answer) {
    llvm::Expected<n0::Values> arguments = n0::read_arguments(program, options.arguments);
    if (!arguments) return fail(kWrongCall, "wrong --args: " + llvm::toString(arguments.takeError()));
    llvm::Expected<n0::Outcome> outcome =
        n0::run(program, *arguments, {options.steps, static_cast<uint32_t>(options.depth)}, options.engine);
    if (outcome) {
      llvm::append_range(answer, describe(program, *outcome, arguments->elements));
      answer.emplace_back("steps", concat(outcome->steps));
    } else {
      llvm::append_values(answer, Answer::value_type("outcome", quoted("fault")),
                          Answer::value_type("fault", quoted(llvm::toString(outcome.takeError()))));
    }
    print_answer(answer, options.format);
    return outcome && outcome->ending == n0::Ending::Return ? kSuccess : kOtherOutcome;
  });
}

int show(const N0Options& options) {
  return with_file(options, [&](const std::string& bytes) {
    n0::Program program;
    if (const auto refusal = n0::decode(bytes, program)) return refuse(options, *refusal);
    print(n0::print(program));
    return kSuccess;
  });
}

int pack(const N0Options& options) {
  return with_file(options, [&](std::string& text) {
    if (!llvm::json::isUTF8(text)) return fail(kRefused, concat("`", options.file, "` is not UTF-8 text"));
    Sources sources;
    Diagnostics diagnostics;
    n0::Program program;
    const bool is_read = n0::parse(sources.add(options.file, std::move(text)), program, diagnostics);
    print_diagnostics(diagnostics, sources);
    return is_read && write_file(options.output, n0::encode(program)) ? kSuccess : kRefused;
  });
}

void declare_input(Command& command, N0Options& options) {
  command.required("FILE", options.file, "A program, as bytes");
}

void declare_verify(Command& command, N0Options& options) {
  declare_input(command, options);
  command.option("--hash", options.hash, "The SHA-256 that the program must have");
  command.choice<Format>("--format", options.format, {{"text", Format::Text}, {"json", Format::Json}},
                         "How to answer");
}

void declare_run(Command& command, N0Options& options) {
  using enum n0::Engine;
  declare_verify(command, options);
  command.option("--steps", options.steps, "The most steps that it may take (1000000000)");
  command.option("--depth", options.depth, "The deepest that it may call (256, the most there is)");
  command.option("--args", options.arguments, "The entry's arguments, as a JSON list");
  command.choice<n0::Engine>(
      "--engine", options.engine,
      {{"fastest", Fastest}, {"interpreter", Interpreter}, {"debug", Debug}, {"release", Release}},
      "How to run it; the answer is the same");
}

}  // namespace

void add_n0(Command& tenure) {
  Command n0 = tenure.add_group("n0", "Verify and run Core-N0 programs");
  n0.add("verify", "Check a program, and print its hash", verify, declare_verify);
  n0.add("run", "Verify a program, and run it within a budget", run, declare_run);
  n0.add("show", "Print a program as text", show, declare_input);
  n0.add("pack", "Turn text into a program", pack, [](Command& command, N0Options& options) {
    command.required("TEXT", options.file, "A program, as text");
    command.required("-o,--output", options.output, "Where to write its bytes");
  });
}

}  // namespace tenure::tools
