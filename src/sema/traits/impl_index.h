#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/TinyPtrVector.h>

#include <vector>

#include "sema/items.h"

namespace tenure::sema {

struct Context;

/// Finds impls by their trait and the outermost part of their Self type.
///
/// A program needs few of the library's impls. So they lie on shelves, under the names that their headers
/// spell, until such a trait and type are asked for, and only then are the library's `#[derive]`s carried
/// out.
class ImplIndex {
 public:
  using Impls = llvm::SmallVector<const Impl*, 8>;

  explicit ImplIndex(Context& context) : context_(context) {}

  /// Its header is resolved when it is next looked for.
  void add(Impl& impl);
  Ty self_type(const Impl& impl);

  /// The impls whose Self may be `self`, of which `numbers` says which numbers it may be. With a null trait,
  /// the inherent ones.
  Impls candidates(const Trait* trait, Ty self, NumberSet numbers);
  llvm::SmallVector<const Item*, 2> inherent_members(Ty self, NumberSet numbers, Symbol name);
  /// The impls for every type, as `impl<T: Bound> Trait for T`.
  Impls blanket(const Trait& trait);
  /// Declares the impl of the trait of that name, if the library's type derives it.
  void derive(const Adt& adt, Symbol trait);

 private:
  /// The names of a trait and of a struct, an enum or a primitive type. Either may be empty.
  using Shelf = std::pair<Symbol, Symbol>;
  struct Bucket {
    llvm::SmallVector<const Impl*, 1> impls;
    /// What `generation_` was when its shelf was last emptied.
    uint32_t generation = 0;
  };

  void catch_up();
  void resolve_header(Impl& impl);
  void empty_shelf(const Trait* trait, Ty self);
  /// A null `self` stands for a type parameter.
  void append(const Trait* trait, Ty self, Impls& out);
  [[nodiscard]] Shelf shelf_for(const Trait* trait, Ty self) const;

  Context& context_;
  /// The user's.
  std::vector<Impl*> waiting_;
  size_t resolved_ = 0;
  llvm::DenseMap<Shelf, llvm::TinyPtrVector<Impl*>> shelves_;
  bool has_news_ = false;
  uint32_t generation_ = 1;
  llvm::DenseSet<const Impl*> started_;
  llvm::DenseMap<std::pair<const Trait*, const void*>, Bucket> buckets_;
  llvm::DenseSet<std::pair<const Trait*, size_t>> tuples_derived_;
  llvm::DenseSet<std::pair<const Adt*, Symbol>> derived_;
};

}  // namespace tenure::sema
