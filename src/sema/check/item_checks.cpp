#include "sema/check/item_checks.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/check/obligations.h"
#include "sema/traits/queries.h"

namespace tenure::sema {
namespace {

/// Reports each bound in `type` that does not hold, such as `T::Item` of a `T` that is no iterator.
void check_type(Context& context, const Item& scope, Ty type, Span span) {
  llvm::SmallVector<Ty, 2> projecting;
  find_projecting(context, type, projecting);
  if (!type->has(Type::HasProjection) && projecting.empty()) return;
  Inference inference(context, env_of(context, scope));
  Solver solver(context, inference, env_of(context, scope), false);
  Obligations obligations(context, inference, solver);
  Predicates nested;
  solver.normalize(type, span, nested);
  for (Ty adt : projecting) solver.add_bounds(adt->item<Adt>(), adt->args, span, nested);
  obligations.add(nested);
  obligations.settle();
}

void check_sized(Context& context, Ty type, Span span, std::string_view what) {
  if (is_sized(type)) return;
  context.diagnostics
      .error("unsized", span,
             concat("the size of `", to_string(type), "` is not known, so it cannot be ", what))
      .help(concat(
          "use a view, `&", to_string(type), "`, or an owner such as `",
          type == context.types.primitive(TypeKind::Str) ? "String" : concat("Box<", to_string(type), ">"),
          "`"));
}

/// Whether a value of `type` holds one of a type that `is_sought`, with no pointer in between.
bool holds_inline(Context& context, Ty type, llvm::function_ref<bool(Ty)> is_sought,
                  llvm::function_ref<Ty(Ty)> work_out, llvm::SmallDenseSet<Ty, 16>& seen) {
  constexpr size_t kDeepestType = 64;
  type = work_out(type);
  const Builtin builtin = builtin_of(type);
  if ((builtin != Builtin::None && builtin != Builtin::Inline) || type->depth > kDeepestType) return false;
  if (is_sought(type)) return true;
  return type->kind > TypeKind::Error && seen.insert(type).second &&
         llvm::any_of(parts_of(context, type),
                      [&](Ty part) { return holds_inline(context, part, is_sought, work_out, seen); });
}

/// Otherwise the library's are derived only when they are needed, and would go unchecked.
void derive_all(Context& context, const Adt& adt) {
  for (const ast::Attribute& attribute : adt.syntax->attributes) {
    if (attribute.name.symbol != "derive") continue;
    for (const ast::Attribute::Argument& trait : attribute.arguments)
      context.impls.derive(adt, trait.key.symbol);
  }
}

void check_adt(Context& context, const Adt& adt) {
  if (adt.is_library) derive_all(context, adt);
  llvm::SmallDenseSet<Ty, 16> seen;
  llvm::SmallDenseMap<std::pair<int64_t, unsigned>, const Variant*, 8> by_value;
  const Env* env = env_of(context, adt);
  auto is_itself = [&](Ty type) { return type->is(TypeKind::Adt) && type->owner == &adt; };
  auto in_instance = [&](Ty type) { return instantiate(context, type, {}, env); };
  for (const Variant* variant : adt.variants) {
    const Args types = context.collector.field_types(*variant);
    for (size_t i = 0; i < types.size(); ++i) {
      const Span span = variant->decl->fields[i].type->span;
      check_type(context, adt, types[i], span);
      check_sized(context, types[i], span, "a field");
      if (!holds_inline(context, types[i], is_itself, in_instance, seen)) continue;
      context.diagnostics
          .error("infinite-type", span,
                 concat("a `", adt.name, "` holds another in this field, so it would have no end"))
          .help(concat("put it in a `Box`, as in `Box<", adt.name, ">`"));
      // The cycle is cut, so that no later stage goes round it.
      const_cast<Ty&>(types[i]) = context.types.error();
    }
    auto [first, is_new] = by_value.try_emplace({context.collector.discriminant(*variant), 0}, variant);
    if (!is_new) {
      context.diagnostics.error(
          "bad-item", variant->span,
          concat("`", variant->name, "` has the same value as `", first->second->name, "`"));
    }
  }
}

/// A closure's captures are no part of its type's spelling, so a result may hold itself through them unseen.
void check_hidden_types(Context& context, const Function& function) {
  const Body* body = context.body(function);
  for (size_t i = 0; body != nullptr && i < body->hidden_types.size(); ++i) {
    auto is_itself = [&](Ty type) {
      return type->is(TypeKind::Opaque) && type->owner == &function && type->value == i;
    };
    llvm::SmallDenseSet<Ty, 16> seen;
    if (!holds_inline(context, body->hidden_types[i], is_itself, [](Ty part) { return part; }, seen))
      continue;
    report_endless_result(context, function);
    context.refuse_body(function);
    return;
  }
}

void check_function(Context& context, const Function& function) {
  const Signature& signature = context.collector.signature(function);
  const ast::FunctionItem& decl = function.decl();
  for (size_t i = 0; i < signature.params.size(); ++i)
    check_type(context, function, signature.params[i].type, decl.params[i].span);
  if (decl.result != nullptr) {
    check_type(context, function, signature.result, decl.result->span);
    check_sized(context, signature.result, decl.result->span, "a result");
  }
  if (!signature.opaque_bounds.empty() && function.source == Function::Source::Written)
    check_hidden_types(context, function);
  const bool is_in_trait = function.parent != nullptr && function.parent->is<Trait>();
  if (function.source == Function::Source::Required && !is_in_trait) {
    context.diagnostics.error("bad-item", function.span, concat("`", function.name, "` has no body"));
  }
}

void check_value(Context& context, const Value& value) {
  Ty type = context.collector.type_of(value);
  const auto& syntax = value.syntax->as<ast::ValueItem>();
  check_sized(context, type, syntax.type->span, "a constant");
  if (syntax.value == nullptr && (value.parent == nullptr || !value.parent->is<Trait>())) {
    context.diagnostics.error("bad-item", value.span, concat("`", value.name, "` has no value"));
  }
  if (!value.is_static) return;
  Inference inference(context, nullptr);
  Solver solver(context, inference, nullptr, false);
  Obligations obligations(context, inference, solver);
  for (const Known trait : {Known::Sync, Known::Send}) {
    obligations.add(
        {.trait = &context.trait(trait), .args = context.types.tuple(type)->args, .span = syntax.type->span});
  }
  obligations.settle();
}

/// A `dyn` names its own associated types, and generic code would take them to be those of an impl for all
/// types.
void refuse_rival_types(Context& context, const Trait& trait, Span span) {
  if (trait.is_library ||
      llvm::none_of(trait.members, [](const Item* member) { return member->is<Alias>(); }))
    return;
  for (const Impl* impl : context.impls.blanket(trait)) {
    if (!impl->args[0]->is(TypeKind::Param) || is_sized(impl->args[0])) continue;
    context.diagnostics.error("not-dyn", span, concat("`", trait.name, "` cannot be used with `dyn`"))
        .label(impl->span, "this impl gives the `dyn` other associated types")
        .help("remove `?Sized` from the impl");
  }
}

}  // namespace

void find_projecting(Context& context, Ty type, llvm::SmallVectorImpl<Ty>& out) {
  // A type may be exponentially larger than the set of its parts.
  llvm::SmallDenseSet<Ty, 16> seen;
  for (llvm::SmallVector<Ty, 16> waiting{type}; !waiting.empty();) {
    type = waiting.pop_back_val();
    if (type->args.empty() || !seen.insert(type).second) continue;
    llvm::append_range(waiting, type->args);
    if (!type->is(TypeKind::Adt) || context.collector.generics(type->item<Adt>()).predicates.empty())
      continue;
    if (llvm::any_of(parts_of(context, type), [](Ty part) { return part->has(Type::HasProjection); }))
      out.push_back(type);
  }
}

void check_item(Context& context, const Item& item) {
  if (!item.is_library) check_attributes(context, item);
  context.collector.generics(item);
  switch (item.kind) {
    case ItemKind::Function: return check_function(context, item.as<Function>());
    case ItemKind::Adt: return check_adt(context, item.as<Adt>());
    case ItemKind::Impl: return check_impl(context, item.as<Impl>());
    case ItemKind::Value: return check_value(context, item.as<Value>());
    case ItemKind::Alias:
      context.collector.type_of(item.as<Alias>());
      if (item.parent != nullptr && item.parent->is<Trait>())
        std::ignore = context.collector.bounds_of(item.as<Alias>());
      return;
    case ItemKind::Trait:
    case ItemKind::Module:
    case ItemKind::Variant: return;
  }
}

void check_main(Context& context, const Function& main) {
  const ast::FunctionItem& decl = main.decl();
  if (!decl.params.empty() || !decl.generics.params.empty() || decl.is_unsafe || decl.has_c_abi) {
    context.diagnostics.error("bad-item", main.span, "`main` must be a plain function without parameters")
        .help("write `fn main()`; `std::env::args()` gives the command line");
  } else if (decl.result != nullptr) {
    Ty result = instantiate(context, context.collector.signature(main).result, {}, nullptr);
    if (implements(context, result, context.library_item("rt::Termination").as<Trait>(), nullptr)) return;
    context.diagnostics
        .error("bad-item", decl.result->span, concat("`main` cannot return `", to_string(result), "`"))
        .help(
            "it returns nothing, a `std::process::ExitCode`, or a `Result<(), E>` whose `E` can be printed");
  }
}

void check_dyn_uses(Context& context) {
  llvm::SmallDenseSet<const Trait*, 8> checked;
  for (const auto& [trait, span] : std::exchange(context.memo.dyn_uses, {})) {
    if (!checked.insert(trait).second || is_fn_trait(context, *trait)) continue;
    Predicates implied;
    context.collector.elaborate({trait, context.collector.params(*trait).identity}, implied);
    for (const Predicate& each : implied) {
      if (each.args[0] != implied[0].args[0]) continue;
      refuse_rival_types(context, *each.trait, span);
      auto is_obstacle = [&](const Item* member) {
        const bool is_for_sized =
            llvm::any_of(context.collector.generics(*member).predicates, [&](const Predicate& bound) {
              return bound.trait == &context.known(Known::Sized) &&
                     bound.span.begin > member->syntax->span.begin;
            });
        const bool has_default =
            member->is<Function>() && member->as<Function>().source == Function::Source::Written;
        return !member->is<Alias>() && !is_for_sized && !(has_default && member->is_library) &&
               !is_dispatchable(context, *member);
      };
      const auto* obstacle = llvm::find_if(each.trait->members, is_obstacle);
      if (obstacle == each.trait->members.end()) continue;
      context.diagnostics.error("not-dyn", span, concat("`", trait->name, "` cannot be used with `dyn`"))
          .label((*obstacle)->is_library ? Span() : (*obstacle)->span, "because of this")
          .help(concat(
              "`", (*obstacle)->name,
              "` needs to know the type behind it; take `self`, not in an `Rc` or `Arc`, and mention `Self` "
              "nowhere else, or add `where Self: Sized`"));
      break;
    }
  }
}

}  // namespace tenure::sema
