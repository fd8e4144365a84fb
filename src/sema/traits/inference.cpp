#include "sema/traits/inference.h"

#include <llvm/ADT/STLExtras.h>

#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

constexpr unsigned kShallowLevels = 4;

}  // namespace

Ty Inference::fresh(Span origin, NumberSet numbers, bool must_be_sized) {
  variables_.push_back({nullptr, numbers, must_be_sized, origin});
  return context_.types.variable(variables_.size() - 1);
}

Args Inference::fresh_args(const Item& item, Span origin, Args given) {
  llvm::SmallVector<Ty, 6> args(given);
  for (const GenericParam* param : context_.collector.generics(item).params.drop_front(given.size())) {
    args.push_back(fresh_for(*param, origin));
  }
  return context_.types.tuple(args)->args;
}

Ty Inference::resolve(Ty type) {
  type = shallow(type);
  if (!type->has(Type::HasVariable) || type->args.empty()) return type;
  // A part may occur many times over, as after `let b = (a, a)`, so those far down are remembered.
  llvm::DenseMap<Ty, Ty> resolved;
  auto visit = [&](auto& visit, Ty outer, unsigned level) -> Ty {
    outer = shallow(outer);
    if (!outer->has(Type::HasVariable) || outer->args.empty()) return outer;
    if (Ty known = resolved.lookup(outer)) return known;
    llvm::SmallVector<Ty, 4> parts;
    for (Ty part : outer->args) parts.push_back(visit(visit, part, level + 1));
    Ty result = outer->args == Args(parts) ? outer : context_.types.with_args(outer, parts);
    if (level > kShallowLevels) resolved[outer] = result;
    return result;
  };
  return visit(visit, type, 0);
}

Ty Inference::name_unknowns(Ty type) {
  if (!type->has(Type::HasVariable)) return type;
  if (!type->is(TypeKind::Variable)) {
    return context_.types.with_args(
        type, llvm::map_to_vector(type->args, [&](Ty part) { return name_unknowns(part); }));
  }
  const NumberSet numbers = variables_[type->value].numbers;
  const char* name = (numbers & kFloats) == 0 ? "{integer}" : "{float}";
  return numbers == 0 ? type : context_.types.get(TypeKind::Variable, {}, 0, name);
}

std::string Inference::describe(Ty type) { return to_string(name_unknowns(resolve(type))); }

NumberSet Inference::numbers_of(Ty type) {
  if (type->kind <= TypeKind::F64) return 1 << static_cast<unsigned>(type->kind);
  if (type->is(TypeKind::Variable)) return variables_[type->value].numbers;
  if (type->is(TypeKind::Param) && type->param().numbers != 0) return type->param().numbers;
  if (!type->is(TypeKind::Param) && !type->is(TypeKind::Projection)) return 0;
  NumberSet numbers = 0;
  auto narrow = [&](const Predicate& bound) {
    if (bound.trait->numbers != 0)
      numbers = numbers == 0 ? bound.trait->numbers : numbers & bound.trait->numbers;
  };
  if (type->is(TypeKind::Projection))
    llvm::for_each(context_.collector.bounds_of(type->item<Alias>()), narrow);
  for (const Predicate& bound : env_ == nullptr ? List<Predicate>() : env_->assumptions) {
    if (bound.args[0] == type) narrow(bound);
  }
  return numbers;
}

void Inference::roll_back(Snapshot to) {
  for (; changes_.size() > to.changes; changes_.pop_back())
    variables_[changes_.back().first] = changes_.back().second;
  for (; goal_order_.size() > to.goals; goal_order_.pop_back()) goals_.erase(goal_order_.back());
  variables_.truncate(to.variables);
}

void Inference::remember(Ty goal, Ty value) {
  if (goals_.try_emplace(goal, value).second) goal_order_.push_back(goal);
}

Inference::Variable& Inference::change(Ty variable) {
  changes_.emplace_back(variable->value, variables_[variable->value]);
  return variables_[variable->value];
}

bool Inference::unify(Ty a, Ty b) { return a == b || unify(Args(a), Args(b)); }

bool Inference::unify(Args a, Args b) {
  return try_to(
      [&] { return llvm::equal(a, b, [&](Ty left, Ty right) { return unify_parts(left, right); }); });
}

bool Inference::unify_parts(Ty a, Ty b) {
  a = shallow(a);
  b = shallow(b);
  if (a == b) return true;
  // The younger variable points to the older, which keeps chains short.
  if (b->is(TypeKind::Variable) && (!a->is(TypeKind::Variable) || b->value > a->value)) std::swap(a, b);
  if (a->is(TypeKind::Variable)) return bind(a, b);
  if (a->is(TypeKind::Error) || b->is(TypeKind::Error)) {
    // Silences whatever else would have been learnt here.
    for (Ty part : (a->is(TypeKind::Error) ? b : a)->args) unify_parts(part, context_.types.error());
    return true;
  }
  if (a->kind != b->kind || a->owner != b->owner || a->args.size() != b->args.size()) return false;
  if (a->value != b->value && !a->has_modes()) return false;
  for (size_t i = 0; i < a->args.size(); ++i) {
    if (!unify_parts(a->args[i], b->args[i])) return false;
  }
  return a->value == b->value || modes_agree(a, b);
}

/// For a `Copy` type, lent and `sink` are one signature.
bool Inference::modes_agree(Ty a, Ty b) {
  if (((a->value ^ b->value) & (Type::kUnsafeFn | Type::kCAbiFn)) != 0) return false;
  for (size_t i = 0; i < a->args.size() && i < kMaxFnTypeParams; ++i) {
    if (a->mode(i) == b->mode(i)) continue;
    if (a->mode(i) == Mode::Inout || b->mode(i) == Mode::Inout) return false;
    Ty type = resolve(a->args[i]);
    const bool is_plain = numbers_of(type) != 0 || (type->is(TypeKind::View) && !type->is_exclusive());
    if (!is_plain && (type->has(Type::HasVariable) || !is_copy(context_, type, env_))) return false;
  }
  return true;
}

bool Inference::occurs(Ty variable, Ty type) const {
  llvm::DenseSet<Ty> seen;
  auto visit = [&](auto& visit, Ty outer, unsigned level) -> bool {
    outer = shallow(outer);
    if (!outer->has(Type::HasVariable) || (level > kShallowLevels && !seen.insert(outer).second))
      return false;
    return outer == variable ||
           llvm::any_of(outer->args, [&](Ty part) { return visit(visit, part, level + 1); });
  };
  return visit(visit, type, 0);
}

bool Inference::bind(Ty variable, Ty type) {
  const Variable own = variables_[variable->value];
  if (type->is(TypeKind::Variable)) {
    const Variable other = variables_[type->value];
    const NumberSet numbers =
        own.numbers == 0 || other.numbers == 0 ? own.numbers | other.numbers : own.numbers & other.numbers;
    if (numbers == 0 && own.numbers != 0) return false;
    if (numbers != other.numbers || (own.must_be_sized && !other.must_be_sized)) {
      Variable& merged = change(type);
      merged.numbers = numbers;
      merged.must_be_sized |= own.must_be_sized;
    }
  } else if (!type->is(TypeKind::Error)) {
    if (own.numbers != 0) {
      const NumberSet numbers = numbers_of(type);
      if (numbers == 0 || (numbers & ~own.numbers) != 0) return false;
    }
    if ((own.must_be_sized && !is_sized(type)) || occurs(variable, type)) return false;
  }
  change(variable).value = type;
  return true;
}

}  // namespace tenure::sema
