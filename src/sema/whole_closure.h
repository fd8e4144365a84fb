#pragma once

#include <cstdint>

namespace tenure::sema {

/// The index of the CaptureExpr that is the closure itself. It is the scrutinee where a place was captured in
/// parts, and the PartsPatterns that it meets have the captures for fields.
inline constexpr uint32_t kWholeClosure = UINT32_MAX;

}  // namespace tenure::sema
