#pragma once

#include <string_view>

/// Puts the file at `path` into the binary, with a zero byte after it. Use it outside any namespace, and make
/// the source file depend on `path` in CMake.
#define TENURE_EMBED(name, path)                                                        \
  asm(".pushsection .rodata\n.balign 16\n" #name "_begin: .incbin \"" path "\"\n" #name \
      "_end: .byte 0\n.popsection");                                                    \
  extern "C" const char name##_begin[], name##_end[]

#define TENURE_EMBEDDED(name) std::string_view(name##_begin, name##_end)
