#include "codegen/machine/loops/survey.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "codegen/machine/loops/checks.h"

namespace tenure::codegen {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::SCEV;

/// A larger loop gains too little to be compiled twice.
constexpr size_t kMaxSize = 160;
constexpr size_t kMaxGaps = 8;

/// Memory that a loop goes through element by element, or keeps to.
struct Stream {
  Instruction* access;
  const SCEV* start;
  int64_t step;
  int64_t size;
};

class Surveyor {
 public:
  Surveyor(llvm::Loop& loop, llvm::ScalarEvolution& evolution, const llvm::DominatorTree& dominators)
      : survey_{&loop},
        loop_(loop),
        evolution_(evolution),
        dominators_(dominators),
        word_(llvm::Type::getInt64Ty(loop.getHeader()->getContext())) {}

  std::optional<LoopSurvey> run() {
    if (!llvm::all_of(loop_.blocks(), [&](BasicBlock* block) { return note(*block); }) ||
        survey_.checks.empty())
      return std::nullopt;
    for (const Check& exit : survey_.exits) count_turns(exit.branch->getParent());
    if (survey_.last_turn == nullptr) return std::nullopt;
    survey_.is_regular =
        survey_.is_regular &&
        llvm::all_of(loop_.getHeader()->phis(), [&](llvm::PHINode& phi) { return is_vectorizable(phi); }) &&
        find_gaps();
    return survey_;
  }

 private:
  bool note(BasicBlock& block) {
    survey_.size += block.size();
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (branch == nullptr || survey_.size > kMaxSize) return false;
    const std::optional<unsigned> rare = rare_successor(*branch);
    if (rare && !loop_.contains(branch->getSuccessor(*rare))) {
      survey_.checks.push_back({branch, *rare == 0});
    } else if (loop_.isLoopExiting(&block)) {
      survey_.exits.push_back({branch, !loop_.contains(branch->getSuccessor(0))});
    }
    survey_.is_regular &= dominators_.dominates(&block, loop_.getLoopLatch());
    for (Instruction& instruction : llvm::drop_end(block)) {
      if (llvm::isa<llvm::CallInst>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction))
        return false;
      if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
        accesses_.push_back(&instruction);
      } else {
        survey_.is_regular &= has_vector_form(instruction);
      }
    }
    return true;
  }

  static bool has_vector_form(const Instruction& instruction) {
    const auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&instruction);
    if (checked != nullptr && checked->getBinaryOp() == Instruction::Mul)
      return checked->getLHS()->getType()->getIntegerBitWidth() < 64 ||
             llvm::isa<llvm::Constant>(checked->getRHS());
    if (llvm::isa<llvm::NoAliasScopeDeclInst>(instruction)) return true;
    if (instruction.isIntDivRem() && instruction.getType()->getScalarSizeInBits() >= 64) return false;
    return llvm::isa<llvm::PHINode, llvm::AssumeInst>(instruction) ||
           (!instruction.mayReadOrWriteMemory() && llvm::isSafeToSpeculativelyExecute(&instruction));
  }

  /// Whether the value counts turns, or else only gathers what each turn gives.
  bool is_vectorizable(llvm::PHINode& phi) {
    if (evolution_.isSCEVable(phi.getType()) && llvm::isa<llvm::SCEVAddRecExpr>(evolution_.getSCEV(&phi)))
      return true;
    // Then only a panic looks at it.
    if (llvm::none_of(phi.users(),
                      [&](llvm::User* user) { return loop_.contains(llvm::cast<Instruction>(user)); }))
      return true;
    if (!phi.getType()->isIntegerTy() || phi.getType()->isIntegerTy(1)) return false;
    llvm::SmallSetVector<const llvm::User*, 8> chain;
    chain.insert(&phi);
    for (size_t at = 0; at < chain.size(); ++at) {
      for (const llvm::User* user : chain[at]->users()) {
        const auto* next = llvm::cast<Instruction>(user);
        if (!loop_.contains(next) || next->isTerminator() || next->getType()->isIntegerTy(1)) continue;
        if (!next->isAssociative() && next->getOpcode() != Instruction::Sub &&
            !llvm::isa<llvm::WithOverflowInst, llvm::ExtractValueInst, llvm::SelectInst, llvm::PHINode>(next))
          return false;
        chain.insert(next);
      }
    }
    return true;
  }

  void count_turns(BasicBlock* exit) {
    const SCEV* count = evolution_.getExitCount(&loop_, exit);
    if (llvm::isa<llvm::SCEVCouldNotCompute>(count) || evolution_.getTypeSizeInBits(count->getType()) > 64) {
      survey_.is_regular = false;
      return;
    }
    count = evolution_.getNoopOrZeroExtend(count, word_);
    auto comes_later = [&](const Instruction* each) {
      return dominators_.properlyDominates(exit, each->getParent());
    };
    if (llvm::all_of(accesses_, comes_later) &&
        llvm::all_of(survey_.checks, [&](const Check& check) { return comes_later(check.branch); })) {
      count = evolution_.getMinusSCEV(count, evolution_.getOne(word_));
    } else if (exit != loop_.getLoopLatch()) {
      has_whole_turns_ = false;
    }
    survey_.last_turn =
        survey_.last_turn == nullptr ? count : evolution_.getUMinExpr(survey_.last_turn, count);
  }

  std::optional<Stream> stream_of(Instruction* access) {
    if (access->isAtomic() || access->isVolatile()) return std::nullopt;
    const SCEV* address = evolution_.getSCEV(llvm::getLoadStorePointerOperand(access));
    const auto size =
        static_cast<int64_t>(access->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(access)));
    if (evolution_.isLoopInvariant(address, &loop_) && llvm::isa<llvm::LoadInst>(access))
      return Stream{access, evolution_.getPtrToIntExpr(address, word_), 0, size};
    const auto* walk = llvm::dyn_cast<llvm::SCEVAddRecExpr>(address);
    if (walk == nullptr || walk->getLoop() != &loop_) return std::nullopt;
    const auto* step = llvm::dyn_cast<llvm::SCEVConstant>(walk->getStepRecurrence(evolution_));
    if (step == nullptr || step->getAPInt().abs() != size) return std::nullopt;
    return Stream{access, evolution_.getPtrToIntExpr(walk->getStart(), word_),
                  step->getAPInt().getSExtValue(), size};
  }

  bool find_gaps() {
    std::vector<Stream> loads;
    std::vector<Stream> stores;
    for (Instruction* access : accesses_) {
      const std::optional<Stream> stream = stream_of(access);
      if (!stream) return false;
      (llvm::isa<llvm::LoadInst>(access) ? loads : stores).push_back(*stream);
    }
    survey_.has_stores = !stores.empty();
    if (survey_.has_stores && !has_whole_turns_) return false;
    return loads.size() * stores.size() <= kMaxGaps && llvm::all_of(stores, [&](const Stream& store) {
             return llvm::all_of(loads, [&](const Stream& load) { return add_gap(load, store); });
           });
  }

  /// Requires that the load does not come to where the store has been.
  bool add_gap(const Stream& load, const Stream& store) {
    auto constant = [&](int64_t number) { return evolution_.getConstant(word_, number, true); };
    auto travel = [&](const Stream& stream) {
      return evolution_.getMulExpr(survey_.last_turn, constant(std::abs(stream.step)));
    };
    auto lowest = [&](const Stream& stream) {
      return stream.step < 0 ? evolution_.getMinusSCEV(stream.start, travel(stream)) : stream.start;
    };
    if (load.step == store.step && dominators_.dominates(load.access, store.access)) {
      // A load may run level with the store or ahead of it.
      const SCEV* lag = store.step > 0 ? evolution_.getMinusSCEV(store.start, load.start)
                                       : evolution_.getMinusSCEV(load.start, store.start);
      if (llvm::isa<llvm::SCEVConstant>(lag)) return evolution_.isKnownNonPositive(lag);
      survey_.gaps.emplace_back(evolution_.getAddExpr(lag, constant(-1)),
                                evolution_.getAddExpr(travel(store), constant(store.size)));
      return true;
    }
    for (const auto& [first, second] : {std::pair(load, store), std::pair(store, load)}) {
      survey_.gaps.emplace_back(evolution_.getMinusSCEV(lowest(second), lowest(first)),
                                evolution_.getAddExpr(travel(first), constant(first.size)));
    }
    return true;
  }

  LoopSurvey survey_;
  llvm::Loop& loop_;
  llvm::ScalarEvolution& evolution_;
  const llvm::DominatorTree& dominators_;
  llvm::Type* word_;
  /// No exit comes in the middle of a turn.
  bool has_whole_turns_ = true;
  std::vector<Instruction*> accesses_;
};

}  // namespace

std::optional<LoopSurvey> LoopSurvey::of(llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                                         const llvm::DominatorTree& dominators) {
  if (!loop.isInnermost() || !loop.isLoopSimplifyForm()) return std::nullopt;
  return Surveyor(loop, evolution, dominators).run();
}

}  // namespace tenure::codegen
