#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Module.h>

#include <deque>
#include <functional>
#include <memory>

#include "codegen/ir/runtime_function.h"
#include "codegen/ir/signature.h"

namespace tenure::codegen {

class Builder;
class DebugInfo;

/// Marks the functions that drop values, whose calls may nest to any depth.
inline constexpr llvm::StringLiteral kDropAttribute = "tenure-drop";

struct Callee {
  llvm::Value* address = nullptr;
  Signature signature;
};

/// The kinds of function that the code generator writes itself.
enum class Helper : uint8_t { Free, Pointer, FromC };

/// One LLVM module, holding its share of the program. A function is defined once something refers to it.
class Unit {
 public:
  Unit(const Plan& plan, const Sources& sources, uint32_t index, llvm::Module& module);

  /// Defines all that belongs here.
  void emit();

  [[nodiscard]] llvm::Type* type_of(Scalar scalar) const { return scalars_[index_of(scalar)]; }
  /// A function of the program that is not inlined.
  const Callee& function(FunctionId id);
  /// The helper for the type or function `key`. The first request has `declare` make it.
  const Callee& helper(Helper kind, uint64_t key, llvm::function_ref<Callee()> declare);
  /// Adds a function for this unit alone, whose body `define` will write later.
  Callee add_function(const llvm::Twine& name, Signature signature,
                      std::function<void(Builder&, const Signature&)> define);
  llvm::FunctionCallee runtime(RuntimeFunction function);
  /// What a pointer of the type `fn_pointer` to `function` holds.
  llvm::Constant* pointer_to(FunctionId function, TypeId fn_pointer);
  llvm::GlobalVariable* global(GlobalId id);
  /// Tells LLVM that buffers of different elements never overlap, so changing `rows[i][j]` leaves `rows[i]`.
  llvm::MDNode* storage_of(TypeId element);

  const Plan& plan;
  const Program& program;
  const Sources& sources;
  llvm::Module& module;
  llvm::LLVMContext& context;
  /// Null if none is wanted.
  DebugInfo* debug_info = nullptr;
  /// Read-only data, by constant and type.
  llvm::DenseMap<std::pair<ConstantId, TypeId>, llvm::GlobalVariable*> constants;
  /// For a Dyn, its members' sizes. For two, the second's index for each member of the first.
  llvm::DenseMap<std::pair<TypeId, TypeId>, llvm::GlobalVariable*> member_tables;
  /// A function that C may call in its place.
  const Callee& entry_from_c(FunctionId id);

 private:
  struct Pending {
    llvm::Function* function;
    std::function<void(Builder&)> define;
  };

  llvm::Function* declare(const llvm::Twine& name, const Signature& signature);
  void declare_own(FunctionId id, Callee& callee);
  void declare_external(const Function& function, Callee& callee);
  void export_to_c(FunctionId id);

  uint32_t index_;
  std::array<llvm::Type*, 8> scalars_;
  llvm::AttributeSet common_attributes_;
  std::deque<Callee> callees_;
  llvm::DenseMap<FunctionId, Callee*> functions_;
  llvm::DenseMap<std::pair<Helper, uint64_t>, Callee*> helpers_;
  std::vector<std::pair<llvm::StringRef, llvm::Function*>> exports_;
  std::deque<Pending> pending_;
};

/// Tells LLVM what a function of the runtime or of host.def does and does not do.
void add_runtime_attributes(const Plan& plan, llvm::Function& function);

/// Defines `main`, or a library's initialiser, and `tn_program`.
void emit_startup(Unit& unit);

}  // namespace tenure::codegen
