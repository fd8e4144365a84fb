#pragma once

#include <map>
#include <tuple>

#include "core/program.h"
#include "verify/kernel.h"

namespace tenure::verify {

/// Core's types in the kernel.
///
/// | Core | Kernel |
/// |---|---|
/// | number, raw or function pointer, a struct or enum without fields | scalar |
/// | struct; a short array that is not `Copy` | record |
/// | enum, dyn | sum; an enum's variants are records |
/// | slice, other array | list |
/// | box, buffer | record of the content, with the duty to free it |
/// | view of a dyn | sum of a view of each member |
class Types {
 public:
  enum class Shape : uint8_t { Record, Sum, List, View, Slice };

  struct Entry {
    Shape shape = Shape::Record;
    Numbers parts;
    Duty duty = Duty::Nothing;
    bool is_exclusive = false;
  };

  explicit Types(const core::Program& program);

  KernelType of(core::TypeId type);
  KernelType view_of(core::TypeId target, bool is_exclusive);
  /// What stands for a parameter: a view, unless it is `sink`.
  KernelType of(core::Param param);

  KernelType view_of(KernelType target, bool is_exclusive);
  KernelType slice_of(KernelType element, bool is_exclusive);
  KernelType record(Numbers fields) { return intern({Shape::Record, std::move(fields)}); }
  KernelType sum(Numbers variants) { return intern({Shape::Sum, std::move(variants)}); }
  /// A record whose fields are added as they are found.
  KernelType open_record() { return entries_.add({}); }
  uint32_t add_field(KernelType record, KernelType field);

  const Entry& operator[](KernelType type) const { return entries_[type]; }
  [[nodiscard]] KernelType part(KernelType type, uint32_t index) const;

  /// The heaviest duty in a value of each type.
  [[nodiscard]] Store<KernelType, Duty> burdens() const;
  void print(std::string& out) const;

 private:
  KernelType intern(const Entry& entry);
  Entry translate(const core::Type& type);
  Numbers fields_of(const core::Variant& variant);

  const core::Program& program_;
  Store<KernelType, Entry> entries_;
  Store<core::TypeId, KernelType> known_;
  std::map<std::tuple<Shape, Numbers, Duty, bool>, KernelType> interned_;
};

}  // namespace tenure::verify
