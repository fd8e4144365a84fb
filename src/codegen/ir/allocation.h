#pragma once

#include <llvm/IR/IRBuilder.h>

#include "codegen/ir/unit.h"

namespace tenure::codegen {

/// The address of a field of this thread's `runtime::ThreadState`.
llvm::Value* thread_field(llvm::IRBuilder<>& b, size_t offset);

/// Puts the allocator's fast paths in place of calls to it. This comes after optimisation, which does better
/// with calls that it knows to be allocations.
void inline_allocator(Unit& unit);

}  // namespace tenure::codegen
