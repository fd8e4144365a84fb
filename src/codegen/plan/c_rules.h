#pragma once

#include <array>

#include "codegen/plan/plan.h"

/// What calls to and from C, and their header, agree on.
namespace tenure::codegen {

/// What C knows a function by.
llvm::StringRef c_name(const Function& function);

bool goes_to_c_by_value(const Program& program, Param param);

/// For a type of at most 16 bytes, which of its words the System V ABI passes in integer registers.
std::array<bool, 2> integer_words(const Plan& plan, TypeId type);

}  // namespace tenure::codegen
