#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

#include "runtime/host.h"

namespace {

template <typename Float>
uint64_t shortest_digits(Float magnitude, int32_t* exponent) {
  const auto decimal = jkj::dragonbox::to_decimal(magnitude, jkj::dragonbox::policy::sign::ignore);
  *exponent = decimal.exponent;
  return decimal.significand;
}

/// A number too large or too small is an infinity or a zero, not an error.
template <typename Float>
bool parse_whole(const char* start, const char* end, double* value) {
  Float parsed = 0;
  const fast_float::from_chars_result result = fast_float::from_chars(start, end, parsed);
  *value = parsed;
  return result.ptr == end && result.ec != std::errc::invalid_argument;
}

struct ClassRun {
  uint32_t first;
  uint32_t classes;
};

struct CaseMapping {
  uint32_t code;
  uint64_t mapped;
};

#include "unicode_tables.inc"

template <size_t kCount>
uint64_t map_case(const CaseMapping (&table)[kCount], uint32_t code) {
  const CaseMapping* found = std::partition_point(
      table, table + kCount, [&](const CaseMapping& entry) { return entry.code < code; });
  return found != table + kCount && found->code == code ? found->mapped : code;
}

}  // namespace

uint64_t tn_shortest_digits(double magnitude, bool is_single, int32_t* exponent) {
  return is_single ? shortest_digits(static_cast<float>(magnitude), exponent)
                   : shortest_digits(magnitude, exponent);
}

size_t tn_print_float(uint8_t* out, size_t room, double magnitude, size_t places, bool has_exponent) {
  const int precision = static_cast<int>(std::min<size_t>(places, INT_MAX / 2));
  return std::max(0, std::snprintf(reinterpret_cast<char*>(out), room, has_exponent ? "%.*e" : "%.*f",
                                   precision, magnitude));
}

bool tn_parse_float(const uint8_t* text, size_t length, bool is_single, double* value) {
  const char* start = reinterpret_cast<const char*>(text);
  const char* end = start + length;
  // fast_float takes no plus sign, and takes C's `nan(...)`.
  if (length == 0 || end[-1] == ')') return false;
  if (length > 1 && start[0] == '+' && start[1] != '-') ++start;
  return is_single ? parse_whole<float>(start, end, value) : parse_whole<double>(start, end, value);
}

size_t tn_find_bytes(const uint8_t* bytes, size_t length, const uint8_t* needle, size_t needle_length) {
  const void* found = length < needle_length ? nullptr : memmem(bytes, length, needle, needle_length);
  return found == nullptr ? SIZE_MAX : static_cast<const uint8_t*>(found) - bytes;
}

__uint128_t tn_first_bytes(const uint8_t* bytes, size_t length) {
  auto load = [&]<typename Word>(Word word, size_t at) {
    return std::memcpy(&word, bytes + at, sizeof word), word;
  };
  if (length >= 16) return load(__uint128_t{}, 0);
  // Loads that overlap cover a range of lengths.
  if (length > 8)
    return load(uint64_t{}, 0) | __uint128_t{load(uint64_t{}, length - 8) >> (8 * (16 - length))} << 64;
  if (length >= 4) return load(uint32_t{}, 0) | uint64_t{load(uint32_t{}, length - 4)} << (8 * (length - 4));
  uint64_t word = 0;
  while (length > 0) word = word << 8 | bytes[--length];
  return word;
}

int32_t tn_compare_bytes(const uint8_t* left, size_t left_length, const uint8_t* right, size_t right_length) {
  const size_t common = std::min(left_length, right_length);
  if (const int order = common == 0 ? 0 : std::memcmp(left, right, common)) return order < 0 ? -1 : 1;
  return left_length < right_length ? -1 : static_cast<int32_t>(left_length > right_length);
}

uint32_t tn_char_classes(uint32_t code) {
  const auto starts_by_then = [&](const ClassRun& run) { return run.first <= code; };
  return std::partition_point(std::begin(kClassRuns), std::end(kClassRuns), starts_by_then)[-1].classes;
}

uint64_t tn_char_case(uint32_t code, bool upper) {
  return upper ? map_case(kUpperCase, code) : map_case(kLowerCase, code);
}
