#pragma once

#include <string_view>

#include "interp/thread.h"
#include "runtime/host.h"

namespace tenure::interp {

/// An entry of runtime/host.def. Its arguments and its result travel in the low bytes of words.
struct HostFunction {
  std::string_view name;
  runtime::Effect effect;
  size_t word_count;
  Uint128 (*call)(const Uint128* words);
  /// In place of `call`, for one that the scheduler does.
  ThreadService service = ThreadService::None;
};

/// Null if the runtime has none of that name.
const HostFunction* find_host_function(std::string_view name);

}  // namespace tenure::interp
