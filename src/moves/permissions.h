#pragma once

#include "base/diagnostic.h"
#include "moves/parts.h"

namespace tenure::moves {

/// Reports each error once, though lowering may have written its cause on several paths.
class Errors {
 public:
  explicit Errors(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// For a repeated error, gives a diagnostic that nobody will see.
  Diagnostic& add(std::string_view code, Span span, std::string message);
  [[nodiscard]] bool any() const { return !seen_.empty(); }

 private:
  Diagnostics& diagnostics_;
  llvm::DenseMap<uint32_t, llvm::SmallVector<std::string_view, 1>> seen_;
  Diagnostic repeated_;
};

// What a body may do with a place, whatever has happened before.
void check_movable(const Subject& subject, core::PlaceId place, Span span, Errors& errors);
void check_changeable(const Subject& subject, core::PlaceId place, Span span, Errors& errors);

/// Points at an immutable binding and offers `mut`.
void suggest_mut(Diagnostic& error, const core::Body& body, core::LocalId local);

}  // namespace tenure::moves
