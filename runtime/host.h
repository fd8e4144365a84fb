#pragma once

#include <cstddef>
#include <cstdint>

namespace tenure::runtime {

/// host.def explains these.
enum class Effect : uint8_t { Pure, State, Io, Waits };

}  // namespace tenure::runtime

extern "C" {
#define HOST(effect, result, name, parameters) result name parameters;
#include "runtime/host.def"
}
