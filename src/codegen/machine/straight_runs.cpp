#include "codegen/machine/straight_runs.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/Passes.h>

namespace tenure::codegen {
namespace {

using llvm::MachineBasicBlock;
using llvm::MachineFunction;
using llvm::MachineInstr;

/// These look through all the code for what Tenure never makes.
constexpr llvm::StringRef kIdlePasses[] = {"Lower AMX type for load/store",
                                           "Scalarize Masked Memory Intrinsics",
                                           "Expand reduction intrinsics",
                                           "Exception handling preparation",
                                           "Prepare callbr",
                                           "X86 Suppress APX features for relocation",
                                           "X86 insert wait instruction",
                                           "Compressing EVEX instrs when possible",
                                           "Unpack machine instruction bundles"};

/// Whether the block gives a register one of several values, as a phi does. Of two that one block gives, the
/// allocator would keep only the last for other blocks.
bool feeds_phi(const MachineBasicBlock& block) {
  const llvm::MachineRegisterInfo& registers = block.getParent()->getRegInfo();
  auto is_elsewhere = [&](const MachineInstr& other) { return other.getParent() != &block; };
  return llvm::any_of(block, [&](const MachineInstr& instruction) {
    return llvm::any_of(instruction.all_defs(), [&](const llvm::MachineOperand& result) {
      return result.getReg().isVirtual() &&
             llvm::any_of(registers.def_instructions(result.getReg()), is_elsewhere);
    });
  });
}

/// Whether control comes to `next` only by not taking the branch that ends `block`.
bool only_falls_into(MachineBasicBlock& block, MachineBasicBlock& next) {
  return !block.empty() && block.back().isConditionalBranch() && !next.empty() &&
         next.getSinglePredecessor() == &block && block.succ_size() == 2 &&
         block.getFirstTerminator() == block.back().getIterator();
}

/// The selector also copies an overflow flag to a register, of which the branch has no need.
void remove_unused_flag(MachineBasicBlock& block) {
  MachineInstr* copy = block.back().getPrevNode();
  const llvm::MachineRegisterInfo& registers = block.getParent()->getRegInfo();
  if (copy != nullptr && copy->getNumOperands() != 0 && !copy->isDebugInstr() && copy->isDead(registers))
    copy->eraseFromParent();
}

}  // namespace

/// `block` has lent its instructions to `head`, where they follow `branch`.
struct QuickPasses::Joint {
  MachineBasicBlock* head;
  MachineInstr* branch;
  MachineBasicBlock* block;
};

class QuickPasses::Join : public llvm::MachineFunctionPass {
 public:
  explicit Join(std::shared_ptr<std::vector<Joint>> joints)
      : MachineFunctionPass(id), joints_(std::move(joints)) {}

 private:
  bool runOnMachineFunction(MachineFunction& function) override {
    MachineBasicBlock* head = nullptr;
    for (MachineBasicBlock& block : function) {
      if (head != nullptr) joints_->push_back({head, &head->back(), &block});
      MachineBasicBlock* next = block.getNextNode();
      const bool goes_on = next != nullptr && only_falls_into(block, *next) && !feeds_phi(*next);
      if (goes_on) remove_unused_flag(block);
      if (head != nullptr) head->splice(head->end(), &block, block.begin(), block.end());
      head = !goes_on ? nullptr : head != nullptr ? head : &block;
    }
    return true;
  }

  static inline char id = 0;
  std::shared_ptr<std::vector<Joint>> joints_;
};

class QuickPasses::Part : public llvm::MachineFunctionPass {
 public:
  explicit Part(std::shared_ptr<std::vector<Joint>> joints)
      : MachineFunctionPass(id), joints_(std::move(joints)) {}

 private:
  bool runOnMachineFunction(MachineFunction& function) override {
    for (const auto& [head, branch, block] : llvm::reverse(*joints_))
      block->splice(block->end(), head, std::next(MachineBasicBlock::iterator(branch)), head->end());
    joints_->clear();
    // The blocks do not list the registers that come into them, and no later pass asks.
    function.getProperties().resetTracksLiveness();
    return true;
  }

  static inline char id = 0;
  std::shared_ptr<std::vector<Joint>> joints_;
};

void QuickPasses::add(llvm::Pass* pass) {
  const void* id = pass->getPassID();
  if (llvm::is_contained(kIdlePasses, pass->getPassName())) return delete pass;
  if (id == &llvm::RemoveRedundantDebugValuesID) PassManager::add(new Part(joints_));
  PassManager::add(pass);
  if (id == &llvm::TwoAddressInstructionPassID)
    PassManager::add(new Join(joints_ = std::make_shared<std::vector<Joint>>()));
}

}  // namespace tenure::codegen
