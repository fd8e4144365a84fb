#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/checker.h"
#include "sema/check/item_checks.h"
#include "sema/traits/queries.h"
#include "syntax/parse.h"

namespace tenure::sema {

const Body* check_body(Context& context, const Item& item) {
  const size_t first_mention = context.mentions.found.size();
  Checker checker(context, item);
  const Body* body = checker.run();
  checker.resolve_mentions(first_mention);
  return body;
}

void Checker::resolve_mentions(size_t first) {
  for (Mention& mention : llvm::drop_begin(context_.mentions.found, first)) {
    if (mention.type != nullptr) mention.type = inference_.resolve(mention.type);
    if (mention.type != nullptr && mention.type->has(Type::HasVariable)) mention.type = types_.error();
  }
}

Checker::Checker(Context& context, const Item& owner)
    : context_(context),
      types_(context.types),
      owner_(owner),
      module_(owner.module),
      env_(env_of(context, owner)),
      inference_(context, env_),
      solver_(context, inference_, env_, true),
      obligations_(context, inference_, solver_),
      build_(context),
      texts_(context, build_, env_),
      body_(context.arena.make(Body{.owner = &owner})) {}

const Body* Checker::run() {
  const size_t errors_before = context_.diagnostics.error_count();
  Code& code = body_->code;
  frame_.code = &code;
  Syntax* syntax = nullptr;
  llvm::SmallVector<Ty, 1> hidden;
  llvm::SmallVector<Stmt, 1> prologue;
  if (const auto* function = owner_.try_as<Function>()) {
    const ast::FunctionItem& decl = function->decl();
    if (!decl.body_span.is_known()) return nullptr;
    syntax = decl.body != nullptr ? decl.body
                                  : syntax::parse_body(context_.sources.file_at(decl.body_span.begin),
                                                       decl.body_span, context_.arena, context_.diagnostics);
    const Signature& signature = context_.collector.signature(*function);
    llvm::SmallVector<Code::Param, 6> params;
    for (const auto& [param, written] : llvm::zip(signature.params, decl.params)) {
      Ty type = normalize(param.type, written.span);
      const bool is_viewed = param.mode == Mode::Lent && written.type != nullptr &&
                             written.type->is<ast::ViewType>() &&
                             resolver().resolve(*written.type) == types_.view(param.type);
      params.push_back(is_viewed ? declare_as_view(*written.pattern, type, prologue)
                                 : declare_param(*written.pattern, param.mode, type));
      params.back().local->is_mutable |= written.mode == Mode::Sink;
    }
    code.params = context_.arena.copy(params);
    if (signature.unboxes_self) rebox_self(*params[0].local, resolve_type(*decl.params[0].type), prologue);
    code.is_unsafe = is_in_unsafe_ = decl.is_unsafe;
    const Span result_span = decl.result == nullptr ? owner_.span : decl.result->span;
    for (size_t i = 0; i < signature.opaque_bounds.size(); ++i)
      hidden.push_back(inference_.fresh(result_span, 0, true));
    for (const List<Predicate> bounds : signature.opaque_bounds) {
      for (Predicate bound : bounds) {
        bound.args = normalize(reveal_own_opaques(types_.tuple(bound.args), hidden), result_span)->args;
        if (bound.value != nullptr)
          bound.value = normalize(reveal_own_opaques(bound.value, hidden), result_span);
        obligations_.add(bound);
      }
    }
    code.result = normalize(reveal_own_opaques(signature.result, hidden), result_span);
  } else {
    syntax = owner_.syntax->as<ast::ValueItem>().value;
    if (syntax == nullptr) return nullptr;
    code.result = normalize(context_.collector.type_of(owner_.as<Value>()), owner_.span);
  }
  code.expr = check_as(*syntax, code.result);
  if (!prologue.empty()) code.expr = build_.block(prologue, code.expr, syntax->span);
  error_count_ = errors_before;
  if (!finish()) return nullptr;
  code.result = inference_.resolve(code.result);
  body_->hidden_types = inference_.resolve(Args(hidden));
  body_->local_count = build_.locals().size();
  return code.result->has(Type::HasError | Type::HasVariable) ? nullptr : body_;
}

/// For a lent parameter that is written as a view of its type.
Code::Param Checker::declare_as_view(const ast::Pattern& written, Ty type,
                                     llvm::SmallVectorImpl<Stmt>& prologue) {
  Local* lent = build_.temporary(type, written.span);
  lent->mode = Mode::Lent;
  lent->is_param = true;
  Expr* view = view_of(build_.use(lent, written.span), false);
  Pattern* pattern = declare_pattern(written, {view->type});
  require_irrefutable(pattern, "a parameter");
  prologue.push_back({.kind = StmtKind::Let, .span = written.span, .expr = view, .pattern = pattern});
  return {lent};
}

void Checker::rebox_self(Local& self, Ty written, llvm::SmallVectorImpl<Stmt>& prologue) {
  Local* boxed = build_.temporary(written, self.span);
  boxed->name = self.name;
  const Named make{&context_.library_item("boxed::Box::new"), written->args};
  prologue.push_back(
      build_.let(boxed, call_named(make, {{.checked = build_.use(&self, self.span)}}, nullptr, self.span)));
  declare(boxed);
}

Ty Checker::reveal_own_opaques(Ty type, llvm::SmallVectorImpl<Ty>& hidden) {
  if (!type->has(Type::HasOpaque)) return type;
  if (type->is(TypeKind::Opaque) && type->owner == &owner_) return hidden[type->value];
  return types_.with_args(
      type, llvm::map_to_vector(type->args, [&](Ty part) { return reveal_own_opaques(part, hidden); }));
}

Code::Param Checker::declare_param(const ast::Pattern& pattern, Mode mode, Ty type) {
  const ast::NamePattern* name = as_binding(pattern);
  const bool is_plain =
      name != nullptr && name->inner == nullptr && !(name->is_mutable && mode == Mode::Lent);
  Local* local =
      build_.local(is_plain ? name->name.symbol : Symbol(), type, is_plain ? name->name.span : pattern.span);
  context_.mentions.note(local->span, *local);
  local->mode = mode;
  local->is_param = true;
  local->is_mutable = mode == Mode::Inout || (is_plain && name->is_mutable);
  if (is_plain) {
    if (Local* other = locals_.lookup(local->name); other != nullptr && frame_.code == &body_->code) {
      error("duplicate-name", pattern.span, concat("two parameters are named `", local->name, "`"))
          .label(other->span, "the first");
    }
    declare(local);
    return {local};
  }
  if (name != nullptr && mode == Mode::Lent && !is_copy(type)) {
    error("not-mutable", pattern.span,
          concat("`", name->name.symbol, "` is only lent, so it cannot be `mut`"))
        .help("declare it `inout` to change the caller's value, or `sink` to own it");
  }
  const Binds binds = mode == Mode::Sink    ? Binds::Owner
                      : mode == Mode::Inout ? Binds::ExclusiveView
                      : name != nullptr     ? Binds::CopyOrView
                                            : Binds::SharedView;
  Pattern* checked = declare_pattern(pattern, {type, binds, mode != Mode::Lent});
  require_irrefutable(checked, "a parameter");
  return {local, checked};
}

void Checker::declare(Local* local) {
  shadowed_.emplace_back(local->name, std::exchange(locals_[local->name], local));
}

void Checker::forget_locals(size_t keep) {
  for (; shadowed_.size() > keep; shadowed_.pop_back())
    locals_[shadowed_.back().first] = shadowed_.back().second;
}

// Inference

Ty Checker::written_type(Ty type, Span span) {
  llvm::SmallVector<Ty, 2> projecting;
  find_projecting(context_, type, projecting);
  for (Ty adt : projecting) require_bounds(adt->item<Adt>(), adt->args, span);
  return normalize(type, span);
}

Ty Checker::normalize(Ty type, Span span) {
  if (!type->has(Type::HasProjection)) return type;
  Predicates nested;
  type = solver_.normalize(type, span, nested);
  obligations_.add(nested);
  return type;
}

void Checker::require(const Trait& trait, Args args, Span span) {
  obligations_.add({.trait = &trait, .args = types_.tuple(args)->args, .span = span});
}

void Checker::require_bounds(const Item& item, Args args, Span span) {
  Predicates bounds;
  const Trait* trait = item.parent == nullptr ? nullptr : item.parent->try_as<Trait>();
  if (trait != nullptr)
    require(*trait, args.take_front(context_.collector.params(*trait).params.size()), span);
  // A trait's own bounds hold wherever it is implemented.
  solver_.add_bounds(item, args, span, bounds,
                     trait == nullptr ? 0 : context_.collector.generics(*trait).predicates.size());
  obligations_.add(bounds);
}

bool Checker::may_implement(Ty type, const Trait& trait) {
  return inference_.probe([&] {
    const bool fits = is_sized(type) || context_.collector.params(trait).params[0]->may_be_unsized;
    return fits && solver_.evaluate({&trait, inference_.fresh_args(trait, {}, type)}) != Answer::No;
  });
}

bool Checker::is_copy(Ty type) {
  type = inference_.resolve(type);
  if (!type->has(Type::HasVariable | Type::HasClosure)) return sema::is_copy(context_, type, env_);
  return solver_.evaluate({&context_.trait(Known::Copy), type}) == Answer::Yes;
}

bool Checker::may_be_copy(Ty type) {
  type = inference_.resolve(settled(type));
  if (!type->has(Type::HasVariable) || type->has(Type::HasClosure)) return is_copy(type);
  return solver_.evaluate({&context_.trait(Known::Copy), type}) != Answer::No;
}

Ty Checker::settled(Ty type) {
  type = inference_.shallow(type);
  // What `as_ref()` views is left to its one impl, and decides how the view converts.
  if (type->is(TypeKind::View) && inference_.is_unknown(inference_.shallow(type->args[0])))
    obligations_.settle();
  if (!type->is(TypeKind::Variable)) return type;
  obligations_.settle();
  resume_deferred(false);
  return inference_.shallow(type);
}

Ty Checker::known(Ty type, Span span) {
  type = settled(type);
  if (inference_.is_unknown(type)) resume_deferred(true);
  type = settled(type);
  if (!inference_.is_unknown(type)) return type;
  error("cannot-infer", span, "the type of this must be known at this point")
      .help("write the type where the value is made");
  inference_.unify(type, types_.error());
  return types_.error();
}

Expr* Checker::defer(Ty awaited, Ty type, Span span, std::function<Expr*()> resume) {
  BlockExpr* node = build_.sequence({}, nullptr, span);
  node->type = type;
  deferred_.push_back(
      {awaited, [this, node, resume = std::move(resume)] { node->result = coerce(resume(), node->type); }});
  return node;
}

void Checker::resume_deferred(bool forces) {
  while (true) {
    auto ready = llvm::find_if(deferred_, [&](const Deferred& each) {
      return !inference_.is_unknown(inference_.shallow(each.awaited));
    });
    if (ready == deferred_.end() && forces) ready = deferred_.begin();
    if (ready == deferred_.end()) return;
    const std::function<void()> resume = std::move(ready->resume);
    deferred_.erase(ready);
    resume();
    obligations_.settle();
  }
}

void Checker::require_unsafe(Span span, std::string_view what) {
  if (is_in_unsafe_) return;
  error("needs-unsafe", span, concat(what, " needs `unsafe`"))
      .help("check that it is safe here, and put it in `unsafe { … }`");
}

Diagnostic& Checker::error(std::string_view code, Span span, std::string message) {
  return context_.diagnostics.error(code, span, std::move(message));
}

std::string Checker::quoted(Ty type) { return concat("`", inference_.describe(type), "`"); }

}  // namespace tenure::sema
