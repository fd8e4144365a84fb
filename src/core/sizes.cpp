#include "core/sizes.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "core/describe.h"
#include "core/layout.h"

namespace tenure::core {
namespace {

constexpr unsigned kAddressBits = 47;

/// The nearest place in the user's code that brings the type into the function.
Span blame(const Program& program, const Function* function, TypeId type) {
  for (const Local& local : function->body->locals) {
    if (!function->is_library && function->types[local.type] == type && local.span.is_known())
      return local.span;
  }
  Span span = function->span;
  for (; function->is_library && function->requested_by != FunctionId::None;
       function = &program.functions[function->requested_by]) {
    span = function->requested_at;
  }
  return span;
}

}  // namespace

bool check_sizes(const Program& program, Diagnostics& diagnostics) {
  Layouts layouts(program);
  for (const Function& function : program.functions) {
    if (function.is_generic) continue;
    const auto huge = llvm::find_if(function.types,
                                    [&](TypeId type) { return layouts.of(type).size >> kAddressBits != 0; });
    if (huge == function.types.end()) continue;
    diagnostics
        .error("limit", blame(program, &function, *huge),
               concat("`", describe_type(program, *huge), "` is too large to exist"))
        .help(concat("a type must be smaller than 2^", kAddressBits, " bytes"));
    return false;
  }
  return true;
}

}  // namespace tenure::core
