#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

#include "sema/context.h"

namespace tenure::sema {

class Inference;

/// Turns the syntax of types and bounds into types, in the scope of one item.
class TypeResolver {
 public:
  /// With `inference`, `_` is allowed, and arguments left out of a path are inferred.
  TypeResolver(Context& context, const Item& scope, const Module& module, Inference* inference = nullptr)
      : context_(context), scope_(scope), module_(module), inference_(inference) {}

  Ty resolve(const ast::Type& syntax);
  /// For a place where a value is stored, which needs a known size.
  Ty resolve_sized(const ast::Type& syntax);
  /// An array's length or another generic constant.
  Ty resolve_constant(const ast::Expr& syntax, Ty type);

  std::optional<Predicate> resolve_trait(const ast::Path& path, Ty self);
  /// Appends what the path says of associated types.
  void resolve_bindings(const ast::Path& path, const Predicate& trait, Predicates& out);
  void resolve_bounds(List<ast::Bound> bounds, Ty self, Predicates& out);

  /// What the first segments of a path name: a type, or else an item that is none. Neither after an error.
  struct Prefix {
    Ty type = nullptr;
    const Item* item = nullptr;
  };
  Prefix resolve_prefix(const ast::Path& path, size_t length);
  /// `inherited` and then the item's own arguments.
  Args resolve_arguments(const Item& item, const ast::Segment* segment, Args inherited, Span span);
  [[nodiscard]] const GenericParam* find_param(Symbol name) const;
  Ty type_of_const_param(const GenericParam& param);

 private:
  Prefix first_segment(const ast::Segment& segment);
  Prefix of_item(const Item& item, const ast::Segment& segment);
  Ty resolve_path(const ast::Path& path);
  Ty resolve_associated(Ty subject, ast::Name name, bool is_of_self);
  Ty resolve_qualified(const ast::Path& path);
  Ty resolve_argument(const ast::Type& syntax, const Item& item, const GenericParam& param);
  Ty resolve_named_constant(const ast::Path& path, Ty type);
  Ty resolve_signature(const ast::FnType& syntax, TypeKind kind);
  Ty resolve_dyn(const ast::DynType& syntax);
  /// The predicate, among `trait` and its supertraits, whose trait has the associated type.
  std::optional<Predicate> find_associated(const Predicate& trait, Symbol name);
  Ty fail(std::string_view code, Span span, std::string message, std::string help = {});

  Context& context_;
  const Item& scope_;
  const Module& module_;
  Inference* inference_;
  /// Inside a type that is written out in full, arguments may not be left out.
  bool is_in_type_ = false;
};

}  // namespace tenure::sema
