#include <algorithm>

#include "base/text.h"
#include "interp/machine.h"

namespace tenure::interp {
namespace {

/// The most that may be done to an operand's place.
Touch touch_of(const Operand& operand) {
  const bool only_reads = operand.kind == core::OperandKind::Copy || operand.kind == core::OperandKind::Lent;
  return only_reads ? Touch::Read : Touch::Write;
}

bool is_tracked(const Pointer& pointer) { return pointer.view != nullptr && !pointer.view->is_frozen; }

}  // namespace

bool Machine::find_places() {
  for (size_t i = 0; i < now_->operands.size; ++i) {
    if (operand(i).needs_walk() && !find(operand(i), places_[i])) return false;
  }
  // A call finds its result place when it returns.
  const Operand& result = now_->result;
  return !result.needs_walk() || now_->opcode == Opcode::Call || find(result, places_[result.position]);
}

Location Machine::start_of(const Operand& operand) {
  uint8_t* at = frame_->data + operand.offset;
  if (operand.form != Form::Param) return {{at, frame_, &frame_->root, frame_->generation}};
  Location place;
  std::memcpy(&place, at, sizeof place);
  if (!is_only_passed_on(operand)) check_view(place.pointer, operand);
  return place;
}

/// Lending a parameter, or a field of it, to a function that may never look at it is no use of it.
bool Machine::is_only_passed_on(const Operand& operand) const {
  auto is_offset = [](const Hop& hop) { return hop.kind == HopKind::Offset; };
  return now_->opcode == Opcode::Call && operand.kind >= core::OperandKind::Lent &&
         program_.functions[static_cast<core::FunctionId>(now_->index)].kind != core::FunctionKind::Host &&
         llvm::all_of(List<Hop>(code_->hops).slice(operand.hops.start, operand.hops.size), is_offset);
}

bool Machine::find(const Operand& operand, Location& found) {
  found = start_of(operand);
  const Hop* hops = code_->hops.data() + operand.hops.start;
  for (uint32_t i = 0; i < operand.hops.size; ++i) {
    if (!hop(hops[i], operand, found)) return false;
  }
  return true;
}

/// A shell whose parts are all gone counts as absent, which makes no difference: nothing is left to drop.
bool Machine::is_present(const Operand& operand) {
  Location place = start_of(operand);
  for (const Hop& step : List<Hop>(code_->hops).slice(operand.hops.start, operand.hops.size)) {
    if (step.kind != HopKind::Offset && place.cells().marks[0] == Mark::Absent) return false;
    if (step.kind == HopKind::Variant && step.shape->variant(place.pointer.at) != step.first) return false;
    hop(step, operand, place);
  }
  const Mark* marks = place.cells().marks;
  const bool is_dyn = operand.shape->kind == core::TypeKind::Dyn;
  const size_t size =
      is_dyn ? member_shape(operand.shape->type, place.pointer.extent).size : operand.shape->size;
  return std::any_of(marks, marks + size, [](Mark mark) { return mark != Mark::Absent; });
}

bool Machine::hop(const Hop& hop, const Operand& operand, Location& place) {
  Pointer& pointer = place.pointer;
  switch (hop.kind) {
    case HopKind::Offset: pointer.at += hop.size; break;
    case HopKind::Variant:
      if (place.cells().marks[hop.shape->header - 1] == Mark::Absent) stop_absent(operand);
      if (const uint32_t variant = variant_at(place.cells(), *hop.shape); variant != hop.first) {
        const std::vector<core::Variant>& variants = program_.types[hop.shape->type].variants;
        stop("wrong-variant", concat(name_of(operand), " lies in the variant `", variants[hop.first].name,
                                     "`, but the enum holds `", variants[variant].name, '`'));
      }
      break;
    case HopKind::Content:
    case HopKind::Frozen:
      enter_handle(place, operand, hop.kind == HopKind::Frozen);
      check_target(pointer, *hop.shape);
      break;
    case HopKind::Elements: {
      const Region& buffer = enter_handle(place, operand, false);
      pointer.at += buffer.front * hop.size;
      pointer.extent = buffer.length;
      check_raw(pointer, buffer.length * hop.size);
      break;
    }
    case HopKind::Target:
      follow(place, operand);
      check_view(pointer, operand);
      check_target(pointer, *hop.shape);
      break;
    case HopKind::RawTarget:
      follow(place, operand);
      check_target(pointer, *hop.shape);
      break;
    case HopKind::Array: pointer.extent = hop.size; break;
    case HopKind::Element: {
      const uint64_t index = index_value(code_->indexes[hop.first]);
      if (index >= pointer.extent) return fault(Fault::Index, index, pointer.extent);
      pointer.at += index * hop.size;
      break;
    }
    case HopKind::Range: {
      const uint64_t start = index_value(code_->indexes[hop.first]);
      const uint64_t end = index_value(code_->indexes[hop.first + 1]);
      if (start > end) return fault(Fault::RangeOrder, start, end);
      if (end > pointer.extent) return fault(Fault::RangeEnd, end, pointer.extent);
      pointer.at += start * hop.size;
      pointer.extent = end - start;
      break;
    }
  }
  return true;
}

/// `unsafe` code may have given any pointer the type of another.
void Machine::check_target(const Pointer& pointer, const Shape& shape) {
  check_raw(pointer, size_of(shape, pointer.extent));
}

Region& Machine::enter_handle(Location& place, const Operand& operand, bool is_frozen) {
  Pointer& pointer = place.pointer;
  if (place.cells().marks[0] == Mark::Absent) stop_absent(operand);
  const auto handle = place.cells().get<Handle>();
  Region& content = region_of(handle);
  check_race(*pointer.region, pointer.at - pointer.region->data, sizeof handle, Touch::Read);

  if (is_tracked(pointer) && is_frozen) {
    // Many handles lead to the content, so a view of it is tracked as a view of this one.
    touch(place, sizeof handle, Touch::Read);
    pointer.view = views_.make_frozen(*pointer.view, pointer.at, here());
    hold(pointer.view);
    views_.release(pointer.view);
    place.covered = kNoId;
  } else if (is_tracked(pointer)) {
    if (Views::covers_handle(*pointer.view, pointer.at, touch_of(operand))) {
      hold(pointer.view, pointer.at, place.covered);
      place.covered = thread_->held.size() - 1;
    }
    if (content.viewed == Viewed::Not) {
      content.owner = pointer.region;
      content.handle = pointer.at;
    }
    pointer.view = &content.root;
  }
  pointer = {content.data, &content, pointer.view, content.generation, handle.member};
  return content;
}

void Machine::follow(Location& place, const Operand& operand) {
  touch(place, sizeof(Pointer), Touch::Read);
  if (place.cells().marks[0] == Mark::Absent) stop_absent(operand);
  place = {place.cells().get<Pointer>()};
}

void Machine::check_view(const Pointer& pointer, const Operand& operand) const {
  if (const View* view = pointer.view; view != nullptr && view->has_ended) {
    Diagnostic ended =
        report("view-ended", concat(name_of(operand), " is reached through a view that has ended"));
    if (view->made_at.is_known()) ended.label(view->made_at, "the view was made here");
    if (view->ended_at.is_known()) ended.label(view->ended_at, "this ended it");
    throw Stopped{std::move(ended)};
  }
  check_raw(pointer, 0);
}

void Machine::check_raw(const Pointer& pointer, size_t size) const {
  const Region* region = pointer.region;
  if (region == nullptr) {
    stop("bad-pointer", pointer.at == nullptr
                            ? "a null pointer is followed"
                            : "the interpreter cannot follow a pointer made from an integer");
  }
  if (region->generation != pointer.generation) {
    Diagnostic freed = report("use-after-free", "memory is used after it was freed or moved");
    const bool is_latest = region->generation == pointer.generation + 1;
    if (is_latest && region->freed_at.is_known()) freed.label(region->freed_at, "it went here");
    throw Stopped{std::move(freed)};
  }
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(pointer.at) - reinterpret_cast<uintptr_t>(region->data);
  if (offset > region->size || size > region->size - offset) {
    stop("bad-pointer", "a pointer is followed out of the memory that it was made from");
  }
}

uint64_t Machine::index_value(const Operand& index) {
  const Location place = start_of(index);
  if (index.needs_walk()) touch(place, sizeof(uint64_t), Touch::Read);
  if (place.cells().marks[0] == Mark::Absent) stop_absent(index);
  return place.cells().get<uint64_t>();
}

void Machine::touch(const Location& place, size_t size, Touch touch) {
  const Pointer& pointer = place.pointer;
  check_race(*pointer.region, pointer.at - pointer.region->data, size, touch);
  end_views(place, size, touch);
}

void Machine::end_views(const Location& place, size_t size, Touch touch) {
  const Pointer& pointer = place.pointer;
  if (!is_tracked(pointer)) return;
  for (uint32_t index = place.covered; index != kNoId; index = thread_->held[index].previous) {
    const Held& held = thread_->held[index];
    Views::access_through(*held.view, held.handle, touch, here());
  }
  if (Views::may_end(*pointer.view, touch)) views_.access(*pointer.view, pointer.at, size, touch, here());
}

void Machine::hold(View* view, const uint8_t* handle, uint32_t previous) {
  Views::retain(view);
  thread_->held.push_back({view, handle, previous});
}

void Machine::let_go(size_t count) {
  for (; thread_->held.size() > count; thread_->held.pop_back()) views_.release(thread_->held.back().view);
}

}  // namespace tenure::interp
