#include "runtime/host.h"

size_t tn_choose(bool condition, size_t yes, size_t no) { return condition ? yes : no; }
void tn_prefetch(size_t address) { __builtin_prefetch(reinterpret_cast<void*>(address)); }

__uint128_t tn_rank(size_t /*at*/, size_t /*other*/, uint64_t /*level*/) { return 0; }
void tn_verdict(bool /*is_less*/) {}
