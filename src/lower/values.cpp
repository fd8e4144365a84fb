// Expressions as values, and assignment.

#include <array>

#include "core/access.h"
#include "lower/builder.h"
#include "sema/walk.h"

namespace tenure::lower {
namespace {

using namespace sema;

/// An array of at least this many literals is copied from read-only data.
constexpr size_t kMinConstantParts = 8;

Op op_of(Operator op) {
  static constexpr std::array kOps = {Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem,        Op::And, Op::Or,
                                      Op::Xor, Op::Shl, Op::Shr, Op::Eq,  Op::Ne,         Op::Lt,  Op::Le,
                                      Op::Gt,  Op::Ge,  Op::Neg, Op::Not, Op::WrappingAdd};
  static_assert(kOps.size() == index_of(Operator::WrappingAdd) + 1);
  return kOps[index_of(op)];
}

bool has_no_value(Ty type) { return type->is_unit() || type->is(TypeKind::Never); }

/// Whether it runs cleanups after it has stored its value.
bool has_scopes(const Expr& expr) { return expr.kind >= ExprKind::Block && expr.kind <= ExprKind::Loop; }

/// A parameter that may be an integer or a float, whose literals are spelled differently.
bool is_any_number(Ty type) {
  return type->is(TypeKind::Param) && (type->param().numbers & kIntegers) != 0 &&
         (type->param().numbers & kFloats) != 0;
}

}  // namespace

void Builder::lower(const Expr& expr, LocalId result) {
  if (!out_.is_reachable()) return;
  if (!has_no_value(expr.type)) {
    return result == LocalId::None ? discard(expr) : lower_kind(expr, result);
  }
  lower_kind(expr, LocalId::None);
  if (expr.type->is(TypeKind::Never)) {
    out_.end_block({.kind = core::ExitKind::Trap, .span = expr.span});
  } else if (result != LocalId::None) {
    emit(Op::Make, result, {}, expr.span);
  }
}

void Builder::lower_kind(const Expr& expr, LocalId result) {
  if (const std::optional<Operand> constant = constant_operand(expr)) {
    if (result != LocalId::None) emit(Op::Use, result, *constant, expr.span);
    return;
  }
  switch (expr.kind) {
    case ExprKind::Local:
    case ExprKind::Capture:
    case ExprKind::Global:
    case ExprKind::Field:
    case ExprKind::Deref:
    case ExprKind::Element:
    case ExprKind::Subslice: return read_place(expr, result);
    case ExprKind::Text: internal_error("a text literal is a constant");
    case ExprKind::Literal: {
      const Ty widest = types().primitive(TypeKind::I64);
      return emit(Op::Cast, result, literal(expr.as<LiteralExpr>().bits, widest, expr.span), expr.span);
    }
    case ExprKind::ConstParam: {
      const Ty param = expr.as<ConstParamExpr>().param;
      const CalleeUse use{
          .kind = CalleeUse::Kind::ConstParam, .subject = param, .result = expr.type, .span = expr.span};
      return emit(Op::Call, result, {}, expr.span, callee_slot(use));
    }
    case ExprKind::FnPointer: {
      const Callee& callee = expr.as<FnPointerExpr>().callee;
      const Ty args = types().tuple(callee.args);
      return emit(Op::FnPointer, result, {}, expr.span,
                  callee_slot({CalleeUse::Kind::Pointer, callee.item, args, {}, expr.type, expr.span}));
    }
    case ExprKind::View: return view(expr.as<ViewExpr>(), result);
    case ExprKind::Operator: return operate(expr.as<OperatorExpr>(), result);
    case ExprKind::Logical:
    case ExprKind::Matches: return truth(expr, result);
    case ExprKind::Cast: return cast(expr.as<CastExpr>(), result);
    case ExprKind::Assign: return assign(expr.as<AssignExpr>());
    case ExprKind::Call: return call(expr.as<CallExpr>(), result);
    case ExprKind::Make: return make(expr.as<MakeExpr>(), result);
    case ExprKind::Repeat:
      return emit(Op::Repeat, result, operand(*expr.as<RepeatExpr>().element), expr.span);
    case ExprKind::Closure: return make_closure(expr.as<ClosureExpr>(), result);
    case ExprKind::Block: return block(expr.as<BlockExpr>(), result);
    case ExprKind::If: return choose(expr.as<IfExpr>(), result);
    case ExprKind::Match: return match(expr.as<MatchExpr>(), result);
    case ExprKind::Loop: return loop(expr.as<LoopExpr>(), result);
    case ExprKind::Break: {
      const Breakable target = breakable(expr.as<BreakExpr>().target);
      return leave(expr, expr.as<BreakExpr>().value, target.result, *target.end);
    }
    case ExprKind::Continue: return scopes_.jump(*breakable(expr.as<ContinueExpr>().target).next, expr.span);
    case ExprKind::Return:
      return leave(expr, expr.as<ReturnExpr>().value,
                   tree_.result->is_unit() ? LocalId::None : LocalId::Result, exit_);
  }
}

/// Gives a new local with the value, which the caller must see to.
LocalId Builder::evaluate(const Expr& expr) {
  const LocalId local = temporary(expr.type, expr.span);
  if (!has_scopes(expr)) {
    lower(expr, local);
    return local;
  }
  scopes_.open();
  scopes_.guard(local);
  lower(expr, local);
  scopes_.close({});
  return local;
}

void Builder::discard(const Expr& expr) {
  if (has_no_value(expr.type)) return lower(expr, LocalId::None);
  if (expr.type->is_unsized()) return check_bounds(place(expr), expr);
  materialize(expr);
}

/// The operand of an instruction that comes after `later`. A place is left for that instruction to read if
/// nothing can tell. An operand that needs a drop meanwhile joins the innermost scope.
Operand Builder::operand(const Expr& expr, Effect later) {
  if (const std::optional<Path> held = take_held(expr)) return take(*held, expr.type, expr.span);
  if (const std::optional<Operand> constant = constant_operand(expr)) return *constant;
  LocalId local = LocalId::None;
  if (expr.is_place() && !is_fresh_const(expr) && !expr.type->is(TypeKind::Never)) {
    const Path path = place(expr, expr.type->is_unsized() ? later : Effect::None);
    const Operand named = take(path, expr.type, expr.span);
    const bool is_own_copy =
        named.kind == OperandKind::Copy && !path.is_indexed() && !path.has(StepKind::Target);
    const bool is_stable =
        later == Effect::Reads || (path.steps.empty() && !body_.locals[path.local].is_mutable);
    if (later == Effect::None || expr.type->is_unsized() || (is_own_copy && is_stable)) return named;
    local = temporary(expr.type, expr.span);
    emit(Op::Use, local, named, expr.span);
  } else {
    local = evaluate(expr);
  }
  if (out_.type_of(local).needs_drop) scopes_.add(scopes_.innermost(), local);
  return take(local, expr.type, expr.span);
}

Operand Builder::take(const Path& path, Ty type, Span span) {
  return out_.operand(core_type(type).is_copy ? OperandKind::Copy : OperandKind::Move, path, span);
}

std::optional<Operand> Builder::constant_operand(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Literal:
      if (is_any_number(expr.type) && expr.as<LiteralExpr>().bits != 0) return std::nullopt;
      return literal(expr.as<LiteralExpr>().bits, expr.type, expr.span);
    case ExprKind::Make:
      if (expr.as<MakeExpr>().parts.size() < kMinConstantParts) return std::nullopt;
      [[fallthrough]];
    case ExprKind::Global:
      if (!core_type(expr.type).is_copy) return std::nullopt;
      break;
    case ExprKind::Text:
    case ExprKind::View:
    case ExprKind::Cast: break;
    default: return std::nullopt;
  }
  const core::ConstantId id = services_.globals.constant(expr);
  if (id == core::ConstantId::None) return std::nullopt;
  const core::Constant& constant = services_.program.constants[id];
  if (constant.kind == core::Constant::Kind::Scalar) return literal(constant.bits, expr.type, expr.span);
  return out_.literal({.type = type_slot(expr.type), .constant = id}, expr.span);
}

/// Whether this is a `const`, or a field of one, that cannot be copied and so is made afresh.
bool Builder::is_fresh_const(const Expr& expr) {
  const Expr* root = &expr;
  while (root->is<FieldExpr>()) root = base_of(*root);
  return root->is<GlobalExpr>() && !root->as<GlobalExpr>().value->is_static && !core_type(expr.type).is_copy;
}

/// Whether this `const` is not even read in place: it has a destructor or a share, so uses could tell.
bool Builder::is_made_at_each_use(const Expr& expr) {
  return !expr.as<GlobalExpr>().value->is_static && core_type(expr.type).needs_drop &&
         !services_.sema.only_owns_memory(instantiated(expr.type), env_);
}

void Builder::read_place(const Expr& expr, LocalId result) {
  if (result == LocalId::None) return check_bounds(place(expr), expr);
  if (!is_fresh_const(expr)) return emit(Op::Use, result, take(place(expr), expr.type, expr.span), expr.span);
  if (const auto* field = expr.try_as<FieldExpr>()) {
    const Path part = Path(materialize(*field->base)).then(StepKind::Field, field->field);
    return emit(Op::Use, result, take(part, expr.type, expr.span), expr.span);
  }
  const CalleeUse use{
      .item = expr.as<GlobalExpr>().value, .subject = types().unit(), .result = expr.type, .span = expr.span};
  emit(Op::Call, result, {}, expr.span, callee_slot(use));
}

void Builder::view(const ViewExpr& expr, LocalId result) {
  const bool is_exclusive = expr.type->is_exclusive();
  const Path path = is_exclusive ? changed_place(*expr.place) : viewed_place(*expr.place);
  emit(expr.type->is(TypeKind::Raw) ? Op::RawOf : Op::View, result,
       out_.operand(is_exclusive ? OperandKind::Inout : OperandKind::Lent, path, expr.place->span),
       expr.span);
}

void Builder::operate(const OperatorExpr& expr, const Path& result) {
  llvm::SmallVector<Operand, 2> operands;
  operands.push_back(operand(*expr.left, expr.right == nullptr ? Effect::None : value_effect(*expr.right)));
  if (expr.right != nullptr) operands.push_back(operand(*expr.right));
  scopes_.emit(out_.instruction(op_of(expr.op), out_.place(result), operands, expr.span));
}

void Builder::cast(const CastExpr& expr, LocalId result) {
  const Expr& source = *expr.operand;
  TypeTable& types = services_.sema.types();
  switch (expr.cast) {
    case CastKind::Scalar: return emit(Op::Cast, result, operand(source), expr.span);
    case CastKind::Discriminant: {
      const LocalId number = temporary(types.primitive(TypeKind::I64), expr.span);
      emit(Op::Discriminant, number, out_.operand(OperandKind::Lent, place(source), source.span), expr.span);
      return emit(Op::Cast, result, out_.operand(OperandKind::Copy, number, source.span), expr.span);
    }
    case CastKind::Unsize: {
      const Operands operands = arguments(Argument{Mode::Sink, expr.operand});
      if (!out_.is_reachable() || !expr.type->args[0]->is(TypeKind::Dyn)) {
        return consume(Op::Unsize, result, operands, expr.span);
      }
      const Ty member = instantiated(source.type)->args[0];
      code_.conversions.push_back({member, expr.type->args[0], expr.span});
      return consume(Op::Unsize, result, operands, expr.span, index_of(type_slot(member_tag(types, member))));
    }
    case CastKind::Upcast: return upcast(expr, result);
    case CastKind::FnPointer:
      if (!source.is<ClosureExpr>()) discard(source);
      return emit(
          Op::FnPointer, result, {}, expr.span,
          callee_slot({CalleeUse::Kind::ClosurePointer, nullptr, source.type, {}, expr.type, expr.span}));
  }
}

/// A call that dispatches on the old dyn, and converts whichever member that holds.
void Builder::upcast(const CastExpr& expr, LocalId result) {
  const Ty from = instantiated(expr.operand->type);
  if (core_type(from).box_kind != core::BoxKind::Unique) return upcast_share(expr, result);
  const bool is_view = from->is(TypeKind::View);
  const Mode mode = !is_view ? Mode::Sink : expr.type->is_exclusive() ? Mode::Inout : Mode::Lent;
  const Path holder = is_view ? place(*expr.operand) : Path(materialize(*expr.operand));
  const uint32_t slot = callee_slot({.kind = CalleeUse::Kind::Upcast,
                                     .params = {{mode, from->args[0]}},
                                     .result = expr.type,
                                     .span = expr.span});
  emit(Op::Call, result, out_.operand(operand_kind(mode), holder.then(deref_step(from)), expr.span),
       expr.span, slot);
}

/// The content has to stay where it is. Converting a view of it gives the new dyn the members of the old.
void Builder::upcast_share(const CastExpr& expr, LocalId result) {
  const Ty view = types().view(instantiated(expr.type)->args[0]);
  const Path handle = materialize(*expr.operand);
  const uint32_t slot = callee_slot({.kind = CalleeUse::Kind::Upcast,
                                     .params = {{Mode::Lent, instantiated(expr.operand->type)->args[0]}},
                                     .result = view,
                                     .span = expr.span});
  emit(Op::Call, temporary(view, expr.span),
       out_.operand(OperandKind::Lent, handle.then(StepKind::Inner), expr.span), expr.span, slot);
  emit(Op::Unsize, result, out_.operand(OperandKind::Move, handle, expr.span), expr.span);
}

static bool is_behind_view(const Expr& place) {
  const Expr* base = base_of(place);
  return base != nullptr &&
         ((place.kind == ExprKind::Deref && base->type->is(TypeKind::View)) || is_behind_view(*base));
}

void Builder::assign(const AssignExpr& expr) {
  const Expr& target = *expr.place;
  // Reading a view on the way to the place may end one that the value is read through.
  const Effect finding =
      std::max(place_effect(target), is_behind_view(target) ? Effect::Reads : Effect::None);
  if (!expr.is_compound && finding == Effect::None && expr.value->is<OperatorExpr>()) {
    return operate(expr.value->as<OperatorExpr>(), place(target));
  }
  const bool needs_drop = core_type(target.type).needs_drop;
  scopes_.open();
  // The old value is dropped first, so the new one must have left its place by then.
  const Operand value = operand(*expr.value, needs_drop ? Effect::Writes : finding);
  const Path path = changed_place(target);
  if (needs_drop && out_.is_reachable()) return displace(path, expr, value);
  const PlaceId changed = out_.place(path);
  if (expr.is_compound) {
    const Operand old{OperandKind::Copy, index_of(changed), target.span};
    scopes_.emit(out_.instruction(op_of(expr.op), changed, {old, value}, expr.span));
  } else {
    scopes_.emit(out_.instruction(Op::Use, changed, value, expr.span));
  }
  scopes_.close_consumed();
}

/// Destroys the old value and stores the new, even if the destructor panics. Closes the scope that holds
/// `value`.
void Builder::displace(const Path& path, const AssignExpr& expr, Operand value) {
  const PlaceId target = out_.place(path);
  const Span span = expr.place->span;
  const core::Access access = core::access_of(services_.program, function_, target);
  if (!access.is_owned || access.inside_destructor != TypeId::None) {
    const LocalId old = temporary(expr.place->type, span);
    consume(Op::Replace, old, {{OperandKind::Inout, index_of(target), span}, value}, expr.span);
    return scopes_.destroy(old, expr.span);
  }
  scopes_.close_consumed();
  const core::Instruction store = out_.instruction(Op::Use, target, value, expr.span);
  core::Instruction drop =
      out_.instruction(Op::Drop, PlaceId::None, {{OperandKind::Move, index_of(target), span}}, expr.span,
                       scopes_.drop_index(path));
  if (services_.program.types[access.type].needs_glue) {
    drop.on_panic = out_.add_block();
    const BlockId resumed = out_.enter(drop.on_panic);
    out_.add(store);
    out_.go_to(scopes_.panic_block());
    out_.enter(resumed);
  }
  out_.add(drop);
  out_.add(store);
}

}  // namespace tenure::lower
