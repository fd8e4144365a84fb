#pragma once

#include <llvm/ADT/STLExtras.h>

#include <string>
#include <vector>

#include "driver/compilation.h"

/// Items in words, for the editor's hover and for `tenure doc`.
namespace tenure::tools {

/// Its declaration as written, without a function's body or a trait's members. Unknown for a module.
Span declaration_of(const sema::Item& item, const Sources& sources);
/// The text of a declaration, whose later lines are indented as if it started in the first column.
std::string declaration_text(Span span, const Sources& sources);

/// The Markdown in the `///` lines that `span` covers; it may be unknown.
std::string doc_text(Span span, const Sources& sources);
std::string doc_text(const sema::Item& item, const Sources& sources);

/// Finds what the ownership check inferred of each function, as it is declared.
class Inferred {
 public:
  explicit Inferred(const driver::Compilation& compilation);
  /// A line for each fact. Empty if the function was not checked.
  [[nodiscard]] std::vector<std::string> summary_of(const sema::Item& function) const;

  /// One for each function and closure that is written, among all its instances.
  [[nodiscard]] auto functions() const { return llvm::make_second_range(functions_); }

 private:
  const driver::Compilation& compilation_;
  /// By the start of the name.
  llvm::DenseMap<uint32_t, core::FunctionId> functions_;
};

}  // namespace tenure::tools
