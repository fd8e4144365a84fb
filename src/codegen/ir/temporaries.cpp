#include "codegen/ir/temporaries.h"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tenure::codegen {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::LoadInst;
using llvm::StoreInst;
using llvm::Value;

/// This bounds what is known of one slot.
constexpr uint64_t kLargestSlot = 64;
/// An address, a load, a comparison and a branch.
constexpr size_t kLongestTest = 4;

/// The slot that an address lies in, if any, and how far in.
std::pair<AllocaInst*, uint64_t> place_of(Value* address) {
  using namespace llvm::PatternMatch;
  uint64_t offset = 0;
  Value* base = nullptr;
  if (!match(address, m_PtrAdd(m_Value(base), m_ConstantInt(offset)))) base = address;
  return {llvm::dyn_cast<AllocaInst>(base), offset};
}

/// Adds the loads and stores at `address`, and says whether there are no other uses.
bool gather_accesses(Value& address, llvm::SmallVectorImpl<Instruction*>& accesses) {
  return llvm::all_of(address.uses(), [&](llvm::Use& use) {
    auto* user = llvm::cast<Instruction>(use.getUser());
    if (llvm::isa<llvm::GetElementPtrInst>(user))
      return place_of(user).first && gather_accesses(*user, accesses);
    accesses.push_back(user);
    return !user->isAtomic() &&
           (llvm::isa<LoadInst>(user) || (llvm::isa<StoreInst>(user) && use.getOperandNo() == 1));
  });
}

/// What the private slots of a function hold at some point.
class Contents {
 public:
  explicit Contents(llvm::Function& function) : layout_(function.getDataLayout()) {
    llvm::SmallVector<Instruction*> accesses;
    for (Instruction& instruction : function.getEntryBlock()) {
      auto* slot = llvm::dyn_cast<AllocaInst>(&instruction);
      if (slot == nullptr) break;
      accesses.clear();
      if (!slot->isUsedByMetadata() && *slot->getAllocationSize(layout_) <= kLargestSlot &&
          gather_accesses(*slot, accesses))
        slots_[slot];
    }
  }

  void forget() { ++era_; }

  void note(StoreInst& store) {
    const auto [slot, offset] = place_of(store.getPointerOperand());
    Parts* parts = parts_of(slot);
    if (parts == nullptr) return;
    const Part stored{offset, offset + layout_.getTypeStoreSize(store.getAccessType()),
                      store.getValueOperand()};
    llvm::erase_if(*parts,
                   [&](const Part& part) { return part.begin < stored.end && stored.begin < part.end; });
    parts->push_back(stored);
  }

  /// Null if it is not known.
  Value* result_of(LoadInst& load) {
    const auto [slot, offset] = place_of(load.getPointerOperand());
    const Parts* parts = parts_of(slot);
    if (parts == nullptr) return nullptr;
    for (const Part& part : *parts) {
      if (part.begin == offset && part.value->getType() == load.getType()) return part.value;
    }
    return nullptr;
  }

  void remove_unread_stores() {
    for (AllocaInst* slot : llvm::make_first_range(slots_)) {
      llvm::SmallVector<Instruction*> accesses;
      gather_accesses(*slot, accesses);
      if (llvm::any_of(accesses, llvm::IsaPred<LoadInst>)) continue;
      for (Instruction* store : accesses) store->eraseFromParent();
    }
  }

 private:
  struct Part {
    uint64_t begin;
    uint64_t end;
    Value* value;
  };
  using Parts = llvm::SmallVector<Part, 2>;
  struct Slot {
    unsigned era = 0;
    Parts parts;
  };

  Parts* parts_of(AllocaInst* slot) {
    const auto found = slots_.find(slot);
    if (found == slots_.end()) return nullptr;
    if (std::exchange(found->second.era, era_) != era_) found->second.parts.clear();
    return &found->second.parts;
  }

  const llvm::DataLayout& layout_;
  llvm::DenseMap<AllocaInst*, Slot> slots_;
  unsigned era_ = 0;
};

/// The comparison of a load with a constant, if the block only branches on that.
llvm::ICmpInst* sole_test(BasicBlock& block) {
  auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  if (branch == nullptr || !branch->isConditional() || !llvm::hasNItemsOrLess(block, kLongestTest))
    return nullptr;
  auto* test = llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
  if (test == nullptr || !llvm::isa<LoadInst>(test->getOperand(0)) ||
      !llvm::isa<llvm::ConstantInt, llvm::ConstantPointerNull>(test->getOperand(1)) ||
      llvm::cast<LoadInst>(test->getOperand(0))->getParent() != &block)
    return nullptr;
  auto matters = [&](const Instruction& each) {
    return each.mayHaveSideEffects() || each.hasDbgRecords() || llvm::isa<llvm::PHINode>(each) ||
           each.isUsedOutsideOfBlock(&block);
  };
  return llvm::any_of(block, matters) ? nullptr : test;
}

}  // namespace

void skip_known_tests(llvm::Function& function) {
  Contents contents(function);
  for (BasicBlock& block : function) {
    BasicBlock* next = block.getSingleSuccessor();
    llvm::ICmpInst* test = next == nullptr ? nullptr : sole_test(*next);
    if (test == nullptr) continue;
    contents.forget();
    for (Instruction& instruction : block) {
      if (auto* store = llvm::dyn_cast<StoreInst>(&instruction)) contents.note(*store);
    }
    Value* known = contents.result_of(*llvm::cast<LoadInst>(test->getOperand(0)));
    if (!llvm::isa_and_present<llvm::ConstantInt, llvm::ConstantPointerNull>(known) || !test->isEquality())
      continue;
    const bool holds = (known == test->getOperand(1)) == (test->getPredicate() == llvm::CmpInst::ICMP_EQ);
    BasicBlock* target = next->getTerminator()->getSuccessor(holds ? 0 : 1);
    if (target->phis().empty()) block.getTerminator()->setSuccessor(0, target);
  }
  llvm::EliminateUnreachableBlocks(function);
}

void forward_temporaries(llvm::Function& function) {
  Contents contents(function);
  for (BasicBlock& block : function) {
    if (block.getSinglePredecessor() != block.getPrevNode()) contents.forget();
    for (Instruction& instruction : llvm::make_early_inc_range(block)) {
      if (auto* store = llvm::dyn_cast<StoreInst>(&instruction)) contents.note(*store);
      auto* load = llvm::dyn_cast<LoadInst>(&instruction);
      Value* known = load == nullptr ? nullptr : contents.result_of(*load);
      if (known == nullptr) continue;
      load->replaceAllUsesWith(known);
      load->eraseFromParent();
    }
  }
  contents.remove_unread_stores();
}

}  // namespace tenure::codegen
