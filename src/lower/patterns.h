#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <optional>

#include "lower/emitter.h"
#include "sema/tree.h"
#include "sema/whole_closure.h"

namespace tenure::lower {

class Builder;

/// Which alternative is taken of each or-pattern that binds something.
using Choices = llvm::SmallVector<std::pair<const sema::OrPattern*, const sema::Pattern*>, 0>;

/// One way for a pattern to match. Its bindings come from the same places on every path to `matched`.
struct Case {
  const sema::Pattern* pattern;
  Choices choices;
  bool has_guard = false;
  /// Set by `decide`: where it has matched, and where to go on if its guard then fails.
  Label matched;
  BlockId retry = BlockId::None;

  /// Null if the or-pattern binds nothing.
  [[nodiscard]] const sema::Pattern* chosen(const sema::OrPattern& pattern) const;
};
using Cases = llvm::SmallVector<Case, 2>;

/// The most ways in which the or-patterns of one pattern may combine.
inline constexpr size_t kMaxCombinations = 4096;

/// The choices of each case of a pattern, in order. None if there are too many.
std::optional<llvm::SmallVector<Choices, 1>> choices_of(const sema::Pattern& pattern);

/// Writes the tests that lead to the first case that matches, each part of each case once. Gives where none
/// does.
Label decide(Builder& builder, const Path& subject, llvm::MutableArrayRef<Case> cases);

/// Visits each binding of a case that has just matched, with the place that it binds.
void find_bindings(Builder& builder, const Path& subject, const Case& matched,
                   llvm::function_ref<void(const sema::BindPattern&, const Path&)> visit);

/// The parts of a slice or an array that a slice pattern names, once its length is known to fit.
class SliceParts {
 public:
  SliceParts(Builder& builder, const sema::SlicePattern& pattern, Path slice)
      : builder_(builder), pattern_(pattern), slice_(std::move(slice)) {}

  /// Visits the patterns that `wanted` accepts, each with its place.
  void for_each(llvm::function_ref<bool(const sema::Pattern&)> wanted,
                llvm::function_ref<void(const sema::Pattern&, const Path&)> visit);
  /// The same with places that are split apart, so that exclusive views of them can live together.
  void for_each_split(llvm::function_ref<void(const sema::Pattern&, const Path&)> visit);

 private:
  LocalId from_start(uint64_t count);
  LocalId from_end(const Path& slice, uint64_t count);
  std::pair<Path, Path> split(const Path& slice, LocalId middle);

  Builder& builder_;
  const sema::SlicePattern& pattern_;
  Path slice_;
};

/// What a part of a tuple's, a struct's or a closure's pattern is matched against.
inline Path field_of(const Path& whole, const sema::PartsPattern::Part& part) {
  return part.field == sema::kWholeClosure ? whole : whole.then(StepKind::Field, part.field);
}

}  // namespace tenure::lower
