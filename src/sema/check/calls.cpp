// Calls.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/names/left_out.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

std::string count_of(size_t count) { return concat(count, count == 1 ? " argument" : " arguments"); }

}  // namespace

Checker::Givens Checker::givens(List<Syntax*> arguments, Expr* receiver) {
  Givens all;
  if (receiver != nullptr) all.push_back({.checked = receiver});
  for (Syntax* argument : arguments) all.push_back({.syntax = argument});
  return all;
}

Expr* Checker::check_call(const ast::CallExpr& syntax, Ty hint) {
  const auto* path = syntax.callee->try_as<ast::PathExpr>();
  if (path == nullptr || find_local(path->path) != nullptr)
    return call_value(check(*syntax.callee, nullptr), givens(syntax.arguments), syntax.span);
  Named callee = resolve_value(path->path);
  if (callee.item == nullptr) return abandon_call(givens(syntax.arguments), syntax.span);
  if (Expr* place = use_foreign_variable(*callee.item, path->span))
    return call_value(place, givens(syntax.arguments), syntax.span);
  if (const auto* value = callee.item->try_as<Value>())
    return call_value(use_value(*value, callee.args, path->span), givens(syntax.arguments), syntax.span);
  if (const auto* function = callee.item->try_as<Function>();
      function != nullptr && function->is_library && function->parent == nullptr) {
    if (syntax.arguments.size() == 1 && (function->module->name == "console" || function->name == "panic"))
      warn_of_holes(*syntax.arguments[0]);
    if (function->name == "assert" && (syntax.arguments.size() == 1 || syntax.arguments.size() == 2))
      return check_assert(syntax);
    const ast::Attribute* overload =
        function->decl().params.size() == syntax.arguments.size() ? nullptr : function->attribute("overload");
    const Item* other =
        overload == nullptr
            ? nullptr
            : context_.modules.member(*function->module, overload->arguments[0].key.symbol, Namespace::Values)
                  .item;
    if (other != nullptr && other->as<Function>().decl().params.size() == syntax.arguments.size())
      callee = {other, inference_.fresh_args(*other, syntax.span)};
  }
  return call_named(callee, givens(syntax.arguments), hint, syntax.span);
}

/// `assert(condition, message)` is `if !condition { panic(message) }`.
Expr* Checker::check_assert(const ast::CallExpr& syntax) {
  const Span span = syntax.span;
  Expr* condition = check_as(*syntax.arguments[0], types_.boolean());
  Given message{.syntax = syntax.arguments.back()};
  if (syntax.arguments.size() == 1) {
    message.checked = build_.text(
        context_.arena.copy_text(concat("assertion failed: ", context_.sources.text(message.syntax->span))),
        span);
  }
  const Item& panic = context_.known(Known::Panic);
  const bool diverged = diverges_;
  Expr* failure = call_named({&panic, inference_.fresh_args(panic, span)}, message, nullptr, span);
  diverges_ = diverged;
  return build_.branch(condition, build_.unit(span), build_.block({}, failure, span), types_.unit(), span);
}

/// A value would be destroyed twice. Only a type's own `drop` may leave its work to `bulk_release`.
void Checker::refuse_destructor(const Named& callee, Span span) {
  const Item* trait = callee.item->parent;
  if (owner_.is_library || !callee.item->is_library || trait == nullptr) return;
  const Item& drop = context_.known(Known::Drop);
  if (trait != &drop) {
    if (callee.item->name != "bulk_release") return;
    const auto* impl = owner_.parent == nullptr ? nullptr : owner_.parent->try_as<Impl>();
    if (impl != nullptr && impl->trait == &drop && inference_.unify(callee.args[0], impl->args[0])) return;
  }
  error("bad-expression", span, "a destructor cannot be called by name")
      .help("`drop(value)` destroys a value early");
}

Signature Checker::signature_of(const Named& callee, Span span) {
  llvm::SmallVector<Param, 6> params;
  if (const auto* variant = callee.item->try_as<Variant>()) {
    require_bounds(*variant->parent, callee.args, span);
    for (const ast::FieldDecl& field : variant->decl->fields) {
      expect_field(*variant, {field.name.symbol, span});
      params.push_back({Mode::Sink, field_type(callee, params.size(), span)});
    }
    return {context_.arena.copy(params), type_of_variant(callee)};
  }
  refuse_destructor(callee, span);
  const Signature& declared = context_.collector.signature(callee.item->as<Function>());
  require_bounds(*callee.item, callee.args, span);
  for (const Param& param : declared.params)
    params.push_back({param.mode, normalize(types_.substitute(param.type, callee.args), span)});
  return {context_.arena.copy(params), normalize(types_.substitute(declared.result, callee.args), span)};
}

Expr* Checker::abandon_call(List<Given> arguments, Span span) {
  for (const Given& argument : arguments) {
    if (argument.checked == nullptr) check(*argument.syntax, types_.error());
  }
  return build_.error(span);
}

Expr* Checker::call_named(const Named& callee, List<Given> arguments, Ty hint, Span span, bool has_receiver) {
  const auto* function = callee.item->try_as<Function>();
  const auto* variant = callee.item->try_as<Variant>();
  if (variant != nullptr && variant->decl->shape != ast::VariantShape::Tuple) {
    error("bad-expression", span, concat("`", variant->name, "` is not called"))
        .help(concat("write `", variant->name,
                     variant->decl->shape == ast::VariantShape::Named ? " { … }`" : "` alone"));
    return abandon_call(arguments, span);
  }
  Signature signature = signature_of(callee, span);
  const size_t count = signature.params.size();
  const bool is_variadic = function != nullptr && function->decl().is_variadic;
  if (arguments.size() != count && !(is_variadic && arguments.size() > count)) {
    const size_t hidden = has_receiver ? 1 : 0;
    Diagnostic& diagnostic =
        error("argument-count", span,
              concat("`", callee.item->name, "` takes ", count_of(count - hidden), ", but is given ",
                     arguments.size() - hidden))
            .label(callee.item->is_library ? Span() : callee.item->span, "declared here");
    if (callee.item->is_library) {
      Ty self = context_.collector.self_type(*callee.item);
      advise_on_left_out(
          diagnostic,
          self != nullptr && self->is(TypeKind::Adt) ? self->item<Adt>().name : callee.item->module->name,
          callee.item->name);
    }
    for (Ty argument : callee.args) inference_.unify(argument, types_.error());
    return abandon_call(arguments, span);
  }
  Givens fixed(arguments.take_front(count));
  if (function != nullptr && !has_receiver && context_.collector.signature(*function).unboxes_self) {
    Expr* boxed = fixed[0].checked != nullptr ? fixed[0].checked : check(*fixed[0].syntax, nullptr);
    const Item& box = context_.library_item("boxed::Box");
    fixed[0] = {.checked = deref(coerce(boxed, types_.of_adt(box, signature.params[0].type)))};
    has_receiver = true;
  }
  auto checked = check_arguments(signature, fixed, hint, has_receiver);
  for (const Given& extra : arguments.drop_front(count))
    checked.push_back({Mode::Sink, check_element(*extra.syntax, nullptr)});
  if (variant != nullptr) {
    return build_.construct(signature.result, variant->index,
                            llvm::map_to_vector(checked, [](const Argument& each) { return each.expr; }),
                            span);
  }
  if (function->decl().is_unsafe) require_unsafe(span, concat("calling `", function->name, "`"));
  return build_.call({function, callee.args}, checked, signature.result, span);
}

Expr* Checker::call_trait(const Trait& trait, std::string_view method, List<Expr*> arguments, Span span) {
  const size_t count = context_.collector.params(trait).params.size();
  const auto types =
      llvm::map_to_vector(arguments.take_front(count), [](const Expr* argument) { return argument->type; });
  const Item& function = *trait.member(Symbol(method));
  const auto checked =
      llvm::map_to_vector(arguments, [](Expr* argument) { return Given{.checked = argument}; });
  return call_named({&function, inference_.fresh_args(function, span, types)}, checked, nullptr, span, true);
}

Expr* Checker::call_value(Expr* callee, List<Given> arguments, Span span) {
  // Reading through views and boxes leaves the callable's own needs to decide how it is lent.
  Ty type = known(callee->type, callee->span);
  for (Ty inner = deref_type(type, span); inner != nullptr; inner = deref_type(type, span)) {
    Predicates ignored;
    if (context_.collector.content_of(type) == nullptr && solver_.callable(type, span, ignored)) break;
    callee = deref(callee);
    type = known(inner, callee->span);
  }
  const bool is_unsafe = type->is(TypeKind::FnPointer) && (type->value & Type::kUnsafeFn) != 0;
  if (is_unsafe) require_unsafe(span, "calling an `unsafe fn`");
  Predicates nested;
  const std::optional<Callable> callable = solver_.callable(
      is_unsafe ? types_.get(type->kind, type->args, type->value & ~Type::kUnsafeFn) : type, span, nested);
  obligations_.add(nested);
  if (!callable || !callable->params->is(TypeKind::Params)) {
    if (!callable && !type->is(TypeKind::Error))
      error("type-mismatch", callee->span, concat(quoted(type), " cannot be called"));
    return abandon_call(arguments, span);
  }
  if (callable->params->args.size() != arguments.size()) {
    error(
        "argument-count", span,
        concat("this takes ", count_of(callable->params->args.size()), ", but is given ", arguments.size()));
    return abandon_call(arguments, span);
  }
  llvm::SmallVector<Param, 6> params;
  for (Ty param : callable->params->args) params.push_back({callable->params->mode(params.size()), param});
  auto checked = check_arguments({params, callable->result}, arguments, nullptr, false);
  if (callable->self_mode == Mode::Inout) make_mutable(callee);
  checked.insert(checked.begin(), {callable->self_mode, callee});
  const Item* method = context_.trait(known_after(Known::Fn, callable->self_mode)).members.back();
  CallExpr* call =
      build_.call({method, types_.tuple({type, callable->params})->args}, checked, callable->result, span);
  if (type->is(TypeKind::Closure) && !type->closure().is_analysed) closure_events_.push_back(call);
  // A lent scalar is a copy, and only the final types tell which are scalars.
  final_checks_.emplace_back([this, call] {
    for (Argument& argument : call->arguments.drop_front()) {
      if (argument.mode == Mode::Lent && is_scalar(argument.expr->type)) argument.mode = Mode::Sink;
    }
  });
  return call;
}

}  // namespace tenure::sema
