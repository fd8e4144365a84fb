// The functions that stand between a call and what it comes to.

#include "lower/instances.h"
#include "lower/intrinsics.h"
#include "moves/moves.h"

namespace tenure::lower {
namespace {

constexpr LocalId kSelf{1};
/// In place of the modes of a key: the const is viewed, not called.
constexpr uint64_t kViewed = 1;

}  // namespace

FunctionId Instances::add_shim(Shim& shim, const Site& site) {
  shim.end();
  core::Function& made = shim.function();
  const bool is_sound = moves::check_and_place(program_, made, shim.body(), services_.diagnostics);
  const FunctionId id = declare(is_sound ? made.kind : core::FunctionKind::Unknown, made.name,
                                {made.params, made.result}, site);
  if (!is_sound) return id;
  core::Function& function = program_.functions[id];
  function.span = made.span;
  shim.give_body(function);
  function.wants_inlining = true;
  schedule(id, {FindGlue{}, site});
  return id;
}

/// `callee`, called in the modes of `shape`.
FunctionId Instances::adapt(FunctionId callee, const Shape& shape, const Site& site) {
  if (program_.functions[callee].params == shape.params) return callee;
  Shim shim(program_, program_.functions[callee].name, shape, site.span);
  shim.begin();
  shim.scopes().emit(shim.call(callee, LocalId::Result, shim.pass_params(callee, 0, 0)));
  return add_shim(shim, site);
}

/// A call of a view or a box, as a call of what it holds.
FunctionId Instances::forward(const sema::Item& item, Ty args, const Shape& shape, const Site& site) {
  const Ty holder = args->args[0];
  llvm::SmallVector<Ty, 2> inner_args(args->args);
  inner_args[0] = holder->args[0];
  Shape inner = shape;
  inner.params[0].type = types_.of(inner_args[0], site.env);
  // A view gives no more access than it has, however it is itself passed.
  const sema::Item* method = &item;
  if (holder->is(sema::TypeKind::View) && shape.params[0].mode != Mode::Lent) {
    inner.params[0].mode = holder->is_exclusive() ? Mode::Inout : Mode::Lent;
    method = &sema_.library_item(holder->is_exclusive() ? "ops::FnMut::call_mut" : "ops::Fn::call");
  }
  const FunctionId callee = resolve(*method, sema_.types().tuple(inner_args), inner, site);

  Shim shim(program_, Symbol(item.qualified_name()), shape, site.span);
  shim.begin();
  auto operands = shim.pass_params(callee, 1, 1);
  operands.insert(operands.begin(), shim.pass(inner.params[0].mode, Path(kSelf).then(deref_step(holder))));
  shim.scopes().emit(shim.call(callee, LocalId::Result, operands));
  return add_shim(shim, site);
}

FunctionId Instances::copy(const Shape& shape, const Site& site) {
  Shim shim(program_, Symbol("Clone::clone"), shape, site.span);
  shim.begin();
  shim.scopes().emit(shim.instruction(Op::Use, LocalId::Result, shim.pass(Mode::Sink, kSelf)));
  return add_shim(shim, site);
}

FunctionId Instances::clone_fieldwise(const sema::Item& clone, Ty closure, const Shape& shape,
                                      const Site& site) {
  Shim shim(program_, Symbol("Clone::clone"), shape, site.span);
  shim.begin();
  const ScopeId scope = shim.scopes().open();
  llvm::SmallVector<Operand, 4> clones;
  for (const auto [i, field] : llvm::enumerate(sema_.fields(closure, 0, site.env))) {
    const TypeId type = types_.of(field, site.env);
    const FunctionId callee = resolve(clone, sema_.types().tuple(field), {{{Mode::Lent, type}}, type}, site);
    const LocalId cloned = shim.local(type);
    shim.scopes().emit(
        shim.call(callee, cloned, shim.pass(Mode::Lent, Path(kSelf).then(StepKind::Field, i))));
    shim.scopes().add(scope, cloned);
    clones.push_back(shim.pass(Mode::Sink, cloned));
  }
  shim.scopes().emit_consuming(shim.instruction(Op::Make, LocalId::Result, clones));
  return add_shim(shim, site);
}

/// A function that makes a closure without captures and calls it.
FunctionId Instances::closure_pointer(Ty type, const Shape& shape, const Site& asked) {
  const Site site = asked.narrowed_to(type);
  const sema::Closure& closure = type->closure();
  return once(key(&closure, type, site.env, shape.params), [&] {
    const TypeId self_type = types_.of(type, site.env);
    Shape called = shape;
    called.params.insert(called.params.begin(), {Mode::Sink, self_type});
    const FunctionId callee =
        instance(*closure.enclosing->owner, &closure, sema_.types().tuple(type->args), called, site);

    Shim shim(program_, program_.functions[callee].name, shape, closure.span);
    shim.begin();
    const LocalId self = shim.local(self_type);
    shim.scopes().emit(shim.instruction(Op::Make, self, {}));
    auto operands = shim.pass_params(callee, 0, 1);
    operands.insert(operands.begin(), shim.pass(Mode::Sink, self));
    shim.scopes().emit(shim.call(callee, LocalId::Result, operands));
    return add_shim(shim, site);
  });
}

FunctionId Instances::const_view(const sema::Item& item, Ty args, const Shape& shape, const Site& asked) {
  const Site site = asked.narrowed_to(args);
  const auto& value = item.as<sema::Value>();
  return once({&item, args, site.env, kViewed}, [&] {
    if (site.env != nullptr) return unknown(item, shape, site);
    const core::GlobalId global = services_.globals.global(value, args);
    Shim shim(program_, item.name, shape, site.span);
    shim.begin();
    shim.scopes().emit(shim.instruction(Op::ViewGlobal, LocalId::Result, {}, index_of(global)));
    return add_shim(shim, site);
  });
}

/// Copies the value that the block has as a global.
FunctionId Instances::const_block(Ty closure, const Shape& shape, const Site& site) {
  const core::GlobalId global =
      services_.globals.global(closure->closure(), sema_.types().tuple(closure->args), shape.result);
  Shim shim(program_, Symbol("const"), shape, site.span);
  shim.begin();
  const LocalId view =
      shim.local(types_.of(sema_.types().view(closure->closure().code.result), closure->args, nullptr));
  shim.scopes().emit(shim.instruction(Op::ViewGlobal, view, {}, index_of(global)));
  shim.scopes().emit(
      shim.instruction(Op::Use, LocalId::Result, shim.pass(Mode::Sink, Path(view).then(StepKind::Target))));
  return add_shim(shim, site);
}

/// Gives the value of a const generic parameter, which a shared body cannot spell.
FunctionId Instances::constant(Ty value, const Shape& shape, const Site& asked) {
  const Site site = asked.narrowed_to(value);
  return once({&kConstParam, value, site.env, index_of(shape.result)}, [&] {
    if (!value->is(sema::TypeKind::Const))
      return declare(core::FunctionKind::Unknown, Symbol("const"), shape, site);
    const bool is_signed = program_.types[shape.result].is_signed;
    const Uint128 bits = is_signed ? static_cast<Uint128>(static_cast<int64_t>(value->value)) : value->value;
    Shim shim(program_, Symbol("const"), shape, site.span);
    shim.begin();
    const Operand literal =
        shim.out().literal({.bits = bits, .type = shim.body().locals[LocalId::Result].type});
    shim.scopes().emit(shim.instruction(Op::Use, LocalId::Result, literal));
    return add_shim(shim, site);
  });
}

FunctionId Instances::type_description(const sema::Item& item, Ty type, const Shape& shape,
                                       const Site& site) {
  Shim shim(program_, item.name, shape, site.span);
  shim.begin();
  core::Literal value{.type = shim.body().locals[LocalId::Result].type};
  if (item.name == "type_name") {
    value.constant = services_.globals.text(sema::to_string(type));
  } else {
    value.bits = type->id;
  }
  shim.scopes().emit(shim.instruction(Op::Use, LocalId::Result, shim.out().literal(value)));
  return add_shim(shim, site);
}

/// An intrinsic that is reached through a trait or a pointer, and so needs a function of its own.
FunctionId Instances::intrinsic(const sema::Item& item, Ty args, const Shape& shape, const Site& site) {
  const sema::Signature& signature = sema_.signature(item.as<sema::Function>());
  Shim shim(program_, Symbol(item.qualified_name()), shape, site.span);
  shim.begin();
  llvm::SmallVector<Operand, 4> operands;
  for (const auto [i, param] : llvm::enumerate(signature.params))
    operands.push_back(shim.pass(param.mode, core::Body::param(i)));
  const PlaceId result = signature.result->is_unit() ? PlaceId::None : shim.out().place(LocalId::Result);
  shim.scopes().emit(intrinsic_instruction(shim.out(), item, result, operands, site.span, [&] {
    return shim.out().add_type(types_.of(args->args[0], site.env));
  }));
  return add_shim(shim, site);
}

/// Converts one member of a dyn to a view or a new box of a dyn.
FunctionId Instances::convert_member(const AddTargets& job, Ty member, const Shape& shape, const Site& site) {
  const Ty result = job.types;
  add_member(result->args[0], member, site);
  Shim shim(program_, Symbol("upcast"), shape, site.span);
  shim.begin();
  const Mode mode = shape.params[0].mode;
  const LocalId holder = shim.local(types_.of(sema_.types().with_args(result, member), site.env));
  LocalId content = kSelf;
  if (const TypeId type = shape.params[0].type;
      job.kind == AddTargets::Kind::Rescue && program_.types[type].needs_drop) {
    content = shim.local(type);
    shim.scopes().emit(shim.call(rescuer(type, site), content, shim.pass(mode, kSelf)));
  }
  shim.scopes().emit(
      shim.instruction(mode == Mode::Sink ? Op::BoxNew : Op::View, holder, shim.pass(mode, content)));
  const TypeSlot tag = shim.out().add_type(types_.of(member_tag(sema_.types(), member), site.env));
  shim.scopes().emit(
      shim.instruction(Op::Unsize, LocalId::Result, shim.pass(Mode::Sink, holder), index_of(tag)));
  return add_shim(shim, site);
}

/// Drops a member of a dyn that has no glue.
FunctionId Instances::drop_plainly(const Shape& shape, const Site& site) {
  Shim shim(program_, Symbol("drop"), shape, site.span);
  shim.begin();
  const FunctionId id = add_shim(shim, site);
  program_.functions[id].is_glue = true;
  return id;
}

}  // namespace tenure::lower
