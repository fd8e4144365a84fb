// The traits that the compiler implements.

#include <llvm/ADT/STLExtras.h>

#include "sema/traits/queries.h"
#include "sema/traits/solver.h"

namespace tenure::sema {
namespace {

Answer answer_of(bool holds) { return holds ? Answer::Yes : Answer::No; }

bool is_newtype(Ty type) {
  return type->is(TypeKind::Adt) &&
         type->item<Adt>().syntax->as<ast::AdtItem>().flavor == ast::AdtFlavor::Newtype;
}

}  // namespace

std::optional<Answer> Solver::solve_intrinsic(const Predicate& goal, Predicates& nested) {
  const Trait& trait = *goal.trait;
  if (!trait.is_library) return std::nullopt;
  Ty self = inference_.shallow(goal.args[0]);
  if (trait.numbers != 0) {
    if (self->is(TypeKind::Variable))
      return answer_of(inference_.unify(self, inference_.fresh(goal.span, trait.numbers)));
    const NumberSet numbers = inference_.numbers_of(self);
    return answer_of(numbers != 0 && (numbers & ~trait.numbers) == 0);
  }
  if (inference_.is_unknown(self)) return std::nullopt;
  if (is_fn_trait(context_, trait)) return solve_call(goal, nested);
  if (&trait == &context_.trait(Known::Sized)) return answer_of(is_sized(self));
  return std::nullopt;
}

std::optional<Answer> Solver::solve_structural(const Predicate& goal, Predicates& nested) {
  const Trait& trait = *goal.trait;
  if (!trait.is_library) return std::nullopt;
  Ty self = inference_.shallow(goal.args[0]);
  const bool is_copy = &trait == &context_.trait(Known::Copy);
  const bool is_clone = &trait == &context_.trait(Known::Clone);
  const bool is_auto = is_auto_trait(context_, trait);
  if (!is_copy && !is_clone && !is_auto) return std::nullopt;
  auto require = [&](Known other, Ty type) {
    nested.push_back(
        {.trait = &context_.trait(other), .args = context_.types.tuple(type)->args, .span = goal.span});
    return Answer::Yes;
  };
  const bool is_plain = &trait == &context_.trait(Known::Plain);
  if (inference_.numbers_of(self) != 0) return Answer::Yes;
  switch (self->kind) {
    case TypeKind::Bool:
    case TypeKind::Char:
    case TypeKind::Never:
    case TypeKind::FnPointer:
    case TypeKind::Const: return Answer::Yes;
    case TypeKind::Str: return answer_of(is_auto);
    case TypeKind::Raw: return answer_of(!is_auto || is_plain);
    case TypeKind::View:
      if (!is_auto || is_plain) return answer_of(is_plain || !self->is_exclusive());
      return require(
          self->is_exclusive() && &trait == &context_.trait(Known::Send) ? Known::Send : Known::Sync,
          self->args[0]);
    case TypeKind::Slice: return is_auto ? require_of_parts(goal, nested) : Answer::No;
    case TypeKind::Array: return is_clone ? std::nullopt : std::optional(require_of_parts(goal, nested));
    case TypeKind::Tuple:
    case TypeKind::Closure: return require_of_parts(goal, nested);
    case TypeKind::Opaque: return is_auto ? std::optional(require_of_hidden(goal, nested)) : std::nullopt;
    case TypeKind::Adt: break;
    default: return is_plain ? std::optional(require(Known::Copy, self)) : std::nullopt;
  }
  const bool has_impl = llvm::any_of(context_.impls.candidates(&trait, self, 0),
                                     [](const Impl* impl) { return impl->args[0]->is(TypeKind::Adt); });
  if (has_impl) return std::nullopt;
  if (is_auto)
    return is_plain && find_destructor(context_, self) ? Answer::No : require_of_parts(goal, nested);
  if (is_newtype(self)) return find_destructor(context_, self) ? Answer::No : require_of_parts(goal, nested);
  return is_clone ? require(Known::Copy, self) : Answer::No;
}

Answer Solver::require_of_parts(const Predicate& goal, Predicates& nested) {
  Ty self = inference_.shallow(goal.args[0]);
  if (self->is(TypeKind::Closure) && !self->closure().is_analysed) return Answer::Maybe;
  for (Ty part : parts_of(context_, self)) {
    part = normalize(part, goal.span, nested);
    nested.push_back({.trait = goal.trait, .args = context_.types.tuple(part)->args, .span = goal.span});
  }
  return Answer::Yes;
}

/// What a trait method's `impl Trait` hides depends on the impl, so nothing is known of it without one.
Answer Solver::require_of_hidden(const Predicate& goal, Predicates& nested) {
  Ty opaque = inference_.shallow(goal.args[0]);
  const auto& function = opaque->item<Function>();
  const auto* trait = function.parent == nullptr ? nullptr : function.parent->try_as<Trait>();
  if (trait == nullptr) return require_of_parts(goal, nested);
  const size_t count = context_.collector.params(*trait).params.size();
  const Selection selection =
      select({.trait = trait, .args = opaque->args.take_front(count), .span = goal.span}, nested);
  if (selection.impl == nullptr) return selection.answer == Answer::Maybe ? Answer::Maybe : Answer::No;
  const Item* member = context_.modules.member_named(*selection.impl, function.name);
  if (member == nullptr || !member->is<Function>()) return require_of_parts(goal, nested);

  llvm::SmallVector<Ty, 6> args(selection.impl_args);
  llvm::append_range(args, opaque->args.drop_front(count));
  Ty result = context_.types.substitute(context_.collector.signature(member->as<Function>()).result, args);
  Ty hidden = counterpart(context_, opaque, result,
                          [&](Ty type) { return inference_.resolve(normalize(type, goal.span, nested)); });
  nested.push_back({.trait = goal.trait, .args = context_.types.tuple(hidden)->args, .span = goal.span});
  return Answer::Yes;
}

std::optional<Callable> Solver::callable(Ty type, Span span, Predicates& nested) {
  TypeTable& types = context_.types;
  type = inference_.shallow(type);
  if (type->is(TypeKind::FnPointer)) {
    if ((type->value & Type::kUnsafeFn) != 0) return std::nullopt;
    return Callable{types.get(TypeKind::Params, type->args.drop_back(), type->value & ~Type::kCAbiFn),
                    type->args.back()};
  }
  if (type->is(TypeKind::Closure)) {
    const Closure& closure = type->closure();
    llvm::SmallVector<Ty, 4> params;
    uint64_t modes = 0;
    for (const Code::Param& param : closure.code.params) {
      modes |= mode_bits(params.size(), param.local->mode);
      params.push_back(param.local->type);
    }
    auto in_instance = [&](Ty part) {
      if (type->value == Type::kRevealed) return instantiate(context_, part, type->args, env_);
      return closure.is_analysed ? normalize(types.substitute(part, type->args), span, nested) : part;
    };
    return Callable{in_instance(types.get(TypeKind::Params, params, modes)), in_instance(closure.code.result),
                    closure.self_mode};
  }
  if (type->is(TypeKind::View) || builtin_of(type) == Builtin::Box)
    return callable(type->args[0], span, nested);

  std::optional<Callable> found;
  const Predicates assumptions = assumptions_on(type);
  for (const Mode mode : {Mode::Sink, Mode::Inout, Mode::Lent}) {
    for (const Predicate& assumption : assumptions) {
      if (assumption.trait != &context_.trait(known_after(Known::Fn, mode)) || assumption.args[0] != type)
        continue;
      if (!found)
        found = Callable{assumption.args[1], types.of_item(TypeKind::Projection,
                                                           context_.known(Known::FnOutput), assumption.args)};
      if (assumption.associated != nullptr) found->result = normalize(assumption.value, span, nested);
      found->self_mode = mode;
    }
  }
  if (found) found->params = normalize(found->params, span, nested);
  return found;
}

Answer Solver::solve_call(const Predicate& goal, Predicates& nested) {
  Ty self = inference_.shallow(goal.args[0]);
  Known trait = Known::FnOnce;
  for (const Known each : {Known::Fn, Known::FnMut})
    trait = goal.trait == &context_.trait(each) ? each : trait;
  for (; self->is(TypeKind::View) || builtin_of(self) == Builtin::Box;
       self = inference_.shallow(self->args[0])) {
    if (self->is(TypeKind::View)) trait = std::min(trait, self->is_exclusive() ? Known::FnMut : Known::Fn);
  }
  if (inference_.is_unknown(self)) return Answer::Maybe;
  const std::optional<Callable> own = callable(self, goal.span, nested);
  if (!own) return Answer::No;

  Ty wanted = inference_.shallow(goal.args[1]);
  if (!wanted->is(TypeKind::Params)) {
    if (!inference_.unify(wanted, own->params)) return Answer::No;
    wanted = own->params;
  }
  if (!inference_.unify(own->params->args, wanted->args)) return Answer::No;
  for (size_t i = 0; i < wanted->args.size(); ++i) {
    // What is only read can be given in any way, and a copy can be made of what is lent.
    const Mode mode = own->params->mode(i);
    if (mode == wanted->mode(i) || mode == Mode::Lent) continue;
    if (mode == Mode::Inout || wanted->mode(i) == Mode::Inout) return Answer::No;
    nested.push_back({.trait = &context_.trait(Known::Copy),
                      .args = context_.types.tuple(wanted->args[i])->args,
                      .span = goal.span});
  }
  if (trait == Known::FnOnce) return Answer::Yes;
  // Its signature has been unified all the same; what it does with its captures is known last.
  if (self->is(TypeKind::Closure) && !self->closure().is_analysed) return Answer::Maybe;
  return answer_of(known_after(Known::Fn, own->self_mode) <= trait);
}

}  // namespace tenure::sema
