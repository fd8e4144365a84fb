#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "sema/tree.h"

namespace tenure::lower {

/// Visits `expr` and every expression in it. Of a closure that means its captures, not its body.
void walk(const sema::Expr& expr, llvm::function_ref<void(const sema::Expr&)> visit);

void for_each_part(const sema::Pattern& pattern, llvm::function_ref<void(const sema::Pattern&)> visit);
/// In order of first appearance.
void for_each_binding(const sema::Pattern& pattern, llvm::function_ref<void(const sema::BindPattern&)> visit);
bool has_bindings(const sema::Pattern& pattern);

/// Visits the expressions that may give a block, an `if` or a `match` its value. False for any other
/// expression.
bool for_each_result(const sema::Expr& expr, llvm::function_ref<void(const sema::Expr&)> visit);

/// The place that `expr` is one step from, or null.
const sema::Expr* base_of(const sema::Expr& expr);
/// The call of `deref` or `index` that `expr` follows the result of, or null.
const sema::CallExpr* overloaded_step(const sema::Expr& expr);

}  // namespace tenure::lower
