#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>

#include "codegen/ir/unit.h"

namespace tenure::codegen {

using llvm::BasicBlock;
using llvm::Value;
using runtime::Fault;

/// A value of a Core type, or a place for one: in memory if it has a `base`, and otherwise its `parts`.
struct Datum {
  TypeId type = TypeId::None;
  Value* base = nullptr;
  uint64_t offset = 0;
  /// A slice's length, or which member a Dyn holds.
  Value* extent = nullptr;
  std::array<Value*, kMaxParts> parts = {};
  /// If it is known to lie in the storage of a buffer, the tag that `Unit::storage_of` gives.
  llvm::MDNode* storage = nullptr;

  [[nodiscard]] bool in_memory() const { return base != nullptr; }
};

/// A place in the user's code.
struct Blame {
  Span span;
  /// The `blame_index` of the function around it.
  uint32_t function = 0;
};

/// Where a panic goes from the code being written, and what it is blamed on, if anything.
struct PanicEdge {
  llvm::function_ref<BasicBlock*()> target;
  Blame blame;
};

/// The address of a field of this thread's `runtime::ThreadState`.
Value* thread_field(llvm::IRBuilder<>& b, size_t offset);

/// Writes one LLVM function, in terms of Core's types.
class Builder : public llvm::IRBuilder<> {
 public:
  Builder(Unit& unit, llvm::Function& function);
  /// Completes the function.
  void finish();

  [[nodiscard]] const Type& type(TypeId id) const { return plan.program.types[id]; }
  [[nodiscard]] const Layout& layout(TypeId id) const { return plan.layout(id); }

  // Data.
  Datum temporary(TypeId type);
  llvm::AllocaInst* stack_slot(uint64_t size, uint32_t align);
  /// `wanted` if that is in memory, or else a temporary.
  Datum memory_for(const Datum& wanted);
  /// Somewhere to build a value: undefined parts if it goes in registers, or else as `memory_for`.
  Datum blank(const Datum& wanted);
  /// Puts parts in a temporary first.
  Value* address(const Datum& datum);
  /// The same value in registers, if its type goes in them.
  Datum loaded(const Datum& datum);
  /// The same value, safe from later changes to where it was.
  Datum copied(const Datum& datum);
  Value* scalar(const Datum& datum) { return loaded(datum).parts[0]; }
  void store(const Datum& place, const Datum& value);
  Value* read(const Datum& datum, Part part);
  void write(Datum& datum, uint64_t offset, Value* value);
  Datum field(const Datum& whole, uint32_t variant, uint32_t index);
  void set_field(Datum& whole, uint32_t variant, uint32_t index, const Datum& value);
  /// What a view, a raw pointer or a box points to.
  Datum pointee(const Datum& pointer);
  Datum pointer_to(TypeId pointer, const Datum& place);
  Value* element_address(Value* first, TypeId element, Value* index);
  Datum element(Value* first, TypeId element, Value* index) {
    return {element, element_address(first, element, index)};
  }
  /// Of a slice or an array, unchecked.
  Datum element(const Datum& list, Value* index);
  /// Of a slice or an array.
  Value* length(const Datum& list);
  Value* size_in_bytes(TypeId element, Value* count);
  Value* load(Scalar scalar, Value* address);
  /// A bool is a byte, and LLVM's conditions are bits.
  Value* to_condition(Value* boolean);
  Value* to_bool(Value* condition) { return CreateZExt(condition, getInt8Ty()); }
  /// Reinterprets a part, where two variants hold different things in it.
  Value* coerce(Value* value, llvm::Type* type);

  // Control.
  /// A block that is not yet in the function.
  BasicBlock* new_block() { return BasicBlock::Create(getContext()); }
  void begin(BasicBlock* block);
  /// False after a call that never comes back.
  [[nodiscard]] bool is_reachable() const { return GetInsertBlock() != nullptr; }
  void end_unreachable();
  void return_with(List<Value*> values);
  /// Goes on only if `condition` is false. The rare path is written by `leave`, which must end it.
  void unless(Value* condition, llvm::function_ref<void()> leave);
  void when(Value* condition, llvm::function_ref<void()> then);
  void when_rarely(Value* condition, llvm::function_ref<void()> then);
  /// Writes both branches, and joins their values if they give any.
  Value* choose(Value* condition, llvm::function_ref<Value*()> then, llvm::function_ref<Value*()> otherwise);
  void for_each_index(Value* count, llvm::function_ref<void(Value*)> body);
  struct Case {
    llvm::ConstantInt* value;
    BasicBlock* target;
  };
  void branch_by(Value* subject, List<Case> cases, BasicBlock* otherwise);
  llvm::CallInst* call(RuntimeFunction function, List<Value*> arguments);

  // Panics.
  /// Starts a panic and takes `panic_edge` if `condition` holds.
  void fault_if(Value* condition, Fault fault, Value* first = nullptr, Value* second = nullptr);
  /// Takes `panic_edge` for a panic that has come out of a call, and tells the runtime of this place unless
  /// it `is_noted`.
  void pass_panic_on(bool is_noted);

  Unit& unit;
  const Plan& plan;
  llvm::Function& function;
  PanicEdge panic_edge;

 private:
  Datum within(const Datum& whole, uint64_t offset, TypeId type);
  [[nodiscard]] uint64_t field_offset(TypeId type, uint32_t variant, uint32_t index) const;
  [[nodiscard]] size_t part_index(TypeId type, uint64_t offset) const;
  Value* site(Fault fault);
  void branch_rarely(Value* condition, BasicBlock* rare, BasicBlock* usual);

  BasicBlock* slots_;
  /// Where an optimised function gathers several results.
  BasicBlock* exit_ = nullptr;
  /// They go at the end of the function.
  std::vector<BasicBlock*> rare_blocks_;
};

}  // namespace tenure::codegen
