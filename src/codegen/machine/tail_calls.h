#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace tenure::codegen {

/// Where a function calls itself and only passes on the result or the panic, has it return the call, which
/// LLVM can then turn into a loop. Says whether anything changed.
bool expose_tail_calls(llvm::Function& function);

}  // namespace tenure::codegen
