#pragma once

#include <llvm/ADT/DenseMap.h>

#include "lower/types.h"

namespace tenure::lower {

/// The program's `const`s and `static`s, and its read-only data.
class Globals {
 public:
  Globals(sema::Sema& sema, core::Program& program, TypeMap& types)
      : sema_(sema), program_(program), types_(types) {}

  /// What gives a global its value: a `const` or `static` or else a closure, with a tuple of arguments.
  struct Source {
    const sema::Value* value = nullptr;
    Ty args = nullptr;
    const sema::Closure* closure = nullptr;
  };

  /// These leave the initialiser for `Instances` to fill in.
  core::GlobalId global(const sema::Value& value) { return global(value, sema_.types().unit()); }
  core::GlobalId global(const sema::Value& value, Ty args);
  /// For an instance of a `const` block.
  core::GlobalId global(const sema::Closure& block, Ty args, TypeId type);
  /// For a value that needs nothing of the body that it is written in.
  core::GlobalId promote(const sema::Expr& value, const sema::Body& body);

  [[nodiscard]] Source source_of(core::GlobalId global) const { return sources_[global]; }
  /// Whether `promote` made it.
  [[nodiscard]] bool is_promoted(const sema::Closure& closure) const {
    return promoted_.contains(closure.code.expr) &&
           source_of(promoted_.at(closure.code.expr)).closure == &closure;
  }

  /// The data of a tree of literals; None for any other expression.
  core::ConstantId constant(const sema::Expr& expr);
  /// A view of these bytes.
  core::ConstantId text(std::string_view bytes);

 private:
  core::ConstantId constant_of(const sema::Value& value);
  bool is_literal_tree(const sema::Expr& expr);
  core::ConstantId add_tree(const sema::Expr& expr);

  sema::Sema& sema_;
  core::Program& program_;
  TypeMap& types_;
  llvm::DenseMap<std::pair<const sema::Value*, Ty>, core::GlobalId> ids_;
  llvm::DenseMap<const sema::Expr*, core::GlobalId> promoted_;
  Store<core::GlobalId, Source> sources_;
  Arena closures_;
  llvm::DenseMap<const sema::Value*, core::ConstantId> folded_;
};

/// What to do about a function whose address is only taken.
enum class Pointers : uint8_t { Follow, Skip };

/// Visits the functions that `function` may run and the globals that it names.
void for_each_dependency(const core::Program& program, core::FunctionId function,
                         llvm::function_ref<void(core::FunctionId)> visit_function,
                         llvm::function_ref<void(core::GlobalId)> visit_global,
                         Pointers pointers = Pointers::Follow);

/// Fills `program.startup`, or reports a cycle.
void order_startup(core::Program& program, Diagnostics& diagnostics);

}  // namespace tenure::lower
