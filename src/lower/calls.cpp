// Lists of operands, and the calls and aggregates that take them.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "lower/builder.h"
#include "lower/intrinsics.h"
#include "lower/shares.h"

namespace tenure::lower {
namespace {

using namespace sema;

/// The name of the library's trait that `item` is a method of, or of an impl of; else empty.
llvm::StringRef library_trait(const Item& item) {
  const Item* trait = item.parent;
  if (trait != nullptr && trait->is<Impl>()) trait = trait->as<Impl>().trait;
  return trait != nullptr && trait->is<Trait>() && trait->is_library ? trait->name.text() : "";
}

bool is_operator(const Item& item) {
  static constexpr llvm::StringRef kTraits[] = {"Add",   "Sub",    "Mul", "Div", "Rem",       "BitAnd",
                                                "BitOr", "BitXor", "Shl", "Shr", "PartialEq", "PartialOrd"};
  return llvm::is_contained(kTraits, library_trait(item));
}

bool is_intrinsic(const Item& item) {
  return item.is<Function>() && item.as<Function>().source == Function::Source::Intrinsic;
}

}  // namespace

/// Evaluates arguments left to right, into a new scope that `consume` closes. With `copies_lent`, one that is
/// Copy is lent as it was in its turn. `last` is the effect of whatever comes between these and their
/// instruction.
Builder::Operands Builder::arguments(List<Argument> list, bool copies_lent, Effect last) {
  auto is_found_late = [](const Argument& argument) {
    return argument.mode == Mode::Inout && is_found_by_code(*argument.expr);
  };
  llvm::SmallVector<Effect, 4> later(list.size());
  Effect rest = llvm::any_of(list, is_found_late) ? Effect::Writes : last;
  for (size_t i = list.size(); i-- > 0;) {
    later[i] = rest;
    if (i == 0 || rest == Effect::Writes) continue;
    // A move that is left to the instruction itself does nothing before it.
    const Expr& expr = *list[i].expr;
    const bool is_named = list[i].mode != Mode::Sink || (rest == Effect::None && !is_fresh_const(expr));
    rest = std::max(rest, is_named ? place_effect(expr) : value_effect(expr));
  }

  scopes_.open();
  Operands operands(list.size());
  for (const auto [i, argument] : llvm::enumerate(list)) {
    const Expr& expr = *argument.expr;
    if (argument.mode == Mode::Sink) {
      operands[i] = operand(expr, later[i]);
    } else if (argument.mode == Mode::Lent) {
      operands[i] = lend(expr, later[i], copies_lent);
    } else if (is_found_late(argument)) {
      evaluate_indices(expr);
    } else {
      operands[i] = out_.operand(OperandKind::Inout, place(expr, later[i]), expr.span);
    }
  }
  for (const auto [i, argument] : llvm::enumerate(list)) {
    if (is_found_late(argument))
      operands[i] = out_.operand(OperandKind::Inout, place(*argument.expr), argument.expr->span);
  }
  return operands;
}

Operand Builder::lend(const Expr& expr, Effect later, bool copies) {
  const bool is_copied = copies && later == Effect::Writes && core_type(expr.type).is_copy;
  Path path = is_copied ? Path(materialize(expr)) : place(expr);
  // An element is found in its turn, so it takes a view to keep it.
  if (later != Effect::None && path.is_indexed()) {
    const LocalId view = temporary(types().view(expr.type), expr.span);
    emit(Op::View, view, out_.operand(OperandKind::Lent, path, expr.span), expr.span);
    path = Path(view).then(StepKind::Target);
  }
  return out_.operand(OperandKind::Lent, path, expr.span);
}

void Builder::consume(Op op, LocalId result, List<Operand> operands, Span span, uint32_t index) {
  scopes_.emit_consuming(out_.instruction(op, result_place(result), operands, span, index));
}

void Builder::make(const MakeExpr& expr, LocalId result) {
  if (result == LocalId::None) return;
  llvm::SmallVector<Argument, 4> parts;
  for (const MakeExpr::Part& part : expr.parts) parts.push_back({Mode::Sink, part.value});
  // The instruction reads its operands in the order of the fields, which may not be the order written.
  const bool is_in_order = llvm::is_sorted(expr.parts, [](auto& a, auto& b) { return a.field < b.field; });
  const Operands written = arguments(parts, false, is_in_order ? Effect::None : Effect::Writes);
  Operands fields(written.size());
  for (const auto [part, value] : llvm::zip_equal(expr.parts, written)) fields[part.field] = value;
  consume(Op::Make, result, fields, expr.span, expr.variant);
}

void Builder::make_closure(const ClosureExpr& expr, LocalId result) {
  llvm::SmallVector<Argument, 4> captures;
  for (const Closure::Capture& capture : expr.closure->captures)
    captures.push_back({Mode::Sink, capture.value});
  consume(Op::Make, result, arguments(captures), expr.span);
}

void Builder::call(const CallExpr& expr, LocalId result) {
  const Item& item = *expr.callee.item;
  llvm::SmallVector<Argument, 4> list(expr.arguments);
  // A function pointer is dispatched on by value.
  if (!list.empty() && list[0].expr->type->is(TypeKind::FnPointer) && library_trait(item).starts_with("Fn")) {
    list[0].mode = Mode::Sink;
  }
  Operands operands;
  if (expr.is_assignment) {
    const bool copies = list[1].mode == Mode::Lent && core_type(list[1].expr->type).is_copy;
    operands = arguments({list[1], list[0]}, copies, copies ? Effect::Writes : Effect::None);
    std::swap(operands[0], operands[1]);
  } else {
    operands = arguments(list, list.size() == 2 && is_operator(item));
  }
  if (!out_.is_reachable()) return scopes_.close_consumed();
  if (is_intrinsic(item) && !is_crossing_intrinsic(item) && !describes_type(item))
    return call_intrinsic(expr, operands, result);

  CalleeUse use{
      .item = &item, .subject = types().tuple(expr.callee.args), .result = expr.type, .span = expr.span};
  for (const Argument& argument : list) use.params.push_back({argument.mode, argument.expr->type});
  if (expr.type->is(TypeKind::Never)) result = temporary(expr.type, expr.span);
  consume(Op::Call, result, operands, expr.span, callee_slot(std::move(use)));
}

void Builder::call_intrinsic(const CallExpr& expr, List<Operand> operands, LocalId result) {
  const std::string_view name = intrinsic_name(*expr.callee.item);
  if (name == "raise") {
    scopes_.close_consumed();
    return out_.go_to(scopes_.panic_block());
  }
  if (name == "call_main") {
    const CalleeUse use{.kind = CalleeUse::Kind::Main, .result = expr.type, .span = expr.span};
    return consume(Op::Call, result, {}, expr.span, callee_slot(use));
  }
  if (name == "spawn") {
    const Ty job = expr.arguments[0].expr->type;
    const CalleeUse use{.item = &services_.sema.library_item("thread::run"),
                        .subject = types().tuple(expr.callee.args),
                        .params = {{Mode::Sink, job}},
                        .result = types().with_args(job, expr.type->args[0]),
                        .span = expr.span};
    return consume(Op::Spawn, result, operands, expr.span, callee_slot(use));
  }
  // An op that gives a value of its type argument gives one even where that is unit.
  const Ty declared = services_.sema.signature(expr.callee.item->as<Function>()).result;
  if (result == LocalId::None && !declared->is_unit()) result = temporary(expr.type, expr.span);
  scopes_.emit_consuming(intrinsic_instruction(out_, *expr.callee.item, result_place(result), operands,
                                               expr.span, [&] { return type_slot(expr.callee.args[0]); }));
}

}  // namespace tenure::lower
