#pragma once

namespace tenure::codegen {

/// Must come before any use of lld, or of LLVM beyond its support library. A second call does nothing.
void start_llvm();

}  // namespace tenure::codegen
