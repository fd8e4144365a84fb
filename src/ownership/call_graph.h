#pragma once

#include <llvm/ADT/DenseSet.h>

#include <vector>

#include "core/program.h"

namespace tenure::ownership {

/// What a dispatch function calls for each member of its first parameter's type.
std::vector<core::FunctionId> dispatch_targets(const core::Program& program, const core::Function& dispatch);

/// The functions whose summaries each function's summary depends on.
class CallGraph {
 public:
  explicit CallGraph(const core::Program& program);

  /// In an order that follows from the body alone. None stands for a drop that needs no glue.
  [[nodiscard]] List<core::FunctionId> callees(core::FunctionId function) const {
    const uint32_t start = starts_[index_of(function)];
    return List<core::FunctionId>(callees_).slice(start, starts_[index_of(function) + 1] - start);
  }
  [[nodiscard]] bool starts_thread(core::FunctionId function) const { return spawned_.contains(function); }

 private:
  std::vector<core::FunctionId> callees_;
  std::vector<uint32_t> starts_;
  llvm::DenseSet<core::FunctionId> spawned_;
};

}  // namespace tenure::ownership
