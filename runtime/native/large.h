#pragma once

#include <cstddef>

namespace tenure::runtime {

/// `realloc` and `free`, which also decide when `malloc` gives memory back. Running out ends the process.
void* resize_large(void* memory, size_t size);
void free_large(void* memory);

/// For when the process is about to grow in a way for which freed large blocks are of no use.
void release_idle_large();

/// For before the first thread starts.
void share_large_blocks(size_t cores);

}  // namespace tenure::runtime
