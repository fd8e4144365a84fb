#pragma once

#include <optional>

#include "sema/traits/inference.h"

namespace tenure::sema {

enum class Answer : uint8_t { No, Maybe, Yes };

/// How something is called.
struct Callable {
  /// A Params type.
  Ty params;
  Ty result;
  /// The least that a call needs of the callable itself. Not known for a closure that is still being checked.
  Mode self_mode = Mode::Lent;
};

/// Decides which types implement which traits, and what their associated types are.
class Solver {
 public:
  struct Selection {
    Answer answer;
    /// Null if a bound or a built-in rule decided.
    const Impl* impl = nullptr;
    Args impl_args;
    bool is_assumed = false;
  };

  /// In a body, closures may still have unknown signatures and captures.
  Solver(Context& context, Inference& inference, const Env* env, bool is_in_body)
      : context_(context), inference_(inference), env_(env), is_in_body_(is_in_body) {}

  /// One step. On Yes it has bound variables, and the goal holds if those added to `nested` do.
  Answer solve(const Predicate& goal, Predicates& nested);
  /// Solves goals and all that they lead to, as far as is possible now.
  Answer solve_all(Predicates goals);
  /// Leaves the variables as they are.
  Answer evaluate(const Predicate& goal);
  /// As `solve` for a goal without an associated type, saying how it holds.
  Selection select(const Predicate& goal, Predicates& nested);

  /// Replaces associated types by their values, or by variables for which `nested` gains a goal.
  Ty normalize(Ty type, Span span, Predicates& nested);
  /// Appends the bounds of `item`, from number `first` on, for the given arguments.
  void add_bounds(const Item& item, Args args, Span span, Predicates& nested, size_t first = 0);
  Predicate normalize(Predicate goal, Span span, Predicates& nested);

  /// The bounds that hold of a shallow type by assumption or by its very form.
  Predicates assumptions_on(Ty self);
  std::optional<Callable> callable(Ty type, Span span, Predicates& nested);

  /// The innermost goal that makes a failed one fail.
  Predicate root_cause(const Predicate& goal);

 private:
  [[nodiscard]] bool is_closed(Ty type) const {
    return !type->has(Type::HasVariable | (is_in_body_ ? Type::HasClosure : 0));
  }
  bool is_too_deep();
  bool holds_closed(const Predicate& goal, Ty key);
  Selection select_assumed(const Predicate& goal, Predicates& nested, Ty* value);
  Selection select_impl(const Predicate& goal, Predicates& nested);
  /// Rules out most impls at a glance, without making variables.
  bool may_match(Args offered, Args wanted);
  std::optional<Args> match_impl(const Impl& impl, const Predicate& goal, Predicates& nested);
  /// Sets `value` on Yes.
  Answer project(Ty projection, Span span, Predicates& nested, Ty& value);
  Answer project_afresh(Ty projection, Span span, Predicates& nested, Ty& value);

  /// Rules that go before impls, and those that apply where there is none. Nothing if they do not concern the
  /// goal.
  std::optional<Answer> solve_intrinsic(const Predicate& goal, Predicates& nested);
  std::optional<Answer> solve_structural(const Predicate& goal, Predicates& nested);
  Answer solve_call(const Predicate& goal, Predicates& nested);
  Answer require_of_parts(const Predicate& goal, Predicates& nested);
  Answer require_of_hidden(const Predicate& goal, Predicates& nested);

  Context& context_;
  Inference& inference_;
  const Env* env_;
  bool is_in_body_;
  unsigned depth_ = 0;
  bool has_overflowed_ = false;
};

}  // namespace tenure::sema
