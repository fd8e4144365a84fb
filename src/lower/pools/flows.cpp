#include "lower/pools/flows.h"

#include <llvm/ADT/STLExtras.h>

#include "lower/globals.h"

namespace tenure::lower {

using namespace core;

namespace {

bool is_behind_raw(const Program& program, const Function& function, PlaceId place) {
  const Body& body = *function.body;
  TypeId type = function.types[body.locals[body.places[place].local].type];
  for (const Step& step : body.steps_of(place)) {
    if (program.types[type].kind == TypeKind::Raw) return true;
    type = program.step_type(type, step);
  }
  return false;
}

bool shares_itself(const Program& program, const Function& function, const Instruction& instruction,
                   Holdings& holdings) {
  auto result = [&] { return program.place_type(function, instruction.result); };
  auto last_operand = [&] {
    return program.operand_type(function, function.body->operands_of(instruction).back());
  };
  auto changes_raw = [&](PlaceId place) {
    return is_behind_raw(program, function, place) &&
           holdings.holds_memory(program.place_type(function, place));
  };
  auto lends_raw = [&](const Operand& operand) {
    return operand.kind == OperandKind::Inout && changes_raw(operand.place());
  };
  if (function.body->is_unsafe &&
      (llvm::any_of(function.body->operands_of(instruction), lends_raw) ||
       (instruction.result != PlaceId::None && changes_raw(instruction.result)))) {
    return true;
  }
  switch (instruction.op) {
    case Op::BoxNew: return program.types[result()].box_kind != BoxKind::Unique;
    case Op::ShareSlice:
    case Op::ShareUnwrap:
    case Op::CellSwap:
    case Op::Spawn:
    case Op::Join:
    case Op::BoxIntoRaw:
    case Op::BoxFromRaw: return true;
    case Op::RawRead: return holdings.holds_memory(result());
    case Op::RawWrite:
    case Op::Forget: return holdings.holds_memory(last_operand());
    default: return false;
  }
}

/// Requires: the instruction shares.
bool shares_memory_itself(const Program& program, const Function& function, const Instruction& instruction,
                          Holdings& holdings) {
  // These only take something out.
  if (instruction.op == Op::Join || instruction.op == Op::ShareUnwrap) return false;
  if (instruction.op != Op::BoxNew && instruction.op != Op::CellSwap) return true;
  TypeId payload = program.operand_type(function, function.body->operands_of(instruction).back());
  if (instruction.op == Op::CellSwap) {
    // A lock keeps its payload in a box of the library's making, which is always on the heap.
    TypeId boxed = TypeId::None;
    holdings.for_each_owned(payload, [&](TypeId part) {
      if (boxed == TypeId::None && program.types[part].kind == TypeKind::Box)
        boxed = program.types[part].element;
    });
    if (boxed != TypeId::None) payload = boxed;
  }
  return holdings.holds_memory(payload) || holdings.holds_raw(payload);
}

/// Sets the bit of every function that can reach one whose bit is set.
void spread_to_callers(const Store<FunctionId, std::vector<FunctionId>>& callers, llvm::BitVector& bits) {
  llvm::SmallVector<unsigned, 32> pending(bits.set_bits());
  while (!pending.empty()) {
    for (const FunctionId caller : callers[static_cast<FunctionId>(pending.pop_back_val())]) {
      if (bits.test(index_of(caller))) continue;
      bits.set(index_of(caller));
      pending.push_back(index_of(caller));
    }
  }
}

void add_all(llvm::SmallVectorImpl<LocalId>& into, List<LocalId> more) {
  for (const LocalId local : more) {
    if (!llvm::is_contained(into, local)) into.push_back(local);
  }
}

}  // namespace

bool destroys(const Body& body, const Instruction& instruction) {
  return instruction.op == Op::Drop ||
         (instruction.op == Op::Call && instruction.statement != StatementId::None &&
          body.pooled[instruction.statement].is_pool());
}

bool may_allocate(const Program& program, const Function& function, const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::Drop)
    return program.types[program.operand_type(function, function.body->operands_of(instruction)[0])]
        .needs_glue;
  return op == Op::Call || op == Op::BoxNew || op == Op::ShareSlice || op == Op::Spawn ||
         (op >= Op::BufferNew && op <= Op::BufferMove && op != Op::BufferCapacity);
}

CallEffects::CallEffects(const Program& program, Holdings& holdings)
    : shares(program.functions.size()),
      shares_memory(program.functions.size()),
      pauses(program.functions.size()) {
  Store<FunctionId, std::vector<FunctionId>> callers(program.functions.size());
  for (const FunctionId id : program.functions.ids()) {
    const Function& function = program.functions[id];
    for_each_dependency(
        program, id, [&](FunctionId callee) { callers[callee].push_back(id); }, [](GlobalId) {});
    if (function.body == nullptr) continue;
    pauses[index_of(id)] = !function.body->pooled.empty();
    for (const Block& block : function.body->blocks) {
      for (const Instruction& instruction : block.instructions) {
        if (!shares_itself(program, function, instruction, holdings)) continue;
        shares.set(index_of(id));
        if (shares_memory_itself(program, function, instruction, holdings)) shares_memory.set(index_of(id));
      }
    }
  }
  spread_to_callers(callers, shares);
  spread_to_callers(callers, shares_memory);
  spread_to_callers(callers, pauses);
}

Flows::Flows(const Program& program, const Function& function, Holdings& holdings, const CallEffects& effects)
    : program_(program),
      function_(function),
      body_(*function.body),
      holdings_(holdings),
      effects_(effects),
      reach_(program, function, holdings),
      flows_(body_.blocks.size()) {
  for (const BlockId id : body_.blocks.ids()) {
    for (const Instruction& instruction : body_.blocks[id].instructions)
      flows_[id].push_back(flow_of(instruction));
  }
}

Flow Flows::flow_of(const Instruction& instruction) {
  Flow flow;
  if (only_points(instruction.op)) return flow;
  const List<Operand> operands = body_.operands_of(instruction);
  FunctionId callee = FunctionId::None;
  if (index_kind(instruction.op) == IndexKind::Callee && instruction.op != Op::FnPointer) {
    callee = function_.callees[static_cast<CalleeSlot>(instruction.index)];
  } else if (instruction.op == Op::Drop) {
    callee = program_.types[program_.operand_type(function_, operands[0])].glue;
  }
  const bool runs_code = callee != FunctionId::None;
  const bool is_drop = destroys(body_, instruction);
  flow.makes = instruction.op == Op::Make || may_allocate(program_, function_, instruction);
  const bool shares = shares_itself(program_, function_, instruction, holdings_);
  flow.shares = shares || (runs_code && effects_.shares[index_of(callee)]);
  flow.shares_memory = (shares && shares_memory_itself(program_, function_, instruction, holdings_)) ||
                       (runs_code && effects_.shares_memory[index_of(callee)]);
  flow.pauses = runs_code && effects_.pauses[index_of(callee)];

  auto changes = [&](List<LocalId> locals) {
    add_all(flow.sources, locals);
    add_all(flow.sinks, locals);
  };
  for (const Operand& operand : operands) {
    if (operand.kind != OperandKind::Move && operand.kind != OperandKind::Inout) continue;
    const TypeId type = program_.operand_type(function_, operand);
    // A drop hands over only the parts that have destructors.
    if (is_drop ? holdings_.destructor_holds_memory(type) : holdings_.holds_memory(type)) {
      const Reach::Locals owners = reach_.owners_of(operand.place());
      operand.kind == OperandKind::Inout ? changes(owners) : add_all(flow.sources, owners);
    }
    if (runs_code && holdings_.reaches_memory(type)) changes(reach_.behind(operand.place()));
  }
  if (instruction.result != PlaceId::None &&
      holdings_.holds_memory(program_.place_type(function_, instruction.result))) {
    add_all(flow.sinks, reach_.owners_of(instruction.result));
  }
  return flow;
}

}  // namespace tenure::lower
