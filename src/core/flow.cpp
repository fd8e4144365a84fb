#include "core/flow.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace tenure::core {

bool may_fault(const Program& program, const Function& function, const Instruction& instruction) {
  const Body& body = *function.body;
  const List<Operand> operands = body.operands_of(instruction);
  auto is_indexed = [&](const Operand& operand) {
    return operand.is_place() && body.is_indexed(operand.place());
  };
  if (llvm::any_of(operands, is_indexed)) return true;
  if (instruction.result != PlaceId::None && body.is_indexed(instruction.result)) return true;
  return can_fault(instruction.op) &&
         program.types[program.operand_type(function, operands[0])].kind != TypeKind::Float;
}

bool may_panic(const Program& program, const Function& function, const Instruction& instruction) {
  if (instruction.op != Op::Drop)
    return runs_code(instruction.op) || may_fault(program, function, instruction);
  return program.types[program.operand_type(function, function.body->operands_of(instruction)[0])].needs_glue;
}

BlockOrder::BlockOrder(const Body& body) : positions_(body.blocks.size(), kNoId) {
  // A block is on the stack twice: to be entered, and beneath its successors to be left.
  llvm::SmallVector<std::pair<BlockId, bool>, 32> stack{{BlockId::Entry, false}};
  while (!stack.empty()) {
    const auto [block, is_leaving] = stack.pop_back_val();
    if (is_leaving) {
      blocks_.push_back(block);
    } else if (position(block) == kNoId) {
      positions_[index_of(block)] = 0;
      stack.emplace_back(block, true);
      // What is entered first comes last: panic paths, then the later targets.
      const Block& entered = body.blocks[block];
      auto push = [&](BlockId next) {
        if (next != BlockId::None && position(next) == kNoId) stack.emplace_back(next, false);
      };
      llvm::for_each(entered.exit.targets, push);
      push(entered.exit.on_panic);
      for (const Instruction& instruction : llvm::reverse(entered.instructions)) push(instruction.on_panic);
    }
  }
  std::reverse(blocks_.begin(), blocks_.end());
  for (uint32_t i = 0; i < blocks_.size(); ++i) positions_[index_of(blocks_[i])] = i;
}

}  // namespace tenure::core
