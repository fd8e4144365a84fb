#pragma once

#include "runtime/native/abi.h"

namespace tenure::runtime {

inline bool is_pool_running() { return tn_thread.pool_cursor != nullptr; }

/// These require a running pool and a size that the pages serve.
void* pool_allocate(size_t size);
/// Lengthens the block in place if it was the last one made.
bool pool_extend(void* memory, size_t old_size, size_t new_size);

/// Blocks from `malloc`, in a program with pools. Each has a header that says whether a pool owns it.
void* resize_marked(void* memory, size_t old_size, size_t new_size);
void free_marked(void* memory);

/// Gives up what the thread keeps for its next pools.
void drop_spare_pools();

}  // namespace tenure::runtime
