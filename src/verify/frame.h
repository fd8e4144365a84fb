#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "verify/unit.h"

namespace tenure::verify {

/// Where a Core place is, in the kernel's terms.
struct Location {
  enum class Kind : uint8_t {
    Owned,   ///< it is `slot`
    Behind,  ///< it is at `path` in what the view in `slot` points to
    Member,  ///< it is a dyn, and `slot` holds the sum of views that stands for a view of it
  };
  Kind kind = Kind::Owned;
  Slot slot;
  Numbers path;
  core::TypeId type = core::TypeId::None;
};

/// The values and views of one kernel function, apart from any Core body.
class Frame {
 public:
  /// Declares the result and the argument.
  Frame(Unit& unit, KernelType result, KernelType argument);

  Slot temporary(KernelType type) { return code.local(type); }
  [[nodiscard]] KernelType type_of(const Slot& slot) const;
  [[nodiscard]] const core::Type& core_type(core::TypeId type) const { return unit.program.types[type]; }

  /// Makes a record with holes for its fields, or an empty list.
  void make(const Slot& to);
  /// Makes a sum of the variant that `fill` makes.
  void make_variant(const Slot& to, uint32_t variant, llvm::function_ref<void(const Slot&)> fill);
  void make_constant(const Slot& to, core::ConstantId value, core::TypeId type);
  /// Makes any value of a type that neither owns nor views anything.
  void make_any(const Slot& to);
  void view_static(const Slot& to, uint32_t field);

  /// The type of `to` says whether the view is exclusive.
  void view(const Slot& to, const Location& target);
  Slot view(const Location& target, bool is_exclusive);
  void copy(const Slot& to, const Location& source);
  /// Exchanges the values of a place and a slot.
  void exchange(const Location& place, const Slot& value);
  void store(const Location& place, const Slot& value);

  /// An exclusive view of the list in a slot.
  Slot view_list(const Slot& list);
  /// A view of any element of a slice or array.
  Slot element(const Location& list, bool is_exclusive, Mark out_of_range);

  /// Calls with the statics, and the operands that `fill` puts in the argument.
  void call(const Slot& to, core::FunctionId callee, Mark panicked,
            llvm::function_ref<void(const Slot&)> fill);

  Unit& unit;
  Types& types;
  Code code;
  /// Holds a view of the statics, or at startup the statics themselves.
  Slot statics;
  bool owns_statics = false;

 private:
  void make_parts(const Slot& whole, const core::Constant& constant, core::TypeId type);
  void view_member(const Slot& to, const Location& target);
};

inline const Slot kResult{0};
inline const Slot kArgument{1};

Code write_function(Unit& unit, core::FunctionId function);
Code write_startup(Unit& unit);

}  // namespace tenure::verify
