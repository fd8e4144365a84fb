#pragma once

#include <llvm/IR/Attributes.h>
#include <llvm/IR/CallingConv.h>
#include <llvm/IR/DerivedTypes.h>

#include "codegen/plan/c_rules.h"

namespace tenure::codegen {

class Unit;

/// How one argument or the result crosses a call.
struct Passing {
  enum class Kind : uint8_t {
    Parts,    ///< as its parts, perhaps none
    Address,  ///< by address, then its extent if it is unsized; for a result, the first argument says where
    Words,    ///< as its bytes, in one or two registers (C only)
    Stack,    ///< as a copy on the stack (C only)
  };
  Kind kind = Kind::Parts;
  TypeId type = TypeId::None;
  /// The LLVM values that carry it.
  llvm::SmallVector<llvm::Type*, kMaxParts> carriers;

  bool operator==(const Passing& other) const { return kind == other.kind && carriers == other.carriers; }
};

/// How a function is called. One that may panic returns a flag that says whether it did, after any parts.
struct Signature {
  llvm::SmallVector<Passing, 4> params;
  Passing result;
  bool may_panic = false;
  bool may_return = true;
  llvm::FunctionType* type = nullptr;
  llvm::AttributeList attributes;
  llvm::CallingConv::ID convention = llvm::CallingConv::C;
};

/// Tenure's own convention. `callee`, if it is known, tells which lent scalars may go by value.
Signature own_signature(Unit& unit, List<Param> params, TypeId result, bool may_panic,
                        const FunctionPlan* callee = nullptr);

/// The System V convention. The parameters from `fixed_count` on are the extra arguments of a variadic call.
Signature c_signature(Unit& unit, List<Param> params, TypeId result, std::optional<size_t> fixed_count = {});

}  // namespace tenure::codegen
