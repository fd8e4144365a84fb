#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/program.h"

/// Spells Core out in the kernel language of the proved checker. docs/proof.md gives the meaning.
namespace tenure::verify {

/// Something in the program that the theorem does not speak of.
struct Remark {
  std::string what;
  /// A kernel function, and a place in it.
  uint32_t function;
  Span span;
};

struct KernelFunction {
  /// None for the one that makes the constants and globals, and calls the entry.
  core::FunctionId source = core::FunctionId::None;
  /// For each kernel instruction.
  std::vector<Span> spans;
  /// The first call that reached it: a kernel function, and a place in that.
  uint32_t caller = kNoId;
  Span called_at;
};

struct Translation {
  /// As `proof/Tenure/Read.lean` reads it.
  std::string text;
  std::vector<KernelFunction> functions;
  /// What is taken to keep its declaration.
  std::vector<Remark> trusted;
  /// The first construct that the kernel cannot express. If there is one, `text` means nothing.
  std::optional<Remark> unsupported;
};

/// Translates all that the program's entry and globals reach.
Translation translate(const core::Program& program);

}  // namespace tenure::verify
