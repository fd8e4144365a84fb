#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>

#include <vector>

#include "sema/items.h"

namespace tenure::sema {

struct Context;

/// Finds impls by their trait and the outermost part of their Self type.
class ImplIndex {
 public:
  explicit ImplIndex(Context& context) : context_(context) {}

  /// Its header is resolved when an impl is next looked for.
  void add(Impl& impl) { waiting_.push_back(&impl); }
  Ty self_type(const Impl& impl);

  /// The impls whose Self may be `self`, of which `numbers` says which numbers it may be. With a null trait,
  /// the inherent ones.
  llvm::SmallVector<const Impl*, 8> candidates(const Trait* trait, Ty self, NumberSet numbers);
  llvm::SmallVector<const Item*, 2> inherent_members(Ty self, NumberSet numbers, Symbol name);
  /// The impls for every type, as `impl<T: Bound> Trait for T`.
  llvm::SmallVector<const Impl*, 8> blanket(const Trait& trait);

 private:
  using Head = const void*;

  void resolve_waiting();
  void resolve_header(Impl& impl);
  void append(const Trait* trait, Head head, llvm::SmallVectorImpl<const Impl*>& out) const;
  [[nodiscard]] Head head_of(Ty type) const;

  Context& context_;
  std::vector<Impl*> waiting_;
  size_t resolved_ = 0;
  llvm::DenseSet<const Impl*> started_;
  llvm::DenseMap<std::pair<const Trait*, Head>, llvm::SmallVector<const Impl*, 1>> impls_;
  llvm::DenseSet<std::pair<const Trait*, size_t>> tuples_derived_;
};

}  // namespace tenure::sema
