// Drop glue: a type's own `drop`, then its parts in order. A panic in any of them only decides how it ends.

#include "lower/instances.h"

namespace tenure::lower {
namespace {

constexpr LocalId kSelf{1};
/// A longer array is dropped by a loop.
constexpr uint64_t kMaxUnrolled = 64;

/// Writes each step twice: once for when all has gone well so far, and once for after a panic.
class GlueWriter {
 public:
  /// Gives the function that stands in for a part's own glue.
  using Release = llvm::function_ref<FunctionId(TypeId)>;

  /// `release` may be null.
  GlueWriter(Shim& shim, Release release)
      : shim_(shim), out_(shim.out()), program_(shim.out().program()), release_(release) {
    out_.go_to(well_);
  }

  void step(core::Instruction instruction, bool may_panic) {
    if (!may_panic) return on_both([&] { out_.add(instruction); });
    Label next;
    instruction.on_panic = out_.block_of(next);
    out_.enter(panicked_.block);
    out_.add(instruction);
    out_.go_to(next);
    panicked_ = next;
    out_.enter(std::exchange(well_, {}).block);
    out_.add(instruction);
    out_.go_to(well_);
  }

  void drop(const Path& part) {
    const Operand operand = out_.operand(OperandKind::Move, part);
    const TypeId type = program_.operand_type(shim_.function(), operand);
    if (!program_.types[type].needs_drop) return;
    const core::Instruction instruction = destroy(operand, type);
    step(instruction, program_.types[type].needs_glue);
  }

  void free(LocalId owner) {
    step(shim_.instruction(Op::BoxFree, LocalId::None, out_.operand(OperandKind::Inout, owner)), false);
  }

  void drop_payloads(const core::Type& type) {
    std::vector<std::pair<Label, Label>> starts(type.variants.size());
    auto write_switch = [&](const Label& from, auto start_of) {
      if (!from.is_reached()) return;
      core::Exit exit{.kind = core::ExitKind::SwitchVariant,
                      .subject = out_.operand(OperandKind::Lent, kSelf)};
      for (auto& start : starts) exit.targets.push_back(out_.block_of(start.*start_of));
      out_.enter(from.block);
      out_.end_block(std::move(exit));
    };
    write_switch(well_, &std::pair<Label, Label>::first);
    write_switch(panicked_, &std::pair<Label, Label>::second);
    for (const auto [index, variant] : llvm::enumerate(type.variants)) {
      std::tie(well_, panicked_) = starts[index];
      for (uint32_t i = 0; i < variant.fields.size(); ++i)
        drop(Path(kSelf).then(StepKind::Payload, i, index));
      finish();
    }
  }

  /// Takes the elements off the front, one by one.
  void drop_elements(LocalId buffer, TypeId element, TypeId length_type) {
    const LocalId length = shim_.local(length_type);
    const LocalId item = shim_.local(element);
    const BlockId after_panic = out_.block_of(panicked_);
    for (Label* path : {&well_, &panicked_}) {
      const BlockId head = out_.block_of(*path);
      out_.enter(head);
      *path = {shim_.leave_if_empty(buffer, length), true};
      shim_.scopes().emit_infallible(
          shim_.instruction(Op::BufferPopFront, item, shim_.pass(Mode::Inout, buffer)));
      core::Instruction drop = destroy(out_.operand(OperandKind::Move, item), element);
      drop.on_panic = after_panic;
      out_.add(drop);
      out_.go_to(head);
    }
  }

  void convert(LocalId from, LocalId to) {
    on_both([&] {
      shim_.scopes().emit_infallible(
          shim_.instruction(Op::BufferConvert, to, out_.operand(OperandKind::Move, from)));
    });
  }

  /// Gives up a counted handle, and goes on only if that was the last.
  void release(LocalId handle, TypeId boolean) {
    const LocalId is_last = shim_.local(boolean);
    const BlockId others_left = out_.add_block();
    out_.enter(std::exchange(well_, {}).block);
    out_.add(shim_.instruction(Op::ShareRelease, is_last, out_.operand(OperandKind::Inout, handle)));
    out_.end_block({.kind = core::ExitKind::Branch,
                    .subject = out_.operand(OperandKind::Copy, is_last),
                    .targets = {out_.block_of(well_), others_left}});
    out_.enter(others_left);
    out_.add(shim_.instruction(Op::Forget, LocalId::None, out_.operand(OperandKind::Move, handle)));
    out_.end_block({.kind = core::ExitKind::Return});
  }

  /// For a type that is dropped only on paths that are never taken.
  void trap() {
    out_.enter(std::exchange(well_, {}).block);
    out_.end_block({.kind = core::ExitKind::Trap});
  }

  void finish() {
    out_.enter(std::exchange(well_, {}).block);
    out_.end_block({.kind = core::ExitKind::Return});
    out_.enter(std::exchange(panicked_, {}).block);
    out_.end_block({.kind = core::ExitKind::Unwind});
  }

 private:
  core::Instruction destroy(Operand part, TypeId type) {
    const bool is_released = release_ && program_.types[type].needs_glue;
    return is_released ? shim_.call(release_(type), LocalId::None, part)
                       : shim_.instruction(Op::Drop, LocalId::None, part);
  }

  template <typename Write>
  void on_both(Write write) {
    for (Label* path : {&well_, &panicked_}) {
      out_.enter(std::exchange(*path, {}).block);
      write();
      out_.go_to(*path);
    }
  }

  Shim& shim_;
  Emitter& out_;
  const core::Program& program_;
  Release release_;
  Label well_;
  Label panicked_;
};

}  // namespace

void Instances::find_glue(FunctionId function, List<core::PlaceId> dropped, const Site& site) {
  for (const core::PlaceId place : dropped) {
    const TypeId type = program_.place_type(program_.functions[function], place);
    if (program_.types[type].needs_glue) glue(type, GlueKind::Drop, site);
  }
}

FunctionId Instances::glue(TypeId type, GlueKind kind, const Site& asked) {
  const core::Type& known = program_.types[type];
  // What a share holds is not the pool's to release.
  if (known.box_kind != core::BoxKind::Unique) kind = GlueKind::Drop;
  const bool is_drop = kind == GlueKind::Drop;
  const FunctionId made = is_drop ? known.glue : releases_.lookup_or(type, FunctionId::None);
  if (made != FunctionId::None) return made;

  const Site site{types_.origin(type).env, asked.caller, asked.span};
  const Shape shape{{{Mode::Sink, type}}, types_.of(sema_.types().unit(), nullptr)};
  const Symbol name(is_drop ? "drop" : "release");
  FunctionId id = FunctionId::None;
  if (program_.types[type].kind == core::TypeKind::Dyn) {
    id = dispatcher(name, shape, {is_drop ? AddTargets::Kind::Drop : AddTargets::Kind::Release}, site);
  } else if (program_.types[type].kind == core::TypeKind::Opaque) {
    id = declare(core::FunctionKind::Unknown, name, shape, site);
  } else {
    id = declare(core::FunctionKind::Defined, name, shape, site);
    schedule(id, {WriteGlue{kind}, site});
  }
  program_.functions[id].is_glue = true;
  return (is_drop ? program_.types[type].glue : releases_[type]) = id;
}

/// It takes the value as `inout`, or as `sink` if it dismantles it.
FunctionId Instances::destructor(TypeId type, GlueKind kind, const Site& site) {
  const Ty origin = types_.origin(type).type;
  Shape shape{{{Mode::Inout, type}}, types_.of(sema_.types().unit(), nullptr)};
  if (kind == GlueKind::Release && is_pool_aware(type)) {
    return resolve(sema_.library_item("ops::PoolAware::bulk_release"), sema_.types().tuple(origin), shape,
                   site);
  }
  const sema::Callee drop = *sema_.destructor(origin);
  const sema::Item* own = sema_.resolve(drop, site.env).item;
  if (own != nullptr && dismantles(*own)) shape.params[0].mode = Mode::Sink;
  return resolve(*drop.item, sema_.types().tuple(drop.args), shape, site);
}

void Instances::write_glue(FunctionId id, GlueKind kind, const Site& site) {
  const Shape shape{program_.functions[id].params, program_.functions[id].result};
  const TypeId self = shape.params[0].type;
  const core::Type type = program_.types[self];
  Shim shim(program_, {}, shape, {});
  auto release = [&](TypeId part) { return glue(part, kind, site); };
  GlueWriter writer(shim, kind == GlueKind::Release ? GlueWriter::Release(release) : nullptr);
  bool is_dismantled = false;
  if (type.has_destructor) {
    const FunctionId callee = destructor(self, kind, site);
    const Mode mode = program_.functions[callee].params[0].mode;
    is_dismantled = mode == Mode::Sink;
    writer.step(shim.call(callee, LocalId::None, shim.pass(mode, kSelf)), true);
  }
  if (type.box_kind == core::BoxKind::Rc || type.box_kind == core::BoxKind::Arc) {
    writer.release(kSelf, program_.scalar_type(core::TypeKind::Bool));
  }
  if (is_dismantled) {
    // The destructor has taken the parts.
  } else if (type.box_kind == core::BoxKind::Thread) {
    writer.trap();
  } else if (type.kind == core::TypeKind::Enum) {
    writer.drop_payloads(type);
  } else if (type.kind == core::TypeKind::Box && program_.types[type.element].kind == core::TypeKind::Slice) {
    const LocalId buffer = shim.local(types_.double_ended(program_.types[type.element].element, site.env));
    writer.step(shim.instruction(Op::ShareDrain, buffer, shim.pass(Mode::Sink, kSelf)), false);
    writer.drop(buffer);
  } else if (type.kind == core::TypeKind::Box) {
    writer.drop(Path(kSelf).then(StepKind::Inner));
    writer.free(kSelf);
  } else if (type.kind == core::TypeKind::Struct) {
    for (uint32_t i = 0; i < type.variants[0].fields.size(); ++i)
      writer.drop(Path(kSelf).then(StepKind::Field, i));
  } else if (type.kind == core::TypeKind::Array && type.length <= kMaxUnrolled) {
    for (uint32_t i = 0; i < type.length; ++i) writer.drop(Path(kSelf).then(StepKind::Field, i));
  } else {
    LocalId buffer = kSelf;
    if (type.kind == core::TypeKind::Array || type.layout == core::BufferLayout::Heap) {
      buffer = shim.local(types_.double_ended(type.element, site.env));
      writer.convert(kSelf, buffer);
    }
    writer.drop_elements(buffer, type.element, program_.scalar_type(core::TypeKind::Int, 64));
    writer.free(buffer);
  }
  writer.finish();

  shim.give_body(program_.functions[id]);
  find_glue(id, dropped_places(shim.body()), site);
}

}  // namespace tenure::lower
