#pragma once

#include <array>
#include <random>
#include <string_view>
#include <vector>

#include "base/source.h"
#include "core/program.h"

namespace tenure::generate {

/// Gives the same numbers on every platform, which the standard distributions do not.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  uint32_t below(size_t bound) { return static_cast<uint32_t>(engine_() % bound); }
  bool percent(uint32_t chance) { return below(100) < chance; }
  template <typename Items>
  auto pick(const Items& items) {
    return items[below(items.size())];
  }

 private:
  std::mt19937_64 engine_;
};

/// A program being grown. It starts with types of every shape that the view check tells apart, and their
/// glue.
struct World {
  /// With a `job` it also has shares, and threads that are given a value of the type of that name.
  explicit World(std::string_view job = {});

  [[nodiscard]] core::TypeId type(std::string_view name) const;
  [[nodiscard]] const core::Type& operator[](core::TypeId type) const { return program.types[type]; }
  [[nodiscard]] core::FunctionId function(std::string_view name) const;
  /// None if the world has no such type.
  [[nodiscard]] core::TypeId box_of(core::TypeId content) const;
  [[nodiscard]] core::TypeId halves_of(core::TypeId slice) const;
  core::TypeId view_of(core::TypeId target, bool is_exclusive) {
    return program.pointer_type(core::TypeKind::View, target, is_exclusive);
  }

  Sources sources;
  core::Program program;
  core::TypeId unit, boolean, number, index, status;
  /// A thread's handle, which joins it when dropped. None in a world without threads.
  core::TypeId handle;
  /// How many bodies the program starts with.
  size_t fixed_bodies = 0;
};

/// The types that a program may be about. Each seed picks a few, so that their values meet often.
inline constexpr std::string_view kThemes[] = {
    "Pair", "Refs",   "Holder", "Nest",  "Maybe", "Either", "Numbers", "Shareds", "Muts",  "Pairs", "Holders",
    "Two",  "BoxRef", "List",   "Scope", "Noisy", "Cursor", "BoxAny",  "Grid",    "Cells", "Lender"};

/// A further theme for a program with threads, shares and pools, and the functions that work on it.
struct Extra {
  std::string_view theme;
  std::array<std::string_view, 4> callees;
};
inline constexpr Extra kExtras[] = {
    {"Handle", {"finish"}},
    {"Crew", {"finish"}},
    {"Handles", {"finish"}},
    {"Frozen", {"share", "weaken", "revive", "unwrap"}},
    {"Cell", {"exchange", "forever"}},
    {"Giver", {}},
};

}  // namespace tenure::generate
