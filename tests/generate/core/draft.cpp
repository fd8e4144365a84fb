#include "draft.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "base/text.h"
#include "core/flow.h"
#include "lower/pools/pools.h"
#include "moves/moves.h"

namespace tenure::generate {

using namespace core;

namespace {

/// Writes the blocks of a draft. All exits share one row of drops of whatever is present, and so do all
/// panics.
class BlockWriter {
 public:
  BlockWriter(Draft& draft, const World& world) : draft_(draft), body_(draft.body), world_(world) {}

  void write() {
    current_ = body_.blocks.add({});
    leaving_ = body_.blocks.add({});
    unwinding_ = body_.blocks.add({});
    write(draft_.statements);
    write_exits(owned_locals(), LocalId::Result, {.kind = ExitKind::Return}, {.kind = ExitKind::Unwind});
  }

 private:
  [[nodiscard]] std::vector<LocalId> owned_locals() const {
    std::vector<LocalId> owned;
    for (const LocalId local : llvm::drop_end(llvm::reverse(body_.locals.ids()))) {
      const bool is_lent = index_of(local) <= body_.param_count &&
                           draft_.function.params[index_of(local) - 1].mode != Mode::Sink;
      if (!is_lent && world_[draft_.type_of(local)].needs_drop) owned.push_back(local);
    }
    return owned;
  }

  /// Fills `leaving_` and `unwinding_`. Only a panic drops `result`.
  void write_exits(std::vector<LocalId> locals, LocalId result, Exit leave, Exit unwind) {
    current_ = leaving_;
    for (const LocalId local : locals) drop(local, unwinding_);
    close_pool();
    end(std::move(leave));
    current_ = unwinding_;
    if (result != LocalId::None) locals.push_back(result);
    for (const LocalId local : locals) {
      const BlockId next = body_.blocks.add({});
      drop(local, next);
      go_on_at(next);
    }
    close_pool();
    end(std::move(unwind));
  }

  void add(Instruction instruction, BlockId on_panic) {
    instruction.statement = pooled_;
    if (may_panic(world_.program, world_.program.functions[draft_.id], instruction))
      instruction.on_panic = on_panic;
    body_.blocks[current_].instructions.push_back(instruction);
  }
  void add(Op op, LocalId result, List<Operand> operands) {
    add(draft_.instruction(op, body_.add_place(result), operands), unwinding_);
  }
  Operand operand(OperandKind kind, LocalId local) { return draft_.operand(kind, body_.add_place(local)); }
  void drop(LocalId local, BlockId on_panic) {
    add(draft_.instruction(Op::Drop, PlaceId::None, operand(OperandKind::Move, local)), on_panic);
  }
  void end(Exit exit) { body_.blocks[current_].exit = std::move(exit); }
  void go_to(BlockId target) { end({.kind = ExitKind::Goto, .targets = {target}}); }
  void go_on_at(BlockId target) {
    go_to(target);
    current_ = target;
  }

  void release(List<LocalId> locals) {
    for (const LocalId local : llvm::reverse(locals)) {
      if (world_[draft_.type_of(local)].needs_drop) drop(local, unwinding_);
      add(draft_.instruction(Op::End, PlaceId::None, operand(OperandKind::Inout, local)), unwinding_);
    }
  }

  void write(const Sequence& sequence) {
    for (const Statement& statement : sequence) write(statement);
    for (const Statement& statement : llvm::reverse(sequence)) release(statement.declared);
    go_to(leaving_);
  }

  void write(const Statement& statement) {
    const llvm::SaveAndRestore outer(pooled_);
    if (pooled_ != StatementId::None) pooled_ = body_.pooled.add({.parent = pooled_, .depth = pool_depth()});
    const BlockId after = statement.kind == Statement::Kind::Plain ? BlockId::None : body_.blocks.add({});
    for (const Instruction& instruction : statement.code) {
      const bool recovers =
          statement.kind == Statement::Kind::Recovering && &instruction == &statement.code.back();
      add(instruction, recovers ? after : unwinding_);
    }
    switch (statement.kind) {
      case Statement::Kind::Plain: return release(statement.temporaries);
      case Statement::Kind::Recovering: go_to(after); break;
      case Statement::Kind::Scope: branch({.kind = ExitKind::Goto}, statement, after); break;
      case Statement::Kind::Pool: pool(statement.arms.front(), after); break;
      case Statement::Kind::If:
        branch({.kind = ExitKind::Branch, .subject = next_choice()}, statement, after);
        break;
      case Statement::Kind::Twice: loop(statement, after); break;
      case Statement::Kind::Match:
        branch({.kind = ExitKind::SwitchVariant,
                .subject = draft_.operand(OperandKind::Lent, statement.subject),
                .on_panic = body_.is_indexed(statement.subject) ? unwinding_ : BlockId::None},
               statement, after);
        break;
      case Statement::Kind::Return: go_to(leaving_); break;
    }
    current_ = after;
    release(statement.temporaries);
  }

  void branch(Exit exit, const Statement& statement, BlockId after) {
    const BlockId from = current_;
    for (const Sequence& arm : statement.arms) {
      exit.targets.push_back(current_ = body_.blocks.add({}));
      write(arm);
      go_to(after);
    }
    body_.blocks[from].exit = std::move(exit);
  }

  Operand next_choice() {
    const LocalId bit = draft_.add_local(world_.index, false);
    const LocalId is_set = draft_.add_local(world_.boolean, false);
    const Operand one = draft_.literal(world_.index, 1);
    add(Op::And, bit, {operand(OperandKind::Copy, draft_.choices()), one});
    add(Op::Shr, draft_.choices(), {operand(OperandKind::Copy, draft_.choices()), one});
    add(Op::Eq, is_set, {operand(OperandKind::Copy, bit), one});
    return operand(OperandKind::Copy, is_set);
  }

  void loop(const Statement& statement, BlockId after) {
    const LocalId is_first = draft_.add_local(world_.boolean, false);
    add(Op::Use, is_first, draft_.literal(world_.boolean, 0));
    const BlockId top = body_.blocks.add({});
    go_on_at(top);
    add(Op::Not, is_first, operand(OperandKind::Copy, is_first));
    write(statement.arms.front());
    end({.kind = ExitKind::Branch, .subject = operand(OperandKind::Copy, is_first), .targets = {top, after}});
  }

  [[nodiscard]] uint8_t pool_depth() const {
    return pooled_ == StatementId::None ? 0 : body_.pooled[pooled_].depth;
  }

  void close_pool() {
    if (pooled_ != StatementId::None) add(draft_.instruction(Op::PoolClose, PlaceId::None, {}), unwinding_);
  }

  /// Puts the locals of the statements in the current pool, and gives those that need a drop, last first.
  void enclose(const Sequence& sequence, std::vector<LocalId>& owned) {
    for (const Statement& statement : llvm::reverse(sequence)) {
      for (const Sequence& arm : statement.arms) enclose(arm, owned);
      for (const LocalId local : llvm::concat<const LocalId>(statement.temporaries, statement.declared)) {
        body_.locals[local].pool_depth = pool_depth();
        if (world_[draft_.type_of(local)].needs_drop) owned.push_back(local);
      }
    }
  }

  /// It has rows of drops of its own, which close it and lead on to the outer ones.
  void pool(const Sequence& sequence, BlockId after) {
    const llvm::SaveAndRestore outer(pooled_,
                                     body_.pooled.add({.depth = static_cast<uint8_t>(pool_depth() + 1)}));
    llvm::SaveAndRestore leaving(leaving_, body_.blocks.add({}));
    llvm::SaveAndRestore unwinding(unwinding_, body_.blocks.add({}));
    std::vector<LocalId> owned;
    enclose(sequence, owned);
    add(draft_.instruction(Op::PoolOpen, PlaceId::None, {}), unwinding_);
    write(sequence);
    close_pool();
    go_to(after);
    write_exits(std::move(owned), LocalId::None, {.kind = ExitKind::Goto, .targets = {leaving.get()}},
                {.kind = ExitKind::Goto, .targets = {unwinding.get()}});
  }

  Draft& draft_;
  Body& body_;
  const World& world_;
  BlockId current_ = BlockId::Entry;
  BlockId leaving_ = BlockId::None;
  BlockId unwinding_ = BlockId::None;
  StatementId pooled_ = StatementId::None;
};

template <typename Slot, typename Id>
Slot slot_for(Store<Slot, Id>& slots, Id id, uint32_t& count) {
  const auto found = llvm::find(slots, id);
  if (found != slots.end()) return static_cast<Slot>(found - slots.begin());
  ++count;
  return slots.add(id);
}

}  // namespace

TypeSlot Draft::type_slot(TypeId type) { return slot_for(function.types, type, body.type_slot_count); }

uint32_t Draft::callee_slot(FunctionId callee) {
  return index_of(slot_for(function.callees, callee, body.callee_slot_count));
}

LocalId Draft::add_local(TypeId type, bool is_named) {
  return body.locals.add({type_slot(type), is_named ? Symbol(concat("v", body.locals.size())) : Symbol()});
}

Operand Draft::literal(TypeId type, uint64_t bits) {
  return {OperandKind::Literal, index_of(body.literals.add({bits, type_slot(type)}))};
}

static Body& body_of(const Function& function, Program& program) {
  return *llvm::find_if(program.bodies, [&](const Body& own) { return &own == function.body; });
}

bool route_pools(Program& program) {
  lower::Holdings holdings(program);
  const lower::CallEffects effects(program, holdings);
  Diagnostics diagnostics;
  llvm::DenseSet<uint32_t> reported;
  for (const Function& function : program.functions) {
    if (!has_pool(function)) continue;
    const lower::Flows flows(program, function, holdings, effects);
    const lower::PooledFunction subject{program, function, body_of(function, program), flows};
    lower::route_statements(subject);
    lower::check_escapes(subject, diagnostics, reported);
    lower::apply_routes(subject, holdings);
  }
  return !diagnostics.has_errors();
}

bool install(const Draft& draft, World& world) {
  Function& function = world.program.functions[draft.id];
  Body& body = body_of(function, world.program);
  Draft written = draft;
  function = written.function;
  function.body = &written.body;
  BlockWriter(written, world).write();
  function = std::move(written.function);
  function.body = &(body = std::move(written.body));
  Diagnostics ignored;
  return moves::check_and_place(world.program, function, body, ignored);
}

}  // namespace tenure::generate
