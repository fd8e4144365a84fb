#pragma once

#include <llvm/ADT/SmallVector.h>

#include "lower/pools/holdings.h"

namespace tenure::lower {

/// Where the exclusive views of one function may ever point, if there is memory behind them. The result local
/// stands for whatever is outside the function and has no other name.
class Reach {
 public:
  using Locals = llvm::SmallVector<core::LocalId, 2>;

  Reach(const core::Program& program, const core::Function& function, Holdings& holdings);

  /// The locals that the place may lie in.
  [[nodiscard]] Locals owners_of(core::PlaceId place) const;
  /// The locals that can be changed through the views in the place, at any depth.
  [[nodiscard]] Locals behind(core::PlaceId place) const;

 private:
  using Fields = llvm::SmallVector<uint32_t, 3>;

  /// The part of a local that `fields` lead to or, unless it is exact, anything within that part.
  struct Spot {
    core::LocalId local;
    Fields fields;
    bool is_exact = false;

    bool operator==(const Spot&) const = default;
    [[nodiscard]] Spot then(List<uint32_t> more) const;
  };
  using Spots = llvm::SmallVector<Spot, 2>;

  /// A view that lies within these fields of a local.
  struct Edge {
    Fields holder;
    Spot target;

    bool operator==(const Edge&) const = default;
  };

  void follow(const core::Instruction& instruction);
  void carry(core::PlaceId from, core::PlaceId to, List<uint32_t> field);
  void mix(const core::Instruction& instruction);
  void point(const Spot& holder, const Spot& target);
  [[nodiscard]] Spots spots_of(core::PlaceId place) const;
  [[nodiscard]] llvm::SmallVector<Edge, 2> edges_of(const Spot& spot) const;
  [[nodiscard]] Spots all_behind(core::PlaceId place) const;
  static Locals locals_of(const Spots& spots);

  const core::Program& program_;
  const core::Function& function_;
  const core::Body& body_;
  Holdings& holdings_;
  Store<core::LocalId, llvm::SmallVector<Edge, 1>> edges_;
  bool has_grown_ = true;
};

/// These lend a place exclusively without changing it.
bool only_points(core::Op op);

}  // namespace tenure::lower
