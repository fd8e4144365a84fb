#pragma once

#include <array>
#include <string_view>

#include "core/program.h"

/// The vocabulary that the printer and the parser share. Each array is indexed by the enum that it names.
namespace tenure::core::text {

inline constexpr auto kModes = std::to_array<std::string_view>({"lent", "inout", "sink"});
inline constexpr auto kOperandKinds = std::to_array<std::string_view>({"", "copy", "move", "lent", "inout"});
inline constexpr auto kBufferLayouts = std::to_array<std::string_view>({"buffer", "text", "deque", "inline"});
inline constexpr auto kBoxKinds =
    std::to_array<std::string_view>({"box", "rc", "arc", "weak_rc", "weak_arc", "peek", "thread"});
inline constexpr auto kFunctionKinds =
    std::to_array<std::string_view>({"", "dispatch", "host", "foreign", "unknown"});
inline constexpr auto kExitKinds =
    std::to_array<std::string_view>({"goto", "branch", "switch_value", "switch_variant", "if_variant",
                                     "if_present", "return", "unwind", "trap"});

/// A type, function or global with one of these names gets a number, as if the name were taken.
inline constexpr auto kReserved = std::to_array<std::string_view>(
    {"type", "fn",  "global", "lent", "inout", "sink", "copy", "move", "mut", "const", "bool", "char",
     "i8",   "i16", "i32",    "i64",  "i128",  "u8",   "u16",  "u32",  "u64", "u128",  "f32",  "f64"});

/// `_7` is local 7, which has no name.
inline bool is_temporary_label(std::string_view label) {
  return label.size() > 1 && label[0] == '_' &&
         label.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

template <typename Owner>
struct Flag {
  std::string_view word;
  bool Owner::* field;
};

inline constexpr auto kTypeFlags = std::to_array<Flag<Type>>({
    {"copy", &Type::is_copy},
    {"destructor", &Type::has_destructor},
    {"closure", &Type::is_closure},
    {"cell", &Type::is_cell},
    {"plain", &Type::is_plain},
    {"sealed", &Type::is_sealed},
    {"any_bytes", &Type::has_any_bytes},
    {"repr_c", &Type::is_repr_c},
});

inline constexpr auto kFunctionFlags = std::to_array<Flag<Function>>({
    {"library", &Function::is_library},
    {"glue", &Function::is_glue},
    {"generic", &Function::is_generic},
    {"c_abi", &Function::has_c_abi},
    {"variadic", &Function::is_variadic},
    {"variable", &Function::is_variable},
    {"inline", &Function::wants_inlining},
    {"no_inline", &Function::forbids_inlining},
    {"cold", &Function::is_cold},
});

}  // namespace tenure::core::text
