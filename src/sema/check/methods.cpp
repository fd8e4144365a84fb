// Finding methods and associated items.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/names/derive.h"
#include "sema/names/left_out.h"
#include "sema/names/suggest.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

bool is_usable(const Item& member, bool is_method) {
  return is_method ? member.is<Function>() && member.as<Function>().decl().has_self : !member.is<Alias>();
}

Mode self_mode(const Item& method) { return method.as<Function>().decl().params[0].mode; }

/// How to get at the value in one of the library's wrappers; empty for any other type.
std::string_view payload_access(Ty type) {
  if (!type->is(TypeKind::Adt) || !type->item<Adt>().is_library) return {};
  return llvm::StringSwitch<std::string_view>(type->item<Adt>().name.text())
      .Cases({"Option", "Result"}, "`?`, a `match` or `.unwrap()`")
      .Case("Locked", "`.lock()`")
      .Case("RwLocked", "`.read()` or `.write()`")
      .Case("Shared", "`.with(|value| …)` or `.update(|inout value| …)`")
      .Default({});
}

}  // namespace

const Item* Checker::find_inherent(Ty type, Symbol name, bool is_method) {
  const auto members = context_.impls.inherent_members(type, inference_.numbers_of(type), name);
  const Item* fitting = nullptr;
  for (const Item* member : members) {
    if (!is_usable(*member, is_method)) continue;
    const auto& impl = member->parent->as<Impl>();
    const Answer answer = inference_.probe([&] {
      Predicates bounds;
      const Args args = inference_.fresh_args(impl, {});
      if (!inference_.unify(types_.substitute(impl.args[0], args), type)) return Answer::No;
      if (members.size() == 1) return Answer::Yes;
      solver_.add_bounds(impl, args, {}, bounds);
      return solver_.solve_all(std::move(bounds)) == Answer::No ? Answer::Maybe : Answer::Yes;
    });
    // A number of unknown type counts as the type that it would get by default.
    const bool is_other_number = type->is(TypeKind::Variable) && impl.args[0]->kind <= TypeKind::F64 &&
                                 !impl.args[0]->is(TypeKind::I64) && !impl.args[0]->is(TypeKind::F64);
    if (answer == Answer::Yes && !is_other_number &&
        Modules::is_visible(member->visibility, *member->module, *module_))
      return member;
    if (answer != Answer::No && fitting == nullptr) fitting = member;
  }
  return fitting;
}

Checker::Member Checker::find_member(Ty type, Symbol name, bool is_method, bool from_any_trait) {
  if (inference_.is_unknown(type)) return {};
  // The library's seldom used methods come last, so it makes no difference whether they have been read yet.
  if (from_any_trait) context_.library_item("seldom");
  const Item* inherent = find_inherent(type, name, is_method);
  if (inherent != nullptr && !from_any_trait && inherent->is_library &&
      inherent->module->path.starts_with("seldom/"))
    inherent = nullptr;
  if (inherent != nullptr &&
      (from_any_trait || Modules::is_visible(inherent->visibility, *inherent->module, *module_)))
    return {inherent};

  const llvm::SmallVector<const Trait*, 4> traits(context_.modules.traits_with_member(name));
  if (traits.empty()) return {};
  const Predicates assumed = type->kind >= TypeKind::Dyn ? solver_.assumptions_on(type) : Predicates();
  const Item* container = owner_.parent;
  const Item* own_trait =
      container != nullptr && container->is<Impl>() ? container->as<Impl>().trait : container;
  Member best;
  int best_rank = -1;
  for (const Trait* trait : traits) {
    const Item* member = trait->member(name);
    if (!is_usable(*member, is_method)) continue;
    const bool is_bound = llvm::any_of(
        assumed, [&](const Predicate& bound) { return bound.trait == trait && bound.args[0] == type; });
    const bool is_reachable =
        is_bound || trait == own_trait ||
        (from_any_trait ? Modules::is_visible(trait->visibility, *trait->module, *module_)
                        : context_.modules.is_imported(*trait, *module_));
    if (!is_reachable || (!is_bound && !may_implement(type, *trait))) continue;
    const int rank = (is_bound ? 8 : 0) + (is_method && self_mode(*member) == Mode::Sink ? 4 : 0) +
                     (trait == own_trait ? 2 : 0) + (trait->is_library ? 0 : 1);
    if (rank == best_rank) best.rival = member;
    if (rank > best_rank) best = {member};
    best_rank = std::max(rank, best_rank);
  }
  return best;
}

std::optional<Checker::Receiver> Checker::find_method(Ty type, ast::Name name, bool from_any_trait,
                                                      Ty previous) {
  auto find = [&](Ty self) { return find_member(self, name.symbol, true, from_any_trait); };
  constexpr size_t kMostSteps = 32;
  Member here = find(type);
  for (size_t derefs = 0; derefs < kMostSteps; ++derefs) {
    Ty next = nullptr;
    Member below;
    if (type->is(TypeKind::View)) {
      // A view is read through, unless the method takes the view itself: `(&items).into_iter()`.
      next = settled(type->args[0]);
      below = find(next);
      const bool copies = name.symbol != "into_iter" && (is_scalar(next) || next->is(TypeKind::View) ||
                                                         (!type->is_exclusive() && is_copy(next)));
      // Nothing can be changed through a shared view, so `impl Write for &File` goes first.
      const bool is_out_of_reach = below.item != nullptr && here.item != nullptr &&
                                   self_mode(*below.item) == Mode::Inout && !type->is_exclusive();
      if (below.item != nullptr && !is_out_of_reach && (self_mode(*below.item) != Mode::Sink || copies)) {
        if (self_mode(*below.item) != Mode::Sink) return Receiver{below, derefs + 1};
        // The target is copied, which the next step finds.
        previous = std::exchange(type, next);
        here = below;
        continue;
      }
    }
    if (here.item != nullptr) {
      const bool is_movable =
          is_sized(type) || (previous != nullptr && builtin_of(previous) == Builtin::Box &&
                             is_dispatchable(context_, *here.item));
      if (self_mode(*here.item) != Mode::Sink || is_movable) return Receiver{here, derefs};
    }
    if (!context_.modules.traits_with_member(name.symbol).empty()) {
      for (const bool is_exclusive : {false, true}) {
        const Member of_view = find(types_.view(type, is_exclusive));
        if (of_view.item != nullptr && self_mode(*of_view.item) == Mode::Sink) {
          return Receiver{of_view, derefs,
                          is_exclusive ? Receiver::Then::ViewExclusively : Receiver::Then::View};
        }
      }
    }
    if (type->is(TypeKind::Array)) {
      const Member of_slice = find(types_.slice(type->args[0]));
      return of_slice.item == nullptr ? std::nullopt
                                      : std::optional(Receiver{of_slice, derefs, Receiver::Then::Slice});
    }
    previous = type;
    type = next != nullptr ? next : deref_type(type, name.span);
    if (type == nullptr) break;
    here = next != nullptr ? below : find(type);
  }
  return std::nullopt;
}

Checker::Named Checker::instantiate_member(const Member& member, Ty self, const ast::Segment& segment) {
  const Item& item = *member.item;
  const Span span = segment.name.span;
  if (member.rival != nullptr) {
    error("ambiguous", span,
          concat("both `", item.parent->name, "` and `", member.rival->parent->name, "` give ", quoted(self),
                 " a `", item.name, "`"))
        .help(concat("name the trait: `", item.parent->name, "::", item.name, "(…)`"));
  }
  if (!Modules::is_visible(item.visibility, *item.module, *module_)) {
    Diagnostic& diagnostic =
        error("private", span, concat(describe(item), " `", item.name, "` is private to its file"));
    if (!item.is_library) diagnostic.label(item.span, "declared here").help("mark it `pub`");
  }
  if (item.parent->is<Trait>())
    return with_own_arguments(item, inference_.fresh_args(*item.parent, span, self), segment);
  const Args args = inference_.fresh_args(*item.parent, span);
  inference_.unify(types_.substitute(item.parent->as<Impl>().args[0], args), self);
  return with_own_arguments(item, args, segment);
}

Expr* Checker::check_method_call(const ast::MethodCallExpr& syntax, Ty hint) {
  const ast::Name name = syntax.method.name;
  Expr* written = check(*syntax.receiver, nullptr);
  Ty type = known(written->type, written->span);
  // A lent or `inout` parameter offers the methods that a view of it would.
  const Mode mode = param_mode(written);
  const size_t implied = mode == Mode::Sink ? 0 : 1;
  Ty start = mode == Mode::Sink ? type : types_.view(type, mode == Mode::Inout);
  std::optional<Receiver> found;
  if (!type->is(TypeKind::Error)) {
    Ty owner = written->is<DerefExpr>() ? settled(base_of(*written)->type) : nullptr;
    found = find_method(start, name, false, owner);
    if (!found) found = find_method(start, name, true, owner);
    if (!found && !known(deref_steps(type, name.span).back(), written->span)->is(TypeKind::Error))
      report_no_member(type, name, true);
  }
  if (!found) return abandon_call(givens(syntax.arguments), syntax.span);

  Expr* receiver = found->derefs < implied ? view_of(written, mode == Mode::Inout)
                                           : deref(written, found->derefs - implied);
  if (found->then == Receiver::Then::Slice) receiver = whole_slice(receiver);
  if (found->then == Receiver::Then::View || found->then == Receiver::Then::ViewExclusively) {
    receiver = view_of(receiver, found->then == Receiver::Then::ViewExclusively);
  }
  const Named method = instantiate_member(found->member, settled(receiver->type), syntax.method);
  const Mode taken = self_mode(*method.item);
  if (taken == Mode::Inout) make_mutable(receiver);
  if (taken == Mode::Sink && settled(receiver->type)->is(TypeKind::View))
    receiver = coerce(receiver, receiver->type);
  // `self: Rc<Self>` takes the owner of what was reached.
  Ty declared = context_.collector.signature(method.item->as<Function>()).params[0].type;
  if (declared != context_.collector.self_type(*method.item) && receiver->is<DerefExpr>())
    receiver = base_of(*receiver);
  Expr* call = call_named(method, givens(syntax.arguments, receiver), hint, syntax.span, true);
  return call->is<CallExpr>() && taken == Mode::Inout ? note_append(call->as<CallExpr>()) : call;
}

void Checker::note_miss(List<Ty> types, ast::Name name, bool follows_dot) {
  if (!context_.mentions.is_wanted) return;
  // A number of unknown type offers the members of the type that it would get by default.
  std::vector<Ty> known = inference_.resolve(types);
  if (const NumberSet numbers = inference_.numbers_of(known.back());
      numbers != 0 && known.back()->is(TypeKind::Variable))
    known.back() = types_.primitive((numbers & kIntegers) != 0 ? TypeKind::I64 : TypeKind::F64);
  context_.mentions.note({.span = name.span, .types = known, .follows_dot = follows_dot, .within = &owner_});
}

/// The type has an impl with the member, but a bound of that impl fails.
bool Checker::report_unmet_impl(Ty type, ast::Name name) {
  const List<const Trait*> traits = context_.modules.traits_with_member(name.symbol);
  if (!type->is(TypeKind::Adt) || traits.empty()) return false;
  for (const Trait* trait : traits) {
    const auto impls = context_.impls.candidates(trait, type, 0);
    if (llvm::none_of(impls, [&](const Impl* impl) { return impl->args[0]->owner == type->owner; })) continue;
    const Predicate goal{
        .trait = trait, .args = inference_.fresh_args(*trait, name.span, type), .span = name.span};
    if (solver_.evaluate(goal) != Answer::No || solver_.root_cause(goal).args[0] == inference_.resolve(type))
      continue;
    // An adapter's bounds were checked, and reported, when it was made.
    obligations_.settle();
    if (!obligations_.has_failed()) report_unmet(context_, inference_, solver_, goal);
    return true;
  }
  return false;
}

void Checker::report_no_member(Ty type, ast::Name name, bool is_method) {
  const auto steps = deref_steps(type, name.span);
  note_miss(steps, name, is_method);
  if (llvm::any_of(steps, [&](Ty step) { return inference_.resolve(step)->has(Type::HasError); })) return;
  Ty target =
      *llvm::find_if(steps, [&](Ty step) { return !step->is(TypeKind::View) || step == steps.back(); });
  if (report_unmet_impl(target, name)) return;
  const bool is_enum = target->is(TypeKind::Adt) && target->item<Adt>().is_enum;
  const std::string_view kind = is_method ? "method"
                                : is_enum ? "variant or function"
                                          : "function or constant";
  Diagnostic& diagnostic =
      error("unknown-name", name.span, concat(quoted(target), " has no ", kind, " `", name.symbol, "`"));

  Suggestion suggestion(name);
  for (Ty step : steps) {
    for (const Impl* impl : context_.impls.candidates(nullptr, step, inference_.numbers_of(step))) {
      for (const Item* member : context_.modules.members(*impl)) suggestion.consider(member->name);
    }
  }
  for (const Variant* variant : is_enum && !is_method ? target->item<Adt>().variants : List<const Variant*>())
    suggestion.consider(variant->name);
  suggestion.offer(diagnostic);

  auto advise = [&](std::string help) { diagnostic.help(std::move(help)).fixes.clear(); };
  const List<const Trait*> traits = context_.modules.traits_with_member(name.symbol);
  if (is_method && find_field(context_, target, name.symbol)) {
    advise(
        concat("`", name.symbol, "` is a field; to call what it holds, put the field access in parentheses"));
  } else if (is_method && find_inherent(target, name.symbol, false) != nullptr) {
    advise(concat("it takes no `self`: write `",
                  target->is(TypeKind::Adt) ? concat(target->item<Adt>().name) : to_string(target),
                  "::", name.symbol, "(…)`"));
  } else if (llvm::is_contained(traits, &context_.trait(Known::Iterator)) &&
             may_implement(target, context_.trait(Known::IntoIterator))) {
    advise("it is not an iterator itself: call `.iter()` or `.into_iter()` first");
  } else if (const std::string_view access = payload_access(target);
             is_method && !access.empty() && find_method(settled(target->args[0]), name, false)) {
    advise(concat("the value inside has one; reach it with ", access));
  } else if (name.symbol == "len" && may_implement(target, context_.trait(Known::Iterator))) {
    advise("this iterator does not know its length; `.count()` goes through it");
  } else if (!traits.empty() && target->is(TypeKind::Param)) {
    advise(concat("add the bound `", target->param().name, ": ", traits[0]->name, "`"));
  } else if (traits.size() == 1) {
    const bool is_derivable = target->is(TypeKind::Adt) && !target->item<Adt>().is_library &&
                              !derivable_trait(traits[0]->name).empty();
    advise(is_derivable ? concat("add `#[derive(", traits[0]->name, ")]` to `", target->item<Adt>().name, "`")
                        : concat("it belongs to the trait `", traits[0]->name,
                                 "`, which this type does not implement"));
  }
  for (Ty step : steps) {
    if (step->is(TypeKind::Adt) && step->item<Adt>().is_library)
      advise_on_left_out(diagnostic, step->item<Adt>().name, name.symbol);
  }
}

}  // namespace tenure::sema
