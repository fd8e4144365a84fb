// The compiler's half of the crossing check: for each type, a walk to the `Rc`s in it. std::sync::crossing
// counts.

#include <llvm/ADT/DenseSet.h>

#include "base/text.h"
#include "core/describe.h"
#include "core/drop_needs.h"
#include "lower/blame.h"
#include "lower/instances.h"
#include "moves/moves.h"

namespace tenure::lower {
namespace {

using core::BoxKind;
using core::TypeKind;

constexpr LocalId kValue{1};
constexpr LocalId kCensus{2};

bool is_handle(const core::Type& type) {
  return type.box_kind == BoxKind::Rc || type.box_kind == BoxKind::WeakRc;
}

/// What the check looks into. It stops at an `Arc`, which every lock and channel is, and at a shared view,
/// since no `Rc` is `Sync`.
void add_parts(const core::Type& type, llvm::SmallVectorImpl<TypeId>& parts) {
  if (type.kind == TypeKind::Box && type.box_kind != BoxKind::Unique) return;
  core::for_each_owned_type(type, [&](TypeId part) { parts.push_back(part); });
  if (type.kind == TypeKind::Raw || (type.kind == TypeKind::View && type.is_exclusive))
    parts.push_back(type.element);
  if (type.kind != TypeKind::Dyn) return;
  for (const core::Member& member : type.members) parts.push_back(member.type);
}

/// Writes the control flow of one visitor. `visit` writes the call for a part.
class VisitWriter {
 public:
  VisitWriter(Shim& shim, llvm::function_ref<void(const Path&)> visit)
      : shim_(shim), out_(shim.out()), visit_(visit) {}

  void fields(const core::Type& type) {
    for (uint32_t i = 0; i < type.variants[0].fields.size(); ++i)
      visit_(Path(kValue).then(StepKind::Field, i));
  }

  void payloads(const core::Type& type) {
    core::Exit exit{.kind = core::ExitKind::SwitchVariant,
                    .subject = out_.operand(OperandKind::Lent, kValue)};
    for (size_t i = 0; i < type.variants.size(); ++i) exit.targets.push_back(out_.add_block());
    out_.end_block(exit);
    Label done;
    for (const auto [index, variant] : llvm::enumerate(type.variants)) {
      out_.enter(exit.targets[index]);
      for (uint32_t i = 0; i < variant.fields.size(); ++i)
        visit_(Path(kValue).then(StepKind::Payload, i, index));
      out_.go_to(done);
    }
    out_.meet(done);
  }

  /// From the last to the first.
  void elements(const Path& list, TypeId number) {
    const LocalId index = shim_.local(number);
    auto literal = [&](uint64_t value) {
      return out_.literal({.bits = value, .type = shim_.body().locals[index].type});
    };
    const BlockId head = out_.add_block();
    const BlockId more = out_.add_block();
    const BlockId done = out_.add_block();
    out_.add(shim_.instruction(Op::Len, index, out_.operand(OperandKind::Lent, list)));
    out_.go_to(head);
    out_.enter(head);
    out_.end_block({.kind = core::ExitKind::SwitchValue,
                    .subject = out_.operand(OperandKind::Copy, index),
                    .targets = {done, more},
                    .values = {literal(0).literal()}});
    out_.enter(more);
    out_.add(shim_.instruction(Op::WrappingSub, index, {out_.operand(OperandKind::Copy, index), literal(1)}));
    visit_(list.then(StepKind::Element, index_of(index)));
    out_.go_to(head);
    out_.enter(done);
  }

  void when(LocalId condition, llvm::function_ref<void()> write) {
    const BlockId inside = out_.add_block();
    const BlockId done = out_.add_block();
    out_.end_block({.kind = core::ExitKind::Branch,
                    .subject = out_.operand(OperandKind::Copy, condition),
                    .targets = {inside, done}});
    out_.enter(inside);
    write();
    out_.go_to(done);
    out_.enter(done);
  }

 private:
  Shim& shim_;
  Emitter& out_;
  llvm::function_ref<void(const Path&)> visit_;
};

}  // namespace

bool is_crossing_intrinsic(const sema::Item& item) {
  return item.name == "is_whole" || item.name == "visit_handles" || item.name == "refuse_handles";
}

bool HandleSearch::may_hold(TypeId root) {
  if (const auto known = known_.find(root); known != known_.end()) return known->second;
  llvm::SmallDenseSet<TypeId, 16> seen;
  llvm::SmallVector<TypeId, 16> pending{root};
  while (!pending.empty()) {
    const TypeId id = pending.pop_back_val();
    const core::Type& type = program_.types[id];
    const auto known = known_.find(id);
    const bool is_found = known != known_.end()
                              ? known->second
                              : is_handle(type) || (type.kind == TypeKind::Dyn && !is_closed_);
    if (is_found) return known_[root] = true;
    if (known == known_.end() && seen.insert(id).second) add_parts(type, pending);
  }
  for (const TypeId id : seen) known_[id] = false;
  return false;
}

FunctionId Instances::crossing(const sema::Item& item, Ty args, const Shape& shape, const Site& site) {
  if (site.env != nullptr) return unknown(item, shape, site);
  const TypeId type = types_.of(args->args[0], nullptr);
  if (item.name == "visit_handles") return visitor(type, shape, site);
  using Kind = WriteCrossing::Kind;
  return declare_crossing({item.name == "is_whole" ? Kind::IsWhole : Kind::Refuse, type, args}, shape, site);
}

FunctionId Instances::declare_crossing(const WriteCrossing& job, const Shape& shape, const Site& site) {
  const FunctionId id = declare(core::FunctionKind::Unknown, Symbol("crossing"), shape, site);
  jobs_[id] = {job, site};
  unwritten_crossings_.push_back(id);
  return id;
}

/// `like` is the shape of any visitor.
FunctionId Instances::visitor(TypeId type, const Shape& like, const Site& site) {
  if (const auto known = visitors_.find(type); known != visitors_.end()) return known->second;
  Shape shape = like;
  shape.params[0].type = type;
  const FunctionId id = program_.types[type].kind == TypeKind::Dyn
                            ? dispatcher(Symbol("crossing"), shape, {AddTargets::Kind::Visit}, site)
                            : declare_crossing({WriteCrossing::Kind::Visit, type}, shape, site);
  return visitors_[type] = id;
}

void Instances::finish_crossings() {
  // What the walks call converts nothing that holds an `Rc` to a dyn.
  handles_.close_world();
  while (!unwritten_crossings_.empty()) {
    llvm::append_range(pending_, std::exchange(unwritten_crossings_, {}));
    drain();
  }
}

void Instances::write_crossing(FunctionId id, const WriteCrossing& job, const Site& site) {
  const Shape shape{program_.functions[id].params, program_.functions[id].result};
  const bool may_hold = handles_.may_hold(job.type);
  Shim shim(program_, Symbol("crossing"), shape, {});
  shim.begin();
  if (job.kind == WriteCrossing::Kind::Visit && may_hold) {
    write_visit(shim, shape, site);
  } else if (job.kind == WriteCrossing::Kind::Refuse && may_hold) {
    refuse_crossing(id,
                    concat("`get` would copy an `Rc` or `Shared` out of the lock of a `",
                           core::describe_type(program_, job.type), '`'),
                    "use `with` or `update`, or keep an `Arc` in the lock");
  } else if (job.kind == WriteCrossing::Kind::IsWhole && may_hold) {
    const FunctionId audit = resolve(sema_.library_item("sync::crossing::audit"), job.args, shape, site);
    shim.scopes().emit(shim.call(audit, LocalId::Result, shim.pass(Mode::Lent, kValue)));
  } else if (job.kind == WriteCrossing::Kind::IsWhole) {
    const Operand yes = shim.out().literal({.bits = 1, .type = shim.body().locals[LocalId::Result].type});
    shim.scopes().emit(shim.instruction(Op::Use, LocalId::Result, yes));
  }
  shim.end();
  moves::check_and_place(program_, shim.function(), shim.body(), services_.diagnostics);
  program_.functions[id].kind = core::FunctionKind::Defined;
  shim.give_body(program_.functions[id]);
}

void Instances::write_visit(Shim& shim, const Shape& shape, const Site& site) {
  const TypeId self = shape.params[0].type;
  const core::Type type = program_.types[self];
  auto call = [&](FunctionId callee, LocalId result, const Operand& value) {
    shim.scopes().emit(shim.call(callee, result, {value, shim.pass(Mode::Inout, kCensus)}));
  };
  auto visit = [&](const Path& path) {
    const Operand part = shim.pass(Mode::Lent, path);
    const TypeId part_type = program_.operand_type(shim.function(), part);
    if (handles_.may_hold(part_type)) call(visitor(part_type, shape, site), LocalId::None, part);
  };
  VisitWriter writer(shim, visit);
  auto call_library = [&](std::string_view path, LocalId result, TypeId result_type) {
    const Ty args = sema_.types().tuple(types_.origin(self).type);
    call(resolve(sema_.library_item(path), args, {shape.params, result_type}, site), result,
         shim.pass(Mode::Lent, kValue));
  };
  // What lies on the heap waits in a list, so that a deep value needs no deep stack.
  auto postpone_content = [&] {
    if (handles_.may_hold(type.element))
      call_library("sync::crossing::postpone", LocalId::None, shape.result);
  };
  if (is_handle(type)) {
    const TypeId boolean = program_.scalar_type(TypeKind::Bool);
    const LocalId is_first = shim.local(boolean);
    call_library(type.is_weak() ? "sync::crossing::meet_weak" : "sync::crossing::meet", is_first, boolean);
    if (!type.is_weak()) writer.when(is_first, postpone_content);
  } else if (type.kind == TypeKind::Box ||
             (type.kind == TypeKind::Buffer && type.layout != core::BufferLayout::Inline)) {
    postpone_content();
  } else if (type.kind == TypeKind::Raw || type.has_any_bytes) {
    refuse_crossing(site.caller,
                    concat("a `", core::describe_type(program_, self),
                           "` hides an `Rc` or `Shared` from the crossing check"),
                    "keep the value in a `Box`, or use an `Arc`");
  } else if (type.is_cell) {
    // Only a `Cell<Option<Box<T>>>` can hold a handle.
    const Ty content = types_.origin(self).type->args[0]->args[0]->args[0];
    call(resolve(sema_.library_item("sync::crossing::visit_cell"), sema_.types().tuple(content), shape, site),
         LocalId::None, shim.pass(Mode::Lent, kValue));
  } else if (type.kind == TypeKind::Struct) {
    writer.fields(type);
  } else if (type.kind == TypeKind::Enum) {
    writer.payloads(type);
  } else if (type.kind == TypeKind::Array || type.kind == TypeKind::Slice) {
    writer.elements(kValue, program_.scalar_type(TypeKind::Int, 64));
  } else {
    visit(Path(kValue).then(type.kind == TypeKind::View ? StepKind::Target : StepKind::Inner));
  }
}

/// Blames the user's call that asked for `function`.
void Instances::refuse_crossing(FunctionId function, std::string message, std::string cure) {
  const Span span = users_span(program_, function, {});
  services_.diagnostics.error("not-send", span, std::move(message)).help(std::move(cure));
}

}  // namespace tenure::lower
