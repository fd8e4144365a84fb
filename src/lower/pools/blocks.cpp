// Lowers `pool` blocks. What runs on the heap depends on the instance, so here statements are only marked.

#include "base/text.h"
#include "lower/builder.h"
#include "sema/walk.h"

namespace tenure::lower {

using core::PooledStatement;
using core::StatementId;

/// Starts a statement, a condition or a leaving value, if it is in a pool. Gives the one to go back to.
StatementId Builder::begin_pooled(Span span, bool is_pool, core::HeapReason reason) {
  const StatementId outer = out_.statement();
  if (outer == StatementId::None && !is_pool) return outer;
  if (body_.pooled.size() == index_of(StatementId::None) || out_.pool_depth() == UINT8_MAX) {
    if (!has_failed_) {
      error("pool-limit", span, "this function has too much code in pools")
          .here(concat("the limits are ", index_of(StatementId::None), " statements and ", UINT8_MAX,
                       " nested pools"))
          .help("move some of it into a function, which allocates from the pool all the same");
    }
    return outer;
  }
  const PooledStatement added{.span = span,
                              .parent = is_pool ? StatementId::None : outer,
                              .depth = static_cast<uint8_t>(out_.pool_depth() + (is_pool ? 1 : 0)),
                              .reason = reason};
  return out_.set_statement(body_.pooled.add(added));
}

void Builder::pool(const sema::BlockExpr& expr, LocalId result) {
  const StatementId outer = begin_pooled(expr.span, true);
  const Span end = end_of(expr.span);
  emit(Op::PoolOpen, LocalId::None, {}, expr.span);
  scopes_.open();
  scopes_.defer([this, end] { emit(Op::PoolClose, LocalId::None, {}, end); });
  with_extension(nullptr, [&] { scoped_block(expr, result); });
  scopes_.close(end);
  out_.set_statement(outer);
}

/// Moves to the heap each block of an error that `?` is about to carry out of a pool.
void Builder::rescue_bindings(const sema::Pattern& pattern) {
  if (out_.statement() == StatementId::None) return;
  for_each_binding(pattern, [&](const sema::BindPattern& binding) {
    const sema::Local& error = *binding.local;
    if (!core_type(error.type).needs_drop) return;
    const LocalId rescued = temporary(error.type, pattern.span);
    const CalleeUse use{.kind = CalleeUse::Kind::Rescue, .subject = error.type, .span = pattern.span};
    const StatementId outer = begin_pooled(pattern.span, false, core::HeapReason::Rescues);
    scopes_.emit_infallible(out_.instruction(Op::Call, out_.place(rescued),
                                             take(locals_[&error], error.type, pattern.span), pattern.span,
                                             callee_slot(use)));
    out_.set_statement(outer);
    locals_[&error] = rescued;
  });
}

}  // namespace tenure::lower
