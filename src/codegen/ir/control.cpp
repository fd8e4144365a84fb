// The builder's handling of control flow and panics.
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "base/diagnostic.h"
#include "codegen/ir/builder.h"
#include "codegen/ir/temporaries.h"

namespace tenure::codegen {
namespace {

/// Without optimisation, LLVM takes far longer over a `switch` than over this many comparisons.
constexpr size_t kMaxComparedCases = 6;

BasicBlock* jump_target(BasicBlock& block) {
  auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  return branch != nullptr && branch->isUnconditional() ? branch->getSuccessor(0) : nullptr;
}

bool has_phis(const BasicBlock* block) { return llvm::isa<llvm::PHINode>(block->front()); }

/// Blocks cost more than instructions to compile, and inlining leaves many that only pass control on.
void merge_blocks(llvm::Function& function) {
  for (BasicBlock& block : llvm::make_early_inc_range(llvm::drop_begin(function))) {
    BasicBlock* next = jump_target(block);
    if (next == nullptr || next == &block || &block.front() != block.getTerminator() ||
        block.front().hasDbgRecords() || has_phis(next))
      continue;
    block.replaceAllUsesWith(next);
    block.eraseFromParent();
  }
  for (BasicBlock& block : function) {
    for (BasicBlock* next = jump_target(block); next != nullptr; next = jump_target(block)) {
      if (next == &block || !next->hasOneUse() || has_phis(next)) break;
      block.getTerminator()->eraseFromParent();
      next->replaceSuccessorsPhiUsesWith(&block);
      block.splice(block.end(), next);
      next->eraseFromParent();
    }
  }
}

/// An unused `zext` of a condition would also keep LLVM's fast selector from fusing its comparison and its
/// branch.
void remove_unused(llvm::Function& function) {
  for (BasicBlock& block : llvm::reverse(function)) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::reverse(block))) {
      if (instruction.use_empty() &&
          llvm::isa<llvm::CastInst, llvm::LoadInst, llvm::GetElementPtrInst, llvm::AllocaInst>(instruction) &&
          !instruction.isUsedByMetadata() && !instruction.mayHaveSideEffects())
        instruction.eraseFromParent();
    }
  }
}

/// LLVM would make a loop with several ways back into nested ones, whose turns it cannot count.
void join_back_edges(llvm::Function& function) {
  llvm::SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> edges;
  llvm::FindFunctionBackedges(function, edges);
  llvm::MapVector<BasicBlock*, llvm::SmallSetVector<BasicBlock*, 4>> latches;
  for (const auto [from, to] : edges)
    latches[const_cast<BasicBlock*>(to)].insert(const_cast<BasicBlock*>(from));
  for (const auto& [header, sources] : latches) {
    if (sources.size() > 1) llvm::SplitBlockPredecessors(header, sources.getArrayRef(), "");
  }
}

}  // namespace

Builder::Builder(Unit& unit, llvm::Function& function)
    : IRBuilder(unit.context), unit(unit), plan(unit.plan), function(function), slots_(new_block()) {
  BasicBlock* start = new_block();
  begin(slots_);
  CreateBr(start);
  begin(start);
}

void Builder::finish() {
  for (BasicBlock* block : rare_blocks_) block->moveAfter(&function.back());
  merge_blocks(function);
  if (plan.is_release()) return join_back_edges(function);
  skip_known_tests(function);
  merge_blocks(function);
  forward_temporaries(function);
  remove_unused(function);
}

void Builder::begin(BasicBlock* block) {
  block->insertInto(&function);
  SetInsertPoint(block);
}

void Builder::end_unreachable() {
  CreateUnreachable();
  ClearInsertionPoint();
}

void Builder::return_with(List<Value*> values) {
  if (values.size() <= 1) {
    values.empty() ? CreateRetVoid() : CreateRet(values[0]);
  } else if (!plan.is_release()) {
    CreateAggregateRet(values.data(), values.size());
  } else {
    // Were whole tuples joined, a caller that inlines this would go on testing for a panic that it has just
    // seen.
    if (exit_ == nullptr) {
      const InsertPointGuard guard(*this);
      begin(exit_ = new_block());
      llvm::SmallVector<Value*, 4> joined;
      for (const Value* value : values) joined.push_back(CreatePHI(value->getType(), 2));
      CreateAggregateRet(joined.data(), joined.size());
    }
    for (const auto [phi, value] : llvm::zip(exit_->phis(), values)) phi.addIncoming(value, GetInsertBlock());
    CreateBr(exit_);
  }
  ClearInsertionPoint();
}

void Builder::branch_rarely(Value* condition, BasicBlock* rare, BasicBlock* usual) {
  CreateCondBr(condition, rare, usual,
               plan.is_release() ? llvm::MDBuilder(getContext()).createUnlikelyBranchWeights() : nullptr);
  rare_blocks_.push_back(rare);
}

void Builder::unless(Value* condition, llvm::function_ref<void()> leave) {
  if (condition == getFalse()) return;
  BasicBlock* rare = new_block();
  BasicBlock* usual = new_block();
  branch_rarely(condition, rare, usual);
  begin(rare);
  leave();
  begin(usual);
}

void Builder::when_rarely(Value* condition, llvm::function_ref<void()> then) {
  BasicBlock* rare = new_block();
  BasicBlock* join = new_block();
  branch_rarely(condition, rare, join);
  begin(rare);
  then();
  CreateBr(join);
  begin(join);
}

void Builder::when(Value* condition, llvm::function_ref<void()> then) {
  choose(condition, [&] { return then(), nullptr; }, [] { return nullptr; });
}

Value* Builder::choose(Value* condition, llvm::function_ref<Value*()> then,
                       llvm::function_ref<Value*()> otherwise) {
  BasicBlock* join = new_block();
  const std::array starts = {new_block(), new_block()};
  CreateCondBr(condition, starts[0], starts[1]);
  llvm::SmallVector<std::pair<Value*, BasicBlock*>, 2> incoming;
  for (BasicBlock* start : starts) {
    begin(start);
    Value* value = start == starts[0] ? then() : otherwise();
    if (!is_reachable()) continue;
    incoming.emplace_back(value, GetInsertBlock());
    CreateBr(join);
  }
  begin(join);
  if (incoming.empty() || incoming[0].first == nullptr) return nullptr;
  llvm::PHINode* joined = CreatePHI(incoming[0].first->getType(), 2);
  for (const auto& [value, block] : incoming) joined->addIncoming(value, block);
  return joined;
}

void Builder::for_each_index(Value* count, llvm::function_ref<void(Value*)> body) {
  BasicBlock* before = GetInsertBlock();
  BasicBlock* turn = new_block();
  BasicBlock* done = new_block();
  CreateCondBr(CreateIsNull(count), done, turn);
  begin(turn);
  llvm::PHINode* index = CreatePHI(getInt64Ty(), 2);
  index->addIncoming(getInt64(0), before);
  body(index);
  Value* next = CreateNUWAdd(index, getInt64(1));
  index->addIncoming(next, GetInsertBlock());
  CreateCondBr(CreateICmpEQ(next, count), done, turn);
  begin(done);
}

void Builder::branch_by(Value* subject, List<Case> cases, BasicBlock* otherwise) {
  if (cases.size() > (plan.is_release() ? 1 : kMaxComparedCases)) {
    llvm::SwitchInst* table = CreateSwitch(subject, otherwise, cases.size());
    for (const Case& each : cases) table->addCase(each.value, each.target);
    return;
  }
  for (const Case& each : cases) {
    BasicBlock* next = new_block();
    CreateCondBr(CreateICmpEQ(subject, each.value), each.target, next);
    begin(next);
  }
  CreateBr(otherwise);
}

llvm::CallInst* Builder::call(RuntimeFunction callee, List<Value*> arguments) {
  return CreateCall(unit.runtime(callee), arguments);
}

Value* Builder::site(Fault fault) {
  runtime::Site site{.fault = index_of(fault)};
  if (const Blame blame = panic_edge.blame; blame.span.is_known()) {
    const Position position = unit.sources.position(blame.span.begin);
    site.function = blame.function;
    site.line = position.line;
    site.column = position.column;
    if (site.column != position.column) site.column = 0;
  }
  return getInt64(std::bit_cast<uint64_t>(site));
}

void Builder::fault_if(Value* condition, Fault fault, Value* first, Value* second) {
  unless(condition, [&] {
    if (!panic_edge.target) internal_error("an instruction that can fault has no panic block");
    Value* unused = llvm::UndefValue::get(getInt64Ty());
    call(TENURE_RUNTIME(tn_fault),
         {site(fault), first != nullptr ? first : unused, second != nullptr ? second : unused});
    CreateBr(panic_edge.target());
  });
}

void Builder::pass_panic_on(bool is_noted) {
  if (!panic_edge.target) internal_error("a call that can panic has no panic block");
  if (!is_noted && panic_edge.blame.span.is_known()) call(TENURE_RUNTIME(tn_blame), {site({})});
  CreateBr(panic_edge.target());
}

}  // namespace tenure::codegen
