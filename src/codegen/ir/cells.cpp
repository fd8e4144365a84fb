// Atomics, and a reader's way into a cell.
#include "codegen/ir/emit.h"

namespace tenure::codegen {

Datum emit_cell_operation(Builder& b, const Operation& operation) {
  constexpr auto kOrder = llvm::AtomicOrdering::SequentiallyConsistent;
  const Datum value = b.field(operation.operands[0], 0, 0);
  const TypeId type = operation.result.type;
  // An optional box and an optional Peek are laid out alike.
  if (operation.op == Op::CellPeek) return {.type = type, .parts = b.loaded(value).parts};

  Value* address = b.address(value);
  const llvm::Align align(b.layout(value.type).size);
  auto operand = [&](size_t index) { return b.scalar(operation.operands[index]); };
  auto scalar = [&](Value* result) { return Datum{.type = type, .parts = {result}}; };
  switch (operation.op) {
    case Op::AtomicLoad: {
      llvm::LoadInst* load = b.CreateAlignedLoad(b.getIntNTy(8 * align.value()), address, align);
      load->setAtomic(kOrder);
      return scalar(load);
    }
    case Op::AtomicSwap:
      return scalar(b.CreateAtomicRMW(llvm::AtomicRMWInst::Xchg, address, operand(1), align, kOrder));
    case Op::AtomicAdd:
      return scalar(b.CreateAtomicRMW(llvm::AtomicRMWInst::Add, address, operand(1), align, kOrder));
    case Op::AtomicCas: {
      Value* old = operand(1);
      Value* outcome = b.CreateAtomicCmpXchg(address, old, operand(2), align, kOrder, kOrder);
      return scalar(b.to_bool(b.CreateExtractValue(outcome, 1)));
    }
    case Op::AtomicRelease:
      b.CreateAlignedStore(operand(1), address, align)->setAtomic(llvm::AtomicOrdering::Release);
      return {type};
    default: llvm_unreachable("no other operation is on a cell");
  }
}

}  // namespace tenure::codegen
