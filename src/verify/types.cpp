#include "verify/types.h"

#include <llvm/ADT/STLExtras.h>

#include "base/diagnostic.h"

namespace tenure::verify {
namespace {

using core::TypeKind;

/// Elements can be moved one by one only out of an array up to this length.
constexpr uint64_t kMaxRecordArray = 64;

bool has_no_parts(const core::Type& type) {
  if (type.is_scalar() || type.kind == TypeKind::Raw || type.kind == TypeKind::FnPointer) return true;
  auto is_empty = [](const core::Variant& variant) { return variant.fields.empty(); };
  return !type.variants.empty() && !type.has_destructor && llvm::all_of(type.variants, is_empty);
}

}  // namespace

Types::Types(const core::Program& program)
    : program_(program), known_(program.types.size(), KernelType::None) {
  record({});
}

KernelType Types::intern(const Entry& entry) {
  auto [found, is_new] = interned_.try_emplace({entry.shape, entry.parts, entry.duty, entry.is_exclusive});
  if (is_new) found->second = entries_.add(entry);
  return found->second;
}

KernelType Types::of(core::TypeId id) {
  if (known_[id] != KernelType::None) return known_[id];
  const core::Type& type = program_.types[id];
  if (has_no_parts(type)) return known_[id] = KernelType::Scalar;
  if (type.kind == TypeKind::View) return known_[id] = view_of(type.element, type.is_exclusive);
  const bool may_recur =
      type.kind == TypeKind::Struct || type.kind == TypeKind::Enum || type.kind == TypeKind::Dyn;
  if (!may_recur) return known_[id] = intern(translate(type));
  known_[id] = entries_.add({});
  const Entry entry = translate(type);
  entries_[known_[id]] = entry;
  return known_[id];
}

Numbers Types::fields_of(const core::Variant& variant) {
  Numbers fields;
  for (const core::Field& field : variant.fields) fields.push_back(index_of(of(field.type)));
  return fields;
}

Types::Entry Types::translate(const core::Type& type) {
  const Duty own = type.has_destructor ? Duty::Destroy : Duty::Nothing;
  auto list = [&] { return Entry{Shape::List, {index_of(of(type.element))}}; };
  Numbers parts;
  switch (type.kind) {
    case TypeKind::Struct: return {Shape::Record, fields_of(type.variants[0]), own};
    case TypeKind::Enum:
      for (const core::Variant& variant : type.variants)
        parts.push_back(index_of(record(fields_of(variant))));
      return {parts.size() == 1 ? Shape::Record : Shape::Sum, parts, own};
    case TypeKind::Dyn:
      for (const core::Member& member : type.members) parts.push_back(index_of(of(member.type)));
      return {Shape::Sum, parts};
    case TypeKind::Array:
      if (type.is_copy || type.length > kMaxRecordArray) return list();
      return {Shape::Record, Numbers(type.length, index_of(of(type.element)))};
    case TypeKind::Slice: return list();
    case TypeKind::Box: return {Shape::Record, {index_of(of(type.element))}, Duty::Free};
    case TypeKind::Buffer:
      return {Shape::Record,
              {index_of(intern(list()))},
              type.layout == core::BufferLayout::Inline ? Duty::Nothing : Duty::Free};
    case TypeKind::Bool:
    case TypeKind::Char:
    case TypeKind::Int:
    case TypeKind::Float:
    case TypeKind::View:
    case TypeKind::Raw:
    case TypeKind::FnPointer:
    case TypeKind::Opaque: break;
  }
  internal_error("a type parameter in code that runs");
}

KernelType Types::view_of(KernelType target, bool is_exclusive) {
  return intern({Shape::View, {index_of(target)}, Duty::Nothing, is_exclusive});
}

KernelType Types::slice_of(KernelType element, bool is_exclusive) {
  return intern({Shape::Slice, {index_of(element)}, Duty::Nothing, is_exclusive});
}

KernelType Types::view_of(core::TypeId target, bool is_exclusive) {
  const core::Type& type = program_.types[target];
  if (type.kind == TypeKind::Slice) return slice_of(of(type.element), is_exclusive);
  if (type.kind != TypeKind::Dyn) return view_of(of(target), is_exclusive);
  Numbers views;
  for (const core::Member& member : type.members)
    views.push_back(index_of(view_of(of(member.type), is_exclusive)));
  return sum(views);
}

KernelType Types::of(core::Param param) {
  return param.mode == Mode::Sink ? of(param.type) : view_of(param.type, param.mode == Mode::Inout);
}

uint32_t Types::add_field(KernelType record, KernelType field) {
  entries_[record].parts.push_back(index_of(field));
  return static_cast<uint32_t>(entries_[record].parts.size() - 1);
}

KernelType Types::part(KernelType type, uint32_t index) const {
  const Entry& entry = entries_[type];
  return KernelType{entry.parts[entry.shape <= Shape::Sum ? index : 0]};
}

Store<KernelType, Duty> Types::burdens() const {
  Store<KernelType, Numbers> owners(entries_.size());
  for (const KernelType type : entries_.ids()) {
    if (entries_[type].shape >= Shape::View) continue;
    for (const uint32_t part : entries_[type].parts) owners[KernelType{part}].push_back(index_of(type));
  }
  Store<KernelType, Duty> burdens(entries_.size(), Duty::Nothing);
  for (const KernelType source : entries_.ids()) {
    for (Numbers pending{index_of(source)}; !pending.empty();) {
      const KernelType type{pending.pop_back_val()};
      if (burdens[type] >= entries_[source].duty) continue;
      burdens[type] = entries_[source].duty;
      pending.append(owners[type]);
    }
  }
  return burdens;
}

void Types::print(std::string& out) const {
  constexpr std::string_view kWords[] = {"record", "sum", "list", "view", "slice"};
  const Store<KernelType, Duty> burden = burdens();
  for (const KernelType type : entries_.ids()) {
    const Entry& entry = entries_[type];
    out += kWords[static_cast<size_t>(entry.shape)];
    if (entry.shape <= Shape::Sum) {
      write(out, entry.parts);
    } else {
      write(out, entry.parts[0]);
    }
    if (entry.shape >= Shape::View) write(out, entry.is_exclusive);
    write(out, entry.duty);
    write(out, burden[type]);
    out += '\n';
  }
}

}  // namespace tenure::verify
