// Values that are viewed where they are written, and yet last for ever: each becomes a global without a name.

#include "lower/builder.h"
#include "sema/walk.h"

namespace tenure::lower {
namespace {

using namespace sema;

/// Whether it does no more than a literal would, so that when it is evaluated cannot show.
bool is_inert(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Global: return !expr.as<GlobalExpr>().value->is_static;
    case ExprKind::View: return !expr.type->is_exclusive();
    case ExprKind::Deref: return !base_of(expr)->type->is(TypeKind::Raw);
    case ExprKind::Subslice:
      return expr.as<SubsliceExpr>().low == nullptr && expr.as<SubsliceExpr>().high == nullptr;
    case ExprKind::Field:
    case ExprKind::Literal:
    case ExprKind::Text:
    case ExprKind::Operator:
    case ExprKind::Cast:
    case ExprKind::Make:
    case ExprKind::Closure:
    case ExprKind::FnPointer: return true;
    default: return false;
  }
}

bool is_associated_const(const Expr& expr) {
  return expr.is<CallExpr>() && expr.as<CallExpr>().callee.item->is<Value>();
}

}  // namespace

/// Like `place`, for one that is about to be viewed for reading.
Path Builder::viewed_place(const Expr& expr) {
  const Expr* root = &expr;
  while (base_of(*root) != nullptr) root = base_of(*root);
  if (root->is_place() || root->type->is(TypeKind::View) || held_.contains(root)) return place(expr);
  if (is_associated_const(*root) && core_type(root->type).is_copy) {
    const Path lasting = view_associated_const(root->as<CallExpr>());
    held_[root] = lasting;
  } else if (is_promoted(*root)) {
    const Path lasting = view_global(services_.globals.promote(*root, source_), *root);
    held_[root] = lasting;
  }
  return place(expr);
}

bool Builder::is_promoted(const Expr& value) {
  if (env_ != nullptr) return false;
  // An initialiser has no end at which a temporary that its value views could be destroyed.
  const bool must_last = extension_ == &initializer_ && initializer_.extended.contains(&value);
  if (!must_last && core_type(value.type).needs_drop) return false;
  bool stands_alone = true;
  // Only a share can change, and a share has something to drop.
  bool may_hold_share = false;
  walk(value, [&](const Expr& part) {
    stands_alone &= must_last
                        ? !part.is<LocalExpr>() || part.as<LocalExpr>().local->span.begin >= value.span.begin
                        : is_inert(part);
    stands_alone &= !part.is<BreakExpr>() && !part.is<ContinueExpr>();
    may_hold_share |=
        stands_alone && (!is_inert(part) || (!part.type->is_unsized() && core_type(part.type).needs_drop));
  });
  if (!stands_alone || !may_hold_share) return stands_alone;
  const auto& sync = services_.sema.library_item("marker::Sync").as<Trait>();
  return services_.sema.implements(instantiated(value.type), sync, env_);
}

/// In the initialiser of a global, finds the temporaries that its value views.
void Builder::extend_initializer() {
  const bool is_initializer =
      closure_ == nullptr ? source_.owner->is<Value>() : services_.globals.is_promoted(*closure_);
  if (!is_initializer || env_ != nullptr) return;
  initializer_.scope = scopes_.innermost();
  find_extended(*tree_.expr, initializer_.extended);
  extension_ = &initializer_;
}

Path Builder::view_global(core::GlobalId global, const Expr& expr) {
  const LocalId view = temporary(types().view(expr.type), expr.span);
  emit(Op::ViewGlobal, view, {}, expr.span, index_of(global));
  return Path(view).then(StepKind::Target);
}

/// Which global that is depends on the instance, so a callee gives the view.
Path Builder::view_associated_const(const CallExpr& expr) {
  const Ty type = types().view(expr.type);
  const LocalId view = temporary(type, expr.span);
  const CalleeUse use{
      CalleeUse::Kind::ConstView, expr.callee.item, types().tuple(expr.callee.args), {}, type, expr.span};
  scopes_.emit_infallible(out_.instruction(Op::Call, out_.place(view), {}, expr.span, callee_slot(use)));
  return Path(view).then(StepKind::Target);
}

}  // namespace tenure::lower
