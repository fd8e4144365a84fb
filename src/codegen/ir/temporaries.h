#pragma once

namespace llvm {
class Function;
}  // namespace llvm

/// What unoptimised code gets in place of LLVM's passes: one walk each, over the stack slots that nothing
/// else can see, not even a debugger. Most hold an `Option` that an inlined call makes and its caller takes
/// apart.
namespace tenure::codegen {

/// Sends a block that has just stored a constant past the block that only tests it.
void skip_known_tests(llvm::Function& function);

/// Replaces loads with what was stored earlier on the only way there, and removes the stores then unread.
void forward_temporaries(llvm::Function& function);

}  // namespace tenure::codegen
