// Writes a Core body, either as a function's own or in place of a call.
#include <queue>

#include "codegen/ir/debug_info.h"
#include "codegen/ir/emit.h"
#include "codegen/plan/copies.h"
#include "core/access.h"

namespace tenure::codegen {
namespace {

class Frame {
 public:
  Frame(Builder& b, FunctionId id)
      : b_(b),
        function_(b.plan.program.functions[b.plan.twin(id)]),
        body_(*function_.body),
        plan_(b.plan.of(id)),
        caller_(b.panic_edge),
        locals_(body_.locals.size()),
        blocks_(body_.blocks.size()) {}

  Datum run(List<Datum> arguments, const Datum& wanted) {
    for (const auto [index, argument] : llvm::enumerate(arguments)) bind_param(index, argument);
    if (wanted.in_memory() && !is_value(LocalId::Result)) {
      locals_[LocalId::Result] = {type_of(LocalId::Result), wanted.base, wanted.offset};
    }
    add_flags();
    if (b_.plan.is_debugged(function_)) declare_locals();
    b_.CreateBr(block(BlockId::Entry));
    // Each block is written after one that leads to it, and so after the definitions that it uses.
    while (!pending_.empty()) {
      const BlockId next = pending_.top();
      pending_.pop();
      emit_block(next);
    }
    b_.panic_edge = caller_;
    if (exit_ == nullptr) {
      b_.ClearInsertionPoint();
      return wanted;
    }
    b_.begin(exit_);
    if (debug_) debug_->locate(return_span_);
    Datum result = local(LocalId::Result);
    result.type = wanted.type;
    return result;
  }

 private:
  /// Says whether a place is present.
  struct Flag {
    List<Step> steps;
    Value* slot;
  };

  [[nodiscard]] TypeId type_of(LocalId id) const { return function_.types[body_.locals[id].type]; }
  [[nodiscard]] LocalId root_of(PlaceId place) const { return body_.places[place].local; }

  /// Such a local is just a name for what defines it.
  [[nodiscard]] bool is_value(LocalId id) const {
    return plan_.locals[id].is_constant() && b_.plan.in_registers(type_of(id));
  }

  /// Nothing can look at such a local's old content once its definition has begun.
  [[nodiscard]] bool is_made_afresh(LocalId id) const {
    const LocalUse& use = plan_.locals[id];
    const Local& declared = body_.locals[id];
    return use.definitions == 1 && (!use.is_viewed || !declared.is_mutable || declared.name.empty() ||
                                    b_.type(type_of(id)).needs_drop);
  }

  /// Whether LLVM is told when its storage begins and ends.
  [[nodiscard]] bool has_lifetime(LocalId id) const {
    return (b_.plan.is_release() || b_.plan.options.sanitizer == Sanitizer::Address) &&
           index_of(id) > body_.param_count && is_made_afresh(id) && !is_value(id) &&
           b_.layout(type_of(id)).size != 0 &&
           (plan_.locals[id].is_viewed || !b_.plan.in_registers(type_of(id)));
  }

  const Datum& local(LocalId id) {
    if (locals_[id].type == TypeId::None) locals_[id] = b_.temporary(type_of(id));
    return locals_[id];
  }

  void bind_param(uint32_t index, Datum argument) {
    const LocalId id = Body::param(index);
    argument.type = type_of(id);
    const bool needs_storage = !plan_.locals[id].is_constant() && !argument.in_memory();
    if (needs_storage) {
      b_.store(local(id), argument);
    } else {
      locals_[id] = argument;
    }
  }

  void declare_locals() {
    debug_.emplace(b_, function_);
    for (const LocalId id : body_.locals.ids()) {
      if (!body_.locals[id].name.empty() && !is_value(id)) debug_->declare(id, local(id));
    }
  }

  BasicBlock* block(BlockId id) {
    if (blocks_[id] == nullptr) {
      blocks_[id] = b_.new_block();
      pending_.push(id);
    }
    return blocks_[id];
  }

  // Flags.

  void add_flags() {
    for (const PlaceId place : plan_.flagged) {
      if (find_flag(place) != nullptr) continue;
      const LocalId root = root_of(place);
      flags_[root].push_back({body_.steps_of(place), b_.stack_slot(1, 1)});
      b_.CreateStore(b_.getInt8(index_of(root) - 1 < body_.param_count ? 1 : 0), flags_[root].back().slot);
    }
  }

  Value* find_flag(PlaceId place) {
    for (const Flag& flag : flags_[root_of(place)]) {
      if (flag.steps == body_.steps_of(place)) return flag.slot;
    }
    return nullptr;
  }

  void set_presence(PlaceId place, bool is_present) {
    const List<Step> steps = body_.steps_of(place);
    if (debug_ && steps.empty()) debug_->set_presence(root_of(place), is_present);
    const auto found = flags_.find(root_of(place));
    if (found == flags_.end()) return;
    for (const Flag& flag : found->second) {
      if (flag.steps.take_front(steps.size()) == steps)
        b_.CreateStore(b_.getInt8(is_present ? 1 : 0), flag.slot);
    }
  }

  void note_moves(const Instruction& instruction) {
    for (const Operand& operand : body_.operands_of(instruction)) {
      const bool is_gone =
          operand.kind == OperandKind::Move || instruction.op == Op::BoxFree || instruction.op == Op::End;
      if (is_gone) set_presence(operand.place(), false);
    }
  }

  // Places and operands.

  Datum take_step(const Datum& base, Step step) {
    auto index = [&](uint32_t id) { return b_.scalar(local(static_cast<LocalId>(id))); };
    switch (step.kind) {
      case StepKind::Field: return b_.field(base, 0, step.first);
      case StepKind::Payload: return b_.field(base, step.second, step.first);
      case StepKind::Inner:
        return b_.type(base.type).kind == TypeKind::Buffer ? buffer_elements(b_, base) : b_.pointee(base);
      case StepKind::Target: return b_.pointee(base);
      case StepKind::Element: return checked_element(b_, base, index(step.first));
      case StepKind::Range: {
        Value* start = index(step.first);
        return checked_range(b_, base, b_.plan.program.step_type(base.type, step), start, index(step.second));
      }
    }
    llvm_unreachable("every step is handled");
  }

  Datum find(PlaceId place) {
    Datum datum = local(root_of(place));
    for (const Step& step : body_.steps_of(place)) datum = take_step(datum, step);
    return datum;
  }

  Datum find(const Operand& operand) {
    if (operand.is_place()) return find(operand.place());
    const Literal& literal = body_.literals[operand.literal()];
    return emit_literal(b_, literal, function_.types[literal.type]);
  }

  /// An operand as an Operation takes it. Those that only copy a value straight to a new place need no copy
  /// on the way.
  Datum evaluate(const Operand& operand, Op op) {
    const Datum found = find(operand);
    if (operand.kind == OperandKind::Lent || operand.kind == OperandKind::Inout || op == Op::Use)
      return found;
    const bool is_only_read = op == Op::Make || op == Op::Repeat || op == Op::BoxNew;
    return operand.kind == OperandKind::Move || is_only_read ? b_.loaded(found) : b_.copied(found);
  }

  /// Whether a result may be built in its place: no operand lies there, and a panic half-way would not show.
  [[nodiscard]] bool may_build_in(const Instruction& instruction, TypeId type) const {
    const LocalId root = root_of(instruction.result);
    auto shares_root = [&](const Operand& operand) {
      return operand.is_place() && root_of(operand.place()) == root;
    };
    if (llvm::any_of(body_.operands_of(instruction), shares_root)) return false;
    if (!access_of(b_.plan.program, function_, instruction.result).is_owned) return false;
    if (b_.type(type).needs_drop) return true;
    const bool is_whole = body_.steps_of(instruction.result).empty();
    return (is_whole && is_made_afresh(root)) ||
           (!plan_.locals[root].is_viewed &&
            (instruction.op != Op::Call || (is_whole && root == LocalId::Result)));
  }

  // Instructions and exits.

  void emit_block(BlockId id) {
    b_.begin(blocks_[id]);
    BlockId on_panic = BlockId::None;
    auto panic_target = [&] { return block(on_panic); };
    auto enter = [&](BlockId target, Span span) {
      on_panic = target;
      if (debug_) debug_->locate(span);
      b_.panic_edge = {.blame = plan_.blame_index == kNoId ? caller_.blame : Blame{span, plan_.blame_index}};
      if (target != BlockId::None) b_.panic_edge.target = panic_target;
    };
    for (const Instruction& instruction : body_.blocks[id].instructions) {
      if (instruction.op == Op::End) {
        emit_end(instruction);
        continue;
      }
      enter(instruction.on_panic, instruction.span);
      emit_instruction(instruction);
      if (!b_.is_reachable()) return;
    }
    const Exit& exit = body_.blocks[id].exit;
    enter(exit.on_panic, exit.span);
    emit_exit(exit);
  }

  void emit_end(const Instruction& instruction) {
    note_moves(instruction);
    const LocalId id = root_of(body_.operands_of(instruction)[0].place());
    if (has_lifetime(id)) b_.CreateLifetimeEnd(local(id).base);
  }

  void emit_instruction(const Instruction& instruction) {
    llvm::SmallVector<Datum, 4> operands;
    for (const auto [index, operand] : llvm::enumerate(body_.operands_of(instruction))) {
      const bool is_lent = may_lend_for_copy(b_.plan, function_, instruction, index);
      operands.push_back(is_lent ? find(operand) : evaluate(operand, instruction.op));
    }
    // A fault leaves its operands where they were, but a call that panics has taken them.
    const bool runs_code = instruction.op == Op::Call || instruction.op == Op::Drop;
    auto operate = [&](const Datum& wanted) {
      if (runs_code) note_moves(instruction);
      return emit_operation(b_, {instruction.op, operands, wanted, function_, instruction});
    };
    const bool has_result = instruction.result != PlaceId::None;
    has_result ? emit_with_result(instruction, operate)
               : static_cast<void>(operate({unwanted_type(instruction)}));
    if (!b_.is_reachable()) return;
    if (!runs_code) note_moves(instruction);
    if (has_result) set_presence(instruction.result, true);
  }

  [[nodiscard]] TypeId unwanted_type(const Instruction& instruction) const {
    if (instruction.op != Op::Call) return TypeId::None;
    return b_.plan.program.functions[function_.callees[static_cast<CalleeSlot>(instruction.index)]].result;
  }

  void emit_with_result(const Instruction& instruction, llvm::function_ref<Datum(const Datum&)> operate) {
    const LocalId root = root_of(instruction.result);
    const bool is_whole = body_.steps_of(instruction.result).empty();
    if (is_whole && is_value(root) && mode_of(function_, root) == Mode::Sink) {
      const Datum result = operate({type_of(root)});
      // What a call leaves in memory is in a temporary of its own, and may stay there.
      if (b_.is_reachable()) locals_[root] = instruction.op == Op::Call ? result : b_.loaded(result);
      locals_[root].type = type_of(root);
      return;
    }
    const Datum place = find(instruction.result);
    if (is_whole && has_lifetime(root)) b_.CreateLifetimeStart(place.base);
    const Datum result = operate(may_build_in(instruction, place.type) ? place : Datum{place.type});
    if (b_.is_reachable()) b_.store(place, result);
  }

  void branch(Value* boolean, const Exit& exit) {
    Value* condition = b_.to_condition(boolean);
    if (llvm::isa<llvm::ConstantInt>(condition)) {
      b_.CreateBr(block(exit.targets[condition == b_.getTrue() ? 0 : 1]));
    } else {
      BasicBlock* then = block(exit.targets[0]);
      b_.CreateCondBr(condition, then, block(exit.targets[1]));
    }
  }

  void switch_on_value(const Exit& exit) {
    const Datum subject = find(exit.subject);
    llvm::SmallVector<Builder::Case, 8> cases;
    llvm::SmallPtrSet<Value*, 8> seen;
    for (const auto [literal, target] : llvm::zip(exit.values, exit.targets)) {
      Value* value = b_.scalar(emit_literal(b_, body_.literals[literal], subject.type));
      if (seen.insert(value).second) cases.push_back({llvm::cast<llvm::ConstantInt>(value), block(target)});
    }
    Value* value = b_.scalar(subject);
    b_.branch_by(value, cases, block(exit.targets.back()));
  }

  void test_variant(const Exit& exit) {
    const Datum subject = find(exit.subject);
    Value* wanted = b_.getInt64(b_.type(subject.type).variants[exit.variant].discriminant);
    b_.CreateCondBr(b_.CreateICmpEQ(discriminant_of(b_, subject), wanted), block(exit.targets[0]),
                    block(exit.targets[1]));
  }

  void emit_exit(const Exit& exit) {
    switch (exit.kind) {
      case ExitKind::Goto: b_.CreateBr(block(exit.targets[0])); return;
      case ExitKind::Branch: return branch(b_.scalar(find(exit.subject)), exit);
      case ExitKind::SwitchValue: return switch_on_value(exit);
      case ExitKind::SwitchVariant:
        return switch_on_variant(b_, find(exit.subject),
                                 [&](uint32_t variant) { return block(exit.targets[variant]); });
      case ExitKind::IfVariant: return test_variant(exit);
      case ExitKind::IfPresent: {
        Value* flag = find_flag(exit.subject.place());
        return branch(flag == nullptr ? b_.getInt8(0) : b_.load(Scalar::I8, flag), exit);
      }
      case ExitKind::Return:
        return_span_ = exit.span;
        b_.CreateBr(exit_ != nullptr ? exit_ : exit_ = b_.new_block());
        return;
      case ExitKind::Unwind:
        b_.panic_edge = caller_;
        return b_.pass_panic_on(plan_.blame_index == kNoId || !b_.plan.traces_panics());
      case ExitKind::Trap: b_.CreateIntrinsic(llvm::Intrinsic::trap, {}); return b_.end_unreachable();
    }
  }

  Builder& b_;
  const Function& function_;
  const Body& body_;
  const FunctionPlan& plan_;
  PanicEdge caller_;
  Store<LocalId, Datum> locals_;
  Store<BlockId, BasicBlock*> blocks_;
  std::priority_queue<BlockId, llvm::SmallVector<BlockId, 16>, std::greater<>> pending_;
  llvm::DenseMap<LocalId, llvm::SmallVector<Flag, 1>> flags_;
  BasicBlock* exit_ = nullptr;
  std::optional<FunctionDebugInfo> debug_;
  Span return_span_;
};

}  // namespace

Datum emit_body(Builder& b, FunctionId function, List<Datum> arguments, const Datum& wanted) {
  return Frame(b, function).run(arguments, wanted);
}

}  // namespace tenure::codegen
