#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "sema/tree.h"

namespace tenure::sema {

/// How an expression's parent uses it.
enum class Use : uint8_t {
  Base,    ///< as the place that the parent is a part of
  Read,    ///< lent or viewed
  Change,  ///< lent `inout`, viewed exclusively or assigned
  Value,   ///< copied or moved
};

/// Visits the expressions directly inside `expr`, in the order written. Those inside a closure are its
/// captures. A scrutinee comes with the patterns that it meets.
void for_each_child(Expr& expr,
                    llvm::function_ref<void(Expr*& child, Use use, List<Pattern*> patterns)> visit);

/// Visits `expr` and every expression in it. Of a closure that means its captures, not its body.
void walk(const Expr& expr, llvm::function_ref<void(const Expr&)> visit);

void for_each_part(const Pattern& pattern, llvm::function_ref<void(const Pattern&)> visit);
/// In order of first appearance.
void for_each_binding(const Pattern& pattern, llvm::function_ref<void(const BindPattern&)> visit);
bool has_bindings(const Pattern& pattern);

/// Visits the expressions that may give a block, an `if` or a `match` its value. False for any other
/// expression.
bool for_each_result(const Expr& expr, llvm::function_ref<void(const Expr&)> visit);

/// The place that `expr` is one step from, or null.
Expr* base_of(const Expr& expr);
/// The local that a place starts at, or null.
Local* root_of(const Expr& place);
/// Whether two locals, fields or dereferences are the same step, whatever their bases.
bool is_same_step(const Expr& a, const Expr& b);
/// The call of `deref` or `index` that `expr` follows the result of, or null.
const CallExpr* overloaded_step(const Expr& expr);

}  // namespace tenure::sema
