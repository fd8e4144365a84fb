#pragma once

#include <string>

#include "core/program.h"

namespace tenure::core {

/// A type as the user would write it, such as `Vec<(i64, &str)>`. A very long one is cut short.
std::string describe_type(const Program& program, TypeId type);

/// A place as the user would write it, such as `self.items[..]`, without quotes. A closure's captures go by
/// their own names. Empty if the place lies in a temporary.
std::string describe_place(const Program& program, const Function& function, LocalId local, List<Step> steps);
std::string describe_place(const Program& program, const Function& function, PlaceId place);

/// The place in backticks, or "this value" if it has no name.
std::string quote_place(const Program& program, const Function& function, LocalId local, List<Step> steps);
std::string quote_place(const Program& program, const Function& function, PlaceId place);

}  // namespace tenure::core
