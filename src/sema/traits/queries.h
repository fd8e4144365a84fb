#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

#include "sema/context.h"

/// Questions about types that have no inference variables. Sema documents those that it passes on.
namespace tenure::sema {

const Env* env_of(Context& context, const Item& item);
/// Requires that `assumptions` include their supertraits.
const Env* make_env(Context& context, Predicates assumptions);
Ty instantiate(Context& context, Ty type, Args args, const Env* env);
void report_endless_result(Context& context, const Item& function);
/// What stands for a trait method's `impl Trait` in the `result` of an impl's method.
Ty counterpart(Context& context, Ty opaque, Ty result, llvm::function_ref<Ty(Ty)> normalize);
Target resolve_callee(Context& context, const Callee& callee, const Env* env);
bool implements(Context& context, Ty type, const Trait& trait, const Env* env);
bool is_copy(Context& context, Ty type, const Env* env);
bool needs_drop(Context& context, Ty type, const Env* env);
bool shows_view(Context& context, Ty type, const Env* env);
bool only_owns_memory(Context& context, Ty type, const Env* env);
bool is_library_data(Context& context, Ty type);
std::optional<Callee> find_destructor(Context& context, Ty type);

bool is_fn_trait(Context& context, const Trait& trait);
/// `Send`, `Sync` and `Plain`, which a type has when its parts do.
bool is_auto_trait(Context& context, const Trait& trait);
/// Whether a trait's member can be called through a `dyn`: a method that mentions `Self` only as its
/// receiver.
bool is_dispatchable(Context& context, const Item& member);

/// What a value directly holds: fields of all variants, elements, captures, or the type behind an `impl
/// Trait`. Associated types in them are not worked out.
llvm::SmallVector<Ty, 4> parts_of(Context& context, Ty type);
/// What `subject` must implement to be a `dyn_type`; optionally with all that follows from it.
Predicates bounds_of_dyn(Context& context, Ty dyn_type, Ty subject, bool with_supertraits);

struct FieldInfo {
  uint32_t index;
  Ty type;
  /// Null in a tuple.
  const ast::FieldDecl* decl;
};
/// Of a tuple or a struct.
std::optional<FieldInfo> find_field(Context& context, Ty type, Symbol name);

}  // namespace tenure::sema
