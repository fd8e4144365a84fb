#pragma once

#include <llvm/IR/IRBuilder.h>

#include "codegen/ir/unit.h"

namespace tenure::codegen {

/// Puts the usual cases of some calls in place, where they run often. This comes after optimisation, which
/// does better with calls that it understands.
void inline_fast_paths(Unit& unit);

/// Writes code before one call.
class FastPath : protected llvm::IRBuilder<> {
 public:
  FastPath(Unit& unit, llvm::CallInst* call) : IRBuilder(call), unit_(unit), call_(call) {}

  // allocator_paths.cpp
  void allocate();
  void free();

  // byte_paths.cpp
  void differ();
  void order();
  void copy();
  void first_bytes();
  void move_words();

 private:
  using Value = llvm::Value;
  using Path = llvm::function_ref<Value*()>;

  /// Branches, and joins again at the insertion point. Gives the ends of the two paths.
  std::pair<llvm::Instruction*, llvm::Instruction*> fork(Value* condition, bool is_rare = true);
  /// Joins the values of both paths, which have the call's type.
  Value* choose(Value* condition, bool is_rare, Path then, Path otherwise);
  /// Makes the call after all if `condition` holds, and goes on writing the other path.
  void leave_to_call_if(Value* condition);
  void replace_call(Value* result);

  Value* hot_field(size_t offset);
  void allocate_any_size();
  Value* take_listed(Value* size_class);
  Value* bump(Value* cursor, uint64_t size);
  Value* is_near_page_end(Value* address);
  Value* is_not_short(Value* size, List<Value*> addresses);
  Value* load_vector(Value* address);
  Value* bits_of(Value* lanes);
  Value* low_bits(Value* count);

  Unit& unit_;
  llvm::CallInst* call_;
};

}  // namespace tenure::codegen
