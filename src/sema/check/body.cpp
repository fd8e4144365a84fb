#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cmath>

#include "base/text.h"
#include "sema/check/captures.h"
#include "sema/check/checker.h"
#include "sema/check/exhaustiveness.h"
#include "sema/check/item_checks.h"
#include "sema/traits/queries.h"
#include "syntax/parse.h"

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
    if (decl.has_self && decl.params[0].type != nullptr)
      rebox_self(*params[0].local, resolve_type(*decl.params[0].type), prologue);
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
  if (written == self.type || builtin_of(written) != Builtin::Box) return;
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

// The end of a body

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
      made->closure->code.result = inference_.resolve(made->closure->code.result);
      find_captures(context_, build_, env_, *made->closure);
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
