#include "lower/globals.h"

#include <llvm/ADT/STLExtras.h>

#include "sema/walk.h"

namespace tenure::lower {
namespace {

using core::Constant;
using core::ConstantId;
using sema::ExprKind;

/// A longer `[x; N]` is filled at run time, where it takes no room in the executable.
constexpr uint64_t kMaxRepeatedParts = 4096;

/// Nothing in it can be changed, so exclusive views may share it.
bool is_empty_array(const sema::Expr& expr) {
  return expr.type->is(sema::TypeKind::Array) && expr.is<sema::MakeExpr>() &&
         expr.as<sema::MakeExpr>().parts.empty();
}

/// Looks through what changes only the type of read-only data: `&*view`, and an array's becoming a slice.
/// Null for anything else.
const sema::Expr* wrapped_by(const sema::Expr& expr) {
  if (const auto* cast = expr.try_as<sema::CastExpr>()) {
    const bool makes_slice = cast->cast == sema::CastKind::Unsize && expr.type->is(sema::TypeKind::View) &&
                             expr.type->args[0]->is(sema::TypeKind::Slice);
    return makes_slice ? cast->operand : nullptr;
  }
  const auto* view = expr.try_as<sema::ViewExpr>();
  if (view == nullptr || !view->place->is<sema::DerefExpr>()) return nullptr;
  const sema::Expr* viewed = base_of(*view->place);
  return viewed->type == expr.type ? viewed : nullptr;
}

}  // namespace

core::GlobalId Globals::global(const sema::Value& value, Ty args) {
  if (auto known = ids_.find({&value, args}); known != ids_.end()) return known->second;
  const TypeId type = types_.of(sema_.type_of(value), args->args, nullptr);
  const bool may_fold = args->args.empty() && !program_.types[type].needs_drop;
  const ConstantId constant = may_fold ? constant_of(value) : ConstantId::None;
  auto [entry, is_new] = ids_.try_emplace({&value, args}, static_cast<core::GlobalId>(sources_.size()));
  if (is_new) {
    sources_.add({&value, args});
    program_.globals.add({.name = value.name,
                          .span = value.span,
                          .type = type,
                          .is_const = !value.is_static,
                          .value = constant});
  }
  return entry->second;
}

core::GlobalId Globals::global(const sema::Closure& block, Ty args, TypeId type) {
  sources_.add({.args = args, .closure = &block});
  return program_.globals.add(
      {.name = block.enclosing->owner->name, .span = block.span, .type = type, .is_const = true});
}

core::GlobalId Globals::promote(const sema::Expr& value, const sema::Body& body) {
  if (auto known = promoted_.find(&value); known != promoted_.end()) return known->second;
  const TypeId type = types_.of(value.type, {}, nullptr);
  const sema::Code code{
      .result = value.type, .expr = const_cast<sema::Expr*>(&value), .is_unsafe = body.code.is_unsafe};
  sources_.add({.args = sema_.types().unit(),
                .closure = closures_.make(sema::Closure{
                    .enclosing = &body, .span = value.span, .code = code, .is_analysed = true})});
  const auto* owner = body.owner->try_as<sema::Value>();
  return promoted_[&value] = program_.globals.add({.name = body.owner->name,
                                                   .span = value.span,
                                                   .type = type,
                                                   .is_const = owner == nullptr || !owner->is_static});
}

ConstantId Globals::constant_of(const sema::Value& value) {
  if (value.is_static) return ConstantId::None;
  // A const that names itself finds None here, and is left for the start-up order to refuse.
  if (auto [known, is_new] = folded_.try_emplace(&value, ConstantId::None); !is_new) return known->second;
  const sema::Body* body = sema_.body(value);
  const ConstantId folded = body == nullptr ? ConstantId::None : constant(*body->code.expr);
  return folded_[&value] = folded;
}

ConstantId Globals::constant(const sema::Expr& expr) {
  return is_literal_tree(expr) ? add_tree(expr) : ConstantId::None;
}

ConstantId Globals::text(std::string_view bytes) {
  const ConstantId data =
      program_.constants.add({.kind = Constant::Kind::Bytes, .bytes = std::string(bytes)});
  return program_.constants.add({.kind = Constant::Kind::View, .parts = {data}});
}

bool Globals::is_literal_tree(const sema::Expr& expr) {
  if (const sema::Expr* inner = wrapped_by(expr)) return is_literal_tree(*inner);
  switch (expr.kind) {
    case ExprKind::Literal: return !expr.type->is(sema::TypeKind::Param);
    case ExprKind::Text: return true;
    case ExprKind::Global: return constant_of(*expr.as<sema::GlobalExpr>().value) != ConstantId::None;
    case ExprKind::View: {
      const sema::Expr& viewed = *expr.as<sema::ViewExpr>().place;
      return expr.type->is(sema::TypeKind::View) && (!expr.type->is_exclusive() || is_empty_array(viewed)) &&
             is_literal_tree(viewed);
    }
    case ExprKind::Make:
      return llvm::all_of(expr.as<sema::MakeExpr>().parts,
                          [&](auto& part) { return is_literal_tree(*part.value); }) &&
             (!expr.type->is(sema::TypeKind::Adt) ||
              (!sema_.destructor(expr.type) && expr.type->item<sema::Adt>().attribute("cell") == nullptr));
    case ExprKind::Repeat: {
      const Ty length = expr.type->args[1];
      const sema::Expr& element = *expr.as<sema::RepeatExpr>().element;
      return length->is(sema::TypeKind::Const) && length->value <= kMaxRepeatedParts &&
             element.is<sema::LiteralExpr>() && is_literal_tree(element);
    }
    default: return false;
  }
}

ConstantId Globals::add_tree(const sema::Expr& expr) {
  if (const sema::Expr* inner = wrapped_by(expr)) return add_tree(*inner);
  Constant constant{.kind = Constant::Kind::Aggregate};
  switch (expr.kind) {
    case ExprKind::Literal: constant = {.bits = expr.as<sema::LiteralExpr>().bits}; break;
    case ExprKind::Global: return constant_of(*expr.as<sema::GlobalExpr>().value);
    case ExprKind::Text: return text(expr.as<sema::TextExpr>().text);
    case ExprKind::View:
      constant = {.kind = Constant::Kind::View, .parts = {add_tree(*expr.as<sema::ViewExpr>().place)}};
      break;
    case ExprKind::Make: {
      const auto& make = expr.as<sema::MakeExpr>();
      constant.bits = make.variant;
      constant.parts.resize(make.parts.size());
      for (const sema::MakeExpr::Part& part : make.parts) constant.parts[part.field] = add_tree(*part.value);
      break;
    }
    default: constant.parts.resize(expr.type->args[1]->value, add_tree(*expr.as<sema::RepeatExpr>().element));
  }
  return program_.constants.add(std::move(constant));
}

}  // namespace tenure::lower
