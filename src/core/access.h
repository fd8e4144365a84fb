#pragma once

#include "core/program.h"

namespace tenure::core {

/// What a function may do with a place, which follows from its local and its steps.
struct Access {
  TypeId type;

  /// Its local is no lent or `inout` parameter, and all its steps are fields, payloads or unique boxes.
  bool is_owned = true;
  /// Its local is no lent parameter and it goes through no shared view or counted box, since the last raw
  /// pointer.
  bool is_writable = true;
  /// It lies in what a view or a raw pointer points to, so the mutability of its binding does not matter.
  bool is_behind_pointer = false;
  /// The outermost value around it that has a destructor. Only glue may move out of that.
  TypeId inside_destructor = TypeId::None;

  [[nodiscard]] bool is_movable() const { return is_owned && inside_destructor == TypeId::None; }
};

Access access_of(const Program& program, const Function& function, PlaceId place);

/// A local that is not a parameter counts as `Sink`: it holds a value of its own.
inline Mode mode_of(const Function& function, LocalId local) {
  const uint32_t param = index_of(local) - 1;
  return param < function.params.size() ? function.params[param].mode : Mode::Sink;
}

}  // namespace tenure::core
