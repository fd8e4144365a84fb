#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "base/symbol.h"

namespace tenure {

inline void append(std::string& out, std::string_view text) { out += text; }
inline void append(std::string& out, char letter) { out += letter; }
inline void append(std::string& out, Symbol name) { out += name.text(); }
void append(std::string& out, std::integral auto number) { out += std::to_string(number); }

/// Joins strings, names and integers into one string.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

}  // namespace tenure
