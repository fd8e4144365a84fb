#pragma once

#include "core/program.h"

namespace tenure::core {

/// Visits the type of each value that a value of `type` holds directly, in place or on the heap.
template <typename Visit>
void for_each_owned_type(const Type& type, Visit visit) {
  for (const Variant& variant : type.variants) {
    for (const Field& field : variant.fields) visit(field.type);
  }
  if (type.kind == TypeKind::Array || type.kind == TypeKind::Slice ||
      (type.kind == TypeKind::Box && !type.is_weak()) || type.kind == TypeKind::Buffer) {
    visit(type.element);
  }
}

/// Completes types that were built by hand: works out `needs_drop` and `needs_glue` from what each type owns,
/// and adds the slice type of each array and buffer.
void complete_types(Program& program);

}  // namespace tenure::core
