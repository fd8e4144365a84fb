#pragma once

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/SmallVector.h>

#include "lower/pools/reach.h"

namespace tenure::lower {

/// What each function may do, through all that it calls, that matters to a pool around the call.
struct CallEffects {
  CallEffects(const core::Program& program, Holdings& holdings);

  /// It may make or store into a share, start a thread, or put memory behind a raw pointer.
  llvm::BitVector shares;
  /// What it so hands over may own memory, as the payload of a `Shared<i64>` cannot.
  llvm::BitVector shares_memory;
  /// It has a pool of its own, so some of what it makes is on the heap.
  llvm::BitVector pauses;
};

/// Where one instruction may take memory from, and where it may put it. The result local stands for whatever
/// is outside the function and has no other name.
struct Flow {
  llvm::SmallVector<core::LocalId, 4> sources;
  llvm::SmallVector<core::LocalId, 2> sinks;
  /// It may allocate, or counts as making its result.
  bool makes = false;
  bool shares = false;
  bool shares_memory = false;
  bool pauses = false;
};

/// The flow of each instruction of one function, with whole locals as places.
class Flows {
 public:
  Flows(const core::Program& program, const core::Function& function, Holdings& holdings,
        const CallEffects& effects);

  [[nodiscard]] const Flow& at(core::BlockId block, size_t instruction) const {
    return flows_[block][instruction];
  }

 private:
  Flow flow_of(const core::Instruction& instruction);

  const core::Program& program_;
  const core::Function& function_;
  const core::Body& body_;
  Holdings& holdings_;
  const CallEffects& effects_;
  Reach reach_;
  Store<core::BlockId, std::vector<Flow>> flows_;
};

/// Whether it is a drop, or the call that releases one of a pool's own bindings.
bool destroys(const core::Body& body, const core::Instruction& instruction);
/// Whether the instruction can ask the allocator for memory, itself or in code that it runs.
bool may_allocate(const core::Program& program, const core::Function& function,
                  const core::Instruction& instruction);

}  // namespace tenure::lower
