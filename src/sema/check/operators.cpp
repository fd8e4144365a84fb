// Operators and casts.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/checker.h"

namespace tenure::sema {
namespace {

using Op = ast::BinaryOp;

struct Spelling {
  std::string_view sign;
  std::string_view method;
};

/// In the order of ast::BinaryOp.
constexpr std::array<Spelling, 16> kSpellings = {{{"+", "add"},
                                                  {"-", "sub"},
                                                  {"*", "mul"},
                                                  {"/", "div"},
                                                  {"%", "rem"},
                                                  {"&", "bitand"},
                                                  {"|", "bitor"},
                                                  {"^", "bitxor"},
                                                  {"<<", "shl"},
                                                  {">>", "shr"},
                                                  {"==", "eq"},
                                                  {"!=", "ne"},
                                                  {"<", "lt"},
                                                  {"<=", "le"},
                                                  {">", "gt"},
                                                  {">=", "ge"}}};

bool is_comparison(Op op) { return op >= Op::Eq; }
bool is_shift(Op op) { return op == Op::Shl || op == Op::Shr; }

bool is_fieldless_enum(Ty type) {
  return type->is(TypeKind::Adt) && type->item<Adt>().is_enum &&
         llvm::all_of(type->item<Adt>().variants,
                      [](const Variant* variant) { return variant->decl->fields.empty(); });
}

}  // namespace

bool Checker::is_scalar(Ty type) {
  return type->kind <= TypeKind::Char || type->is(TypeKind::Raw) || inference_.numbers_of(type) != 0;
}

bool Checker::narrow_number(Ty type, NumberSet numbers, Span span) {
  type = inference_.shallow(type);
  const NumberSet own = inference_.numbers_of(type);
  return (own != 0 && (own & ~numbers) == 0) ||
         (type->is(TypeKind::Variable) && inference_.unify(type, inference_.fresh(span, numbers)));
}

Expr* Checker::check_unary(const ast::UnaryExpr& syntax, Ty hint) {
  if (syntax.op == ast::UnaryOp::Deref) return check_deref(syntax);
  const auto* literal = syntax.operand->try_as<ast::LiteralExpr>();
  if (syntax.op == ast::UnaryOp::Neg && literal != nullptr &&
      (literal->literal == ast::LiteralKind::Int || literal->literal == ast::LiteralKind::Float)) {
    Expr* negated = check_literal(*literal, hint, true);
    negated->span = syntax.span;
    return negated;
  }
  Expr* operand = peel_views(check(*syntax.operand, hint));
  if (!inference_.is_unknown(settled(operand->type))) return apply_unary(syntax, operand);
  return defer(operand->type, inference_.fresh(syntax.span), syntax.span,
               [this, &syntax, operand] { return apply_unary(syntax, peel_views(operand)); });
}

Expr* Checker::apply_unary(const ast::UnaryExpr& syntax, Expr* operand) {
  const bool is_not = syntax.op == ast::UnaryOp::Not;
  Ty type = known(operand->type, operand->span);
  if (type->is(TypeKind::Error) || type->is(TypeKind::Never)) return operand;
  const bool is_builtin = is_not ? type->is(TypeKind::Bool) || narrow_number(type, kIntegers, syntax.span)
                                 : narrow_number(type, kSigned | kFloats, syntax.span);
  if (is_builtin)
    return build_.operate(is_not ? Operator::Not : Operator::Neg, operand, nullptr, type, syntax.span);
  const Trait& trait = context_.trait(is_not ? Known::Not : Known::Neg);
  if (!may_implement(type, trait) && may_implement(types_.view(type), trait))
    operand = view_of(operand, false);
  return call_trait(trait, is_not ? "not" : "neg", operand, syntax.span);
}

Expr* Checker::check_binary(const ast::BinaryExpr& syntax) {
  if (syntax.op == Op::And || syntax.op == Op::Or) {
    auto* node = build_.make<LogicalExpr>(types_.boolean(), syntax.span);
    node->is_and = syntax.op == Op::And;
    node->left = check_as(*syntax.left, types_.boolean());
    const bool diverged = diverges_;
    node->right = check_as(*syntax.right, types_.boolean());
    diverges_ = diverged;
    return node;
  }
  Expr* left = peel_views(check(*syntax.left, nullptr));
  return apply_binary(syntax.op, left, check(*syntax.right, is_shift(syntax.op) ? nullptr : left->type),
                      syntax.span, false);
}

Expr* Checker::apply_binary(Op op, Expr* left, Expr* right, Span span, bool is_assignment) {
  if (!is_assignment) left = peel_views(left);
  right = peel_views(right);
  Ty first = settled(left->type);
  Ty second = settled(right->type);
  if (first->is(TypeKind::Error) || second->is(TypeKind::Error))
    return is_comparison(op) ? build_.sequence({Builder::statement(build_.error(span))},
                                               build_.literal(0, types_.boolean(), span), span)
                             : build_.error(span);

  // An operand of unknown type may yet turn out to be a view, or a user's type.
  if (inference_.is_unknown(first) || (inference_.is_unknown(second) && is_scalar(first))) {
    Ty awaited = inference_.is_unknown(first) ? first : second;
    Ty result = is_assignment ? types_.unit() : is_comparison(op) ? types_.boolean() : inference_.fresh(span);
    return defer(awaited, result, span, [=, this] {
      if (inference_.is_unknown(settled(awaited))) {
        // Nothing else decides, so assume that all three types are one.
        inference_.unify(left->type, right->type);
        if (!is_assignment && !is_comparison(op)) inference_.unify(result, left->type);
        known(awaited, awaited == first ? left->span : right->span);
      }
      return apply_binary(op, left, right, span, is_assignment);
    });
  }
  if (is_scalar(first) && (is_scalar(second) || second->is(TypeKind::Never)))
    return apply_scalar(op, left, right, span, is_assignment);
  if (op == Op::Add && !is_assignment && (first->is(TypeKind::Str) || context_.is_adt(first, Known::String)))
    return concatenate(left, right, span);
  return apply_overloaded(op, left, right, span, is_assignment);
}

Expr* Checker::apply_scalar(Op op, Expr* left, Expr* right, Span span, bool is_assignment) {
  Ty type = settled(left->type);
  const bool is_bitwise = op >= Op::BitAnd && op <= Op::BitXor;
  if (!is_shift(op)) right = coerce(right, type);
  if (right->type->is(TypeKind::Error)) return right;
  const bool applies = is_comparison(op) || (is_bitwise && type->is(TypeKind::Bool)) ||
                       (narrow_number(type, op < Op::BitAnd ? kIntegers | kFloats : kIntegers, span) &&
                        (!is_shift(op) || narrow_number(right->type, kIntegers, span)));
  if (!applies) {
    error("missing-impl", span,
          concat("`", kSpellings[index_of(op)].sign, "` does not apply to ", quoted(type), " and ",
                 quoted(right->type)));
    return build_.error(span);
  }
  if (!is_assignment)
    return build_.operate(static_cast<Operator>(op), left, right, is_comparison(op) ? types_.boolean() : type,
                          span);
  make_mutable(left);
  auto& node = build_.assign(left, right, span)->as<AssignExpr>();
  node.is_compound = true;
  node.op = static_cast<Operator>(op);
  return &node;
}

Expr* Checker::apply_overloaded(Op op, Expr* left, Expr* right, Span span, bool is_assignment) {
  const Spelling spelling = kSpellings[index_of(op)];
  const Trait& trait =
      context_.trait(op > Op::Ne    ? Known::PartialOrd
                     : op >= Op::Eq ? Known::PartialEq
                                    : known_after(is_assignment ? Known::AddAssign : Known::Add, op));
  // The nearest pair of types that has the operator, reading through boxes, `String` and `Vec`.
  const auto firsts = deref_steps(left->type, span);
  const auto seconds = deref_steps(right->type, span);
  auto call = [&](Expr* first, Expr* second) {
    if (is_scalar(settled(first->type)) && is_scalar(settled(second->type)))
      return apply_scalar(op, first, second, span, is_assignment);
    if (is_assignment) make_mutable(first);
    Expr* result =
        call_trait(trait, concat(spelling.method, is_assignment ? "_assign" : ""), {first, second}, span);
    if (auto* node = result->try_as<CallExpr>(); node != nullptr && is_assignment) {
      node->is_assignment = true;
      return note_append(*node);
    }
    return result;
  };
  auto has_operator = [&](Ty first, Ty second) {
    return solver_.evaluate({&trait, {first, second}}) != Answer::No;
  };
  if (is_comparison(op) && inference_.is_unknown(seconds[0])) inference_.unify(seconds[0], firsts[0]);
  for (size_t i = 0; i < firsts.size(); ++i) {
    for (size_t j = 0; j < seconds.size(); ++j) {
      if (has_operator(firsts[i], seconds[j])) return call(deref(left, i), deref(right, j));
    }
  }
  // Impls written as Rust programmers do, for views.
  for (const auto [views_left, views_right] :
       {std::pair(false, true), std::pair(true, true), std::pair(true, false)}) {
    for (const auto [j, second] : llvm::enumerate(seconds)) {
      if (!has_operator(views_left ? types_.view(firsts[0]) : firsts[0],
                        views_right ? types_.view(second) : second))
        continue;
      return call(views_left ? view_of(left, false) : left,
                  views_right ? view_of(deref(right, j), false) : deref(right, j));
    }
  }
  if (is_comparison(op) && inference_.unify(firsts[0], seconds[0])) return call(left, right);
  if (is_comparison(op) && may_implement(firsts[0], trait)) {
    mismatch(right, firsts[0]);
  } else {
    Diagnostic& diagnostic =
        error("missing-impl", span,
              concat("`", spelling.sign, is_assignment ? "=" : "", "` does not apply to ", quoted(firsts[0]),
                     " and ", quoted(seconds[0])));
    if (firsts[0]->is(TypeKind::Param))
      diagnostic.help(concat("add the bound `", firsts[0]->param().name, ": ", trait.name, "`"));
    if (firsts[0]->is(TypeKind::Adt) && !firsts[0]->item<Adt>().is_library)
      diagnostic.help(concat("implement `", trait.name, "` for ", quoted(firsts[0])));
  }
  return build_.error(span);
}

Expr* Checker::check_cast(const ast::CastExpr& syntax) {
  Ty type = resolve_type(*syntax.type);
  const auto* literal = syntax.operand->try_as<ast::LiteralExpr>();
  Ty hint = is_scalar(inference_.shallow(type)) ? nullptr : type;
  if (literal != nullptr && literal->value > INT64_MAX)
    hint = type->is(TypeKind::U128) || type->is(TypeKind::I128) ? type : types_.primitive(TypeKind::U64);
  if (literal != nullptr && type->is(TypeKind::Char)) hint = types_.primitive(TypeKind::U8);
  Expr* operand = check(*syntax.operand, hint);
  if (!inference_.is_unknown(settled(operand->type))) return apply_cast(operand, type, syntax.span);
  return defer(operand->type, type, syntax.span,
               [=, this, span = syntax.span] { return apply_cast(operand, type, span); });
}

Expr* Checker::apply_cast(Expr* operand, Ty type, Span span) {
  if (known(operand->type, operand->span)->is(TypeKind::Error)) return build_.error(span);
  Ty to = settled(type);
  if (inference_.is_unknown(to)) {
    return defer(to, to, span, [=, this] { return apply_cast(operand, known(to, span), span); });
  }
  if (!is_scalar(to)) return coerce(operand, to);
  if (to->is(TypeKind::Raw)) operand = as_address(operand, to);
  if (to->is(TypeKind::Raw) && settled(operand->type)->is(TypeKind::Raw))
    inference_.prefer(to->args[0], settled(operand->type)->args[0]);
  if (to->is(TypeKind::Raw) && settled(operand->type)->is(TypeKind::View)) {
    Ty view = settled(operand->type);
    Ty target = settled(view->args[0]);
    inference_.prefer(to->args[0], target);
    Ty own = types_.get(TypeKind::Raw, target->is(TypeKind::Array) ? target : to->args[0], to->value);
    operand = coerce(operand, own);
  }
  operand = peel_views(operand);
  Ty from = settled(operand->type);
  // Derived comparisons order any enum by its variant.
  const bool is_enum =
      is_fieldless_enum(from) || (owner_.is_library && from->is(TypeKind::Adt) && from->item<Adt>().is_enum);
  Expr* cast = build_.cast(is_enum ? CastKind::Discriminant : CastKind::Scalar, operand, to);
  cast->span = span;
  final_checks_.emplace_back([this, cast, is_enum] {
    Ty source = cast->as<CastExpr>().operand->type;
    Ty target = cast->type;
    auto is_integer = [&](Ty number) {
      return inference_.numbers_of(number) != 0 && (inference_.numbers_of(number) & kFloats) == 0;
    };
    const bool is_address = source->is(TypeKind::Raw) || source->is(TypeKind::FnPointer);
    const bool is_valid =
        source == target || source->is(TypeKind::Never) ||
        (inference_.numbers_of(source) != 0 && inference_.numbers_of(target) != 0) ||
        (is_integer(target) &&
         (is_enum || is_address || source->is(TypeKind::Bool) || source->is(TypeKind::Char))) ||
        (target->is(TypeKind::Char) && source->is(TypeKind::U8)) ||
        (target->is(TypeKind::Raw) && is_sized(target->args[0]) && (is_address || is_integer(source)));
    if (is_valid) return;
    error("bad-cast", cast->span, concat(quoted(source), " cannot be cast to ", quoted(target)))
        .help(target->is(TypeKind::Bool)   ? "compare it with zero"
              : target->is(TypeKind::Char) ? "only a `u8` is always a character; use `char::from_u32`"
                                           : "`as` converts among numbers, and from `bool`, `char` and enums "
                                             "without fields to integers");
  });
  return cast;
}

}  // namespace tenure::sema
