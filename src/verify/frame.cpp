#include "verify/frame.h"

#include <llvm/ADT/Sequence.h>

namespace tenure::verify {

using Shape = Types::Shape;

Frame::Frame(Unit& unit, KernelType result, KernelType argument) : unit(unit), types(unit.types) {
  code.local(result);
  code.local(argument);
}

KernelType Frame::type_of(const Slot& slot) const {
  KernelType type = code.type_of_local(slot.local);
  for (const uint32_t step : slot.path) type = types.part(type, step);
  return type;
}

void Frame::make(const Slot& to) {
  const Types::Entry& type = types[type_of(to)];
  const auto count = static_cast<uint32_t>(type.shape == Shape::Record ? type.parts.size() : 0);
  code.emit("make", to, type.duty, llvm::to_vector<4>(llvm::seq(count)));
}

void Frame::make_variant(const Slot& to, uint32_t variant, llvm::function_ref<void(const Slot&)> fill) {
  const Slot part = temporary(types.part(type_of(to), variant));
  fill(part);
  code.emit("wrap", to, types[type_of(to)].duty, variant, part);
}

void Frame::make_constant(const Slot& to, core::ConstantId value, core::TypeId type) {
  if (type_of(to) == KernelType::Scalar) return make(to);
  const core::Constant& constant = unit.program.constants[value];
  if (constant.kind == core::Constant::Kind::View)
    return view_static(to, unit.static_of(constant.parts[0], core_type(type).element));
  if (core_type(type).kind != core::TypeKind::Enum) return make_parts(to, constant, type);
  make_variant(to, static_cast<uint32_t>(constant.bits),
               [&](const Slot& part) { make_parts(part, constant, type); });
}

void Frame::make_parts(const Slot& whole, const core::Constant& constant, core::TypeId type) {
  make(whole);
  if (types[type_of(whole)].shape == Shape::Record) {
    for (const auto [index, part] : llvm::enumerate(constant.parts))
      make_constant(whole / index, part, unit.part_type(constant, type, index));
    return;
  }
  // An index may pick any element, so one of each outline stands for all.
  const core::TypeId element = core_type(type).element;
  const Slot item = temporary(types.of(element));
  const Slot list = view_list(whole);
  llvm::StringSet<> outlines;
  for (const core::ConstantId part : constant.parts) {
    if (!outlines.insert(unit.outline(part, element)).second) continue;
    make_constant(item, part, element);
    code.emit("push", list, item);
  }
  if (constant.kind == core::Constant::Kind::Bytes) {
    make(item);
    code.emit("push", list, item);
  }
}

void Frame::make_any(const Slot& to) {
  const Types::Entry type = types[type_of(to)];
  if (type.duty != Duty::Nothing || type.shape >= Shape::View)
    return unit.refuse("an owner or a view that comes from C or through a raw pointer", code.span);
  if (type.shape == Shape::Sum) {
    const Mark done = code.mark();
    for (uint32_t variant = 0; variant < type.parts.size(); ++variant) {
      const Mark other = code.mark();
      code.choose(other);
      make_variant(to, variant, [&](const Slot& part) { make_any(part); });
      code.jump(done);
      code.enter(other);
    }
    code.jump(code.impossible());
    return code.enter(done);
  }
  make(to);
  if (type.shape == Shape::Record) {
    for (uint32_t field = 0; field < type.parts.size(); ++field) make_any(to / field);
    return;
  }
  code.repeat([&] {
    const Slot item = temporary(KernelType{type.parts[0]});
    make_any(item);
    code.emit("push", view_list(to), item);
  });
}

void Frame::view_static(const Slot& to, uint32_t field) {
  const bool is_exclusive = types[type_of(to)].is_exclusive;
  if (owns_statics) return code.emit("borrow", to, statics / field, is_exclusive);
  code.emit("project", to, statics, Numbers{field}, is_exclusive);
}

void Frame::view(const Slot& to, const Location& target) {
  if (core_type(target.type).kind == core::TypeKind::Dyn) return view_member(to, target);
  const bool is_exclusive = types[type_of(to)].is_exclusive;
  if (target.kind == Location::Kind::Owned) return code.emit("borrow", to, target.slot, is_exclusive);
  code.emit("project", to, target.slot, target.path, is_exclusive);
}

Slot Frame::view(const Location& target, bool is_exclusive) {
  const Slot to = temporary(types.view_of(target.type, is_exclusive));
  view(to, target);
  return to;
}

/// Finds which member the dyn holds, and views that.
void Frame::view_member(const Slot& to, const Location& target) {
  const Numbers views = types[type_of(to)].parts;
  if (views.empty()) return code.jump(code.impossible());
  const bool is_exclusive = types[KernelType{views[0]}].is_exclusive;
  const bool is_indirect = target.kind == Location::Kind::Member;
  const KernelType sum = is_indirect ? type_of(target.slot) : types.of(target.type);
  const Slot whole = temporary(types.view_of(sum, is_exclusive && !is_indirect));
  if (target.kind == Location::Kind::Behind) {
    code.emit("project", whole, target.slot, target.path, is_exclusive);
  } else {
    code.emit("borrow", whole, target.slot, is_exclusive && !is_indirect);
  }
  if (sum == type_of(to)) return code.emit("load", to, whole);

  const Mark done = code.mark();
  for (uint32_t member = 0; member < views.size(); ++member) {
    const Mark other = code.mark();
    Slot found = temporary(types.view_of(types.part(sum, member), is_exclusive && !is_indirect));
    code.attempt(other, "select", found, whole, Numbers{member});
    if (is_indirect) {
      const Slot stored = std::exchange(found, temporary(types.part(sum, member)));
      code.emit("load", found, stored);
    }
    make_variant(to, member,
                 [&](const Slot& part) { code.emit("project", part, found, Numbers{}, is_exclusive); });
    code.jump(done);
    code.enter(other);
  }
  code.jump(code.impossible());
  code.enter(done);
}

void Frame::copy(const Slot& to, const Location& source) {
  if (source.kind == Location::Kind::Owned && type_of(to) == KernelType::Scalar) {
    code.emit("inspect", source.slot);
    return make(to);
  }
  const bool is_viewed = source.kind == Location::Kind::Behind && source.path.empty();
  code.emit("load", to, is_viewed ? source.slot : view(source, false));
}

void Frame::exchange(const Location& place, const Slot& value) {
  const Slot target = view(place, true);
  code.emit("swap", target, view({.slot = value, .type = place.type}, true));
}

void Frame::store(const Location& place, const Slot& value) {
  if (place.kind == Location::Kind::Owned) return code.emit("move", place.slot, value);
  // One scalar is like another, so only the right to write is left to check.
  if (type_of(value) == KernelType::Scalar) {
    view(place, true);
    return;
  }
  exchange(place, value);
  code.emit("clear", value);
}

Slot Frame::view_list(const Slot& list) {
  const Slot view = temporary(types.view_of(type_of(list), true));
  code.emit("borrow", view, list, true);
  return view;
}

Slot Frame::element(const Location& list, bool is_exclusive, Mark out_of_range) {
  const KernelType type = types.of(core_type(list.type).element);
  const Slot slice = temporary(types.slice_of(type, is_exclusive));
  const Slot found = temporary(types.view_of(type, is_exclusive));
  view(slice, list);
  code.attempt(out_of_range, "select", found, slice, Numbers{});
  return found;
}

void Frame::call(const Slot& to, core::FunctionId callee, Mark panicked,
                 llvm::function_ref<void(const Slot&)> fill) {
  const Slot argument = temporary(unit.argument_of(callee));
  make(argument);
  fill(argument);
  const Slot last = argument / static_cast<uint32_t>(unit.program.functions[callee].params.size());
  if (owns_statics) {
    code.emit("borrow", last, statics, true);
  } else {
    code.emit("project", last, statics, Numbers{}, true);
  }
  code.attempt(panicked, "call", to, unit.function(callee, code.span), argument);
}

}  // namespace tenure::verify
