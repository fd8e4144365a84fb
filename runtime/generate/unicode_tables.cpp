// Writes the tables of host/text.cpp from ICU's data, so that executables need no Unicode library.

#include <unicode/uchar.h>
#include <unicode/ustring.h>
#include <unicode/utf16.h>

#include <cinttypes>
#include <cstdio>

namespace {

/// The bits are those of std/char.tn.
uint32_t classes_of(UChar32 code) {
  const uint32_t category = U_GET_GC_MASK(code);
  const bool properties[] = {
      u_hasBinaryProperty(code, UCHAR_ALPHABETIC) != 0,
      (category & U_GC_N_MASK) != 0,
      u_hasBinaryProperty(code, UCHAR_LOWERCASE) != 0,
      u_hasBinaryProperty(code, UCHAR_UPPERCASE) != 0,
      (category & (U_GC_C_MASK | U_GC_Z_MASK)) == 0 && u_hasBinaryProperty(code, UCHAR_GRAPHEME_EXTEND) == 0,
      u_hasBinaryProperty(code, UCHAR_CASED) != 0,
      u_hasBinaryProperty(code, UCHAR_CASE_IGNORABLE) != 0,
  };
  uint32_t classes = 0;
  uint32_t bit = 1;
  for (const bool holds : properties) {
    if (holds) classes |= bit;
    bit <<= 1U;
  }
  return classes;
}

void write_classes(FILE* out) {
  std::fputs("constexpr ClassRun kClassRuns[] = {\n", out);
  for (UChar32 code = 0; code <= UCHAR_MAX_VALUE; ++code) {
    if (code == 0 || classes_of(code) != classes_of(code - 1))
      std::fprintf(out, "{%d, %u},\n", code, classes_of(code));
  }
  std::fputs("};\n", out);
}

using Convert = decltype(&u_strToUpper);

/// Up to three characters of 21 bits each, the first in the lowest.
uint64_t converted(UChar32 code, Convert convert) {
  UChar source[2];
  int32_t source_length = 0;
  U16_APPEND_UNSAFE(source, source_length, code);
  UChar target[8];
  UErrorCode status = U_ZERO_ERROR;
  const int32_t length = convert(target, 8, source, source_length, "", &status);
  uint64_t packed = 0;
  for (int32_t at = 0, shift = 0; at < length; shift += 21) {
    UChar32 next = 0;
    U16_NEXT_UNSAFE(target, at, next);
    packed |= static_cast<uint64_t>(next) << shift;
  }
  return packed;
}

void write_case(FILE* out, const char* name, Convert convert) {
  std::fprintf(out, "constexpr CaseMapping %s[] = {\n", name);
  for (UChar32 code = 0; code <= UCHAR_MAX_VALUE; ++code) {
    if (u_hasBinaryProperty(code, UCHAR_CASED) != 0 &&
        converted(code, convert) != static_cast<uint64_t>(code))
      std::fprintf(out, "{%d, %" PRIu64 "},\n", code, converted(code, convert));
  }
  std::fputs("};\n", out);
}

}  // namespace

int main(int argc, char** argv) {
  FILE* out = argc == 2 ? std::fopen(argv[1], "w") : nullptr;
  if (out == nullptr) return 1;
  write_classes(out);
  write_case(out, "kLowerCase", u_strToLower);
  write_case(out, "kUpperCase", u_strToUpper);
  return std::fclose(out) == 0 ? 0 : 1;
}
