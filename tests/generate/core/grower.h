#pragma once

#include "author.h"
#include "trial.h"

namespace tenure::generate {

/// Grows a program one accepted statement at a time. A seed decides everything.
class Grower {
 public:
  /// With `is_library` only the rules that soundness needs apply, and none of those for better messages.
  /// With `has_extras` the program may also have threads, shares and pools.
  Grower(uint64_t seed, bool is_library, bool has_extras = false);

  /// Tries one more statement. The world has it until the next call, which takes it back unless it
  /// was clean.
  Verdict grow(uint32_t injections);
  /// Takes back the last step, unless it was clean.
  void settle();
  /// Removes statements from a faulty program for as long as it stays faulty.
  Verdict shrink();

  [[nodiscard]] const World& world() const { return world_; }

 private:
  /// Where a statement may go.
  struct Gap {
    Sequence* sequence;
    uint32_t position;
    std::vector<core::LocalId> variables;
    std::vector<std::pair<core::PlaceId, uint32_t>> variants;
    bool is_in_pool = false;
  };

  core::TypeId some_type();
  void add_extras();
  /// It takes the place of the function `replaced`, if there is one.
  core::FunctionId add_function(llvm::SmallVector<core::Param, 3> params, core::TypeId result,
                                core::FunctionId replaced = core::FunctionId::None);
  void add_random_function(bool is_method);
  void add_entry(core::FunctionId main);
  void end_with_return(Draft& draft);
  static void find_gaps(Sequence& sequence, Gap outer, std::vector<Gap>& gaps);
  std::vector<Gap> gaps_of(Draft& draft) const;
  Author author_at(Draft& draft, const Gap& gap);
  /// Gives a verdict if the program is refused on the way.
  std::optional<Verdict> put_in(const Draft& draft);
  Verdict try_draft(const Draft& draft, uint32_t injections);

  Random random_;
  World world_;
  bool is_library_;
  Repertoire repertoire_;
  /// The first is the function that the entry calls.
  std::vector<Draft> drafts_;
  /// The last step changed this function, and was not clean.
  std::optional<Draft> rejected_;
};

}  // namespace tenure::generate
