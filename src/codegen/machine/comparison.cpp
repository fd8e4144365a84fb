#include "codegen/machine/comparison.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/machine/loops/checks.h"

namespace tenure::codegen {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;
using Kind = SortKey::Kind;

constexpr unsigned kMaxSteps = 400;

bool is_call_of(const Instruction& instruction, llvm::StringRef name) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

bool computes_nothing(const Instruction& instruction) {
  return llvm::isa<llvm::AllocaInst, llvm::AssumeInst, llvm::NoAliasScopeDeclInst, llvm::LifetimeIntrinsic>(
      instruction);
}

bool is_test_for_nan(const Instruction& instruction) {
  const auto* test = llvm::dyn_cast<llvm::FCmpInst>(&instruction);
  return test != nullptr && test->getType()->isIntegerTy() &&
         llvm::is_contained({llvm::CmpInst::FCMP_ORD, llvm::CmpInst::FCMP_UNO}, test->getPredicate());
}

/// What `predicate` says of two numbers that relate as `order` does to 0.
bool holds(llvm::CmpInst::Predicate predicate, int order) {
  if (llvm::CmpInst::isFPPredicate(predicate))
    return llvm::FCmpInst::compare(llvm::APFloat(static_cast<double>(order)), llvm::APFloat(0.0), predicate);
  return llvm::ICmpInst::compare(llvm::APInt(2, 1 + order), llvm::APInt(2, 1),
                                 llvm::ICmpInst::getUnsignedPredicate(predicate));
}

}  // namespace

Comparison::Comparison(llvm::CallInst& question, llvm::Constant* answer)
    : question_(question),
      answer_(answer),
      expressions_(BasicBlock::Create(question.getContext(), "", question.getFunction())),
      sides_{{question.getArgOperand(0), kLeft}, {question.getArgOperand(1), kRight}} {}

Comparison::~Comparison() { expressions_->eraseFromParent(); }

std::optional<ComparisonPath> Comparison::follow(Relation relation) {
  relation_ = relation;
  values_ = {{&question_, answer_}};
  path_ = {};
  unsigned steps = 0;
  BasicBlock* before = nullptr;
  for (BasicBlock* block = &question_.getFunction()->getEntryBlock(); block != nullptr;) {
    const auto arrivals = llvm::map_to_vector(
        block->phis(), [&](llvm::PHINode& phi) { return value_of(phi.getIncomingValueForBlock(before)); });
    for (auto [phi, value] : llvm::zip(block->phis(), arrivals)) values_[&phi] = value;
    for (Instruction& written : llvm::make_range(block->getFirstNonPHIIt(), block->end())) {
      if (++steps > kMaxSteps) return std::nullopt;
      if (is_call_of(written, "tn_verdict")) {
        const auto* verdict = llvm::dyn_cast<llvm::ConstantInt>(value_of(written.getOperand(0)));
        path_.is_less = verdict != nullptr && verdict->isOne();
        return verdict != nullptr ? std::optional(std::move(path_)) : std::nullopt;
      }
      if (&written == &question_ || written.isTerminator() || computes_nothing(written)) continue;
      if (written.mayHaveSideEffects()) return std::nullopt;
      Value* value = evaluate(written);
      values_[&written] = value;
    }
    before = std::exchange(block, successor(*block->getTerminator()));
  }
  return std::nullopt;
}

Value* Comparison::evaluate(const Instruction& written) {
  Instruction* fresh = written.clone();
  for (llvm::Use& operand : fresh->operands()) operand = value_of(operand);
  // One instruction is to stand for all that are like it, wherever they are.
  fresh->dropPoisonGeneratingFlags();
  fresh->dropUnknownNonDebugMetadata();
  fresh->insertInto(expressions_, expressions_->end());
  Value* known = decide(*fresh);
  if (known == nullptr) known = llvm::simplifyInstruction(fresh, {written.getDataLayout()});
  if (known == nullptr) known = intern(fresh);
  if (known != fresh) fresh->eraseFromParent();
  return known;
}

Value* Comparison::intern(Instruction* fresh) {
  // Nothing is stored, so that holds for loads too.
  Instruction* first =
      &*llvm::find_if(*expressions_, [&](const Instruction& each) { return each.isIdenticalTo(fresh); });
  uint8_t sides = kNeither;
  for (Value* operand : first->operands()) sides |= sides_.lookup(operand);
  sides_[first] = sides;
  path_.steps.push_back({first, std::nullopt});
  return first;
}

/// The result of an instruction that compares a key, if the relation gives it.
llvm::Constant* Comparison::decide(Instruction& test) {
  auto operand = [&](unsigned index) { return test.getOperand(index); };
  auto relate_as = [&](Kind kind) { return relate({kind, operand(0)}, {kind, operand(1)}); };
  std::optional<int> order;
  if (is_call_of(test, "tn_compare_bytes")) {
    order = relate({Kind::Bytes, operand(0), operand(1)}, {Kind::Bytes, operand(2), operand(3)});
  } else if (const auto* three_way = llvm::dyn_cast<llvm::CmpIntrinsic>(&test)) {
    order = relate_as(three_way->isSigned() ? Kind::Signed : Kind::Unsigned);
  } else if (is_test_for_nan(test)) {
    if (!require_number(operand(0)) || !require_number(operand(1))) return nullptr;
    return llvm::ConstantInt::getBool(test.getType(),
                                      holds(llvm::cast<llvm::CmpInst>(test).getPredicate(), 0));
  } else if (const auto* two_way = llvm::dyn_cast<llvm::CmpInst>(&test)) {
    order = relate_as(two_way->isFPPredicate() ? Kind::Float
                      : two_way->isSigned()    ? Kind::Signed
                                               : Kind::Unsigned);
    if (llvm::ICmpInst::isEquality(two_way->getPredicate())) {
      // It does not show whether the key has a sign.
      if (const std::optional<int> with_sign = relate_as(Kind::Signed)) order = with_sign;
    }
    if (order) return llvm::ConstantInt::getBool(test.getType(), holds(two_way->getPredicate(), *order));
  }
  return order ? llvm::ConstantInt::getSigned(test.getType(), *order) : nullptr;
}

std::optional<int> Comparison::relate(SortKey left, SortKey right) {
  auto sides_of = [&](const SortKey& key) { return sides_.lookup(key.value) | sides_.lookup(key.length); };
  const bool is_reversed = sides_of(left) == kRight;
  if (is_reversed) std::swap(left, right);
  const llvm::Type* type = left.value->getType();
  const bool is_number =
      (type->isIntegerTy() && type->getIntegerBitWidth() <= 128) || type->isFloatTy() || type->isDoubleTy();
  unsigned budget = kMaxSteps;
  if (sides_of(left) != kLeft || !mirrors(left.value, right.value, budget) ||
      !(left.kind == Kind::Bytes ? mirrors(left.length, right.length, budget) : is_number))
    return std::nullopt;
  const std::optional<int> order = relation_(left);
  if (!order) return std::nullopt;
  if (left.kind == Kind::Float) require_number(left.value);
  if (!llvm::is_contained(path_.keys, left)) path_.keys.push_back(left);
  return is_reversed ? -*order : *order;
}

/// Whether `right` is to the right element what `left` is to the left one.
bool Comparison::mirrors(Value* left, Value* right, unsigned& budget) const {
  if (sides_.lookup(left) == kNeither) return left == right;
  if (left == question_.getArgOperand(0)) return right == question_.getArgOperand(1);
  const auto* mine = llvm::dyn_cast<Instruction>(left);
  const auto* theirs = llvm::dyn_cast<Instruction>(right);
  if (mine == nullptr || theirs == nullptr || budget == 0 ||
      !mine->isSameOperationAs(
          theirs, Instruction::CompareIgnoringAlignment | Instruction::CompareUsingIntersectedAttrs))
    return false;
  --budget;
  return llvm::equal(mine->operands(), theirs->operands(),
                     [&](Value* a, Value* b) { return mirrors(a, b, budget); });
}

BasicBlock* Comparison::successor(Instruction& exit) {
  if (auto* choice = llvm::dyn_cast<llvm::SwitchInst>(&exit)) {
    const auto* known = llvm::dyn_cast<llvm::ConstantInt>(value_of(choice->getCondition()));
    return known != nullptr ? choice->findCaseValue(known)->getCaseSuccessor() : nullptr;
  }
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&exit);
  if (branch == nullptr) return nullptr;
  if (branch->isUnconditional()) return branch->getSuccessor(0);
  Value* condition = value_of(branch->getCondition());
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition))
    return branch->getSuccessor(known->isOne() ? 0 : 1);
  const std::optional<unsigned> rare = rare_successor(*branch);
  return rare && require(condition, *rare == 1) ? branch->getSuccessor(1 - *rare) : nullptr;
}

bool Comparison::require_number(Value* value) {
  return require(intern(new llvm::FCmpInst(expressions_, llvm::CmpInst::FCMP_ORD, value, value)), true);
}

/// Notes a check as checks of one element each, if it is made of such.
bool Comparison::require(Value* condition, bool must_be) {
  namespace pattern = llvm::PatternMatch;
  if (sides_.lookup(condition) != kBoth) return path_.steps.push_back({condition, must_be}), true;
  Value* first = nullptr;
  Value* second = nullptr;
  const bool is_pair =
      must_be ? match(condition, pattern::m_LogicalAnd(pattern::m_Value(first), pattern::m_Value(second)))
              : match(condition, pattern::m_LogicalOr(pattern::m_Value(first), pattern::m_Value(second)));
  return is_pair && path_.steps.size() < kMaxSteps && require(first, must_be) && require(second, must_be);
}

}  // namespace tenure::codegen
