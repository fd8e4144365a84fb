#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace tenure::syntax {

struct Character {
  char32_t value;
  /// In bytes.
  unsigned size;
};

/// The first character of `text`, which must start with valid UTF-8.
Character first_character(std::string_view text);
void append_character(std::string& out, char32_t character);

/// For characters outside ASCII.
bool starts_name(char32_t character);
bool continues_name(char32_t character);

/// Normal form C, in which names that look alike are equal.
std::string normalized(std::string_view name);

}  // namespace tenure::syntax
