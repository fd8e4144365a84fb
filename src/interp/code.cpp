#include "interp/code.h"

#include <algorithm>

#include "core/access.h"
#include "core/flow.h"

namespace tenure::interp {
namespace {

using core::BlockId;
using core::LocalId;
using core::OperandKind;
using core::PlaceId;
using core::StepKind;
using core::TypeKind;

class Decoder {
 public:
  Decoder(const core::Program& program, core::FunctionId id, Shapes& shapes, MakeLiteral make_literal)
      : program_(program),
        function_(program.functions[id]),
        body_(*function_.body),
        shapes_(shapes),
        make_literal_(make_literal),
        code_{.function = id, .is_library = function_.is_library, .is_glue = function_.is_glue} {}

  Code run() {
    lay_out_frame();
    find_pointed_locals();
    uint32_t start = 0;
    for (const core::Block& block : body_.blocks) {
      starts_.add(start);
      start += block.instructions.size() + 1;
    }
    code_.instructions.reserve(start);
    for (const core::Block& block : body_.blocks) {
      for (const core::Instruction& instruction : block.instructions) add_instruction(instruction);
      add_exit(block.exit);
    }
    for (Instruction& instruction : code_.instructions) {
      instruction.first_operand = code_.operands.data() + instruction.operands.start;
    }
    return std::move(code_);
  }

 private:
  const Shape& shape_of(LocalId local) { return shapes_.of(function_.types[body_.locals[local].type]); }
  bool is_callers(LocalId local) const { return core::mode_of(function_, local) != Mode::Sink; }
  uint32_t start_of(BlockId block) const { return block == BlockId::None ? kNoId : starts_[block]; }

  void lay_out_frame() {
    for (const LocalId local : body_.locals.ids()) {
      code_.offsets.push_back(code_.frame_size);
      code_.frame_size += is_callers(local) ? sizeof(Location) : shape_of(local).size;
    }
    code_.result = &shape_of(LocalId::Result);
  }

  /// Finds the locals that a view, a callee or a box's content may come to point to.
  void find_pointed_locals() {
    is_pointed_to_.resize(body_.locals.size());
    for (const PlaceId place : body_.places.ids()) {
      for (const core::Step& step : body_.steps_of(place)) {
        if (step.kind == StepKind::Inner) is_pointed_to_[index_of(body_.places[place].local)] = true;
        if (step.kind == StepKind::Target) break;
      }
    }
    for (const core::Block& block : body_.blocks) {
      for (const core::Instruction& instruction : block.instructions) {
        if (instruction.op == core::Op::End) continue;
        for (const core::Operand& operand : body_.operands_of(instruction)) {
          if (operand.kind != OperandKind::Lent && operand.kind != OperandKind::Inout) continue;
          is_pointed_to_[index_of(body_.places[operand.place()].local)] = true;
        }
      }
    }
  }

  Operand whole_local(LocalId local) {
    const Form own = is_pointed_to_[index_of(local)] ? Form::Local : Form::Plain;
    return {.form = is_callers(local) ? Form::Param : own,
            .offset = code_.offsets[index_of(local)],
            .shape = &shape_of(local),
            .hops = {static_cast<uint32_t>(code_.hops.size()), 0}};
  }

  void add_hop(Operand& operand, Hop hop) {
    if (operand.form == Form::Plain) operand.form = Form::Local;
    code_.hops.push_back(hop);
    ++operand.hops.size;
  }

  void add_offset(Operand& operand, size_t offset) {
    if (operand.hops.size == 0 && operand.form != Form::Param) {
      operand.offset += offset;
    } else if (offset != 0) {
      add_hop(operand, {.kind = HopKind::Offset, .size = offset});
    }
  }

  void add_indexing(Operand& operand, core::Step step) {
    const Shape& base = *operand.shape;
    if (base.kind == TypeKind::Array) add_hop(operand, {.kind = HopKind::Array, .size = base.length});
    const bool is_range = step.kind == StepKind::Range;
    add_hop(operand, {.kind = is_range ? HopKind::Range : HopKind::Element,
                      .first = static_cast<uint32_t>(code_.indexes.size()),
                      .size = shapes_.of(base.element).stride()});
    code_.indexes.push_back(whole_local(static_cast<LocalId>(step.first)));
    if (is_range) code_.indexes.push_back(whole_local(static_cast<LocalId>(step.second)));
  }

  Hop inner_hop(const Shape& base) {
    if (base.kind == TypeKind::Buffer) {
      return {.kind = HopKind::Elements, .size = shapes_.of(base.element).stride()};
    }
    const bool is_own = program_.types[base.type].box_kind == core::BoxKind::Unique || function_.is_glue;
    return {.kind = is_own ? HopKind::Content : HopKind::Frozen, .shape = &shapes_.of(base.element)};
  }

  void add_step(Operand& operand, core::Step step) {
    const Shape& base = *operand.shape;
    const Shape& next = shapes_.of(program_.step_type(base.type, step));
    switch (step.kind) {
      case StepKind::Field:
        add_offset(operand,
                   base.kind == TypeKind::Array ? step.first * next.stride() : base.offsets[0][step.first]);
        break;
      case StepKind::Payload:
        add_hop(operand, {.kind = HopKind::Variant, .first = step.second, .shape = &base});
        add_offset(operand, base.offsets[step.second][step.first]);
        break;
      case StepKind::Inner: add_hop(operand, inner_hop(base)); break;
      case StepKind::Target:
        add_hop(operand,
                {.kind = base.kind == TypeKind::Raw ? HopKind::RawTarget : HopKind::Target, .shape = &next});
        break;
      case StepKind::Element:
      case StepKind::Range: add_indexing(operand, step); break;
    }
    operand.shape = &next;
  }

  Operand place_operand(PlaceId place, OperandKind kind) {
    Operand operand = whole_local(body_.places[place].local);
    operand.kind = kind;
    operand.place = place;
    for (const core::Step& step : body_.steps_of(place)) add_step(operand, step);
    return operand;
  }

  Operand literal_operand(core::LiteralId id) {
    const core::Literal& literal = body_.literals[id];
    const Shape& shape = shapes_.of(function_.types[literal.type]);
    return {.form = Form::Literal,
            .kind = OperandKind::Literal,
            .shape = &shape,
            .literal = make_literal_(literal, shape)};
  }

  void add_operand(Instruction& instruction, Operand operand) {
    if (instruction.operands.size == 0) instruction.operands.start = code_.operands.size();
    operand.position = instruction.operands.size++;
    instruction.needs_walk = instruction.needs_walk || operand.needs_walk();
    if (operand.kind == OperandKind::Move && operand.shape->number != Number::None)
      instruction.moves_scalars = true;
    code_.operand_limit = std::max(code_.operand_limit, instruction.operands.size);
    code_.operands.push_back(operand);
  }

  void add_operand(Instruction& instruction, const core::Operand& operand) {
    add_operand(instruction, operand.is_place() ? place_operand(operand.place(), operand.kind)
                                                : literal_operand(operand.literal()));
  }

  /// Slots become the program's own ids.
  uint32_t resolve_index(const core::Instruction& source) const {
    const core::IndexKind kind = core::index_kind(source.op);
    if (kind == core::IndexKind::Callee)
      return index_of(function_.callees[static_cast<core::CalleeSlot>(source.index)]);
    if (kind == core::IndexKind::Type)
      return index_of(function_.types[static_cast<core::TypeSlot>(source.index)]);
    return source.index;
  }

  /// Such a panic block stands where earlier tests have ruled a fault out.
  [[nodiscard]] bool is_trap(BlockId block) const {
    return body_.blocks[block].instructions.empty() && body_.blocks[block].exit.kind == core::ExitKind::Trap;
  }

  void add_instruction(const core::Instruction& source) {
    Instruction instruction{.opcode = static_cast<Opcode>(source.op),
                            .index = resolve_index(source),
                            .on_panic = start_of(source.on_panic),
                            .span = source.span,
                            .source = &source};
    for (const core::Operand& operand : body_.operands_of(source)) add_operand(instruction, operand);
    if (source.result != PlaceId::None) {
      instruction.result = place_operand(source.result, OperandKind::Inout);
      instruction.result.position = instruction.operands.size;
      instruction.needs_walk = instruction.needs_walk || instruction.result.needs_walk();
    }
    instruction.is_panic_point = !core::runs_code(source.op) && !function_.is_glue &&
                                 source.on_panic != BlockId::None && !is_trap(source.on_panic) &&
                                 core::may_panic(program_, function_, source);
    code_.instructions.push_back(instruction);
  }

  static Opcode opcode_of(core::ExitKind kind) {
    switch (kind) {
      case core::ExitKind::Goto: return Opcode::Goto;
      case core::ExitKind::Branch: return Opcode::Branch;
      case core::ExitKind::SwitchValue: return Opcode::SwitchValue;
      case core::ExitKind::SwitchVariant: return Opcode::SwitchVariant;
      case core::ExitKind::IfVariant: return Opcode::IfVariant;
      case core::ExitKind::IfPresent: return Opcode::IfPresent;
      case core::ExitKind::Return: return Opcode::Return;
      case core::ExitKind::Unwind: return Opcode::Unwind;
      case core::ExitKind::Trap: break;
    }
    return Opcode::Trap;
  }

  /// The subject is the first operand, and a switch's values are the others. A tested variant follows the
  /// targets.
  void add_exit(const core::Exit& exit) {
    Instruction instruction{.opcode = opcode_of(exit.kind),
                            .index = static_cast<uint32_t>(code_.targets.size()),
                            .on_panic = start_of(exit.on_panic),
                            .span = exit.span};
    if (exit.subject.id != kNoId) add_operand(instruction, exit.subject);
    // This one may name a place that cannot be found.
    if (exit.kind == core::ExitKind::IfPresent) instruction.needs_walk = false;
    for (const core::LiteralId value : exit.values) add_operand(instruction, literal_operand(value));
    for (const BlockId target : exit.targets) code_.targets.push_back(start_of(target));
    if (exit.kind == core::ExitKind::IfVariant) code_.targets.push_back(exit.variant);
    code_.instructions.push_back(instruction);
  }

  const core::Program& program_;
  const core::Function& function_;
  const core::Body& body_;
  Shapes& shapes_;
  MakeLiteral make_literal_;
  Code code_;
  Store<BlockId, uint32_t> starts_;
  std::vector<bool> is_pointed_to_;
};

}  // namespace

Code decode(const core::Program& program, core::FunctionId function, Shapes& shapes,
            MakeLiteral make_literal) {
  return Decoder(program, function, shapes, make_literal).run();
}

}  // namespace tenure::interp
