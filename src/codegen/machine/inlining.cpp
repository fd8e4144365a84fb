#include "codegen/machine/inlining.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/machine/sort_keys.h"

namespace tenure::codegen {
namespace {

/// In instructions, for all the copies together.
constexpr size_t kMaxGrowth = 160;

constexpr unsigned kFewCalls = 4;

llvm::InlineParams thresholds(int plain, int hinted) {
  llvm::InlineParams params = llvm::getInlineParams(plain);
  params.HintThreshold = hinted;
  return params;
}

class Advisor : public llvm::InlineAdvisor {
 public:
  Advisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses, llvm::InlineContext context)
      : InlineAdvisor(module, analyses, context),
        eager_(module, analyses, thresholds(500, 800), context),
        sparing_(module, analyses, thresholds(225, 325), context),
        frugal_(module, analyses, thresholds(100, 100), context) {}

 private:
  std::unique_ptr<llvm::InlineAdvice> getAdviceImpl(llvm::CallBase& call) override {
    // A function that is given another's address may then inline that too.
    if (!call.getCalledOperand()->hasNUsesOrMore(kFewCalls + 1) ||
        llvm::any_of(call.args(), llvm::IsaPred<llvm::Function>))
      return eager_.getAdvice(call);
    if (call.getCaller() != caller_) survey(*call.getCaller());
    if (seeks_keys_) return eager_.getAdvice(call);
    return (unrepeated_.count(&call) != 0 ? frugal_ : sparing_).getAdvice(call);
  }

  /// What is known of loops goes stale with the first call that is inlined.
  void survey(llvm::Function& caller) {
    caller_ = &caller;
    seeks_keys_ = rank_question(caller) != nullptr;
    unrepeated_.clear();
    const llvm::LoopInfo& loops = FAM.getResult<llvm::LoopAnalysis>(caller);
    for (const llvm::Instruction& instruction : llvm::instructions(caller)) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call != nullptr && call->getCalledFunction() == &caller) return unrepeated_.clear();
      if (call != nullptr && loops.getLoopFor(call->getParent()) == nullptr) unrepeated_[call] = true;
    }
  }

  llvm::WeakVH caller_;
  bool seeks_keys_ = false;
  /// Its calls that are in no loop or recursion.
  llvm::ValueMap<const llvm::Value*, bool> unrepeated_;
  llvm::DefaultInlineAdvisor eager_;
  llvm::DefaultInlineAdvisor sparing_;
  llvm::DefaultInlineAdvisor frugal_;
};

}  // namespace

llvm::InlineAdvisor* make_inline_advisor(llvm::Module& module, llvm::FunctionAnalysisManager& analyses,
                                         llvm::InlineParams /*unused*/, llvm::InlineContext context) {
  return new Advisor(module, analyses, context);
}

bool unroll_recursion(llvm::Function& function) {
  if (function.hasFnAttribute(llvm::Attribute::NoInline)) return false;
  llvm::SmallVector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    // Copies of what is on the stack would let the recursion go less deep.
    if (llvm::isa<llvm::AllocaInst>(instruction)) return false;
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->getCalledFunction() == &function) calls.push_back(call);
  }
  if (calls.empty() || calls.size() * function.getInstructionCount() > kMaxGrowth) return false;
  llvm::ValueToValueMapTy map;
  llvm::Function* copy = llvm::CloneFunction(&function, map);
  for (llvm::CallInst* call : calls) {
    call->setCalledFunction(copy);
    llvm::InlineFunctionInfo info;
    if (!llvm::InlineFunction(*call, info).isSuccess()) call->setCalledFunction(&function);
  }
  copy->eraseFromParent();
  return true;
}

}  // namespace tenure::codegen
