#include "codegen/embedded.h"

#include "base/embed.h"

TENURE_EMBED(tenure_runtime, TENURE_RUNTIME_ARCHIVE);
TENURE_EMBED(tenure_builtins, TENURE_BUILTINS_ARCHIVE);
TENURE_EMBED(tenure_gdb, TENURE_GDB_SCRIPT);

namespace tenure::codegen {

std::string_view runtime_archive() { return TENURE_EMBEDDED(tenure_runtime); }
std::string_view builtins_archive() { return TENURE_EMBEDDED(tenure_builtins); }
std::string_view gdb_script() { return TENURE_EMBEDDED(tenure_gdb); }

}  // namespace tenure::codegen
