#include "lower/types.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "base/text.h"

namespace tenure::lower {
namespace {

using Kind = sema::TypeKind;

/// Generic code is checked with any one length.
uint64_t length_of(Ty length) { return length->is(Kind::Const) ? length->value : 1; }

/// Whether it has a `#[derefs]` field or a raw pointer.
bool leads_elsewhere(const sema::Adt& adt) {
  return !adt.is_enum && llvm::any_of(adt.variants[0]->decl->fields, [](const ast::FieldDecl& field) {
    return field.type->is<ast::RawType>() ||
           llvm::any_of(field.attributes,
                        [](const ast::Attribute& attribute) { return attribute.name.symbol == "derefs"; });
  });
}

void apply_repr(const sema::Adt& adt, core::Type& type) {
  const ast::Attribute* repr = adt.attribute("repr");
  if (repr == nullptr) return;
  for (const ast::Attribute::Argument& argument : repr->arguments) {
    const llvm::StringRef word = argument.key.symbol.text();
    if (word == "C" || (word == "transparent" && !adt.is_enum)) {
      type.is_repr_c = true;
    } else if (adt.is_enum && (word.starts_with("u") || word.starts_with("i"))) {
      type.is_signed = word.starts_with("i");
      if (word.drop_front().getAsInteger(10, type.bits)) type.bits = 64;
    }
  }
}

}  // namespace

Ty TypeMap::instantiate(Ty type, sema::Args args, const Env* env) {
  return type->has(sema::Type::HasParam | sema::Type::kToReveal) ? sema_.instantiate(type, args, env) : type;
}

TypeId TypeMap::of(Ty type, const Env* env) {
  const TypeId id = find(type, env);
  while (!undefined_.empty()) {
    const TypeId next = undefined_.back();
    undefined_.pop_back();
    define(next);
  }
  return id;
}

TypeId TypeMap::double_ended(TypeId element, const Env* env) {
  const TypeId id = program_.types.add({.kind = core::TypeKind::Buffer,
                                        .layout = core::BufferLayout::DoubleEnded,
                                        .needs_drop = true,
                                        .needs_glue = program_.types[element].needs_glue,
                                        .element = element,
                                        .name = Symbol("VecDeque"),
                                        .arguments = {element}});
  facts_.resize(program_.types.size());
  facts_[id].origin.env = env;
  return id;
}

TypeId TypeMap::find(Ty type, const Env* env) {
  if (type->has(sema::Type::HasParam)) {
    if (auto known = generic_.find({type, env}); known != generic_.end()) return known->second;
    const TypeId id = create(type, env);
    return generic_[{type, env}] = id;
  }
  if (type->id < concrete_.size() && concrete_[type->id] != TypeId::None) return concrete_[type->id];
  const TypeId id = create(type, nullptr);
  if (type->id >= concrete_.size()) concrete_.resize(type->id + 1, TypeId::None);
  return concrete_[type->id] = id;
}

TypeId TypeMap::create(Ty type, const Env* env) {
  using core::TypeKind;
  if (type->is_integer()) return program_.scalar_type(TypeKind::Int, type->bits(), type->is_signed());
  if (type->is_float()) return program_.scalar_type(TypeKind::Float, type->bits());
  switch (type->kind) {
    case Kind::Bool: return program_.scalar_type(TypeKind::Bool);
    case Kind::Char: return program_.scalar_type(TypeKind::Char);
    case Kind::Str: return program_.slice_type(program_.scalar_type(TypeKind::Int, 8));
    case Kind::Slice: return program_.slice_type(find(type->args[0], env));
    case Kind::View:
      return program_.pointer_type(TypeKind::View, find(type->args[0], env), type->is_exclusive());
    case Kind::Raw: {
      const TypeId id = program_.pointer_type(TypeKind::Raw, find(type->args[0], env), type->is_exclusive());
      mark(id, kOwnsRaw);
      return id;
    }
    case Kind::Param:
      // Code over numbers is checked with one of them, so that its operators are well typed.
      if (const sema::NumberSet numbers = type->param().numbers; numbers != 0) {
        return find(sema_.types().primitive((numbers & sema::kIntegers) != 0 ? Kind::I64 : Kind::F64), env);
      }
      return declare(type, env);
    default: return declare(type, env);
  }
}

TypeId TypeMap::declare(Ty type, const Env* env) {
  const TypeId id = program_.types.add({});
  facts_.resize(program_.types.size());
  facts_[id].origin = {type, env};
  undefined_.push_back(id);
  return id;
}

void TypeMap::define(TypeId id) {
  const auto [origin, env] = facts_[id].origin;
  core::Type type;
  type.is_copy = !origin->is_unsized() && sema_.is_copy(origin, env);
  switch (origin->kind) {
    case Kind::Never:
      type.kind = core::TypeKind::Enum;
      type.name = Symbol("!");
      break;
    case Kind::Tuple:
    case Kind::Closure: define_fields(id, type); break;
    case Kind::Array:
      type.kind = core::TypeKind::Array;
      type.element = own(id, origin->args[0]);
      type.length = length_of(origin->args[1]);
      program_.slice_type(type.element);
      break;
    case Kind::Adt: define_adt(id, type); break;
    case Kind::FnPointer:
      type.kind = core::TypeKind::FnPointer;
      type.is_repr_c = (origin->value & sema::Type::kCAbiFn) != 0;
      for (size_t i = 0; i + 1 < origin->args.size(); ++i) {
        type.params.push_back({origin->mode(i), find(origin->args[i], env)});
      }
      type.element = find(origin->args.back(), env);
      break;
    default:
      type.kind = origin->is(Kind::Dyn) ? core::TypeKind::Dyn : core::TypeKind::Opaque;
      type.name = Symbol(sema::to_string(origin));
      if (!type.is_copy) mark(id, kOwnsMemory | kOwnsDestructor);
      break;
  }
  type.needs_drop = owns(id, kOwnsMemory | kOwnsDestructor);
  type.needs_glue = owns(id, kOwnsDestructor);
  program_.types[id] = std::move(type);
}

void TypeMap::define_adt(TypeId id, core::Type& type) {
  const auto [origin, env] = facts_[id].origin;
  const auto& adt = origin->item<sema::Adt>();
  type.name = adt.name;
  if (origin->depth > kMaxDepth && !adt.is_library && !std::exchange(has_overflowed_, true)) {
    diagnostics_.error("instance-limit", adt.span, concat("`", adt.name, "` needs endlessly many instances"))
        .here(concat("its type arguments nest more than ", kMaxDepth, " deep"))
        .help("where a type holds itself, give it the same type arguments")
        .shadow = kEverywhere;
  }
  if (has_overflowed_) {
    type.kind = core::TypeKind::Opaque;
    return;
  }
  for (const auto [param, argument] : llvm::zip(sema_.generics(adt).params, origin->args)) {
    if (!param->is_const) type.arguments.push_back(find(argument, env));
  }
  type.is_cell = adt.attribute("cell") != nullptr;
  if ((type.is_cell || adt.builtin == sema::Builtin::Peek) && origin->args.back()->is(Kind::Adt)) {
    const Symbol sharing = origin->args.back()->item<sema::Adt>().name;
    type.is_plain = sharing == "Plain";
    type.is_sealed = sharing == "Sealed";
  }
  if (adt.builtin != sema::Builtin::None) return define_builtin(id, type);
  type.kind = adt.is_enum ? core::TypeKind::Enum : core::TypeKind::Struct;
  type.has_any_bytes = adt.attribute("any_bytes") != nullptr;
  apply_repr(adt, type);
  type.has_destructor = sema_.destructor(origin).has_value();
  if (type.has_destructor) mark(id, kOwnsDestructor);
  type.is_guard = type.has_destructor && adt.is_library && leads_elsewhere(adt);
  if (adt.attribute("lexical_drop") != nullptr) mark(id, kOwnsLexical);
  for (const sema::Variant* variant : adt.variants) {
    core::Variant made{.name = variant->name, .discriminant = adt.is_enum ? sema_.discriminant(*variant) : 0};
    for (auto [i, field] : llvm::enumerate(sema_.fields(origin, variant->index, env))) {
      const ast::FieldDecl& declared = variant->decl->fields[i];
      // People reach a guard's box by `*`, and never see its name.
      const bool derefs =
          adt.is_library && llvm::any_of(declared.attributes, [](const ast::Attribute& attribute) {
            return attribute.name.symbol == "derefs";
          });
      made.fields.push_back({derefs ? Symbol("*") : declared.name.symbol, own(id, field)});
    }
    type.variants.push_back(std::move(made));
  }
}

void TypeMap::define_builtin(TypeId id, core::Type& type) {
  const Ty origin = facts_[id].origin.type;
  const Ty byte = sema_.types().primitive(Kind::U8);
  const sema::Builtin builtin = origin->item<sema::Adt>().builtin;
  Ty content = builtin == sema::Builtin::Text ? byte : origin->args[0];
  type.kind = core::TypeKind::Buffer;
  switch (builtin) {
    case sema::Builtin::Box:
      if (content->is(Kind::Str)) {
        content = byte;
      } else if (content->is(Kind::Slice)) {
        content = content->args[0];
      } else {
        type.kind = core::TypeKind::Box;
      }
      break;
    case sema::Builtin::None:
    case sema::Builtin::Str:
    case sema::Builtin::Buffer: break;
    case sema::Builtin::Text: type.layout = core::BufferLayout::SmallText; break;
    case sema::Builtin::Deque: type.layout = core::BufferLayout::DoubleEnded; break;
    case sema::Builtin::Inline:
      type.layout = core::BufferLayout::Inline;
      type.length = length_of(origin->args[1]);
      break;
    case sema::Builtin::Rc: return define_share(id, type, core::BoxKind::Rc);
    case sema::Builtin::Arc: return define_share(id, type, core::BoxKind::Arc);
    case sema::Builtin::WeakRc: return define_share(id, type, core::BoxKind::WeakRc);
    case sema::Builtin::WeakArc: return define_share(id, type, core::BoxKind::WeakArc);
    case sema::Builtin::Peek: return define_share(id, type, core::BoxKind::Peek);
    case sema::Builtin::Thread: return define_share(id, type, core::BoxKind::Thread);
  }
  mark(id, kOwnsMemory);
  type.element = own(id, content);
  if (type.kind == core::TypeKind::Buffer) program_.slice_type(type.element);
}

void TypeMap::define_share(TypeId id, core::Type& type, core::BoxKind kind) {
  const auto [origin, env] = facts_[id].origin;
  const Ty content = origin->args[0];
  type.kind = core::TypeKind::Box;
  type.box_kind = kind;
  type.element = find(content, env);
  mark(id, kOwnsMemory);
  if (!type.is_weak() && !content->is(Kind::Str))
    own(id, content->is(Kind::Slice) ? content->args[0] : content);
}

void TypeMap::define_fields(TypeId id, core::Type& type) {
  const auto [origin, env] = facts_[id].origin;
  type.is_closure = origin->is(Kind::Closure);
  core::Variant variant;
  for (auto [i, field] : llvm::enumerate(sema_.fields(origin, 0, env))) {
    variant.fields.push_back(
        {type.is_closure ? origin->closure().captures[i].name : Symbol(), own(id, field)});
  }
  type.variants.push_back(std::move(variant));
}

/// The part may not be defined yet, so what it turns out to own reaches its owners later.
TypeId TypeMap::own(TypeId owner, Ty part) {
  const TypeId id = find(part, facts_[owner].origin.env);
  if (program_.types[id].is_scalar() || program_.types[id].kind == core::TypeKind::View) return id;
  facts_.resize(program_.types.size());
  facts_[id].owners.push_back(owner);
  mark(owner, facts_[id].owns);
  return id;
}

void TypeMap::mark(TypeId id, uint8_t what) {
  facts_.resize(program_.types.size());
  llvm::SmallVector<TypeId, 8> pending{id};
  while (!pending.empty()) {
    const TypeId next = pending.pop_back_val();
    Facts& facts = facts_[next];
    if ((facts.owns & what) == what) continue;
    facts.owns |= what;
    program_.types[next].needs_drop = owns(next, kOwnsMemory | kOwnsDestructor);
    program_.types[next].needs_glue = owns(next, kOwnsDestructor);
    pending.append(facts.owners);
  }
}

}  // namespace tenure::lower
