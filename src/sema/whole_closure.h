#pragma once

#include <cstdint>

namespace tenure::sema {

/// The index of the CaptureExpr that is the closure itself. It is the scrutinee where a place was captured in
/// parts, and the PartsPatterns that it meets have the captures for fields. As the field of such a
/// part it stands for the closure again, which is how an or-pattern over several captures joins the other
/// parts.
inline constexpr uint32_t kWholeClosure = UINT32_MAX;

}  // namespace tenure::sema
