#pragma once

#include <string>

#include "codegen/plan/plan.h"

namespace tenure::codegen {

/// Declares the program's `extern "C"` functions, and the types that they use, for C and C++.
std::string c_header(const Plan& plan);

}  // namespace tenure::codegen
