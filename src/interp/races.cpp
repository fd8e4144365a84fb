#include "interp/races.h"

#include <algorithm>

namespace tenure::interp {
namespace {

void join(Clock& into, const Clock& from) {
  if (into.size() < from.size()) into.resize(from.size());
  for (size_t i = 0; i < from.size(); ++i) into[i] = std::max(into[i], from[i]);
}

bool has_passed(const Epoch& epoch, const Clock& clock) {
  return epoch.time == 0 || (epoch.thread < clock.size() && epoch.time <= clock[epoch.thread]);
}

}  // namespace

Clock& Races::clock_of(uint32_t thread) {
  if (clocks_.size() <= thread) clocks_.resize(thread + 1);
  Clock& clock = clocks_[thread];
  if (clock.size() <= thread) clock.resize(thread + 1);
  clock[thread] = std::max(clock[thread], 1U);
  return clock;
}

const Epoch* Races::access(uint32_t thread, Region& region, size_t offset, size_t size, Touch touch,
                           Span now) {
  const Clock& clock = clock_of(thread);
  const Epoch epoch{thread, clock[thread], now};
  region.history.resize(region.size + 1);
  for (size_t i = offset; i < offset + size; ++i) {
    History& byte = region.history[i];
    if (!has_passed(byte.write, clock)) return &byte.write;
    if (touch == Touch::Read) {
      byte.reads[has_passed(byte.reads[0], clock) ? 0 : 1] = epoch;
      continue;
    }
    for (const Epoch& read : byte.reads) {
      if (!has_passed(read, clock)) return &read;
    }
    byte.write = epoch;
  }
  return nullptr;
}

void Races::order(uint32_t from, uint32_t to) {
  const Clock passed = clock_of(from);
  join(clock_of(to), passed);
  ++clock_of(from)[from];
}

void Races::release(uint32_t thread, const void* address) {
  Clock& clock = clock_of(thread);
  join(released_[address], clock);
  ++clock[thread];
}

void Races::acquire(uint32_t thread, const void* address) {
  const auto found = released_.find(address);
  if (found != released_.end()) join(clock_of(thread), found->second);
}

}  // namespace tenure::interp
