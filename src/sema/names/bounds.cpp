// The syntax of bounds and of `dyn` types.

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/names/type_resolver.h"
#include "sema/traits/queries.h"

namespace tenure::sema {

std::optional<Predicate> TypeResolver::resolve_trait(const ast::Path& path, Ty self) {
  const Prefix prefix = resolve_prefix(path, path.segments.size());
  const ast::Segment& last = path.segments.back();
  const auto* trait = prefix.item == nullptr ? nullptr : prefix.item->try_as<Trait>();
  if (trait == nullptr) {
    if (prefix.item != nullptr || (prefix.type != nullptr && !prefix.type->has(Type::HasError))) {
      const bool is_error_type = last.name.symbol == "Error";
      fail("bad-type", path.span, concat("`", last.name.symbol, "` is not a trait"),
           is_error_type ? "`Error` is a type that holds any `Display + Send` value: use it alone, and "
                           "implement only `Display`"
                         : "");
    }
    return std::nullopt;
  }
  if (is_fn_trait(context_, *trait) != (last.signature != nullptr) &&
      !(scope_.is_library && !last.arguments.empty())) {
    fail("bad-type", path.span,
         last.signature == nullptr
             ? concat("`", trait->name, "` needs a signature, as in `", trait->name, "(i64) -> bool`")
             : concat("`", trait->name, "` takes no signature"));
    return std::nullopt;
  }
  const Args args =
      last.signature != nullptr
          ? context_.types.tuple({self, resolve_signature(*last.signature, TypeKind::Params)})->args
          : resolve_arguments(*trait, &last, self, path.span);
  return Predicate{.trait = trait, .args = args, .span = path.span};
}

void TypeResolver::resolve_bindings(const ast::Path& path, const Predicate& trait, Predicates& out) {
  const ast::Segment& last = path.segments.back();
  if (last.signature != nullptr) {
    const ast::Type* result = last.signature->result;
    out.push_back({&context_.trait(Known::FnOnce), trait.args, &context_.known(Known::FnOutput),
                   result == nullptr ? context_.types.unit() : resolve_sized(*result), path.span});
  }
  for (const ast::AssociatedBinding& binding : last.bindings) {
    std::optional<Predicate> owner = find_associated(trait, binding.name.symbol);
    if (owner) context_.mentions.note(binding.name.span, owner->associated);
    if (!owner) {
      fail("unknown-name", binding.name.span,
           concat("`", trait.trait->name, "` has no associated type `", binding.name.symbol, "`"));
    } else if (binding.is_bound) {
      Ty subject = context_.types.of_item(TypeKind::Projection, *owner->associated, owner->args);
      resolve_bounds(binding.type->as<ast::ImplType>().bounds, subject, out);
    } else {
      out.push_back({owner->trait, owner->args, owner->associated, resolve(*binding.type), path.span});
    }
  }
}

void TypeResolver::resolve_bounds(List<ast::Bound> bounds, Ty self, Predicates& out) {
  for (const ast::Bound& bound : bounds) {
    if (bound.is_optional) continue;
    if (const std::optional<Predicate> predicate = resolve_trait(bound.trait, self)) {
      out.push_back(*predicate);
      resolve_bindings(bound.trait, *predicate, out);
    }
  }
}

Ty TypeResolver::resolve_dyn(const ast::DynType& syntax) {
  TypeTable& types = context_.types;
  // The parser has said what is missing.
  if (syntax.bounds.empty()) return types.error();
  auto by_name = [](Ty a, Ty b) { return a->item<Item>().name.text() < b->item<Item>().name.text(); };
  llvm::SmallVector<Ty, 2> bounds;
  for (const ast::Bound& bound : syntax.bounds) {
    // `Self` is not known yet, and the stand-in is left out of the type.
    const std::optional<Predicate> trait = resolve_trait(bound.trait, types.never());
    if (!trait) return types.error();
    Predicates said{*trait};
    resolve_bindings(bound.trait, *trait, said);
    Predicates implied;
    for (const Predicate& predicate : said) context_.collector.elaborate(predicate, implied);

    llvm::SmallVector<Ty, 4> args(trait->args.drop_front());
    for (const Predicate& predicate : llvm::drop_begin(said)) {
      if (predicate.associated != nullptr)
        args.push_back(types.of_item(TypeKind::Binding, *predicate.associated, predicate.value));
    }
    std::sort(args.begin() + static_cast<ptrdiff_t>(trait->args.size()) - 1, args.end(), by_name);
    for (const Predicate& predicate : implied) {
      if (predicate.associated != nullptr || predicate.args[0] != trait->args[0]) continue;
      for (const Item* member : predicate.trait->members) {
        if (member->is<Alias>() &&
            llvm::none_of(implied, [&](const Predicate& each) { return each.associated == member; })) {
          return fail("bad-type", bound.trait.span,
                      concat("a `dyn ", trait->trait->name, "` must say what `", member->name, "` is"),
                      concat("write `", trait->trait->name, "<", member->name, " = …>`"));
        }
      }
    }
    bounds.push_back(types.of_item(TypeKind::Bound, *trait->trait, args));
    if (!scope_.is_library) context_.memo.dyn_uses.push_back({trait->trait, bound.trait.span});
  }
  // The order written does not matter, and the first trait with members names the type's inherent impls.
  llvm::sort(bounds, [&](Ty a, Ty b) {
    const bool a_is_marker = is_auto_trait(context_, a->item<Trait>());
    return a_is_marker != is_auto_trait(context_, b->item<Trait>()) ? !a_is_marker : by_name(a, b);
  });
  return types.get(TypeKind::Dyn, bounds);
}

}  // namespace tenure::sema
