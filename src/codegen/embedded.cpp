#include "codegen/embedded.h"

#define TENURE_EMBED(name, path)                                                        \
  asm(".pushsection .rodata\n.balign 16\n" #name "_begin: .incbin \"" path "\"\n" #name \
      "_end:\n.popsection");                                                            \
  extern "C" const char name##_begin[], name##_end[]

TENURE_EMBED(tenure_runtime, TENURE_RUNTIME_ARCHIVE);
TENURE_EMBED(tenure_builtins, TENURE_BUILTINS_ARCHIVE);
TENURE_EMBED(tenure_gdb, TENURE_GDB_SCRIPT);

namespace tenure::codegen {

std::string_view runtime_archive() { return {tenure_runtime_begin, tenure_runtime_end}; }
std::string_view builtins_archive() { return {tenure_builtins_begin, tenure_builtins_end}; }
std::string_view gdb_script() { return {tenure_gdb_begin, tenure_gdb_end}; }

}  // namespace tenure::codegen
