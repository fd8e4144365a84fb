#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "lower/emitter.h"
#include "sema/tree.h"

namespace tenure::lower {

/// The name of the op that an `#[intrinsic]` function stands for, or of something else that lowering knows.
std::string_view intrinsic_name(const sema::Item& item);

/// Whether it gives a type's name or number, and so is a function of its own for each type.
inline bool describes_type(const sema::Item& item) {
  return item.name == "type_name" || item.name == "type_number";
}

/// The instruction that a call of an intrinsic comes to. `measured` gives the slot of its first type
/// argument.
core::Instruction intrinsic_instruction(Emitter& out, const sema::Item& item, PlaceId result,
                                        List<Operand> operands, Span span,
                                        llvm::function_ref<TypeSlot()> measured);

}  // namespace tenure::lower
