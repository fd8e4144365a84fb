// The checked loop stays as it is, and runs whenever a proof fails:
//
//     proof from counters ─▶ trial run ─▶ proof from data ─▶ unchecked loop
//
// Only a loop whose checks depend on what it reads has the trial run, which stores nothing and measures how
// large the data are. If the loop stores nothing anyway, the trial's results are the loop's.
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "codegen/machine/loops/checks.h"
#include "codegen/machine/loops/prover.h"
#include "codegen/machine/loops/survey.h"

namespace tenure::codegen {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// With fewer turns the proof costs more than it saves, and with more a length in bytes could wrap.
constexpr uint64_t kLeastTurns = 24;
constexpr uint64_t kMostTurns = uint64_t{1} << 40;
/// A loop that stays scalar must lose a check for every so many instructions.
constexpr size_t kSizePerCheck = 12;

/// Whether it tests a sum or the like for overflow. Leaving any other check out of a trial might let it read
/// out of bounds.
bool is_arithmetic(const Check& check) {
  using namespace llvm::PatternMatch;
  Value* condition = check.branch->getCondition();
  Value* inner = nullptr;
  const bool is_negated = match(condition, m_Not(m_Value(inner)));
  if (is_negated || match(condition, m_LogicalAnd(m_Value(), m_Value(inner)))) condition = inner;
  if (match(condition, m_ExtractValue<1>(m_Value()))) return true;
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(condition);
  const llvm::APInt* limit = nullptr;
  if (test == nullptr || !match(test->getOperand(1), m_APInt(limit))) return false;
  const auto fails_if = check.fails_if != is_negated ? test->getPredicate() : test->getInversePredicate();
  // Unsigned arithmetic with a constant is checked against a limit, which is larger than any array.
  return SignedLimits::of(fails_if, test->getOperand(0), test->getOperand(1)) ||
         (!test->isSigned() && limit->getActiveBits() > (limit->getBitWidth() == 32 ? 28 : 48));
}

class Versions {
 public:
  explicit Versions(LoopSurvey survey)
      : survey_(std::move(survey)), loop_(*survey_.loop), entry_(loop_.getLoopPreheader()) {}

  /// Writes the first proof, changing no branch, and says whether the loop gains by it.
  bool prove(llvm::ScalarEvolution& evolution) {
    llvm::SCEVExpander expander(evolution, "");
    Instruction* place = entry_->getTerminator();
    llvm::IRBuilder<> b(place);
    auto expand = [&](const llvm::SCEV* number) {
      return b.CreateFreeze(expander.expandCodeFor(number, nullptr, place));
    };
    last_turn_ = expand(survey_.last_turn);
    Value* is_apart = b.getTrue();
    for (const auto& [distance, length] : survey_.gaps) {
      Value* apart = expand(distance);
      is_apart = b.CreateAnd(b.CreateICmpUGE(apart, expand(length)), is_apart);
    }
    // What follows this is skipped by a short loop.
    is_long_ = llvm::cast<Instruction>(
        b.CreateICmpULT(b.CreateSub(last_turn_, b.getInt64(kLeastTurns)), b.getInt64(kMostTurns)));
    holds_ = b.getTrue();
    Prover prover(loop_, place, last_turn_);
    for (const Check& check : survey_.checks) {
      Value* proof = prover.never(check.branch->getCondition(), check.fails_if);
      (proof != nullptr ? proved_ : unproved_).push_back(check);
      if (proof != nullptr) holds_ = b.CreateAnd(proof, holds_);
    }
    if (unproved_.empty() && survey_.is_regular) return true;
    has_trial_ =
        survey_.is_regular && llvm::all_of(unproved_, is_arithmetic) && prove_from_data(place) != nullptr;
    if (!has_trial_) return proved_.size() * kSizePerCheck >= survey_.size;
    holds_ = b.CreateAnd(is_apart, holds_);
    return true;
  }

  void write() {
    checked_ = entry_->splitBasicBlock(entry_->getTerminator());
    BasicBlock* proof = entry_->splitBasicBlock(is_long_->getNextNode());
    go_on_if(is_long_, entry_, proof);
    BasicBlock* first = nullptr;
    if (!has_trial_ || survey_.has_stores) {
      llvm::ValueToValueMapTy map;
      first = copy(map, has_trial_ ? survey_.checks : proved_).front();
    }
    go_on_if(holds_, proof, has_trial_ ? write_trial(first) : first);
    loop_.setLoopAlreadyUnrolled();
    llvm::addStringMetadataToLoop(&loop_, "llvm.loop.isvectorized", 1);
  }

 private:
  void go_on_if(Value* condition, BasicBlock* from, BasicBlock* to) {
    llvm::ReplaceInstWithInst(from->getTerminator(), llvm::BranchInst::Create(to, checked_, condition));
  }

  Value* prove_from_data(Instruction* place) {
    llvm::IRBuilder<> b(place);
    auto measure = [&](Instruction* value, bool is_signed) {
      llvm::AllocaInst*& slot = measures_[{value, is_signed}];
      if (slot == nullptr)
        slot = new llvm::AllocaInst(value->getType(), 0, "", place->getFunction()->getEntryBlock().begin());
      return b.CreateLoad(value->getType(), slot);
    };
    Prover prover(loop_, place, last_turn_, measure);
    Value* holds = b.getTrue();
    for (const Check& check : unproved_) {
      Value* proof = prover.never(check.branch->getCondition(), check.fails_if);
      if (proof == nullptr) return nullptr;
      holds = b.CreateAnd(proof, holds);
    }
    return holds;
  }

  /// Copies the loop without some checks. The first block is the copy's preheader.
  llvm::SmallVector<BasicBlock*> copy(llvm::ValueToValueMapTy& map, llvm::ArrayRef<Check> needless) {
    llvm::SmallVector<BasicBlock*> blocks{checked_};
    llvm::append_range(blocks, loop_.blocks());
    for (BasicBlock*& block : blocks) {
      BasicBlock* original = std::exchange(block, llvm::CloneBasicBlock(block, map, "", block->getParent()));
      map[original] = block;
    }
    llvm::remapInstructionsInBlocks(blocks, map);
    for (const Check& check : needless) {
      auto* branch = llvm::cast<llvm::BranchInst>(map[check.branch]);
      auto* jump = llvm::BranchInst::Create(branch->getSuccessor(check.fails_if ? 1 : 0));
      jump->copyMetadata(*branch, {llvm::LLVMContext::MD_loop});
      llvm::ReplaceInstWithInst(branch, jump);
    }
    for (const auto [from, to] : exits()) {
      auto* twin = llvm::cast<BasicBlock>(map[from]);
      if (!llvm::is_contained(llvm::successors(twin), to)) continue;
      for (llvm::PHINode& phi : to->phis()) {
        Value* value = phi.getIncomingValueForBlock(from);
        phi.addIncoming(loop_.isLoopInvariant(value) ? value : &*map[value], twin);
      }
    }
    return blocks;
  }

  [[nodiscard]] llvm::SmallVector<llvm::Loop::Edge> exits() const {
    llvm::SmallVector<llvm::Loop::Edge> edges;
    loop_.getExitEdges(edges);
    return edges;
  }

  /// Gives its first block. If the proof holds it goes on to `then`, or with no `then` to the loop's exits.
  BasicBlock* write_trial(BasicBlock* then) {
    llvm::ValueToValueMapTy map;
    std::vector<Check> needless = survey_.checks;
    if (then != nullptr) llvm::append_range(needless, survey_.exits);
    const llvm::SmallVector<BasicBlock*> blocks = copy(map, needless);
    measure(blocks, map);
    if (then != nullptr)
      count_turns(blocks.front(), llvm::cast<BasicBlock>(map[loop_.getLoopLatch()]), proof_before(then));
    for (const auto [from, to] : exits()) {
      auto* twin = llvm::cast<BasicBlock>(map[from]);
      if (!llvm::is_contained(llvm::successors(twin), to)) continue;
      BasicBlock* proof = proof_before(to);
      twin->getTerminator()->replaceSuccessorWith(to, proof);
      to->replacePhiUsesWith(twin, proof);
    }
    return blocks.front();
  }

  BasicBlock* proof_before(BasicBlock* next) {
    BasicBlock* proof = BasicBlock::Create(next->getContext(), "", next->getParent());
    go_on_if(prove_from_data(llvm::BranchInst::Create(next, proof)), proof, next);
    return proof;
  }

  /// Gives a loop that has no exit just one, without which what it gathers could not be vectorised.
  void count_turns(BasicBlock* preheader, BasicBlock* latch, BasicBlock* after) {
    BasicBlock* header = preheader->getSingleSuccessor();
    llvm::IRBuilder<> b(&header->front());
    llvm::PHINode* turn = b.CreatePHI(b.getInt64Ty(), 2);
    b.SetInsertPoint(latch->getTerminator());
    turn->addIncoming(b.getInt64(0), preheader);
    turn->addIncoming(b.CreateNUWAdd(turn, b.getInt64(1)), latch);
    llvm::ReplaceInstWithInst(latch->getTerminator(),
                              llvm::BranchInst::Create(after, header, b.CreateICmpEQ(turn, last_turn_)));
  }

  /// Has a copy of the loop gather magnitudes, and change nothing else.
  void measure(llvm::ArrayRef<BasicBlock*> blocks, llvm::ValueToValueMapTy& map) {
    for (BasicBlock* block : blocks) {
      for (Instruction& instruction : llvm::make_early_inc_range(*block)) {
        // What LLVM has learnt from the checks does not hold without them.
        if (!llvm::isa<llvm::GetElementPtrInst>(instruction)) instruction.dropPoisonGeneratingAnnotations();
        if (llvm::isa<llvm::StoreInst, llvm::AssumeInst>(instruction)) instruction.eraseFromParent();
      }
    }
    for (const auto& [measured, slot] : measures_) {
      auto* value = llvm::cast<Instruction>(map[measured.getPointer()]);
      llvm::IRBuilder<> b(blocks.front()->getTerminator());
      b.CreateStore(llvm::Constant::getNullValue(value->getType()), slot);
      b.SetInsertPoint(value->getParent()->getTerminator());
      Value* bits = Prover::magnitude_bits(b, value, measured.getInt());
      b.CreateStore(b.CreateOr(bits, b.CreateLoad(value->getType(), slot)), slot);
    }
  }

  LoopSurvey survey_;
  llvm::Loop& loop_;
  BasicBlock* entry_;
  /// The way into the checked loop.
  BasicBlock* checked_ = nullptr;
  Value* last_turn_ = nullptr;
  Instruction* is_long_ = nullptr;
  Value* holds_ = nullptr;
  std::vector<Check> proved_;
  std::vector<Check> unproved_;
  bool has_trial_ = false;
  /// Where the trial gathers the magnitudes of each value, read as signed or not.
  llvm::MapVector<llvm::PointerIntPair<Instruction*, 1, bool>, llvm::AllocaInst*> measures_;
};

}  // namespace

bool add_unchecked_loops(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
  auto& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  const auto& dominators = analyses.getResult<llvm::DominatorTreeAnalysis>(function);
  // The analyses hold only until the first branch is changed.
  std::vector<Versions> gaining;
  for (llvm::Loop* loop : analyses.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
    std::optional<LoopSurvey> survey = LoopSurvey::of(*loop, evolution, dominators);
    if (!survey) continue;
    Versions versions(std::move(*survey));
    if (versions.prove(evolution)) gaining.push_back(std::move(versions));
  }
  for (Versions& versions : gaining) versions.write();
  return !gaining.empty();
}

}  // namespace tenure::codegen
