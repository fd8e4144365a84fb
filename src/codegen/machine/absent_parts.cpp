// lld and LLVM's passes name parts of LLVM that Tenure never uses. Defining those names here keeps the other
// targets out of the binary, and stands in for Polly, whose static library Debian does not ship.
#include <llvm/Plugins/PassPlugin.h>

#define TENURE_ABSENT(name) \
  extern "C" void name() {}
// Renames X86's stand-ins, so that its real definitions are linked.
#define LLVMInitializeX86Target tenure_unused_x86_target
#define LLVMInitializeX86TargetInfo tenure_unused_x86_target_info
#define LLVMInitializeX86TargetMC tenure_unused_x86_target_mc
#define LLVMInitializeX86AsmPrinter tenure_unused_x86_asm_printer
#define LLVM_TARGET(target)                         \
  TENURE_ABSENT(LLVMInitialize##target##Target)     \
  TENURE_ABSENT(LLVMInitialize##target##TargetInfo) \
  TENURE_ABSENT(LLVMInitialize##target##TargetMC)   \
  TENURE_ABSENT(LLVMInitialize##target##AsmPrinter) \
  TENURE_ABSENT(LLVMInitialize##target##AsmParser)
#include <llvm/Config/Targets.def>

llvm::PassPluginLibraryInfo getPollyPluginInfo() { return {}; }
