#pragma once

#include <string_view>

namespace tenure::codegen {

/// Static libraries that lie in the compiler's own binary: runtime/, and LLVM's helpers for wide arithmetic.
std::string_view runtime_archive();
std::string_view builtins_archive();

std::string_view gdb_script();

}  // namespace tenure::codegen
