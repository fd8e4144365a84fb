// Blocks, `let` and `defer`.

#include "base/text.h"
#include "lower/builder.h"
#include "sema/walk.h"

namespace tenure::lower {
namespace {

using namespace sema;
using ExprSet = llvm::SmallPtrSetImpl<const Expr*>;

/// A `defer` is written once for each way out, so the code grows exponentially with their nesting.
constexpr uint32_t kMaxDeferDepth = 6;

void extend_views(const Expr& expr, ExprSet& extended);

/// Extends the temporary that a place lies in, if any.
void extend_place(const Expr& expr, ExprSet& extended) {
  if (const CallExpr* step = overloaded_step(expr)) return extend_place(*step->arguments[0].expr, extended);
  if (const Expr* base = base_of(expr)) return extend_place(*base, extended);
  extended.insert(&expr);
  extend_views(expr, extended);
}

/// Extends what is viewed by the parts of an initialiser that go straight into its value.
void extend_views(const Expr& expr, ExprSet& extended) {
  if (const auto* view = expr.try_as<ViewExpr>()) return extend_place(*view->place, extended);
  if (const auto* cast = expr.try_as<CastExpr>()) return extend_views(*cast->operand, extended);
  if (const auto* make = expr.try_as<MakeExpr>()) {
    for (const MakeExpr::Part& part : make->parts) extend_views(*part.value, extended);
  }
  for_each_result(expr, [&](const Expr& result) { extend_views(result, extended); });
}

/// The binding, if that is all that the pattern is.
const BindPattern* plain_binding(const Pattern& pattern) {
  const auto* binding = pattern.try_as<BindPattern>();
  return binding != nullptr && binding->mode == Mode::Sink && binding->inner == nullptr ? binding : nullptr;
}

}  // namespace

void Builder::block(const BlockExpr& expr, LocalId result) {
  auto write = [&] {
    if (!expr.is_transparent) return expr.is_pool ? pool(expr, result) : scoped_block(expr, result);
    statements(expr, temporaries_);
    if (expr.result != nullptr) lower(*expr.result, result);
  };
  if (!expr.is_break_target) return write();
  Target end = scopes_.target();
  breakables_.push_back({&expr, result, &end, nullptr});
  scopes_.conditionally(write);
  breakables_.pop_back();
  out_.meet(end.label);
}

void Builder::scoped_block(const BlockExpr& expr, LocalId result) {
  const ScopeId scope = scopes_.open();
  with_extension(nullptr, [&] { statements(expr, scope); });
  if (const Expr* last = expr.result) {
    auto write = [&] { with_temporaries(last->span, [&] { lower(*last, result); }); };
    expr.is_pool ? as_statement(last->span, write) : write();
  }
  scopes_.close(end_of(expr.span));
}

void Builder::statements(const BlockExpr& expr, ScopeId scope) {
  const std::vector<EarlyDrop> early = last_uses_.plan(expr);
  auto next = early.begin();
  for (uint32_t done = 0; out_.is_reachable(); ++done) {
    for (; next != early.end() && next->after == done; ++next) {
      const LocalId local = locals_.at(next->local);
      body_.locals[local].drops_early = true;
      const Span span = done == 0 ? next->local->span : expr.statements[done - 1].span;
      as_statement(span, [&] { scopes_.destroy(local, span); });
    }
    if (done == expr.statements.size()) return;
    const Stmt& written = expr.statements[done];
    auto write = [&] { statement(written, scope, expr.is_transparent); };
    expr.is_transparent ? write() : as_statement(written.span, write);
  }
}

void Builder::statement(const Stmt& statement, ScopeId scope, bool is_transparent) {
  switch (statement.kind) {
    case StmtKind::Let: return let(statement, scope, is_transparent);
    case StmtKind::Defer: return defer(*statement.expr);
    case StmtKind::Expr:
      if (is_transparent) return discard(*statement.expr);
      last_uses_.check_discard(*statement.expr);
      return with_temporaries(statement.span, [&] { discard(*statement.expr); });
  }
}

void Builder::defer(const Expr& body) {
  if (defer_depth_ == kMaxDeferDepth) {
    if (!has_failed_) {
      error("defer-limit", body.span, concat("`defer` is nested more than ", kMaxDeferDepth, " deep"))
          .help("move the inner ones into a function");
    }
    return;
  }
  scopes_.defer([this, &body] {
    ++defer_depth_;
    as_statement(body.span, [&] {
      with_extension(nullptr, [&] { with_temporaries(body.span, [&] { discard(body); }); });
    });
    --defer_depth_;
  });
}

void Builder::let(const Stmt& statement, ScopeId scope, bool is_transparent) {
  const Pattern& pattern = *statement.pattern;
  declare_bindings(pattern);
  if (statement.is_nodrop) last_uses_.check_nodrop(statement);
  if (statement.expr == nullptr) return add_bindings(scope, pattern);

  // The bindings join their scope only once they are made; until then they are results.
  Target otherwise = scopes_.target();
  scopes_.open();
  for_each_binding(pattern, [&](const BindPattern& binding) { scopes_.guard(locals_[binding.local]); });
  if (is_transparent) {
    initialize(statement, otherwise);
  } else {
    const Extension extension = extension_of(statement, scope);
    with_extension(&extension,
                   [&] { with_temporaries(statement.span, [&] { initialize(statement, otherwise); }); });
  }
  scopes_.close({});

  if (otherwise.label.is_reached()) {
    const BlockId matched = out_.enter(otherwise.label.block);
    scopes_.conditionally([&] { with_temporaries(statement.span, [&] { discard(*statement.otherwise); }); });
    out_.enter(matched);
  }
  add_bindings(scope, pattern);
}

void Builder::initialize(const Stmt& statement, Target& otherwise) {
  const Expr& value = *statement.expr;
  if (const BindPattern* binding = plain_binding(*statement.pattern))
    return lower(value, locals_[binding->local]);
  last_uses_.check_discards(value, *statement.pattern, statement.otherwise != nullptr);
  Path subject;
  if (value.is_place() && !is_fresh_const(value)) {
    subject = place(value);
    check_bounds(subject, value);
  } else if (extension_ != nullptr && extension_->extended.contains(&value)) {
    subject = materialize(value);
  } else {
    // What the pattern leaves of it goes with the statement, even if it only owns memory.
    subject = evaluate(value);
    scopes_.add(temporaries_, subject.local);
  }
  destructure(*statement.pattern, subject, statement.otherwise == nullptr ? nullptr : &otherwise);
}

void Builder::find_extended(const Expr& value, ExprSet& extended) { extend_views(value, extended); }

Builder::Extension Builder::extension_of(const Stmt& statement, ScopeId scope) {
  Extension extension{scope};
  bool views_value = false;
  for_each_binding(*statement.pattern, [&](const BindPattern& binding) {
    views_value |= binding.mode != Mode::Sink;
    extension.keeps_memory |= shows_view(binding.local->type);
  });
  views_value ? extend_place(*statement.expr, extension.extended)
              : extend_views(*statement.expr, extension.extended);
  return extension;
}

}  // namespace tenure::lower
