#include "ownership/shape.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "base/components.h"

namespace tenure::ownership {
namespace {

using core::Step;
using core::StepKind;
using core::Type;
using core::TypeId;
using core::TypeKind;

constexpr uint32_t kPinnedSlots = 2;

class ShapeBuilder {
 public:
  ShapeBuilder(const core::Program& program, Store<TypeId, Shape>& shapes)
      : program_(program), shapes_(shapes), is_built_(program.types.size(), 0) {}

  void build_all() {
    for_each_component<TypeId>(
        program_.types.size(), [&](TypeId type, std::vector<TypeId>& out) { append_parts(type, out); },
        [&](List<TypeId> types, bool is_cycle) {
          for (const TypeId type : types) shapes_[type].is_recursive = is_cycle;
          for (const TypeId type : types) build(type);
          for (const TypeId type : types) shapes_[type].sharing_class = classify(type);
        });
  }

 private:
  [[nodiscard]] bool has_raw_field(const Type& type) const {
    return type.kind == TypeKind::Struct &&
           llvm::any_of(type.variants[0].fields, [&](const core::Field& field) {
             return program_.types[field.type].kind == TypeKind::Raw;
           });
  }

  /// The types that a value contains or points to.
  void append_parts(TypeId id, std::vector<TypeId>& out) const {
    const Type& type = program_.types[id];
    // A cell holds only views that last for ever, which have no loans.
    if (type.kind == TypeKind::FnPointer || type.is_cell) return;
    if (type.element != TypeId::None) out.push_back(type.element);
    for (const core::Member& member : type.members) out.push_back(member.type);
    for (const core::Variant& variant : type.variants) {
      for (const core::Field& field : variant.fields) out.push_back(field.type);
    }
    // Behind an untyped pointer it may keep values of any of its type arguments.
    if (has_raw_field(type)) llvm::append_range(out, type.arguments);
  }

  /// Recurses only within one cycle of types, as the others are built before it.
  const Shape& build(TypeId id) {
    Shape& shape = shapes_[id];
    if (std::exchange(is_built_[id], 1) != 0) return shape;
    const Type& type = program_.types[id];
    const bool is_owner = type.kind == TypeKind::Box || type.kind == TypeKind::Buffer;
    shape.is_one_place = type.kind == TypeKind::Dyn || has_raw_field(type);
    if (type.kind == TypeKind::View) {
      shape.slots.push_back({ViewKind::of(id, type.is_exclusive)});
    } else if (shape.is_one_place || type.is_cell || type.kind == TypeKind::Raw ||
               (is_owner && shape.is_recursive)) {
      fold(id);
    } else if (type.kind == TypeKind::Struct || type.kind == TypeKind::Enum) {
      add_fields(id);
    } else if (type.kind != TypeKind::FnPointer && type.element != TypeId::None) {
      if (type.is_thread()) shape.slots = {{ViewKind::pinned(false)}, {ViewKind::pinned(true)}};
      for (Slot slot : build(type.element).slots) {
        slot.is_many |= type.kind != TypeKind::Box;
        shape.slots.push_back(slot);
      }
    }
    return shape;
  }

  void add_fields(TypeId id) {
    Shape& shape = shapes_[id];
    const std::vector<core::Variant>& variants = program_.types[id].variants;
    size_t count = 0;
    for (const core::Variant& variant : variants) {
      for (const core::Field& field : variant.fields) count += build(field.type).slots.size();
    }
    if (count > Shapes::kMostSlots) return fold(id);
    if (count == 0) return;
    for (const core::Variant& variant : variants) {
      shape.variant_starts.push_back(shape.field_starts.size());
      for (const core::Field& field : variant.fields) {
        shape.field_starts.push_back(shape.slots.size());
        llvm::append_range(shape.slots, shapes_[field.type].slots);
      }
    }
  }

  void fold(TypeId id) {
    Shape& shape = shapes_[id];
    std::vector<Slot> found = slots_within(id);
    const bool is_raw = program_.types[id].kind == TypeKind::Raw || has_raw_field(program_.types[id]) ||
                        llvm::any_of(found, [](const Slot& slot) { return slot.is_behind_raw; });
    llvm::sort(found, [](const Slot& a, const Slot& b) { return a.kind < b.kind; });
    for (const Slot& slot : found) {
      if (shape.slots.empty() || shape.slots.back().kind != slot.kind)
        shape.slots.push_back({slot.kind, true, is_raw});
    }
    shape.is_folded = true;
  }

  /// Walks the types that are not complete yet, and takes the slots of those that are.
  [[nodiscard]] std::vector<Slot> slots_within(TypeId whole) const {
    std::vector<Slot> found;
    llvm::SmallDenseSet<TypeId, 16> seen;
    std::vector<TypeId> pending{whole};
    while (!pending.empty()) {
      const TypeId id = pending.back();
      pending.pop_back();
      if (!seen.insert(id).second) continue;
      const Type& type = program_.types[id];
      if (id != whole && !shapes_[id].slots.empty()) {
        llvm::append_range(found, shapes_[id].slots);
      } else if (type.kind == TypeKind::View) {
        found.push_back({ViewKind::of(id, type.is_exclusive)});
      } else if (id == whole || (shapes_[id].is_recursive && shapes_[id].sharing_class == 0)) {
        if (type.is_thread())
          found.insert(found.end(), {{ViewKind::pinned(false)}, {ViewKind::pinned(true)}});
        append_parts(id, pending);
      }
    }
    return found;
  }

  /// Interns the structure of a type, down to the parts that have nothing to know.
  uint32_t classify(TypeId id) {
    const Shape& shape = shapes_[id];
    if (shape.is_recursive || shape.is_folded) return ++class_count_;
    const Type& type = program_.types[id];
    parts_.clear();
    append_parts(id, parts_);
    const bool is_plain = llvm::all_of(parts_, [&](TypeId part) { return shapes_[part].sharing_class == 0; });
    if (is_plain && shape.slots.empty()) return 0;
    uint32_t result = pair_class(
        kNoId - 2, index_of(type.kind) << 2 | (type.is_exclusive ? 2 : 0) | (type.is_thread() ? 1 : 0));
    for (const core::Variant& variant : type.variants) result = pair_class(result, variant.fields.size());
    for (const TypeId part : parts_) result = pair_class(result, kNoId - shapes_[part].sharing_class);
    return result;
  }

  uint32_t pair_class(uint32_t left, uint32_t right) {
    const auto [entry, is_new] = classes_.try_emplace(uint64_t{left} << 32 | right);
    if (is_new) entry->second = ++class_count_;
    return entry->second;
  }

  const core::Program& program_;
  Store<TypeId, Shape>& shapes_;
  Store<TypeId, uint8_t> is_built_;
  std::vector<TypeId> parts_;
  llvm::DenseMap<uint64_t, uint32_t> classes_;
  uint32_t class_count_ = 0;
};

/// The last of the sorted `starts` that is at most `position`.
uint32_t run_around(const std::vector<uint32_t>& starts, uint32_t position) {
  return static_cast<uint32_t>(llvm::upper_bound(starts, position) - starts.begin() - 1);
}

}  // namespace

Shapes::Shapes(const core::Program& program) : program_(program), shapes_(program.types.size()) {
  ShapeBuilder(program, shapes_).build_all();
}

uint32_t Shapes::offset_of(TypeId whole, Step step) const {
  const Shape& shape = shapes_[whole];
  if (shape.field_starts.empty()) return program_.types[whole].is_thread() ? kPinnedSlots : 0;
  return shape
      .field_starts[shape.variant_starts[step.kind == StepKind::Payload ? step.second : 0] + step.first];
}

SlotPath Shapes::path_to(TypeId whole, uint32_t slot) const {
  SlotPath path;
  while (program_.types[whole].kind != TypeKind::View) {
    const Type& type = program_.types[whole];
    const Shape& shape = shapes_[whole];
    path.is_folded = shape.is_folded || (type.is_thread() && slot < kPinnedSlots);
    if (path.is_folded) break;
    Step step{type.kind == TypeKind::Box || type.kind == TypeKind::Buffer ? StepKind::Inner
                                                                          : StepKind::Element};
    if (!shape.field_starts.empty()) {
      const uint32_t field = run_around(shape.field_starts, slot);
      const uint32_t variant = run_around(shape.variant_starts, field);
      step = {type.kind == TypeKind::Enum ? StepKind::Payload : StepKind::Field,
              field - shape.variant_starts[variant], variant};
    }
    path.steps.push_back(step);
    slot -= offset_of(whole, step);
    whole = program_.step_type(whole, step);
  }
  return path;
}

}  // namespace tenure::ownership
