// Facts about types and traits that follow from their form.

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "sema/traits/queries.h"
#include "sema/traits/solver.h"

namespace tenure::sema {
namespace {

enum class Property : uint8_t { NeedsDrop, ShowsView, OwnsMoreThanMemory, IsMoreThanLibraryData };

/// What a type says by itself; nothing if its parts decide.
std::optional<bool> own_answer(Context& context, Property property, Ty type, const Env* env) {
  if (property == Property::IsMoreThanLibraryData) {
    // The kinds before View are the primitive ones, tuples, arrays and slices.
    if (!type->is(TypeKind::Adt)) return type->kind < TypeKind::View ? std::nullopt : std::optional(true);
    if (!type->item<Adt>().is_library || own_answer(context, Property::ShowsView, type, env)) return true;
  }
  if (type->kind <= TypeKind::Error || type->is(TypeKind::Raw) || type->is(TypeKind::FnPointer)) return false;
  if (type->is(TypeKind::View)) return property == Property::ShowsView;
  if (type->is(TypeKind::Param) || type->is(TypeKind::Projection) || type->is(TypeKind::Dyn) ||
      type->is(TypeKind::Opaque)) {
    return property != Property::ShowsView && !is_copy(context, type, env);
  }
  if (!type->is(TypeKind::Adt)) return std::nullopt;
  const auto& adt = type->item<Adt>();
  if (property == Property::ShowsView)
    return adt.is_library && adt.attribute("shows_view") != nullptr ? std::optional(true) : std::nullopt;
  if (property == Property::NeedsDrop && adt.builtin != Builtin::None && adt.builtin != Builtin::Inline)
    return true;
  if (adt.builtin > Builtin::Inline || find_destructor(context, type)) return true;
  return std::nullopt;
}

/// Whether the type or anything that it holds has the property.
bool has_anywhere(Context& context, Property property, Ty root, const Env* env) {
  root = instantiate(context, root, {}, env);
  if (root->kind <= TypeKind::Error) return false;
  auto key = [&](Ty type) {
    return std::pair(TraitMemo::Key{type, type->has(Type::HasParam) ? env : nullptr}, index_of(property));
  };
  auto& memo = context.memo.properties;
  if (auto known = memo.find(key(root)); known != memo.end()) return known->second;

  // A type whose fields nest its own arguments deeper and deeper has no end; its instances are refused later.
  constexpr unsigned kDeepestType = 64;
  llvm::SmallDenseSet<Ty, 16> seen{root};
  llvm::SmallVector<Ty, 16> waiting{root};
  while (!waiting.empty()) {
    Ty type = waiting.pop_back_val();
    auto known = memo.find(key(type));
    const std::optional<bool> answer =
        known != memo.end() ? known->second : own_answer(context, property, type, env);
    if (answer.value_or(false)) return memo[key(root)] = true;
    if (answer) continue;
    if (type->depth > root->depth + kDeepestType) return memo[key(root)] = true;
    for (Ty part : parts_of(context, type)) {
      part = instantiate(context, part, {}, env);
      if (seen.insert(part).second) waiting.push_back(part);
    }
  }
  for (Ty type : seen) memo[key(type)] = false;
  return false;
}

bool mentions_self(Ty type) {
  if (type->is(TypeKind::Param)) return type->value == 0;
  if (type->is(TypeKind::Opaque)) return true;
  const bool is_of_self = type->is(TypeKind::Projection) && type->args[0]->is(TypeKind::Param);
  return !is_of_self && llvm::any_of(type->args, mentions_self);
}

}  // namespace

bool implements(Context& context, Ty type, const Trait& trait, const Env* env) {
  Inference inference(context, env);
  return Solver(context, inference, env, false).evaluate({&trait, type}) == Answer::Yes;
}

bool is_copy(Context& context, Ty type, const Env* env) {
  if (type->kind <= TypeKind::Error) return !type->is(TypeKind::Str);
  if (type->is(TypeKind::View)) return !type->is_exclusive();
  if (builtin_of(type) != Builtin::None) return false;
  return type->is_unit() || implements(context, type, context.trait(Known::Copy), env);
}

bool needs_drop(Context& context, Ty type, const Env* env) {
  return has_anywhere(context, Property::NeedsDrop, type, env);
}

bool shows_view(Context& context, Ty type, const Env* env) {
  return has_anywhere(context, Property::ShowsView, type, env);
}

bool only_owns_memory(Context& context, Ty type, const Env* env) {
  return !has_anywhere(context, Property::OwnsMoreThanMemory, type, env);
}

bool is_library_data(Context& context, Ty type) {
  return !has_anywhere(context, Property::IsMoreThanLibraryData, type, nullptr);
}

std::optional<Callee> find_destructor(Context& context, Ty type) {
  if (!type->is(TypeKind::Adt)) return std::nullopt;
  for (const Impl* impl : context.impls.candidates(&context.trait(Known::Drop), type, 0)) {
    const List<const Item*> members = context.modules.members(*impl);
    Ty self = impl->args[0];
    const auto* drop =
        llvm::find_if(members, [](const Item* it) { return it->is<Function>() && it->name == "drop"; });
    if (drop == members.end() || self->owner != type->owner) continue;
    // A `Drop` impl covers its whole type, so its parameters are the type's, perhaps in another order.
    llvm::SmallVector<Ty, 4> args(context.collector.params(**drop).params.size(), context.types.error());
    for (size_t i = 0; i < self->args.size(); ++i) {
      if (self->args[i]->is(TypeKind::Param)) args[self->args[i]->value] = type->args[i];
    }
    return Callee{*drop, context.types.tuple(args)->args};
  }
  return std::nullopt;
}

bool is_fn_trait(Context& context, const Trait& trait) {
  return trait.is_library && trait.name.text().starts_with("Fn") &&
         trait.module == context.known(Known::Fn).module;
}

bool is_auto_trait(Context& context, const Trait& trait) {
  return trait.is_library && trait.members.empty() &&
         (&trait == &context.known(Known::Send) || &trait == &context.known(Known::Sync) ||
          &trait == &context.known(Known::Plain));
}

bool is_dispatchable(Context& context, const Item& member) {
  const auto* function = member.try_as<Function>();
  if (function == nullptr || !function->decl().has_self) return false;
  const Signature& signature = context.collector.signature(*function);
  const List<Predicate> bounds = context.collector.generics(member).predicates;
  auto bounds_self = [](const Predicate& bound) { return llvm::any_of(bound.args, mentions_self); };
  return signature.params[0].type->is(TypeKind::Param) && !mentions_self(signature.result) &&
         llvm::none_of(signature.params.drop_front(),
                       [](const Param& param) { return mentions_self(param.type); }) &&
         llvm::none_of(bounds.drop_front(context.collector.generics(*member.parent).predicates.size()),
                       bounds_self);
}

llvm::SmallVector<Ty, 4> parts_of(Context& context, Ty type) {
  llvm::SmallVector<Ty, 4> parts;
  auto add = [&](Ty part) { parts.push_back(context.types.substitute(part, type->args)); };
  switch (type->kind) {
    case TypeKind::Tuple: llvm::append_range(parts, type->args); break;
    case TypeKind::Array:
    case TypeKind::Slice: parts.push_back(type->args[0]); break;
    case TypeKind::Closure:
      for (const Closure::Capture& capture : type->closure().captures) add(capture.value->type);
      break;
    case TypeKind::Opaque:
      if (type->item<Function>().source != Function::Source::Written) break;
      if (const Body* body = context.body(type->item<Function>())) add(body->hidden_types[type->value]);
      break;
    case TypeKind::Adt:
      if (builtin_of(type) != Builtin::None && !type->args.empty()) parts.push_back(type->args[0]);
      for (const Variant* variant : type->item<Adt>().variants)
        llvm::for_each(context.collector.field_types(*variant), add);
      break;
    default: break;
  }
  return parts;
}

Predicates bounds_of_dyn(Context& context, Ty dyn_type, Ty subject, bool with_supertraits) {
  Predicates bounds;
  for (Ty bound : dyn_type->args) {
    llvm::SmallVector<Ty, 4> args{subject};
    llvm::append_range(args, bound->args.take_until([](Ty part) { return part->is(TypeKind::Binding); }));
    Predicates implied;
    context.collector.elaborate({&bound->item<Trait>(), context.types.tuple(args)->args}, implied);
    bounds.append(implied.begin(), with_supertraits ? implied.end() : implied.begin() + 1);
    for (Ty binding : bound->args.drop_front(args.size() - 1)) {
      const auto& associated = binding->item<Item>();
      const auto* owner =
          llvm::find_if(implied, [&](const Predicate& each) { return each.trait == associated.parent; });
      bounds.push_back({owner->trait, owner->args, &associated, binding->args[0]});
    }
  }
  return bounds;
}

std::optional<FieldInfo> find_field(Context& context, Ty type, Symbol name) {
  if (type->is(TypeKind::Tuple)) {
    uint32_t index = 0;
    if (llvm::StringRef(name.text()).getAsInteger(10, index) || index >= type->args.size())
      return std::nullopt;
    return FieldInfo{index, type->args[index], nullptr};
  }
  if (!type->is(TypeKind::Adt) || type->item<Adt>().is_enum) return std::nullopt;
  const Variant& variant = *type->item<Adt>().variants[0];
  const List<ast::FieldDecl> fields = variant.decl->fields;
  const auto* field =
      llvm::find_if(fields, [&](const ast::FieldDecl& each) { return each.name.symbol == name; });
  if (field == fields.end()) return std::nullopt;
  const auto index = static_cast<uint32_t>(field - fields.begin());
  return FieldInfo{index, context.types.substitute(context.collector.field_types(variant)[index], type->args),
                   field};
}

}  // namespace tenure::sema
