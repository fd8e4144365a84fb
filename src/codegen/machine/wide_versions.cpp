#include "codegen/machine/wide_versions.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/machine/loops/checks.h"

namespace tenure::codegen {
namespace {

using llvm::Instruction;
using llvm::Loop;

bool any_instruction(const Loop& loop, llvm::function_ref<bool(const Instruction&)> test) {
  return llvm::any_of(loop.blocks(),
                      [&](const llvm::BasicBlock* block) { return llvm::any_of(*block, test); });
}

bool any_loop(llvm::Function& function, llvm::function_ref<bool(const Loop&)> test) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  return llvm::any_of(loops.getLoopsInPreorder(), [&](const Loop* loop) { return test(*loop); });
}

/// One instruction on a newer processor, and a call or a long sequence on the baseline.
bool has_newer_form(const Instruction& instruction) {
  namespace Intrinsic = llvm::Intrinsic;
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr &&
         llvm::is_contained({Intrinsic::ctpop, Intrinsic::floor, Intrinsic::ceil, Intrinsic::trunc,
                             Intrinsic::round, Intrinsic::rint, Intrinsic::fma},
                            call->getIntrinsicID());
}

bool may_vectorize(const Loop& loop) {
  constexpr size_t kMaxBlocks = 6;
  if (!loop.isInnermost() || loop.getNumBlocks() > kMaxBlocks) return false;
  auto prevents = [](const Instruction& instruction) {
    const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    if (intrinsic != nullptr && intrinsic->isAssumeLikeIntrinsic()) return false;
    // A loop whose checks can go has a version without them by now.
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction);
    if (branch != nullptr) return rare_successor(*branch).has_value();
    return llvm::isa<llvm::WithOverflowInst>(instruction) ||
           (instruction.isIntDivRem() && instruction.getType()->getScalarSizeInBits() >= 64) ||
           instruction.isAtomic() ||
           (llvm::isa<llvm::CallInst>(instruction) && instruction.mayReadOrWriteMemory());
  };
  auto walks = [&](const Instruction& instruction) {
    const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction);
    return address != nullptr && !loop.isLoopInvariant(address);
  };
  return !any_instruction(loop, prevents) && any_instruction(loop, walks);
}

bool has_gained(const Loop& loop) {
  auto is_wide = [](const Instruction& instruction) {
    return instruction.getType()->isVectorTy() && instruction.getType()->getPrimitiveSizeInBits() >= 256;
  };
  const bool is_vectorized = llvm::getBooleanLoopAttribute(&loop, "llvm.loop.isvectorized");
  return (is_vectorized && any_instruction(loop, is_wide)) || any_instruction(loop, has_newer_form);
}

void call_if_supported(llvm::Function& baseline, llvm::Function& wide) {
  llvm::IRBuilder<> b(&baseline.getEntryBlock(), baseline.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  // Allocas that inlining left further down must stay in the first block.
  for (Instruction& later :
       llvm::make_early_inc_range(llvm::make_range(b.GetInsertPoint(), b.GetInsertBlock()->end()))) {
    if (llvm::isa<llvm::AllocaInst>(later)) later.moveBefore(b.GetInsertPoint());
  }
  llvm::GlobalVariable* flag = baseline.getParent()->getOrInsertGlobal("tn_has_wide_vectors", b.getInt8Ty());
  flag->setDSOLocal(true);
  Instruction* end = llvm::SplitBlockAndInsertIfThen(b.CreateIsNotNull(b.CreateLoad(b.getInt8Ty(), flag)),
                                                     b.GetInsertPoint(), true);
  b.SetInsertPoint(end);
  if (llvm::DISubprogram* scope = baseline.getSubprogram())
    b.SetCurrentDebugLocation(llvm::DILocation::get(b.getContext(), 0, 0, scope));
  llvm::CallInst* call =
      b.CreateCall(&wide, llvm::to_vector_of<llvm::Value*>(llvm::make_pointer_range(baseline.args())));
  call->setCallingConv(wide.getCallingConv());
  call->setTailCall();
  call->getType()->isVoidTy() ? b.CreateRetVoid() : b.CreateRet(call);
  end->eraseFromParent();
}

}  // namespace

WideVersions::WideVersions(llvm::Module& module) {
  auto may_gain = [](const Loop& loop) {
    return may_vectorize(loop) || any_instruction(loop, has_newer_form);
  };
  for (llvm::Function& function : module) {
    // An entry from C may take its arguments on the stack, which a tail call could not pass on.
    const bool takes_copies = function.getAttributes().hasAttrSomewhere(llvm::Attribute::ByVal);
    if (function.size() > 1 && !takes_copies && any_loop(function, may_gain))
      pairs_.push_back({&function, nullptr});
  }
  for (auto& [baseline, wide] : pairs_) {
    llvm::ValueToValueMapTy map;
    wide = llvm::CloneFunction(llvm::cast<llvm::Function>(baseline), map);
    wide->setName(baseline->getName() + ".wide");
    wide->addFnAttr("target-cpu", "x86-64-v3");
    // Nothing calls it yet, and it must not be deleted for that.
    wide->setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
}

void WideVersions::choose() {
  for (const auto& [baseline, wide] : pairs_) {
    wide->setLinkage(llvm::GlobalValue::InternalLinkage);
    if (baseline != nullptr && any_loop(*wide, has_gained)) {
      call_if_supported(*llvm::cast<llvm::Function>(baseline), *wide);
    } else {
      wide->eraseFromParent();
    }
  }
}

}  // namespace tenure::codegen
