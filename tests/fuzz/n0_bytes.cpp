#include "fuzz.h"
#include "n0/codec.h"
#include "n0/run.h"
#include "n0/text.h"
#include "n0/verify.h"

void tenure::fuzz(const std::string& input) {
  n0::Program decoded;
  if (n0::decode(input, decoded)) return;
  Sources sources;
  Diagnostics diagnostics;
  n0::Program parsed;
  require(
      n0::parse(sources.add("shown", n0::print(decoded)), parsed, diagnostics) && n0::encode(parsed) == input,
      "the text form gives the same bytes");

  n0::Program program;
  if (!n0::load(input, std::nullopt, program).empty()) return;
  // Zeros are a value of every type that an entry may take, and no type has more words than bytes.
  const n0::Values zeros{std::vector<uint64_t>(input.size())};
  require(llvm::cantFail(n0::run(program, zeros, {200, 4}, n0::Engine::Interpreter)).steps <= 200,
          "the budget holds");
}
