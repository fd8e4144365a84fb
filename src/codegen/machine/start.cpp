#include "codegen/machine/start.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

// From cmake/late_constructors.ld.
using Constructor = void (*)();
extern "C" const Constructor tenure_late_constructors_begin[], tenure_late_constructors_end[];

namespace tenure::codegen {

void start_llvm() {
  static std::once_flag is_started;
  std::call_once(is_started, [] {
    for (const Constructor construct :
         llvm::ArrayRef(tenure_late_constructors_begin, tenure_late_constructors_end))
      construct();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
}

}  // namespace tenure::codegen
