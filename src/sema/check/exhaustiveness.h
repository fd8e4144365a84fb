#pragma once

#include <optional>
#include <string>

#include "sema/context.h"

namespace tenure::sema {

/// A value that none of the patterns matches, written as a pattern; nothing if they cover the type.
std::optional<std::string> find_unmatched(Context& context, const Env* env, Ty type,
                                          List<const Pattern*> patterns, Span span);

/// As in a RangePattern.
struct ScalarRange {
  Uint128 low;
  Uint128 high;
};
/// Of an integer, `bool` or `char`.
ScalarRange range_of(Ty type);

}  // namespace tenure::sema
