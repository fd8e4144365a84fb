#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringMap.h>

#include "base/text.h"
#include "core/program.h"
#include "core/text/tokens.h"

namespace tenure::core::text {

/// A label without the number that tells it from others of its name.
Symbol name_of_label(std::string_view label);

/// Reads what both declarations and bodies contain: types, constants, and the labels of items.
/// After an error the ids that it returns are valid types, or else None.
class Reader : public Tokens {
 public:
  Reader(const SourceFile& file, Program& program, Diagnostics& diagnostics)
      : Tokens(file, diagnostics, "core-syntax"), program(program) {}

  TypeId type();
  TypeId unit();
  ConstantId constant();
  /// `true`, `false`, an integer, or a number with a fraction or an exponent, which gives the bits of an f64.
  Uint128 scalar(bool wants_float);
  [[nodiscard]] bool at_scalar() const {
    return peek().kind == TokenKind::Number || at("true") || at("false");
  }
  /// A variant of `type`, by name or by number.
  uint32_t variant(const Type& type);
  /// Reads the steps of a place into `steps`, and gives the type that they lead to.
  TypeId steps(TypeId base, llvm::SmallVectorImpl<Step>& steps, llvm::function_ref<LocalId()> index_local);

  template <typename Id>
  Id label(const llvm::StringMap<Id>& known, std::string_view kind) {
    const Span span = peek().span;
    const std::string text = name();
    if (const auto found = known.find(text); found != known.end()) return found->second;
    fail(span, concat("there is no ", kind, " `", text, "`"));
    return Id::None;
  }
  template <typename Id>
  void declare(llvm::StringMap<Id>& known, Id id) {
    const Span span = peek().span;
    const std::string text = name();
    if (!known.try_emplace(text, id).second) fail(span, concat("`", text, "` is declared twice"));
  }
  FunctionId function() { return label(functions, "function"); }

  Program& program;
  llvm::StringMap<TypeId> types;
  llvm::StringMap<FunctionId> functions;
  llvm::StringMap<GlobalId> globals;

 private:
  TypeId unnested_type();
  TypeId scalar_type();
  Constant unnested_constant();
  bool check_depth();
  Step dotted_step(const Type& base);
  template <typename Items>
  uint32_t member(const Items& items, std::string_view kind);

  TypeId unit_ = TypeId::None;
  TypeId never_ = TypeId::None;
  uint32_t depth_ = 0;
};

/// Reads a function's body from its `{`. `body` already has the result and the parameters, named in `locals`.
void read_body(Reader& reader, Function& function, Body& body, llvm::StringMap<LocalId> locals);

}  // namespace tenure::core::text
