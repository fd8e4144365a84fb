#pragma once

#include "sema/context.h"

namespace tenure::sema {

/// Checks all of an item but its body: that its types make sense, and that an impl is what its trait asks
/// for.
void check_item(Context& context, const Item& item);
void check_impl(Context& context, const Impl& impl);
/// Checks that the traits written after `dyn` can be used so.
void check_dyn_uses(Context& context);

}  // namespace tenure::sema
