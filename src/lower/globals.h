#pragma once

#include <llvm/ADT/DenseMap.h>

#include "lower/types.h"

namespace tenure::lower {

/// The program's `const`s and `static`s, and its read-only data.
class Globals {
 public:
  Globals(sema::Sema& sema, core::Program& program, TypeMap& types)
      : sema_(sema), program_(program), types_(types) {}

  /// Its initialiser is left for `Instances` to fill in.
  core::GlobalId global(const sema::Value& value);
  [[nodiscard]] const sema::Value& value_of(core::GlobalId global) const { return *values_[global]; }

  /// The data of a tree of literals; None for any other expression.
  core::ConstantId constant(const sema::Expr& expr);

 private:
  core::ConstantId constant_of(const sema::Value& value);
  bool is_literal_tree(const sema::Expr& expr);
  core::ConstantId add_tree(const sema::Expr& expr);

  sema::Sema& sema_;
  core::Program& program_;
  TypeMap& types_;
  llvm::DenseMap<const sema::Value*, core::GlobalId> ids_;
  Store<core::GlobalId, const sema::Value*> values_;
  llvm::DenseMap<const sema::Value*, core::ConstantId> folded_;
};

/// Visits the functions that `function` may run and the globals that it names.
void for_each_dependency(const core::Program& program, core::FunctionId function,
                         llvm::function_ref<void(core::FunctionId)> visit_function,
                         llvm::function_ref<void(core::GlobalId)> visit_global);

/// Fills `program.startup`, or reports a cycle.
void order_startup(core::Program& program, Diagnostics& diagnostics);

}  // namespace tenure::lower
