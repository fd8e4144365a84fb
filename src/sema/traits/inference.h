#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include "sema/context.h"

namespace tenure::sema {

inline uint64_t mode_bits(size_t param, Mode mode) { return static_cast<uint64_t>(mode) << (2 * param); }

/// False for `str`, slices, `dyn` and `?Sized` parameters. A trait's `Self` is taken to be sized.
inline bool is_sized(Ty type) {
  if (!type->is(TypeKind::Param)) return !type->is_unsized();
  return !type->param().may_be_unsized || type->param().name == "Self";
}

/// Inference variables and their unification, with undo.
class Inference {
 public:
  struct Variable {
    Ty value = nullptr;
    /// If not zero, the only types that it may become.
    NumberSet numbers = 0;
    bool must_be_sized = false;
    Span origin;
  };
  struct Snapshot {
    size_t variables;
    size_t changes;
    size_t goals;
  };

  Inference(Context& context, const Env* env) : context_(context), env_(env) {}

  Ty fresh(Span origin, NumberSet numbers = 0, bool must_be_sized = false);
  Ty fresh_for(const GenericParam& param, Span origin) {
    return fresh(origin, param.numbers, !param.may_be_unsized);
  }
  /// A variable for each of the item's parameters after those `given`.
  Args fresh_args(const Item& item, Span origin, Args given = {});

  /// Follows variables at the top of the type only.
  [[nodiscard]] Ty shallow(Ty type) const {
    while (type->is(TypeKind::Variable) && variables_[type->value].value != nullptr)
      type = variables_[type->value].value;
    return type;
  }
  Ty resolve(Ty type);
  Args resolve(Args args) { return resolve(context_.types.tuple(args))->args; }
  /// For messages: `{integer}` and `{float}` stand for numbers that are not known.
  std::string describe(Ty type);

  /// Changes nothing if it fails.
  bool unify(Ty a, Ty b);
  bool unify(Args a, Args b);
  bool can_unify(Ty a, Ty b) {
    return probe([&] { return unify(a, b); });
  }

  /// The built-in numbers that a shallow type may be; zero unless it is surely one.
  NumberSet numbers_of(Ty type);
  /// Whether nothing at all is known of a shallow type.
  [[nodiscard]] bool is_unknown(Ty type) const {
    return type->is(TypeKind::Variable) && variables_[type->value].numbers == 0;
  }
  [[nodiscard]] List<Variable> variables() const { return variables_; }

  /// Runs `attempt` and then undoes all that it did.
  template <typename Attempt>
  auto probe(Attempt attempt) -> decltype(attempt()) {
    const Snapshot before = snapshot();
    auto result = attempt();
    roll_back(before);
    return result;
  }
  /// Runs `attempt`, and undoes all that it did if it fails.
  template <typename Attempt>
  auto try_to(Attempt attempt) -> decltype(attempt()) {
    const Snapshot before = snapshot();
    auto result = attempt();
    if (!result) roll_back(before);
    return result;
  }

  /// The variables changed so far, in order.
  [[nodiscard]] size_t change_count() const { return changes_.size(); }
  [[nodiscard]] uint32_t changed_variable(size_t change) const { return changes_[change].first; }

  /// Goals already taken in hand, with the value of a projection. Without this, the goals of a chain of
  /// iterator adaptors would double with each link.
  [[nodiscard]] Ty recall(Ty goal) const { return goals_.lookup(goal); }
  void remember(Ty goal, Ty value);

  /// If nothing else decides `variable`, it is to be `type`.
  void prefer(Ty variable, Ty type) { preferences_.emplace_back(variable, type); }
  [[nodiscard]] List<std::pair<Ty, Ty>> preferences() const { return preferences_; }

 private:
  std::vector<std::pair<Ty, Ty>> preferences_;
  [[nodiscard]] Snapshot snapshot() const { return {variables_.size(), changes_.size(), goal_order_.size()}; }
  void roll_back(Snapshot to);
  Variable& change(Ty variable);
  bool unify_parts(Ty a, Ty b);
  bool bind(Ty variable, Ty type);
  bool modes_agree(Ty a, Ty b);
  bool occurs(Ty variable, Ty type) const;
  Ty name_unknowns(Ty type);

  Context& context_;
  const Env* env_;
  llvm::SmallVector<Variable, 16> variables_;
  llvm::SmallVector<std::pair<uint32_t, Variable>, 16> changes_;
  llvm::SmallDenseMap<Ty, Ty, 8> goals_;
  llvm::SmallVector<Ty, 8> goal_order_;
};

}  // namespace tenure::sema
