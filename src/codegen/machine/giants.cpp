#include "codegen/machine/giants.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/CallGraph.h>

namespace tenure::codegen {
namespace {

constexpr unsigned kMostOptimisedInstructions = 60'000;
constexpr size_t kMostOptimisedLoops = 600;
constexpr size_t kLongestInlinedCycle = 500;

bool is_giant(const llvm::Function& function) {
  if (function.getInstructionCount() > kMostOptimisedInstructions) return true;
  if (function.size() <= kMostOptimisedLoops) return false;
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(function, back_edges);
  const auto heads = llvm::make_second_range(back_edges);
  return llvm::SmallPtrSet<const llvm::BasicBlock*, 32>(heads.begin(), heads.end()).size() >
         kMostOptimisedLoops;
}

void forbid_inlining(llvm::Function& function) {
  function.removeFnAttr(llvm::Attribute::AlwaysInline);
  function.addFnAttr(llvm::Attribute::NoInline);
}

}  // namespace

void exempt_giants(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!is_giant(function)) continue;
    forbid_inlining(function);
    function.addFnAttr(llvm::Attribute::OptimizeNone);
  }
  if (module.size() <= kLongestInlinedCycle) return;
  llvm::CallGraph graph(module);
  for (auto cycle = llvm::scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
    if (cycle->size() <= kLongestInlinedCycle) continue;
    for (const llvm::CallGraphNode* node : *cycle) {
      if (node->getFunction() != nullptr) forbid_inlining(*node->getFunction());
    }
  }
}

}  // namespace tenure::codegen
