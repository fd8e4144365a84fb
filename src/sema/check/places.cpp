// Places: dereferencing, fields, indexing, views and assignment.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

/// A user's `Deref` may lead round in a circle.
constexpr size_t kMostDerefs = 32;

bool is_sequence(Ty type) { return type->is(TypeKind::Slice) || type->is(TypeKind::Array); }

}  // namespace

Ty Checker::deref_type(Ty type, Span span) {
  if (Ty content = context_.collector.content_of(type)) return settled(content);
  if (const std::optional<uint32_t> field = Collector::derefs_field(type)) {
    return deref_type(settled(field_type({type->item<Adt>().variants[0], type->args}, *field, span)), span);
  }
  if (type->kind < TypeKind::Adt || type->is(TypeKind::Variable)) return nullptr;
  const Trait& trait = context_.trait(Known::Deref);
  if (!may_implement(type, trait)) return nullptr;
  return settled(
      normalize(types_.of_item(TypeKind::Projection, *trait.member(Symbol("Target")), type), span));
}

llvm::SmallVector<Ty, 4> Checker::deref_steps(Ty type, Span span) {
  llvm::SmallVector<Ty, 4> steps;
  for (type = settled(type); type != nullptr && steps.size() < kMostDerefs; type = deref_type(type, span))
    steps.push_back(type);
  return steps;
}

Ty Checker::target_of(Ty type) {
  for (type = inference_.shallow(type); type->is(TypeKind::View);) type = inference_.shallow(type->args[0]);
  return type;
}

Expr* Checker::deref(Expr* base, size_t times) {
  for (; times > 0; --times) {
    Ty type = settled(base->type);
    if (Ty content = context_.collector.content_of(type)) {
      base = build_.deref(base, content);
    } else if (const std::optional<uint32_t> field = Collector::derefs_field(type)) {
      base = deref(build_.field(base, *field,
                                field_type({type->item<Adt>().variants[0], type->args}, *field, base->span),
                                base->span));
    } else {
      base = deref(call_trait(context_.trait(Known::Deref), "deref", base, base->span));
      base->as<DerefExpr>().is_overloaded = true;
    }
  }
  return base;
}

Expr* Checker::peel_views(Expr* expr) {
  // Nothing is gained by making a view only to read through it.
  if (auto* view = expr->try_as<ViewExpr>(); view != nullptr && view->type->is(TypeKind::View))
    expr = view->place;
  while (settled(expr->type)->is(TypeKind::View)) expr = deref(expr);
  return expr;
}

Expr* Checker::whole_slice(Expr* array) {
  auto* node = build_.make<SubsliceExpr>(types_.slice(inference_.shallow(array->type)->args[0]), array->span);
  node->base = array;
  return node;
}

Expr* Checker::view_of(Expr* place, bool is_exclusive) {
  if (is_exclusive) make_mutable(place);
  // As a view of the array itself, `&[1, 2]` can last for ever.
  if (const auto* all = place->try_as<SubsliceExpr>();
      all != nullptr && all->low == nullptr && all->high == nullptr && all->base->is<MakeExpr>()) {
    return build_.cast(CastKind::Unsize, build_.view(all->base, is_exclusive),
                       types_.view(place->type, is_exclusive));
  }
  return build_.view(place, is_exclusive);
}

/// A user's `deref` and `index` are chosen before it is known that the place is changed. Whether it may be is
/// checked on Core.
void Checker::make_mutable(Expr* place) {
  for (; place != nullptr; place = base_of(*place)) {
    auto* step = place->try_as<DerefExpr>();
    if (step == nullptr) continue;
    Ty base = inference_.shallow(step->base->type);
    if (!step->is_overloaded) {
      if (base->is(TypeKind::Raw) || (base->is(TypeKind::View) && !base->is_exclusive())) return;
      continue;
    }
    auto& call = step->base->as<CallExpr>();
    if (call.arguments[0].mode == Mode::Inout) return;
    const Trait& trait = context_.trait(call.arguments.size() == 1 ? Known::DerefMut : Known::IndexMut);
    if (solver_.evaluate({&trait, call.callee.args}) == Answer::No) {
      Ty owner = inference_.shallow(call.callee.args[0]);
      const bool is_map = owner->is(TypeKind::Adt) && owner->item<Adt>().name.text().ends_with("Map");
      error("not-mutable", place->span,
            concat("this cannot be changed, since ", quoted(owner), " does not implement `", trait.name, "`"))
          .help(is_map ? "use `insert`, `get_mut` or `entry`" : "");
      return;
    }
    require(trait, call.callee.args, place->span);
    call.callee.item = trait.members.back();
    call.arguments[0].mode = Mode::Inout;
    call.type = types_.view(step->type, true);
    return make_mutable(call.arguments[0].expr);
  }
}

bool Checker::is_owned(const Expr* place) {
  for (; base_of(*place) != nullptr; place = base_of(*place)) {
    const bool is_box =
        place->is<DerefExpr>() && builtin_of(inference_.shallow(base_of(*place)->type)) == Builtin::Box;
    if (!place->is<FieldExpr>() && !is_box) return false;
  }
  return place->is<GlobalExpr>() ? !place->as<GlobalExpr>().value->is_static
                                 : param_mode(place) == Mode::Sink;
}

bool Checker::is_writable(const Expr* place) {
  for (; base_of(*place) != nullptr; place = base_of(*place)) {
    Ty base = inference_.shallow(base_of(*place)->type);
    if (!place->is<DerefExpr>()) continue;
    if (base->is(TypeKind::Raw)) return base->is_exclusive();
    if ((base->is(TypeKind::View) && !base->is_exclusive()) || builtin_of(base) >= Builtin::Rc) return false;
  }
  return !place->is<GlobalExpr>() && param_mode(place) != Mode::Lent;
}

Mode Checker::param_mode(const Expr* expr) {
  return expr->is<LocalExpr>() ? expr->as<LocalExpr>().local->mode : Mode::Sink;
}

Expr* Checker::check_view(const ast::ViewExpr& syntax, Ty hint) {
  if (hint != nullptr && (hint->is(TypeKind::View) || hint->is(TypeKind::Raw))) hint = hint->args[0];
  Expr* view = view_of(check(*syntax.operand, hint), syntax.is_exclusive);
  view->span = syntax.span;
  if (syntax.is_raw && view->is<ViewExpr>())
    view->type = types_.get(TypeKind::Raw, view->type->args, view->type->value);
  return view;
}

void Checker::report_starred_param(const Local& param, std::string_view what, Span span) {
  error("rust-habit", span, concat("`", param.name, "` is the ", what, " itself, not a view of one"))
      .help(concat("write `", param.name, "` without the `*`"))
      .fix({span.begin, span.begin + 1}, "");
}

Expr* Checker::check_deref(const ast::UnaryExpr& syntax) {
  Expr* operand = check(*syntax.operand, nullptr);
  // Nothing has said that such a parameter is a view, so the `*` is out of habit.
  const bool is_bare = param_mode(operand) == Mode::Inout && inference_.is_unknown(settled(operand->type));
  Ty type = is_bare ? operand->type : known(operand->type, operand->span);
  Expr* place = nullptr;
  if (type->is(TypeKind::Raw)) {
    require_unsafe(syntax.span, "following a raw pointer");
    place = build_.deref(operand, type->args[0]);
  } else if (deref_type(type, syntax.span) != nullptr) {
    place = deref(operand);
  }
  if (place != nullptr) {
    place->span = syntax.span;
    return place;
  }
  const Local* local = operand->is<LocalExpr>() ? operand->as<LocalExpr>().local : nullptr;
  if (type->is(TypeKind::Error) || copied_bindings_.contains(local)) return operand;
  const Span star{syntax.span.begin, syntax.span.begin + 1};
  if (local != nullptr && local->is_param) {
    report_starred_param(*local, is_bare ? "value" : quoted(type), syntax.span);
  } else if (const auto* step = operand->try_as<DerefExpr>();
             step != nullptr && step->base->is<LocalExpr>() && step->base->as<LocalExpr>().local->is_param) {
    error("rust-habit", syntax.span,
          concat("`", step->base->as<LocalExpr>().local->name, "` is the ", quoted(step->base->type),
                 " itself, not a view of one"))
        .help("write one `*` fewer")
        .fix(star, "");
  } else {
    error("type-mismatch", syntax.span,
          concat(quoted(type), " is not a view or a box, so `*` does not apply"))
        .help("remove the `*`")
        .fix(star, "");
  }
  return operand;
}

Expr* Checker::check_field(const ast::FieldExpr& syntax) {
  Expr* base = check(*syntax.base, nullptr);
  const ast::Name name = syntax.field;
  const Variant* nearest = nullptr;
  Ty type = known(base->type, base->span);
  for (size_t derefs = 0; type != nullptr && derefs < kMostDerefs;
       ++derefs, type = deref_type(type, syntax.span)) {
    type = known(type, base->span);
    if (type->is(TypeKind::Error)) return build_.error(syntax.span);
    const bool is_struct =
        type->is(TypeKind::Adt) && !type->item<Adt>().is_enum && builtin_of(type) == Builtin::None;
    const Variant* variant = is_struct ? type->item<Adt>().variants[0] : nullptr;
    const std::optional<FieldInfo> field = find_field(context_, type, name.symbol);
    if (field && (variant == nullptr || is_visible(*variant, *field->decl))) {
      if (variant != nullptr) context_.mentions.note(name.span, field->decl, field->type);
      return build_.field(deref(base, derefs), field->index, normalize(field->type, syntax.span),
                          syntax.span);
    }
    if (variant != nullptr && (field || !variant->is_library)) nearest = variant;
  }
  note_miss(deref_steps(settled(base->type), name.span), name, true);
  if (find_method(settled(base->type), name, false) &&
      (nearest == nullptr || !find_field(context_, context_.collector.self_type(*nearest), name.symbol))) {
    error("unknown-name", name.span, concat("`", name.symbol, "` is a method, not a field"))
        .help("call it")
        .fix({name.span.end, name.span.end}, "()");
  } else if (nearest != nullptr) {
    expect_field(*nearest, name);
  } else {
    Ty target = target_of(base->type);
    const bool is_wrapped = context_.is_adt(target, Known::Option) || context_.is_adt(target, Known::Result);
    const bool is_enum = target->is(TypeKind::Adt) && target->item<Adt>().is_enum;
    error("unknown-name", name.span, concat(quoted(base->type), " has no field `", name.symbol, "`"))
        .help(is_wrapped ? "get the value out first, with `?`, a `match` or `.unwrap()`"
              : is_enum  ? "the fields of an enum's variant are reached with `match` or `if let`"
                         : "");
  }
  return build_.error(syntax.span);
}

Expr* Checker::check_index(const ast::IndexExpr& syntax) {
  Expr* base = check(*syntax.base, nullptr);
  const Trait& trait = context_.trait(Known::Index);
  const auto steps = deref_steps(known(base->type, base->span), syntax.span);
  const auto* step = llvm::find_if(steps, [&](Ty type) {
    return context_.collector.content_of(type) == nullptr &&
           (is_sequence(type) || type->is(TypeKind::Variable) || may_implement(type, trait));
  });
  if (step == steps.end() || known(*step, base->span)->is(TypeKind::Error) ||
      (*step)->is(TypeKind::Variable)) {
    if (!inference_.resolve(base->type)->has(Type::HasError))
      error("missing-impl", base->span, concat(quoted(base->type), " cannot be indexed"));
    check(*syntax.index, nullptr);
    return build_.error(syntax.span);
  }
  Expr* const written = base;
  base = deref(written, step - steps.begin());
  Given index{.syntax = syntax.index};
  if (is_sequence(*step)) {
    if (const auto* range = syntax.index->try_as<ast::RangeExpr>())
      return check_subslice(base, *range, syntax.span);
    index.checked = peel_views(check(*syntax.index, types_.usize()));
    if (!settled(index.checked->type)->is(TypeKind::Adt)) {
      auto* node = build_.make<ElementExpr>((*step)->args[0], syntax.span);
      node->base = base;
      node->index = coerce(index.checked, types_.usize());
      return node;
    }
    if ((*step)->is(TypeKind::Array)) base = whole_slice(base);
    // A user's index type may be meant for the `Vec` or the array, and not for its slice.
    auto takes_index = [&](Ty type) {
      return solver_.evaluate({&trait, types_.tuple({type, index.checked->type})->args}) != Answer::No;
    };
    if (!takes_index(base->type)) {
      step = llvm::find_if(steps, takes_index);
      if (step != steps.end()) base = deref(written, step - steps.begin());
    }
  } else if ((*step)->is(TypeKind::Str) && !syntax.index->is<ast::RangeExpr>()) {
    index.checked = peel_views(check(*syntax.index, nullptr));
    if (inference_.numbers_of(settled(index.checked->type)) != 0) {
      error("type-mismatch", syntax.index->span, "text is indexed by a range of bytes, not by one number")
          .help("use `.as_bytes()[i]` for a byte, or `.chars().nth(i)` for a character");
      return build_.error(syntax.span);
    }
  }
  const Named method{trait.member(Symbol("index")), inference_.fresh_args(trait, syntax.span, base->type)};
  Expr* call = call_named(method, {{.checked = base}, index}, nullptr, syntax.span, true);
  if (!call->is<CallExpr>()) return call;
  Expr* place = deref(call);
  place->as<DerefExpr>().is_overloaded = true;
  return place;
}

Expr* Checker::check_subslice(Expr* base, const ast::RangeExpr& range, Span span) {
  auto& node = whole_slice(base)->as<SubsliceExpr>();
  Ty index = types_.usize();
  node.span = span;
  if (range.low != nullptr) node.low = check_as(*range.low, index);
  if (range.high != nullptr) node.high = check_as(*range.high, index);
  if (range.is_inclusive)
    node.high =
        build_.operate(Operator::Add, node.high, build_.literal(1, index, range.span), index, range.span);
  return &node;
}

Expr* Checker::check_assigned_place(Syntax& syntax) {
  Expr* place = check(syntax, nullptr);
  // `*text = …` is meant for the `String`, not for its `str`.
  if (const auto* step = place->try_as<DerefExpr>();
      step != nullptr && param_mode(step->base) == Mode::Inout && !step->base->type->is(TypeKind::View) &&
      !is_sized(settled(place->type))) {
    report_starred_param(*step->base->as<LocalExpr>().local, quoted(step->base->type), syntax.span);
    return step->base;
  }
  const Expr* root = place;
  while (root->is<FieldExpr>() || root->is<ElementExpr>()) root = base_of(*root);
  if (place->type->has(Type::HasError)) return place;
  if (!place->is_place() || (root->is<GlobalExpr>() && !root->as<GlobalExpr>().value->is_static)) {
    error("not-mutable", syntax.span, "this is a value, not a place, so it cannot be assigned");
    return build_.error(syntax.span);
  }
  if (const auto* local = place->try_as<LocalExpr>();
      local != nullptr && syntax.is<ast::UnaryExpr>() && copied_bindings_.contains(local->local)) {
    error("not-mutable", syntax.span,
          concat("`", local->local->name, "` is a copy, so this would not change the original"))
        .help("match on `&mut` of the place");
    return build_.error(syntax.span);
  }
  return place;
}

Expr* Checker::check_assign(const ast::AssignExpr& syntax) {
  if (!syntax.is_compound && is_destructuring(*syntax.place)) return check_destructuring(syntax);
  Expr* place = check_assigned_place(*syntax.place);
  Ty type = settled(place->type);
  if (syntax.is_compound) {
    if (type->is(TypeKind::View) && type->is_exclusive()) {
      error("type-mismatch", place->span, "this is a view; to change its target, write `*` before it")
          .fix({place->span.begin, place->span.begin}, "*");
      place = deref(place);
    }
    const bool is_shift = syntax.op == ast::BinaryOp::Shl || syntax.op == ast::BinaryOp::Shr;
    return apply_binary(syntax.op, place, check(*syntax.value, is_shift ? nullptr : place->type), syntax.span,
                        true);
  }
  make_mutable(place);
  if (!is_sized(type)) {
    error("unsized", place->span,
          concat("the size of ", quoted(type), " is not known, so it cannot be assigned"))
        .help(param_mode(place) == Mode::Lent
                  ? concat("to move on through it, take a view first: `let mut rest: &",
                           inference_.describe(type), " = …;`")
                  : "use `copy_from_slice` or `clone_from_slice`");
    return build_.error(syntax.span);
  }
  Expr* written = check(*syntax.value, type);
  Expr* value = try_coerce(written, type, true);
  if (value == nullptr) value = refuse_assigned(*place, written);
  return texts_.note_assignment(build_.assign(place, value, syntax.span), outermost_loop_);
}

}  // namespace tenure::sema
