#include "core/well_formed.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "core/describe.h"
#include "core/flow.h"
#include "core/signatures.h"

namespace tenure::core {
namespace {

template <typename Id, typename Item>
bool is_in(Id id, const Store<Id, Item>& store) {
  return index_of(id) < store.size();
}

bool is_in(Run run, size_t size) { return size_t{run.start} + run.size <= size; }

bool is_empty_list(const Program& program, ConstantId id, TypeId type) {
  const TypeKind kind = program.types[type].kind;
  const Constant& constant = program.constants[id];
  return (kind == TypeKind::Slice || kind == TypeKind::Array) && constant.parts.empty() &&
         constant.bytes.empty();
}

bool constant_fits(const Program& program, ConstantId id, TypeId type_id) {
  if (!is_in(id, program.constants)) return false;
  const Constant& constant = program.constants[id];
  const Type& type = program.types[type_id];
  auto is_list_of = [&](size_t length) {
    return type.kind == TypeKind::Slice || (type.kind == TypeKind::Array && type.length == length);
  };
  auto is_element = [&](ConstantId part) { return constant_fits(program, part, type.element); };
  switch (constant.kind) {
    case Constant::Kind::Scalar: return type.is_scalar() || type.kind == TypeKind::Raw;
    case Constant::Kind::Bytes:
      return is_list_of(constant.bytes.size()) && program.types[type.element].kind == TypeKind::Int &&
             program.types[type.element].bits == 8;
    case Constant::Kind::View:
      return type.kind == TypeKind::View && constant.parts.size() == 1 && is_element(constant.parts[0]) &&
             (!type.is_exclusive || is_empty_list(program, constant.parts[0], type.element));
    case Constant::Kind::Function:
      return type.kind == TypeKind::FnPointer && llvm::any_of(type.members, [&](const Member& member) {
               return index_of(member.function) == constant.bits;
             });
    case Constant::Kind::Aggregate: break;
  }
  if (is_list_of(constant.parts.size())) return llvm::all_of(constant.parts, is_element);
  if (constant.bits >= type.variants.size()) return false;
  const List<Field> fields = type.variants[static_cast<size_t>(constant.bits)].fields;
  return std::equal(
      constant.parts.begin(), constant.parts.end(), fields.begin(), fields.end(),
      [&](ConstantId part, const Field& field) { return constant_fits(program, part, field.type); });
}

bool has_signature(const Function& function, List<Param> params, TypeId result) {
  return llvm::equal(function.params, params) && function.result == result;
}

/// Each check returns whether it passed, and leaves the first failure in `fault_`.
class FunctionChecker {
 public:
  FunctionChecker(const Program& program, const Function& function)
      : program_(program), function_(function), span_(function.span) {}

  bool run(Diagnostics& diagnostics) {
    if (check_declaration() && (function_.body == nullptr || check_body(*function_.body))) return true;
    diagnostics.error(
        "ill-formed", span_.is_known() ? span_ : function_.span,
        concat("in `", function_.name, "`",
               block_ == BlockId::None ? "" : concat(", block ", index_of(block_)), ": ", fault_));
    return false;
  }

 private:
  bool require(bool holds, std::string_view fault) {
    if (!holds) fault_ = fault;
    return holds;
  }

  bool check_declaration() {
    auto is_typed = [&](const Param& param) { return is_in(param.type, program_.types); };
    return require(is_in(function_.result, program_.types) && llvm::all_of(function_.params, is_typed),
                   "its signature lacks a type") &&
           require((function_.kind == FunctionKind::Defined) == (function_.body != nullptr),
                   "exactly the defined functions have a body") &&
           require(!program_.types[function_.result].is_unsized(), "its result is unsized") &&
           (function_.kind != FunctionKind::Dispatch || check_dispatch());
  }

  bool check_dispatch() {
    if (!require(!function_.params.empty(), "there is nothing to dispatch on")) return false;
    const Type& subject = program_.types[function_.params[0].type];
    const List<Param> others = List<Param>(function_.params).drop_front();
    if (subject.kind == TypeKind::FnPointer) {
      return require(llvm::equal(subject.params, others) && subject.element == function_.result,
                     "it differs from its pointer's signature");
    }
    auto serves = [&](FunctionId target, const Member& member) {
      auto params = function_.params;
      params[0].type = member.type;
      return is_in(target, program_.functions) &&
             has_signature(program_.functions[target], params, function_.result);
    };
    return require(subject.kind == TypeKind::Dyn, "it dispatches on neither a dyn nor a function pointer") &&
           require(function_.is_generic || std::equal(function_.targets.begin(), function_.targets.end(),
                                                      subject.members.begin(), subject.members.end(), serves),
                   "it needs one target of its own signature for each member");
  }

  bool check_body(const Body& body) {
    auto is_type = [&](TypeId type) { return is_in(type, program_.types); };
    auto is_function = [&](FunctionId callee) { return is_in(callee, program_.functions); };
    if (!require(function_.types.size() == body.type_slot_count && llvm::all_of(function_.types, is_type),
                 "a type slot is not filled") ||
        !require(function_.callees.size() == body.callee_slot_count &&
                     llvm::all_of(function_.callees, is_function),
                 "a callee slot is not filled") ||
        !require(body.param_count == function_.params.size() && body.locals.size() > body.param_count,
                 "its locals lack a parameter") ||
        !require(!body.blocks.empty(), "it has no block") ||
        !llvm::all_of(body.locals.ids(), [&](LocalId local) { return check_local(local); })) {
      return false;
    }
    return llvm::all_of(body.blocks.ids(), [&](BlockId id) {
      block_ = id;
      return llvm::all_of(body.blocks[id].instructions,
                          [&](const Instruction& each) { return check(each); }) &&
             check(body.blocks[id].exit);
    });
  }

  bool check_local(LocalId id) {
    const TypeSlot slot = function_.body->locals[id].type;
    if (!require(is_in(slot, function_.types), "a local has no type")) return false;
    if (index_of(id) > function_.params.size()) {
      return require(!program_.types[function_.types[slot]].is_unsized(), "a local is unsized");
    }
    return require(function_.types[slot] ==
                       (id == LocalId::Result ? function_.result : function_.params[index_of(id) - 1].type),
                   "a local differs from the signature");
  }

  [[nodiscard]] bool is_index(uint32_t local) const {
    const Body& body = *function_.body;
    if (local >= body.locals.size()) return false;
    const Type& type = program_.types[function_.types[body.locals[LocalId{local}].type]];
    return type.kind == TypeKind::Int && type.bits == 64 && !type.is_signed;
  }

  [[nodiscard]] bool step_fits(const Step& step, const Type& base) const {
    auto has_field = [&](size_t variant) {
      return variant < base.variants.size() && step.first < base.variants[variant].fields.size();
    };
    const bool is_list = base.kind == TypeKind::Slice || base.kind == TypeKind::Array;
    switch (step.kind) {
      case StepKind::Field:
        return base.kind == TypeKind::Array ? step.first < base.length
                                            : base.kind == TypeKind::Struct && has_field(0);
      case StepKind::Payload: return base.kind == TypeKind::Enum && has_field(step.second);
      case StepKind::Inner:
        return base.kind == TypeKind::Buffer ||
               (base.kind == TypeKind::Box && base.box_kind != BoxKind::WeakRc &&
                base.box_kind != BoxKind::WeakArc && base.box_kind != BoxKind::Thread);
      case StepKind::Target: return base.kind == TypeKind::View || base.kind == TypeKind::Raw;
      case StepKind::Element: return is_list && is_index(step.first);
      case StepKind::Range: return is_list && is_index(step.first) && is_index(step.second);
    }
    return false;
  }

  bool check(PlaceId id) {
    const Body& body = *function_.body;
    if (!require(is_in(id, body.places) && is_in(body.places[id].local, body.locals) &&
                     is_in(body.places[id].steps, body.steps.size()),
                 "there is no such place")) {
      return false;
    }
    TypeId type = function_.types[body.locals[body.places[id].local].type];
    for (const Step& step : body.steps_of(id)) {
      if (!step_fits(step, program_.types[type]))
        return require(false, concat("a step does not fit `", describe_type(program_, type), "`"));
      type = program_.step_type(type, step);
    }
    return true;
  }

  bool check(LiteralId id) {
    if (!require(
            is_in(id, function_.body->literals) && is_in(function_.body->literals[id].type, function_.types),
            "there is no such literal")) {
      return false;
    }
    const Literal& literal = function_.body->literals[id];
    const TypeId type_id = function_.types[literal.type];
    const Type& type = program_.types[type_id];
    const bool fits =
        literal.constant != ConstantId::None
            ? !type.needs_drop && !type.is_unsized() && constant_fits(program_, literal.constant, type_id)
            : type.is_scalar() || type.is_unit() || type.kind == TypeKind::Raw ||
                  type.kind == TypeKind::Opaque;
    return fits || require(false, concat("a literal is no `", describe_type(program_, type_id), "`"));
  }

  bool check(const Operand& operand, bool may_move_dyn) {
    if (!operand.is_place()) return check(operand.literal());
    if (!check(operand.place())) return false;
    const Type& type = program_.types[program_.place_type(function_, operand.place())];
    return require(operand.kind != OperandKind::Copy || type.is_copy, "it copies what is not Copy") &&
           require(operand.kind != OperandKind::Move || !type.is_unsized() ||
                       (may_move_dyn && type.kind == TypeKind::Dyn),
                   "it moves an unsized value");
  }

  [[nodiscard]] bool has_valid_index(const Instruction& instruction) const {
    switch (index_kind(instruction.op)) {
      case IndexKind::Unused:
      case IndexKind::Variant: return true;
      case IndexKind::Callee: return instruction.index < function_.callees.size();
      case IndexKind::Type:
      case IndexKind::Tag: return instruction.index < function_.types.size();
      case IndexKind::Global: return instruction.index < program_.globals.size();
    }
    return false;
  }

  bool check_panic_block(BlockId on_panic, bool is_needed) {
    return on_panic == BlockId::None
               ? require(!is_needed, "it may panic, but has no panic block")
               : require(is_in(on_panic, function_.body->blocks), "there is no such block");
  }

  bool check(const Instruction& instruction) {
    const Body& body = *function_.body;
    span_ = instruction.span;
    auto is_valid = [&](const Operand& operand) { return check(operand, runs_code(instruction.op)); };
    const bool passes =
        require(is_in(instruction.operands, body.operands.size()), "there are no such operands") &&
        llvm::all_of(body.operands_of(instruction), is_valid) &&
        (instruction.result == PlaceId::None || check(instruction.result)) &&
        require(has_valid_index(instruction), "its index is out of range") &&
        (fits_signature(program_, function_, instruction) || require(false, describe_misfit(instruction))) &&
        check_panic_block(instruction.on_panic, may_panic(program_, function_, instruction)) &&
        (instruction.op != Op::Drop ||
         check_glue(program_.operand_type(function_, body.operands_of(instruction)[0])));
    if (!passes) fault_ = concat("`", op_text(instruction.op), "`: ", fault_);
    return passes;
  }

  [[nodiscard]] std::string describe_misfit(const Instruction& instruction) const {
    std::string text = "it does not take (";
    for (const Operand& operand : function_.body->operands_of(instruction)) {
      text += concat(text.ends_with('(') ? "" : ", ",
                     operand.kind == OperandKind::Lent    ? "lent "
                     : operand.kind == OperandKind::Inout ? "inout "
                                                          : "",
                     describe_type(program_, program_.operand_type(function_, operand)));
    }
    const bool has_result = instruction.result != PlaceId::None;
    return concat(text, ") to ",
                  has_result ? describe_type(program_, program_.place_type(function_, instruction.result))
                             : "no result");
  }

  bool check_glue(TypeId id) {
    const Type& type = program_.types[id];
    if (!type.needs_glue || function_.is_generic) return true;
    return require(is_in(type.glue, program_.functions) &&
                       llvm::equal(program_.functions[type.glue].params, List<Param>({Mode::Sink, id})),
                   concat("`", describe_type(program_, id), "` has no glue that takes it"));
  }

  [[nodiscard]] bool exit_fits(const Exit& exit) const {
    if (!has_subject(exit.kind)) return exit.targets.size() == (exit.kind == ExitKind::Goto ? 1 : 0);
    const TypeId id = program_.operand_type(function_, exit.subject);
    const Type& type = program_.types[id];
    const bool is_lent = exit.subject.kind == OperandKind::Lent;
    const bool is_read = exit.subject.kind <= OperandKind::Copy;
    auto is_case = [&](LiteralId value) {
      return function_.types[function_.body->literals[value].type] == id;
    };
    if (exit.kind == ExitKind::SwitchValue) {
      return is_read &&
             (type.kind == TypeKind::Int || type.kind == TypeKind::Char || type.kind == TypeKind::Opaque) &&
             exit.targets.size() == exit.values.size() + 1 && llvm::all_of(exit.values, is_case);
    }
    if (!exit.values.empty()) return false;
    if (exit.kind == ExitKind::SwitchVariant)
      return is_lent && type.kind == TypeKind::Enum && exit.targets.size() == type.variants.size();
    if (exit.kind == ExitKind::IfVariant) {
      return is_lent && type.kind == TypeKind::Enum && exit.variant < type.variants.size() &&
             exit.targets.size() == 2;
    }
    return exit.targets.size() == 2 &&
           (exit.kind == ExitKind::IfPresent ? is_lent : is_read && type.kind == TypeKind::Bool);
  }

  bool check(const Exit& exit) {
    const Body& body = *function_.body;
    span_ = exit.span;
    const bool has_place = has_subject(exit.kind) && exit.subject.is_place();
    return (!has_subject(exit.kind) || check(exit.subject, false)) &&
           llvm::all_of(exit.values, [&](LiteralId value) { return check(value); }) &&
           require(llvm::all_of(exit.targets, [&](BlockId target) { return is_in(target, body.blocks); }),
                   "there is no such block") &&
           require(exit_fits(exit), "the exit's subject or targets do not fit it") &&
           check_panic_block(exit.on_panic, has_place && body.is_indexed(exit.subject.place()));
  }

  const Program& program_;
  const Function& function_;
  BlockId block_ = BlockId::None;
  Span span_;
  std::string fault_;
};

/// What is wrong with a type's own declaration; empty if nothing is.
std::string_view type_fault(const Program& program, const Type& type) {
  if (type.is_copy && (type.needs_drop || type.is_unsized()))
    return "is Copy, but needs a drop or is unsized";
  bool has_unsized_part = false;
  bool has_unique_part = false;
  auto note = [&](TypeId part) {
    has_unsized_part |= program.types[part].is_unsized();
    has_unique_part |= !program.types[part].is_copy;
  };
  for (const Variant& variant : type.variants) {
    for (const Field& field : variant.fields) note(field.type);
  }
  if (type.kind == TypeKind::Array || type.kind == TypeKind::Slice || type.kind == TypeKind::Buffer)
    note(type.element);
  if (has_unsized_part) return "has an unsized part";
  if (type.is_copy && has_unique_part) return "is Copy, but has a part that is not";
  auto fits = [&](const Member& member) {
    return is_in(member.function, program.functions) &&
           has_signature(program.functions[member.function], type.params, type.element);
  };
  return type.kind == TypeKind::FnPointer && !llvm::all_of(type.members, fits)
             ? "has a member of another signature"
             : "";
}

bool is_made_by(const Program& program, FunctionId function, TypeId type) {
  return is_in(function, program.functions) && has_signature(program.functions[function], {}, type);
}

}  // namespace

bool check_well_formed(const Program& program, Diagnostics& diagnostics) {
  const size_t errors_before = diagnostics.error_count();
  for (const TypeId id : program.types.ids()) {
    const std::string_view fault = type_fault(program, program.types[id]);
    if (!fault.empty())
      diagnostics.error("ill-formed", {}, concat("`", describe_type(program, id), "` ", fault));
  }
  for (const Function& function : program.functions) FunctionChecker(program, function).run(diagnostics);
  for (const Global& global : program.globals) {
    if (global.value != ConstantId::None ? constant_fits(program, global.value, global.type)
                                         : is_made_by(program, global.initializer, global.type)) {
      continue;
    }
    diagnostics.error("ill-formed", global.span, concat("`", global.name, "` gets no value of its type"));
  }
  if (program.entry != FunctionId::None) {
    const Function& entry = program.functions[program.entry];
    if (!entry.params.empty() || describe_type(program, entry.result) != "i32") {
      diagnostics.error("ill-formed", entry.span, "the entry must be a `fn() -> i32`");
    }
  }
  return diagnostics.error_count() == errors_before;
}

}  // namespace tenure::core
