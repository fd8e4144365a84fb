#include "syntax/unicode.h"

#include <utf8proc.h>

#include <array>
#include <cstdlib>

namespace tenure::syntax {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

utf8proc_category_t category_of(char32_t character) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(character));
}

}  // namespace

Character first_character(std::string_view text) {
  utf8proc_int32_t value = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(bytes_of(text), std::ssize(text), &value);
  return {static_cast<char32_t>(value), size > 0 ? static_cast<unsigned>(size) : 1};
}

void append_character(std::string& out, char32_t character) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const utf8proc_ssize_t size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data());
  out.append(bytes.begin(), bytes.begin() + size);
}

bool starts_name(char32_t character) {
  const utf8proc_category_t category = category_of(character);
  const bool is_letter = UTF8PROC_CATEGORY_LU <= category && category <= UTF8PROC_CATEGORY_LO;
  return is_letter || category == UTF8PROC_CATEGORY_NL;
}

bool continues_name(char32_t character) {
  const utf8proc_category_t category = category_of(character);
  return starts_name(character) || category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
         category == UTF8PROC_CATEGORY_ND || category == UTF8PROC_CATEGORY_PC;
}

std::string normalized(std::string_view name) {
  utf8proc_uint8_t* composed = utf8proc_NFC(bytes_of(std::string(name)));
  std::string result = reinterpret_cast<const char*>(composed);
  std::free(composed);
  return result;
}

}  // namespace tenure::syntax
