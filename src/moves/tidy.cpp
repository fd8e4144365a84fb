#include "moves/tidy.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallBitVector.h>

#include "core/flow.h"

namespace tenure::moves {

using namespace core;

namespace {

/// The locals whose own storage some instruction is lent, and so may make a view of.
llvm::SmallBitVector find_lent_locals(const Body& body) {
  llvm::SmallBitVector is_lent(body.locals.size());
  auto is_target = [](const Step& step) { return step.kind == StepKind::Target; };
  for (const Block& block : body.blocks) {
    for (const Instruction& instruction : block.instructions) {
      if (instruction.op == Op::End || instruction.op == Op::BoxFree) continue;
      for (const Operand& operand : body.operands_of(instruction)) {
        if (operand.kind >= OperandKind::Lent && llvm::none_of(body.steps_of(operand.place()), is_target)) {
          is_lent.set(index_of(body.places[operand.place()].local));
        }
      }
    }
  }
  return is_lent;
}

void remove_needless(const Program& program, const Function& function, Body& body) {
  const llvm::SmallBitVector is_lent = find_lent_locals(body);
  for (Block& block : body.blocks) {
    llvm::erase_if(block.instructions, [&](const Instruction& instruction) {
      return instruction.op == Op::End &&
             !is_lent[index_of(body.places[body.operands_of(instruction)[0].place()].local)];
    });
    for (Instruction& instruction : block.instructions) {
      if (instruction.on_panic != BlockId::None && !may_panic(program, function, instruction)) {
        instruction.on_panic = BlockId::None;
      }
    }
    Exit& exit = block.exit;
    if (!exit.subject.is_place() || !body.is_indexed(exit.subject.place())) exit.on_panic = BlockId::None;
  }
}

void bypass_empty_blocks(Body& body) {
  llvm::SmallVector<BlockId, 32> destinations(body.blocks.size(), BlockId::None);
  llvm::SmallVector<BlockId> passed;
  auto redirect = [&](BlockId& edge) {
    // Each block is marked as its own destination on the way, which also ends a loop of empty blocks.
    for (; destinations[index_of(edge)] == BlockId::None; edge = body.blocks[edge].exit.targets[0]) {
      destinations[index_of(edge)] = edge;
      if (!body.blocks[edge].instructions.empty() || body.blocks[edge].exit.kind != ExitKind::Goto) break;
      passed.push_back(edge);
    }
    edge = destinations[index_of(edge)];
    while (!passed.empty()) destinations[index_of(passed.pop_back_val())] = edge;
  };
  for (Block& block : body.blocks) {
    for_each_successor(block, [&](BlockId& edge) {
      BlockId destination = edge;
      redirect(destination);
      edge = destination;
    });
  }
}

void join_and_renumber(Body& body) {
  const BlockOrder order(body);
  llvm::SmallVector<uint32_t, 32> edges_in(body.blocks.size());
  edges_in[index_of(BlockId::Entry)] = 1;
  for (const BlockId id : order.blocks()) {
    for_each_successor(body.blocks[id], [&](BlockId target) { ++edges_in[index_of(target)]; });
  }
  llvm::SmallVector<BlockId, 32> new_ids(body.blocks.size());
  Store<BlockId, Block> blocks;
  blocks.reserve(order.blocks().size());
  for (const BlockId id : order.blocks()) {
    if (edges_in[index_of(id)] == 0) continue;
    Block& block = body.blocks[id];
    while (block.exit.kind == ExitKind::Goto && edges_in[index_of(block.exit.targets[0])] == 1) {
      edges_in[index_of(block.exit.targets[0])] = 0;
      Block& next = body.blocks[block.exit.targets[0]];
      llvm::append_range(block.instructions, next.instructions);
      block.exit = std::move(next.exit);
    }
    new_ids[index_of(id)] = blocks.add(std::move(block));
  }
  for (Block& block : blocks) {
    for_each_successor(block, [&](BlockId& edge) { edge = new_ids[index_of(edge)]; });
  }
  body.blocks = std::move(blocks);
}

}  // namespace

void tidy(const Program& program, const Function& function, Body& body) {
  remove_needless(program, function, body);
  bypass_empty_blocks(body);
  join_and_renumber(body);
}

}  // namespace tenure::moves
