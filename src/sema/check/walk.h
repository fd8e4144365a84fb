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

void for_each_binding(const Pattern& pattern, llvm::function_ref<void(const BindPattern&)> visit);

}  // namespace tenure::sema
