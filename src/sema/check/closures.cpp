// Closures, and functions used as values.

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/traits/queries.h"

namespace tenure::sema {

std::optional<Callable> Checker::expected_callable(Ty hint, Span span) {
  if (hint == nullptr) return std::nullopt;
  hint = settled(hint);
  if (hint->is(TypeKind::View)) return expected_callable(hint->args[0], span);
  if (hint->is(TypeKind::FnPointer))
    hint = types_.get(hint->kind, hint->args, hint->value & ~Type::kUnsafeFn);
  Predicates nested;
  if (hint->is(TypeKind::FnPointer) || hint->is(TypeKind::Dyn) || hint->is(TypeKind::Closure))
    return solver_.callable(hint, span, nested);
  if (!inference_.is_unknown(hint)) return std::nullopt;

  Predicates bounds = obligations_.waiting_for(hint);
  llvm::erase_if(bounds, [&](const Predicate& bound) { return inference_.shallow(bound.args[0]) != hint; });
  auto is_call = [&](const Predicate& bound) { return is_fn_trait(context_, *bound.trait); };
  // A trait such as a text pattern has one impl for all closures, whose bounds give the signature.
  if (bounds.size() == 1 && !is_call(bounds[0])) {
    auto impls = context_.impls.blanket(*bounds[0].trait);
    llvm::erase_if(impls, [&](const Impl* impl) {
      return llvm::none_of(context_.collector.generics(*impl).predicates, is_call);
    });
    if (impls.size() == 1 && context_.collector.generics(*impls[0]).params.size() == 1)
      llvm::append_range(bounds, context_.collector.generics(*impls[0]).predicates);
  }
  std::optional<Callable> found;
  for (const Predicate& bound : bounds) {
    Ty params = is_call(bound) ? inference_.shallow(bound.args[1]) : nullptr;
    if (params == nullptr || !params->is(TypeKind::Params)) continue;
    if (!found) found = Callable{params, nullptr};
    if (bound.associated != nullptr) found->result = bound.value;
  }
  if (found && found->result == nullptr) found->result = inference_.fresh(span, 0, true);
  return found;
}

Expr* Checker::finish_closure(Closure& closure) {
  closure.enclosing = body_;
  auto* node = build_.make<ClosureExpr>(
      types_.get(TypeKind::Closure, context_.collector.params(owner_).identity, 0, &closure), closure.span);
  node->closure = &closure;
  closure_events_.push_back(node);
  return node;
}

/// `passed` has no type if nothing is expected of the closure.
Code::Param Checker::declare_closure_param(const ast::Param& param, Param passed,
                                           llvm::SmallVectorImpl<Stmt>& conversions) {
  Ty written = param.type == nullptr ? nullptr : resolve_type(*param.type);
  const Mode mode = param.mode != Mode::Lent ? param.mode : passed.mode;
  // `|inout x|` that is handed a `&mut T` changes the `T`; the closure is then adapted as any other is.
  if (mode == Mode::Inout && passed.mode == Mode::Sink && settled(passed.type)->is(TypeKind::View))
    passed.type = settled(passed.type)->args[0];
  if (written == nullptr || passed.type == nullptr || inference_.unify(written, passed.type)) {
    Ty type = written != nullptr       ? written
              : passed.type != nullptr ? passed.type
                                       : inference_.fresh(param.span);
    const bool is_copied = mode == Mode::Lent && written != nullptr && is_copy(written);
    const Code::Param declared = declare_param(*param.pattern, is_copied ? Mode::Sink : mode, type);
    declared.local->is_mutable |= mode == Mode::Sink;
    return declared;
  }
  // It is passed one type and asks for another, such as the target of the view that it gets.
  Local* local = build_.temporary(passed.type, param.span);
  local->mode = mode;
  local->is_param = true;
  const bool is_exclusive = param.mode == Mode::Inout;
  Expr* value = coerce(build_.use(local, param.span),
                       is_copy(written) && !is_exclusive ? written : types_.view(written, is_exclusive));
  Pattern* pattern = declare_pattern(*param.pattern, {value->type});
  require_irrefutable(pattern, "a parameter");
  conversions.push_back({.kind = StmtKind::Let, .span = param.span, .expr = value, .pattern = pattern});
  return {local};
}

Expr* Checker::check_closure(const ast::ClosureExpr& syntax, Ty hint) {
  std::optional<Callable> expected = expected_callable(hint, syntax.span);
  bool is_lost = hint != nullptr && hint->is(TypeKind::Error);
  if (syntax.params.size() > kMaxFnTypeParams) {
    error("limit", syntax.span, concat("a closure may have at most ", kMaxFnTypeParams, " parameters"));
    return build_.error(syntax.span);
  }
  if (expected && expected->params->args.size() != syntax.params.size()) {
    error("argument-count", syntax.span,
          concat("this closure must take `", inference_.describe(expected->params), "`"));
    expected.reset();
    is_lost = true;
  }
  Closure& closure = *context_.arena.make(Closure{.span = syntax.span, .is_move = syntax.is_move});
  const llvm::SaveAndRestore frame(frame_, Frame{.code = &closure.code});
  const llvm::SaveAndRestore diverges(diverges_, false);
  const size_t outer_locals = shadowed_.size();
  closure.code.is_unsafe = is_in_unsafe_;

  llvm::SmallVector<Code::Param, 4> params;
  llvm::SmallVector<Stmt, 1> conversions;
  for (const auto [i, param] : llvm::enumerate(syntax.params)) {
    const Param passed = expected ? Param{expected->params->mode(i), expected->params->args[i]}
                                  : Param{Mode::Lent, is_lost ? types_.error() : nullptr};
    params.push_back(declare_closure_param(param, passed, conversions));
  }
  closure.code.params = context_.arena.copy(params);
  closure.code.result = syntax.result != nullptr ? resolve_type(*syntax.result)
                        : expected               ? expected->result
                        : is_lost                ? types_.error()
                                                 : inference_.fresh(syntax.span, 0, true);
  Expr* body = check_as(*syntax.body, closure.code.result);
  // A parameter's last use is sought in a block.
  const bool needs_block =
      !conversions.empty() || (!body->is<BlockExpr>() && owner_.attribute("nll_drop") != nullptr);
  closure.code.expr = needs_block ? build_.block(conversions, body, body->span) : body;
  forget_locals(outer_locals);
  Expr* made = finish_closure(closure);
  return is_lost ? build_.error(syntax.span) : made;
}

/// A closure is what has its own body and yet the generics and the inference of the code around it.
Expr* Checker::check_const_block(const ast::BlockExpr& syntax, Ty hint) {
  Closure& closure = *context_.arena.make(Closure{.span = syntax.span, .is_const = true});
  const llvm::SaveAndRestore frame(frame_, Frame{.code = &closure.code});
  const llvm::SaveAndRestore diverges(diverges_, false);
  closure.code.result = inference_.fresh(syntax.span, 0, true);
  closure.code.expr = coerce(as_value(check_block(syntax, hint)), closure.code.result);
  return call_value(finish_closure(closure), {}, syntax.span);
}

Expr* Checker::function_as_value(const Named& function, Ty hint, Span span) {
  std::optional<Callable> expected = expected_callable(hint, span);
  const bool wants_pointer = !expected || settled(hint)->is(TypeKind::FnPointer);
  Ty pointer = nullptr;
  if (wants_pointer) {
    const Signature signature = signature_of(function, span);
    if (signature.params.size() > kMaxFnTypeParams) {
      error("limit", span,
            concat("a function with more than ", kMaxFnTypeParams, " parameters cannot be used as a value"));
      return build_.error(span);
    }
    llvm::SmallVector<Ty, 4> parts;
    uint64_t value = 0;
    for (const Param& param : signature.params) {
      value |= mode_bits(parts.size(), param.mode);
      parts.push_back(param.type);
    }
    if (!expected) expected = Callable{types_.get(TypeKind::Params, parts, value), signature.result};
    parts.push_back(signature.result);
    const auto* item = function.item->try_as<Function>();
    if (item != nullptr && item->decl().has_c_abi) value |= Type::kCAbiFn;
    if (item != nullptr && item->decl().is_unsafe) value |= Type::kUnsafeFn;
    pointer = types_.get(TypeKind::FnPointer, parts, value);
    Ty wanted = hint != nullptr && settled(hint)->is(TypeKind::FnPointer) ? settled(hint) : pointer;
    Ty offered =
        types_.get(TypeKind::FnPointer, parts, value | (wanted->value & Type::kUnsafeFn), wanted->owner);
    if (item != nullptr && item->source != Function::Source::Intrinsic && inference_.unify(offered, wanted)) {
      auto* node = build_.make<FnPointerExpr>(wanted, span);
      node->callee = {item, function.args};
      return node;
    }
    pointer = wanted;
  }

  Expr* made = wrap_call(*expected, false, span, [&](List<Given> arguments) {
    return call_named(function, arguments, expected->result, span);
  });
  return wants_pointer ? coerce(made, pointer) : made;
}

/// Lets a `Fn(str)` serve where a closure is given a `&str`, and so on, as a written `|text| f(text)` would.
Expr* Checker::adapt_callable(Expr* callable, Param param) {
  const Span span = callable->span;
  Ty target = target_of(settled(callable->type));
  const bool may_be_called = (target->kind >= TypeKind::FnPointer && target->kind <= TypeKind::Param) ||
                             builtin_of(target) == Builtin::Box;
  if (!may_be_called || param.mode == Mode::Inout || inference_.shallow(param.type)->is(TypeKind::FnPointer))
    return callable;
  Predicates ignored;
  const std::optional<Callable> own = solver_.callable(target, span, ignored);
  const std::optional<Callable> expected = own ? expected_callable(param.type, span) : std::nullopt;
  if (!expected || own->params->args.size() != expected->params->args.size() ||
      inference_.can_unify(types_.tuple(own->params->args), types_.tuple(expected->params->args))) {
    return callable;
  }
  if (param.mode == Mode::Lent || (!is_owned(callable) && !is_copy(callable->type)))
    callable = view_of(callable, param_mode(callable) == Mode::Inout && param.mode == Mode::Sink);
  Local* kept = build_.temporary(callable->type, span);
  Expr* wrapper = wrap_call(*expected, true, span, [&](List<Given> arguments) {
    return call_value(build_.use(kept, span), arguments, span);
  });
  return build_.sequence({build_.let(kept, callable)}, wrapper, span);
}

/// `f` stands for `|a, b| f(a, b)`, whose arguments are fitted as in any call.
Expr* Checker::wrap_call(const Callable& signature, bool is_move, Span span,
                         llvm::function_ref<Expr*(List<Given>)> call) {
  Closure& closure = *context_.arena.make(Closure{.span = span, .is_move = is_move});
  llvm::SmallVector<Code::Param, 4> params;
  Givens arguments;
  for (Ty type : signature.params->args) {
    Local* local = build_.temporary(type, span);
    local->mode = signature.params->mode(params.size());
    local->is_param = true;
    params.push_back({local});
    arguments.push_back({.checked = build_.use(local, span)});
  }
  closure.code.params = context_.arena.copy(params);
  closure.code.result = signature.result;
  closure.code.expr = coerce(call(arguments), signature.result);
  return finish_closure(closure);
}

}  // namespace tenure::sema
