// What is left to do at the end of a body, when all types are known.

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>

#include "base/text.h"
#include "sema/check/captures.h"
#include "sema/check/checker.h"
#include "sema/check/exhaustiveness.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

/// False if the digits are too large for the type.
bool parse_float(LiteralExpr& literal, bool is_negated) {
  const std::string digits(literal.digits);
  const double value = literal.type->is(TypeKind::F32) ? std::strtof(digits.c_str(), nullptr)
                                                       : std::strtod(digits.c_str(), nullptr);
  literal.bits = std::bit_cast<uint64_t>(is_negated ? -value : value);
  return std::isfinite(value);
}

bool fits(const LiteralExpr& literal, bool is_negated) {
  if (!literal.type->is_integer()) return true;
  const ScalarRange all = range_of(literal.type);
  return is_negated ? literal.type->is_signed() && -literal.bits <= -all.low : literal.bits <= all.high;
}

}  // namespace

bool Checker::finish() {
  auto is_sound = [&] { return context_.diagnostics.error_count() == error_count_; };
  apply_defaults();
  Ty unresolved = build_.resolve_types(inference_);
  if (unresolved != nullptr && !unresolved->has(Type::HasError) && is_sound())
    report_unknown_type(unresolved);
  if (unresolved != nullptr && !context_.diagnostics.has_errors())
    internal_error(concat("`", owner_.name, "` has an error that was not reported"));
  // The checks below count on every type being the one that was expected.
  if (unresolved != nullptr || !is_sound()) return false;

  for (const Expr* event : closure_events_) {
    if (const auto* made = event->try_as<ClosureExpr>())
      made->closure->code.result = inference_.resolve(made->closure->code.result);
  }
  check_values();
  for (const std::function<void()>& final_check : final_checks_) final_check();
  if (!is_sound()) return false;
  texts_.expand();
  analyse_closures();
  obligations_.retry_all();
  if (const Predicate* open = obligations_.first_open(); open != nullptr && is_sound()) {
    error("cannot-infer", open->span,
          concat("cannot tell which impl of `", open->trait->name, "` is meant here"))
        .help("write the types");
  }
  return is_sound();
}

void Checker::apply_defaults() {
  obligations_.settle();
  resume_deferred(true);
  for (uint32_t index = 0; index < inference_.variables().size(); ++index) {
    const Inference::Variable variable = inference_.variables()[index];
    if (variable.value != nullptr || variable.numbers == 0) continue;
    auto allows = [&](TypeKind kind) { return (variable.numbers >> index_of(kind) & 1) != 0; };
    const auto first = static_cast<TypeKind>(std::countr_zero(variable.numbers));
    const TypeKind kind = allows(TypeKind::I64)   ? TypeKind::I64
                          : allows(TypeKind::U64) ? TypeKind::U64
                          : allows(TypeKind::F64) ? TypeKind::F64
                                                  : first;
    inference_.unify(types_.get(TypeKind::Variable, {}, index), types_.primitive(kind));
    obligations_.settle();
  }
  for (const auto& [variable, type] : inference_.preferences()) {
    if (inference_.is_unknown(inference_.shallow(variable))) inference_.unify(variable, type);
    obligations_.settle();
  }
}

void Checker::report_unknown_type(Ty type) {
  const auto local = llvm::find_if(build_.locals(), [](const Local* each) {
    return !each->name.empty() && each->type->has(Type::HasVariable);
  });
  if (local != build_.locals().end()) {
    error("cannot-infer", (*local)->span, concat("cannot infer the type of `", (*local)->name, "`"))
        .here((*local)->type->is(TypeKind::Variable)
                  ? ""
                  : concat("all that is known is ", quoted((*local)->type)))
        .help(concat("write it: `", (*local)->name, ": …`"));
    return;
  }
  while (!type->is(TypeKind::Variable))
    type = *llvm::find_if(type->args, [](Ty part) { return part->has(Type::HasVariable); });
  const Span origin = inference_.variables()[type->value].origin;
  error("cannot-infer", origin.is_known() ? origin : owner_.span, "cannot infer a type here")
      .help("name it, as in `parse::<i64>()` or `let items: Vec<i64> = …`");
}

void Checker::check_values() {
  for (const auto& [literal, is_negated] : numbers_) {
    if (literal->digits.empty() ? fits(*literal, is_negated) : parse_float(*literal, is_negated)) continue;
    error("literal-out-of-range", literal->span,
          concat("this number does not fit in ", quoted(literal->type)))
        .help(literal->type->is(TypeKind::I64) && !is_negated
                  ? "give it a wider type with a suffix, such as `u64`"
                  : "");
  }
  for (const Local* local : build_.locals()) {
    if (local->mode != Mode::Sink || is_sized(local->type) || (local->is_param && owner_.is_library))
      continue;
    error("unsized", local->span,
          concat("the size of ", quoted(local->type), " is not known, so it cannot be held by value"))
        .help("lend it, or hold a view or a `Box` of it");
  }
}

void Checker::analyse_closures() {
  llvm::SmallVector<Closure*, 4> closures;
  for (Expr* event : closure_events_) {
    if (auto* made = event->try_as<ClosureExpr>()) {
      find_captures(context_, build_, env_, *made);
      closures.push_back(made->closure);
      continue;
    }
    // How a closure is called depends on what it does with its captures.
    auto& call = event->as<CallExpr>();
    Argument& callee = call.arguments[0];
    callee.mode = callee.expr->type->closure().self_mode;
    call.callee.item = context_.trait(known_after(Known::Fn, callee.mode)).members.back();
    if (callee.mode == Mode::Inout) make_mutable(callee.expr);
  }
  for (const auto& [closure, span] : pointed_closures_) {
    if (closure->captures.empty()) continue;
    error("type-mismatch", span,
          concat("this closure captures `", closure->captures[0].name, "`, so it is no function pointer"))
        .help("use `impl Fn…` or `Box<dyn Fn…>`");
  }
  body_->closures = context_.arena.copy(closures);
}

}  // namespace tenure::sema
