// Functions that rebuild a value with fresh memory and run no user code: `fn(sink T) -> T`. Called while the
// pool is paused, one moves all of the value to the heap.

#include "core/drop_needs.h"
#include "lower/instances.h"

namespace tenure::lower {
namespace {

constexpr LocalId kSelf{1};

class RescueWriter {
 public:
  /// `rescuer` gives the function for a part's type.
  RescueWriter(Shim& shim, core::Program& program, llvm::function_ref<FunctionId(TypeId)> rescuer)
      : shim_(shim), out_(shim.out()), program_(program), rescuer_(rescuer) {}

  Operand take(const Path& part) {
    const Operand taken = shim_.pass(Mode::Sink, part);
    const TypeId type = program_.operand_type(shim_.function(), taken);
    if (!program_.types[type].needs_drop) return taken;
    const LocalId rescued = shim_.local(type);
    call(rescuer_(type), rescued, taken);
    return shim_.pass(Mode::Sink, rescued);
  }

  void call(FunctionId callee, LocalId result, Operand argument) {
    shim_.scopes().emit_infallible(shim_.call(callee, result, argument));
  }

  void add(Op op, LocalId result, List<Operand> operands, uint32_t index = 0) {
    shim_.scopes().emit_infallible(shim_.instruction(op, result, operands, index));
  }

  void write_variants(const core::Type& type) {
    core::Exit exit{.kind = core::ExitKind::SwitchVariant, .subject = shim_.pass(Mode::Lent, kSelf)};
    const bool is_enum = type.kind == core::TypeKind::Enum;
    if (is_enum) {
      for (size_t i = 0; i < type.variants.size(); ++i) exit.targets.push_back(out_.add_block());
      out_.end_block(exit);
    }
    for (const auto [index, variant] : llvm::enumerate(type.variants)) {
      if (is_enum) out_.enter(exit.targets[index]);
      llvm::SmallVector<Operand, 4> parts;
      for (uint32_t i = 0; i < variant.fields.size(); ++i) {
        parts.push_back(take(Path(kSelf).then(is_enum ? StepKind::Payload : StepKind::Field, i, index)));
      }
      add(Op::Make, LocalId::Result, parts, index);
      out_.end_block({.kind = core::ExitKind::Return});
    }
  }

  /// Of a buffer or an array, by way of two buffers of the type `queue`.
  void write_elements(TypeId queue) {
    const LocalId old = shim_.local(queue);
    const LocalId fresh = shim_.local(queue);
    const LocalId element = shim_.local(program_.types[queue].element);
    const LocalId length = shim_.local(program_.scalar_type(core::TypeKind::Int, 64));
    add(Op::BufferConvert, old, shim_.pass(Mode::Sink, kSelf));
    add(Op::BufferNew, fresh, {});
    Label head;
    out_.go_to(out_.block_of(head));
    out_.enter(head.block);
    const BlockId done = shim_.leave_if_empty(old, length);
    add(Op::BufferPopFront, element, shim_.pass(Mode::Inout, old));
    add(Op::BufferPush, LocalId::None, {shim_.pass(Mode::Inout, fresh), take(element)});
    out_.go_to(head.block);
    out_.enter(done);
    add(Op::BoxFree, LocalId::None, shim_.pass(Mode::Inout, old));
    add(Op::BufferConvert, LocalId::Result, shim_.pass(Mode::Sink, fresh));
  }

 private:
  Shim& shim_;
  Emitter& out_;
  core::Program& program_;
  llvm::function_ref<FunctionId(TypeId)> rescuer_;
};

}  // namespace

FunctionId Instances::rescuer(TypeId type, const Site& asked) {
  const auto [entry, is_new] = rescuers_.try_emplace(type);
  FunctionId& known = entry->second;
  if (!is_new) return known;
  const Site site{types_.origin(type).env, asked.caller, asked.span};
  known = declare(core::FunctionKind::Defined, Symbol("move_to_heap"), {{{Mode::Sink, type}}, type}, site);
  program_.functions[known].is_glue = true;
  schedule(known, {WriteRescuer{}, site});
  return known;
}

void Instances::write_rescuer(FunctionId id, const Site& site) {
  const TypeId self = program_.functions[id].result;
  const core::Type type = program_.types[self];
  Shim shim(program_, {}, {{{Mode::Sink, self}}, self}, {});
  auto rescuer_of = [&](TypeId part) { return rescuer(part, site); };
  RescueWriter writer(shim, program_, rescuer_of);
  if (type.kind == core::TypeKind::Struct || type.kind == core::TypeKind::Enum) {
    writer.write_variants(type);
  } else if (type.kind == core::TypeKind::Buffer || type.kind == core::TypeKind::Array) {
    writer.write_elements(types_.double_ended(type.element, site.env));
  } else if (type.kind == core::TypeKind::Box && type.box_kind == core::BoxKind::Unique) {
    const Path content = Path(kSelf).then(StepKind::Inner);
    if (program_.types[type.element].kind == core::TypeKind::Dyn) {
      const AddTargets job{AddTargets::Kind::Rescue, nullptr, types_.origin(self).type};
      writer.call(dispatcher(Symbol("move_to_heap"), {{{Mode::Sink, type.element}}, self}, job, site),
                  LocalId::Result, shim.pass(Mode::Sink, content));
    } else {
      writer.add(Op::BoxNew, LocalId::Result, writer.take(content));
    }
    writer.add(Op::BoxFree, LocalId::None, shim.pass(Mode::Inout, kSelf));
  } else {
    writer.add(Op::Use, LocalId::Result, shim.pass(Mode::Sink, kSelf));
  }
  shim.out().end_block({.kind = core::ExitKind::Return});
  shim.give_body(program_.functions[id]);
}

}  // namespace tenure::lower
