// What to say when a value is not of the type that is expected.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

Span after(Span span) { return {span.end, span.end}; }

bool is_library_type(Ty type, std::string_view name) {
  return type->is(TypeKind::Adt) && type->item<Adt>().is_library && type->item<Adt>().name == name;
}

}  // namespace

Expr* Checker::mismatch(Expr* expr, Ty expected) {
  Ty whole = expected = inference_.resolve(expected);
  if (inference_.resolve(expr->type)->has(Type::HasError) || expected->has(Type::HasError))
    return build_.error(expr->span);
  Expr* blamed = blame(expr, expected);
  Ty found = inference_.resolve(blamed->type);
  if (report_not_member(target_of(found), expected, blamed->span)) return build_.error(blamed->span);
  Diagnostic& diagnostic =
      error("type-mismatch", blamed->span, concat("expected ", quoted(expected), ", found ", quoted(found)));
  if (!advise_on_missing_value(diagnostic, *blamed, expected) &&
      !advise_on_view(diagnostic, *blamed, expected) && !advise_on_conversion(diagnostic, *blamed, expected))
    advise_on_wrapping(diagnostic, found, expected);
  inference_.unify(whole, types_.error());
  return build_.error(blamed->span);
}

/// A view that is assigned to a variable of its target's type was most likely meant to be a cursor.
Expr* Checker::refuse_assigned(const Expr& place, Expr* value) {
  Ty found = settled(value->type);
  Ty type = settled(place.type);
  const bool is_cursor = place.is<LocalExpr>() && type->is(TypeKind::Adt) && !type->item<Adt>().is_library &&
                         found->is(TypeKind::View) && try_reach(value, type, false) != nullptr;
  if (!is_cursor) return mismatch(value, type);
  const Local& local = *place.as<LocalExpr>().local;
  error("type-mismatch", value->span, concat("expected ", quoted(type), ", found ", quoted(found)))
      .label(local.span, concat("`", local.name, "` is the ", quoted(type), " itself"))
      .help(concat("a variable that moves from place to place starts as a view, as in `let mut at = ",
                   found->is_exclusive() ? "&mut " : "&", "self;`; or keep a `.clone()`"));
  return build_.error(value->span);
}

/// The part of `expr` that does not fit. `expected` becomes what is expected of that part.
Expr* Checker::blame(Expr* expr, Ty& expected) {
  if (const auto* block = expr->try_as<BlockExpr>())
    return block->result == nullptr || block->is_transparent ? expr : blame(block->result, expected);
  const auto* made = expr->try_as<MakeExpr>();
  Ty found = inference_.resolve(expr->type);
  if (made == nullptr || found->kind != expected->kind || found->owner != expected->owner ||
      found->args.size() != expected->args.size() || found->is(TypeKind::Array))
    return expr;
  for (const MakeExpr::Part& part : made->parts) {
    Ty wanted = found->is(TypeKind::Tuple)
                    ? expected->args[part.field]
                    : field_type({found->item<Adt>().variants[made->variant], expected->args}, part.field,
                                 expr->span);
    if (!inference_.can_unify(part.value->type, wanted))
      return blame(part.value, expected = inference_.resolve(wanted));
  }
  return expr;
}

/// Where a `dyn` is expected, the impl that is missing says more than the two types.
bool Checker::report_not_member(Ty target, Ty expected, Span span) {
  Ty content = expected->is(TypeKind::View) || is_pointer_like(expected) ? expected->args[0] : expected;
  if (!content->is(TypeKind::Dyn) || target->is(TypeKind::Dyn) ||
      is_pointer_like(expected) != is_pointer_like(target))
    return false;
  Ty member = is_pointer_like(target) ? target->args[0] : target;
  for (Predicate bound : bounds_of_dyn(context_, content, member, false)) {
    bound.span = span;
    if (solver_.evaluate(bound) != Answer::No) continue;
    report_unmet(context_, inference_, solver_, bound);
    return true;
  }
  return false;
}

bool Checker::advise_on_missing_value(Diagnostic& diagnostic, const Expr& blamed, Ty expected) {
  if (expected->is_unit()) {
    diagnostic.help("end it with `;`, or declare the function's result, as in `-> T`");
    return true;
  }
  if (!inference_.shallow(blamed.type)->is_unit()) return false;
  const auto* match = blamed.try_as<MatchExpr>();
  if (const auto* block = blamed.try_as<BlockExpr>()) {
    diagnostic.labels[0] = {{blamed.span.end - 1, blamed.span.end}, "the block ends here without a value"};
    const Stmt* last = block->statements.empty() ? nullptr : &block->statements.back();
    if (last != nullptr && last->kind == StmtKind::Expr && inference_.can_unify(last->expr->type, expected)) {
      diagnostic.help("remove the `;` after its last expression")
          .fix({last->span.end - 1, last->span.end}, "");
      return true;
    }
  } else if (blamed.is<IfExpr>() && blamed.as<IfExpr>().otherwise == nullptr) {
    diagnostic.here("this has no value when its condition is false")
        .help("add an `else`, or a value after it");
  } else if (blamed.is<LoopExpr>() || (match != nullptr && match->origin == MatchExpr::Origin::For)) {
    diagnostic.here("this loop may end without a value").help("add a value after it");
  } else if (blamed.is<AssignExpr>() && expected->is(TypeKind::Bool)) {
    diagnostic.help("`=` assigns; to compare, write `==`");
    return true;
  } else {
    return false;
  }
  if (context_.is_adt(expected, Known::Result) && expected->args[0]->is_unit())
    diagnostic.help("end with `Ok(())`");
  return true;
}

bool Checker::advise_on_view(Diagnostic& diagnostic, Expr& blamed, Ty expected) {
  Ty found = settled(blamed.type);
  auto is_expected = [&](Ty step) { return inference_.can_unify(step, expected); };
  if (found->is(TypeKind::View) && !expected->is(TypeKind::View) &&
      llvm::any_of(deref_steps(found, blamed.span), is_expected)) {
    diagnostic.help("this only views the value; `.clone()` makes one to keep");
    if (is_expected(target_of(found))) diagnostic.fix(after(blamed.span), ".clone()");
    return true;
  }
  if (!expected->is(TypeKind::View) || !expected->is_exclusive()) return false;
  if (inference_.can_unify(found, expected->args[0])) {
    diagnostic.help("write `&mut` before it to view it, or `*` before the view to assign to its target");
    return true;
  }
  if (!found->is(TypeKind::View) || found->is_exclusive()) return false;
  diagnostic.help("this view only allows reading; make it with `&mut`, `iter_mut()` or `get_mut()`");
  return true;
}

bool Checker::advise_on_conversion(Diagnostic& diagnostic, const Expr& blamed, Ty expected) {
  Ty found = target_of(blamed.type);
  const bool is_text = found->is(TypeKind::Str) || context_.is_adt(found, Known::String);
  const bool wants_string = context_.is_adt(expected, Known::String);
  const NumberSet wanted_numbers = inference_.numbers_of(expected);
  const bool is_number = inference_.numbers_of(found) != 0;
  if (wants_string && (is_text || is_scalar(found))) {
    diagnostic.help("make a `String` of it with `.to_string()`");
    if (!blamed.is<OperatorExpr>()) diagnostic.fix(after(blamed.span), ".to_string()");
  } else if (target_of(expected)->is(TypeKind::Str) && is_scalar(found)) {
    diagnostic.help("make text of it with an f-string or `.to_string()`");
  } else if (is_text && expected->is(TypeKind::Char)) {
    diagnostic.help("a `char` is written in single quotes; to append text, use `push_str`");
  } else if (is_text && target_of(expected) == types_.slice(types_.primitive(TypeKind::U8))) {
    diagnostic.help("`.as_bytes()` gives its bytes").fix(after(blamed.span), ".as_bytes()");
  } else if (is_text && wanted_numbers != 0) {
    diagnostic.help("read a number from it with `.parse()`");
  } else if (is_number && expected->is(TypeKind::Bool)) {
    diagnostic.help("compare it, as in `!= 0`");
  } else if (is_number && blamed.is<LiteralExpr>() && wanted_numbers != 0 &&
             (wanted_numbers & kIntegers) == 0) {
    diagnostic.help("write it with a point, as in `1.0`");
  } else if ((is_number || found->is(TypeKind::Char)) && expected->kind <= TypeKind::F64) {
    diagnostic.help(concat("convert it with `as ", to_string(expected), "`"));
  } else if (is_number && wanted_numbers != 0) {
    diagnostic.help("an integer and a float do not mix; convert one with `as`");
  } else if (is_library_type(expected, "Vec") && (found->is(TypeKind::Array) || found->is(TypeKind::Slice))) {
    diagnostic.help("make a `Vec` of it with `Vec::from(…)` or `.to_vec()`");
  } else if (expected->is(TypeKind::Adt) && found->is(TypeKind::Adt) &&
             may_implement(found, context_.trait(Known::Iterator)) &&
             may_implement(expected, context_.library_item("iter::FromIterator").as<Trait>())) {
    diagnostic.help("gather its items with `.collect()`");
  } else {
    return false;
  }
  return true;
}

void Checker::advise_on_wrapping(Diagnostic& diagnostic, Ty found, Ty expected) {
  auto wraps = [&](Ty outer, Ty inner) {
    return (context_.is_adt(outer, Known::Option) || context_.is_adt(outer, Known::Result)) &&
           inference_.can_unify(target_of(outer->args[0]), target_of(inner));
  };
  if (found->owner == expected->owner && found->is(TypeKind::Adt)) {
    if (!expected->args.empty() && wraps(found, expected->args[0]) &&
        inference_.shallow(found->args[0])->is(TypeKind::View))
      diagnostic.help("it holds only a view; `.cloned()` or `.copied()` gives a value to keep");
  } else if (wraps(expected, found)) {
    diagnostic.help(concat("wrap it in `", context_.is_adt(expected, Known::Option) ? "Some" : "Ok", "(…)`"));
  } else if (wraps(found, expected)) {
    diagnostic.help("get the value out with `?`, a `match` or `.unwrap()`");
  } else if (is_pointer_like(expected) &&
             (expected->args[0]->is(TypeKind::Dyn) || inference_.can_unify(expected->args[0], found))) {
    diagnostic.help(concat("wrap it in `", expected->item<Adt>().name, "::new(…)`"));
  } else if (builtin_of(found) == Builtin::Box && inference_.can_unify(found->args[0], expected)) {
    diagnostic.help("take it out of its box with `*`");
  } else if (found->is(TypeKind::Closure) && expected->is(TypeKind::Closure)) {
    diagnostic.help("each closure has a type of its own; use a function pointer or a `Box<dyn Fn…>`");
  } else if (found->is(TypeKind::Projection) && found->args[0]->is(TypeKind::Param)) {
    const Item& associated = found->item<Item>();
    diagnostic.help(concat("say so in the bound: `", associated.parent->name, "<", associated.name, " = ",
                           inference_.describe(expected), ">`"));
  }
}

}  // namespace tenure::sema
