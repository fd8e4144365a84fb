#pragma once

#include "sema/context.h"

namespace tenure::sema {

/// Checks all of an item but its body: that its types make sense, and that an impl is what its trait asks
/// for.
void check_item(Context& context, const Item& item);
void check_main(Context& context, const Function& main);
void check_attributes(Context& context, const Item& item);
void warn_of_misplaced_nll_drop(Context& context, const ast::Attribute& attribute);
/// Does so once, and sets `has_errors`.
void check_impl(Context& context, const Impl& impl);
/// Appends the structs and enums in `type` whose fields have no type unless their bounds hold. The bounds of
/// others matter only where a value is made.
void find_projecting(Context& context, Ty type, llvm::SmallVectorImpl<Ty>& out);
/// Checks that the traits written after `dyn` can be used so.
void check_dyn_uses(Context& context);

}  // namespace tenure::sema
