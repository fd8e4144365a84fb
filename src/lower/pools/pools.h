#pragma once

#include <llvm/ADT/DenseSet.h>

#include "base/diagnostic.h"
#include "lower/pools/flows.h"

/// The passes over one instance that has a `pool`, in order. docs/pools.md gives their rules.
namespace tenure::lower {

/// An instance with a body of its own, which these passes may change.
struct PooledFunction {
  const core::Program& program;
  const core::Function& function;
  core::Body& body;
  const Flows& flows;

  template <typename Visit>
  void for_each_flow(Visit visit) const {
    for (const core::BlockId id : body.blocks.ids()) {
      for (const auto [i, instruction] : llvm::enumerate(body.blocks[id].instructions))
        visit(instruction, flows.at(id, i));
    }
  }
  /// How many pools are around the instruction.
  [[nodiscard]] uint8_t depth(const core::Instruction& instruction) const {
    return instruction.statement == core::StatementId::None ? 0 : body.pooled[instruction.statement].depth;
  }
  /// Why the instruction itself has to run on the heap.
  [[nodiscard]] core::HeapReason own_reason(const core::Instruction& instruction, const Flow& flow) const;
  /// Requires that the statements are routed.
  [[nodiscard]] bool runs_in_pool(const core::Instruction& instruction, const Flow& flow) const;
};

/// Decides which statements run on the heap.
void route_statements(const PooledFunction& subject);

/// Reports each statement by which pool memory may outlive its pool, unless `reported` has its start already.
void check_escapes(const PooledFunction& subject, Diagnostics& diagnostics,
                   llvm::DenseSet<uint32_t>& reported);

/// Marks the drops that would only free pool memory, and pauses the pool around what runs on the heap.
void apply_routes(const PooledFunction& subject, Holdings& holdings);

}  // namespace tenure::lower
