#pragma once

#include <vector>

#include "lower/globals.h"
#include "lower/types.h"

namespace tenure::lower {

/// What a callee slot stands for, in the generic types of the body that has it.
struct CalleeUse {
  enum class Kind : uint8_t {
    Call,            ///< `item` with the arguments in the tuple `subject`
    Pointer,         ///< the same, to be a member of the pointer type `result`
    ClosurePointer,  ///< the closure type `subject`, to be a member of the pointer type `result`
    Upcast,          ///< from the dyn in `params` to the view or box `result`
    ConstParam,      ///< gives the value of the parameter `subject`
    ConstView,       ///< gives a view of the const `item` with the arguments `subject`
    Rescue,          ///< moves a `subject` to the heap
    Main,
  };
  Kind kind = Kind::Call;
  const sema::Item* item = nullptr;
  Ty subject = nullptr;
  llvm::SmallVector<sema::Param, 3> params;
  Ty result = nullptr;
  Span span;
};

/// A place where a body makes a `dyn`.
struct Conversion {
  Ty source;
  Ty dyn;
  Span span;
};

/// The Core of one function, closure or initialiser, with what each of its instances has to fill in.
struct Template {
  /// Null if it has errors.
  const core::Body* body = nullptr;
  Symbol name;
  Span span;
  bool is_closure = false;
  /// A closure's first is itself.
  llvm::SmallVector<sema::Param, 3> params;
  /// For each parameter, whether the body assigns it or lends it `inout`.
  llvm::SmallVector<bool, 4> changes_param;
  Ty result = nullptr;
  llvm::SmallVector<const core::Contract*, 1> contracts;

  Store<core::TypeSlot, Ty> types;
  Store<core::CalleeSlot, CalleeUse> callees;
  std::vector<Conversion> conversions;
  /// The places whose types may need glue.
  std::vector<core::PlaceId> dropped;
};

/// What every part of lowering works with.
struct Services {
  Services(sema::Sema& sema, core::Program& program, Diagnostics& diagnostics)
      : sema(sema),
        program(program),
        diagnostics(diagnostics),
        types(sema, program, diagnostics),
        globals(sema, program, types) {}

  sema::Sema& sema;
  core::Program& program;
  Diagnostics& diagnostics;
  TypeMap types;
  Globals globals;
};

/// Lowers `body`, or else `closure` in it, checks its moves and places its drops.
void lower_code(Services& services, const sema::Body& body, const sema::Closure* closure, Template& code);

/// The places that the body's drops name, each local once.
std::vector<core::PlaceId> dropped_places(const core::Body& body);

/// The type whose Core type tags `member` in a dyn. Unlike the member's own, no other type shares it.
inline Ty member_tag(sema::TypeTable& types, Ty member) { return types.tuple(member); }

/// Whether a function of `std` may take its first parameter apart although that has a destructor.
inline bool dismantles(const sema::Item& item) {
  return item.is_library && item.attribute("dismantles") != nullptr;
}

/// The step that dereferences a value of this type.
inline core::StepKind deref_step(Ty base) {
  return base->is(sema::TypeKind::Adt) ? core::StepKind::Inner : core::StepKind::Target;
}

}  // namespace tenure::lower
