// Walks the reachable blocks of one function to make its plan.
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>

#include "codegen/plan/plan.h"

namespace tenure::codegen {
namespace {

constexpr uint32_t kDebugInlineCost = 32;
constexpr uint32_t kReleaseInlineCost = 16;
constexpr uint32_t kSoleCallInlineCost = 120;
constexpr uint8_t kMaxInlineDepth = 24;
constexpr uint64_t kMaxLocalSize = 1 << 30;

constexpr uint32_t kCheckCost = 4;
constexpr uint32_t kCallCost = 2;
constexpr uint32_t kBufferCost = 16;

class Survey {
 public:
  Survey(Plan& plan, FunctionId id)
      : plan_(plan), program_(plan.program), id_(id), function_(program_.functions[id]) {}

  FunctionPlan run() {
    switch (function_.kind) {
      case FunctionKind::Defined: survey_body(); break;
      case FunctionKind::Dispatch: survey_dispatch(); break;
      case FunctionKind::Foreign: plan_.has_raw_access = true; [[fallthrough]];
      case FunctionKind::Host:
      case FunctionKind::Unknown: result_.may_return = is_inhabited(function_.result); break;
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] const Body& body() const { return *function_.body; }
  [[nodiscard]] const Type& type_of(const Operand& operand) const {
    return program_.types[program_.operand_type(function_, operand)];
  }
  [[nodiscard]] bool is_inhabited(TypeId type) const {
    return program_.types[type].kind != TypeKind::Enum || !program_.types[type].variants.empty();
  }

  void survey_dispatch() {
    const TypeId subject = function_.params[0].type;
    result_.may_return = true;
    if (program_.types[subject].kind == TypeKind::FnPointer) {
      result_.may_panic = !plan_.is_c_pointer(subject);
      plan_.has_raw_access |= plan_.is_c_pointer(subject);
      result_.is_inlined = true;
      result_.cost = kCallCost;
    }
    for (const FunctionId target : function_.targets) {
      if (plan_.is_runnable(target)) result_.may_panic |= note_call(target).may_panic;
    }
  }

  void survey_body() {
    result_.locals.resize(body().locals.size());
    for (uint32_t i = 0; i < body().param_count; ++i) result_.locals[Body::param(i)].definitions = 1;
    seen_.resize(body().blocks.size());
    reach(BlockId::Entry);
    drain();
    // `raise` starts a panic that has no place yet, and only the edge of a real call would give it one.
    const bool raises = result_.may_panic;
    for (const BlockId block : std::exchange(panic_blocks_, {})) reach(block);
    is_unwinding_ = true;
    drain();

    for (const auto [index, param] : llvm::enumerate(function_.params)) {
      LocalUse& use = result_.locals[Body::param(index)];
      use.is_only_read =
          program_.types[param.type].is_copy && use.definitions == 1 && !use.is_changed && !use.is_moved;
    }
    const bool shows_locals = plan_.is_debugged(function_) && !plan_.is_release();
    for (const auto [local, use] : llvm::zip(body().locals, result_.locals)) {
      use.is_changed |= shows_locals && !local.name.empty();
      if (plan_.layout(function_.types[local.type]).size > kMaxLocalSize) plan_.oversized = id_;
    }
    llvm::sort(result_.calls);
    result_.calls.erase(llvm::unique(result_.calls), result_.calls.end());
    result_.is_inlined = !raises && result_.depth < kMaxInlineDepth && result_.cost <= inline_limit();
  }

  [[nodiscard]] int64_t inline_limit() const {
    if (function_.is_cold || function_.forbids_inlining || plan_.is_debugged(function_)) return -1;
    // A chain of iterators is many functions, each called once. Joining them at once spares LLVM both their
    // overhead and cleaning up after each in turn. The user's keep what their parameters promise it.
    const bool is_closure = !function_.params.empty() && program_.types[function_.params[0].type].is_closure;
    if ((function_.is_library || is_closure) && plan_.call_sites[id_] == 1 && result_.may_return)
      return kSoleCallInlineCost;
    if (plan_.is_release()) return kReleaseInlineCost;
    return function_.is_library ? int64_t{kDebugInlineCost} : -1;
  }

  void reach(BlockId block) {
    if (block == BlockId::None || seen_.test(index_of(block))) return;
    seen_.set(index_of(block));
    pending_.push_back(block);
  }

  void reach_by_panic(BlockId block) { is_unwinding_ ? reach(block) : panic_blocks_.push_back(block); }

  void drain() {
    while (!pending_.empty()) {
      const Block& block = body().blocks[pending_.pop_back_val()];
      if (llvm::all_of(block.instructions,
                       [&](const Instruction& instruction) { return survey(instruction); })) {
        survey(block.exit);
      }
    }
  }

  /// Says whether control can go on to the next instruction.
  bool survey(const Instruction& instruction) {
    if (instruction.op == Op::End) return true;
    plan_.has_pools |= instruction.op == Op::PoolOpen;
    plan_.has_raw_access |=
        instruction.op == Op::RawWrite || instruction.op == Op::RawSlice || instruction.op == Op::BoxFromRaw;
    const List<Operand> operands = body().operands_of(instruction);
    const FunctionId callee = callee_of(instruction);
    for (const auto [index, operand] : llvm::enumerate(operands)) {
      if (!operand.is_place()) continue;
      const bool is_loan = operand.kind == OperandKind::Lent || operand.kind == OperandKind::Inout;
      LocalUse* use = find_place(operand.place(), instruction.on_panic);
      if (use == nullptr) continue;
      use->is_changed |= operand.kind == OperandKind::Inout && instruction.op != Op::BoxFree;
      use->is_moved |= operand.kind == OperandKind::Move;
      use->is_viewed |= is_loan && keeps_address(instruction.op, callee, index);
    }
    if (instruction.result != PlaceId::None) survey_result(instruction);

    if (callee != FunctionId::None) {
      const FunctionPlan& called = note_call(callee);
      if (called.may_panic) reach_by_panic(instruction.on_panic);
      return called.may_return;
    }
    if (instruction.op == Op::Spawn) note_call(function_.callees[static_cast<CalleeSlot>(instruction.index)]);
    plan_.has_threads |= instruction.op == Op::Spawn;
    result_.cost += cost_of(instruction.op, operands);
    if (may_fault(instruction, operands)) note_check(instruction.on_panic);
    return true;
  }

  void survey_result(const Instruction& instruction) {
    LocalUse* use = find_place(instruction.result, instruction.on_panic);
    if (use == nullptr) return;
    if (!body().steps_of(instruction.result).empty()) {
      use->is_changed = true;
    } else if (use->definitions < 2) {
      ++use->definitions;
    }
  }

  void survey(const Exit& exit) {
    result_.may_return |= exit.kind == ExitKind::Return;
    result_.may_panic |= exit.kind == ExitKind::Unwind;
    // Generic code asks this of values that some instances need not drop.
    if (exit.kind == ExitKind::IfPresent && !type_of(exit.subject).needs_drop) return reach(exit.targets[1]);
    if (exit.targets.size() > 1) result_.cost += exit.targets.size();
    if (exit.kind == ExitKind::IfPresent) {
      result_.flagged.push_back(exit.subject.place());
      result_.locals[body().places[exit.subject.place()].local].is_changed = true;
    } else if (exit.subject.is_place()) {
      find_place(exit.subject.place(), exit.on_panic);
    }
    for (const BlockId target : exit.targets) reach(target);
  }

  /// Notes what finding a place takes. Gives the use of its local, unless the place lies behind a pointer.
  LocalUse* find_place(PlaceId place, BlockId on_panic) {
    const LocalId local = body().places[place].local;
    TypeId type = function_.types[body().locals[local].type];
    bool is_inside = true;
    for (const Step& step : body().steps_of(place)) {
      const Type& base = program_.types[type];
      const bool holds_elements = base.kind == TypeKind::Buffer && !plan_.layout(type).has_parts &&
                                  base.layout != BufferLayout::DoubleEnded;
      if (step.kind == StepKind::Target || (step.kind == StepKind::Inner && !holds_elements))
        is_inside = false;
      plan_.has_raw_access |= base.kind == TypeKind::Raw;
      if (step.kind == StepKind::Element || step.kind == StepKind::Range) note_check(on_panic);
      type = program_.step_type(type, step);
    }
    return is_inside ? &result_.locals[local] : nullptr;
  }

  [[nodiscard]] FunctionId callee_of(const Instruction& instruction) const {
    if (instruction.op == Op::Call) return function_.callees[static_cast<CalleeSlot>(instruction.index)];
    if (instruction.op != Op::Drop) return FunctionId::None;
    const Type& dropped = type_of(body().operands_of(instruction)[0]);
    return dropped.needs_glue ? dropped.glue : FunctionId::None;
  }

  [[nodiscard]] bool keeps_address(Op op, FunctionId callee, uint32_t index) const {
    if (callee == FunctionId::None) return op == Op::View || op == Op::RawOf || op == Op::Split;
    if (program_.functions[callee].kind == FunctionKind::Host) return false;
    const Store<LocalId, LocalUse>& locals = plan_.of(callee).locals;
    return locals.empty() || locals[Body::param(index)].is_viewed;
  }

  const FunctionPlan& note_call(FunctionId callee) {
    const FunctionPlan& called = plan_.of(callee);
    if (called.is_inlined) {
      result_.cost += called.cost;
      result_.depth = std::max<uint8_t>(result_.depth, called.depth + 1);
      llvm::append_range(result_.calls, called.calls);
    } else {
      result_.cost += called.may_panic ? 2 * kCallCost : kCallCost;
      result_.calls.push_back(plan_.twin(callee));
    }
    return called;
  }

  void note_check(BlockId on_panic) {
    result_.cost += kCheckCost;
    reach_by_panic(on_panic);
  }

  [[nodiscard]] uint32_t cost_of(Op op, List<Operand> operands) const {
    if (op == Op::Use || op == Op::View || op == Op::Forget) return 0;
    if (op == Op::Drop) return type_of(operands[0]).needs_drop ? kCallCost : 0;
    return op > Op::BufferCapacity && op <= Op::BufferMove ? kBufferCost : 1;
  }

  /// Sharper than ops.def. The code for an instruction checks something only if this says so.
  [[nodiscard]] bool may_fault(const Instruction& instruction, List<Operand> operands) const {
    const Op op = instruction.op;
    if (!can_fault(op)) return false;
    const Type& first = type_of(operands[0]);
    if (first.kind == TypeKind::Float) return false;
    if (op == Op::Div || op == Op::Rem)
      return !is_literal_within(operands[1], 1, llvm::maxIntN(std::min<int>(first.bits, 64)));
    if (op == Op::Shl || op == Op::Shr) return !is_literal_within(operands[1], 0, first.bits - 1);
    auto is_bounded = [](const Type& type) {
      return type.kind == TypeKind::Array || type.layout == BufferLayout::Inline;
    };
    // Memory runs out long before a length that grows by what is already in memory can overflow.
    if (op == Op::BufferPush || op == Op::BufferPushFront || op == Op::BufferExtend) {
      return is_bounded(first) || plan_.layout(first.element).size == 0;
    }
    if (op == Op::BufferConvert)
      return is_bounded(program_.types[program_.place_type(function_, instruction.result)]);
    return true;
  }

  [[nodiscard]] bool is_literal_within(const Operand& operand, uint64_t least, uint64_t greatest) const {
    if (operand.is_place()) return false;
    const Literal& literal = body().literals[operand.literal()];
    return literal.constant == ConstantId::None && literal.bits >= least && literal.bits <= greatest;
  }

  Plan& plan_;
  const Program& program_;
  FunctionId id_;
  const Function& function_;
  FunctionPlan result_;
  llvm::BitVector seen_;
  llvm::SmallVector<BlockId, 16> pending_;
  llvm::SmallVector<BlockId, 16> panic_blocks_;
  bool is_unwinding_ = false;
};

}  // namespace

FunctionPlan plan_function(Plan& plan, FunctionId function) { return Survey(plan, function).run(); }

}  // namespace tenure::codegen
