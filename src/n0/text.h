#pragma once

#include "base/diagnostic.h"
#include "n0/program.h"

namespace tenure::n0 {

/// The text form of any decoded program, verified or not. Parsing it gives a program with the same bytes.
std::string print(const Program& program);
std::string describe(const Types& types, TypeId type);
std::string describe(const Types& types, const Effect& effect);

/// Fills an empty program. Stops at the first error and returns false.
bool parse(const SourceFile& file, Program& program, Diagnostics& diagnostics);

// The words of the text form, indexed by the enums that they name.
template <size_t kCount>
using Words = std::array<std::string_view, kCount>;
inline constexpr Words<6> kProfiles = {"P1V0", "P1V1", "P1V2", "P1V3", "P1V4", "P1V5"};
inline constexpr Words<12> kTypeWords = {"Unit",  "Bool", "I64",   "F64", "Text",     "Bytes",
                                         "Tuple", "Sum",  "Array", "Ref", "Function", "Closure"};
inline constexpr Words<3> kMutabilities = {"Read", "Unique", "Shared"};
inline constexpr Words<7> kEffectWords = {"State", "Alloc",        "Error",    "Io",
                                          "Ffi",   "UnsafeMemory", "Operation"};
inline constexpr Words<4> kErrorKinds = {"Overflow", "Bounds", "DivisionByZero", "User"};
inline constexpr Words<9> kPrimitives = {"add", "sub", "mul", "fadd", "fsub", "lt", "ge", "len", "get"};
inline constexpr Words<3> kArithmetics = {"checked", "wrapping", "saturating"};
inline constexpr Words<12> kRvalueWords = {"",    "tuple", "project", "construct", "",      "call",
                                           "new", "load",  "store",   "pack",      "apply", "perform"};
inline constexpr Words<7> kTermWords = {"let", "if", "case", "tail", "return", "region", "handle"};

}  // namespace tenure::n0
