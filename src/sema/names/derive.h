#pragma once

#include "sema/items.h"

namespace tenure::sema {

struct Context;

/// Declares the impls that a type's `#[derive]` asks for: all of them, or only that of the trait named.
void derive_traits(Context& context, const Adt& adt, Symbol only = {});

/// Declares `trait` for tuples of one length, if it is one that can be derived.
void derive_for_tuples(Context& context, const Trait& trait, size_t length);

/// The path in `std` of the trait that `#[derive]` knows by this name; empty if there is none.
std::string_view derivable_trait(Symbol name);

}  // namespace tenure::sema
