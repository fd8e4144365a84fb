#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include "sema/items.h"

namespace tenure::sema {

struct Context;

using Predicates = llvm::SmallVector<Predicate, 4>;

/// Works out what items declare: their generics, bounds, signatures and fields. Each answer is computed once.
class Collector {
 public:
  explicit Collector(Context& context) : context_(context) {}

  /// Without `predicates`, so that it can be asked while those are being resolved.
  const Generics& params(const Item& item);
  /// `predicates` has the item's own bounds after those of its impl or trait.
  const Generics& generics(const Item& item);

  const Signature& signature(const Function& function);
  Args field_types(const Variant& variant);
  Ty type_of(const Value& value);
  /// Null for a trait's associated type that has no default.
  Ty type_of(const Alias& alias);
  /// What `Self` means in an Adt, a trait or an impl.
  Ty self_type(const Item& item);
  /// The bounds that a trait puts on its associated type.
  List<Predicate> bounds_of(const Alias& alias);
  int64_t discriminant(const Variant& variant);

  /// Null without a clause, and after an error.
  const Contract* contract(const ast::FromClause* clause, List<std::pair<ast::Name, Ty>> params);
  /// Gives equal contracts one address, so that one can be part of a type.
  const Contract* intern(const Contract* contract);

  /// The trait's own bounds on `Self`.
  List<Predicate> supertraits(const Trait& trait);
  /// Appends `predicate` and all that follows from it through supertraits.
  void elaborate(const Predicate& predicate, Predicates& out);
  Predicate substitute(const Predicate& predicate, Args args);

  /// The parameter or Opaque type that an `impl Trait` stands for; null where none may stand.
  [[nodiscard]] Ty impl_trait_type(const ast::Type& syntax) const {
    return impl_trait_types_.lookup(&syntax);
  }
  /// A nameless constant for an expression in a type.
  const Value& anonymous_constant(const ast::Expr& value, Ty type, const Item& scope, const Module& module);
  /// The index of the field through which a struct dereferences, if it has one.
  static std::optional<uint32_t> derefs_field(Ty type);
  /// What a view or a Builtin dereferences to; null for any other type.
  Ty content_of(Ty type);

 private:
  Ty type_lent_by_trait(const Function& function, size_t index);
  void collect_predicates(const Item& item, Generics& generics);
  Ty report_cycle(const Item& item);
  bool is_copy_as_declared(Ty type, const Item& scope);

  Context& context_;
  llvm::DenseMap<const ast::Type*, Ty> impl_trait_types_;
  /// The aliases and constants whose types have been asked for.
  llvm::DenseSet<const Item*> resolving_;
  llvm::SmallVector<const Contract*, 0> type_contracts_;
  llvm::DenseMap<const Item*, List<Predicate>> bounds_;
  llvm::DenseMap<const Item*, List<int64_t>> discriminants_;
};

/// Appends each `impl Trait` in `type`, outer ones first.
void find_impl_traits(const ast::Type* type, llvm::SmallVectorImpl<const ast::ImplType*>& out);

}  // namespace tenure::sema
