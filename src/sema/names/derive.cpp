// A derived impl is written as source text, so it is checked and lowered like any other.

#include "sema/names/derive.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "base/text.h"
#include "sema/context.h"

namespace tenure::sema {
namespace {

struct FieldText {
  std::string name;
  std::string type;
  /// How the body reaches it in `self` and in `other`.
  std::string mine;
  std::string theirs;
  /// The name without an `r#`.
  Symbol label;
};

struct VariantText {
  std::string name;
  /// `Self::Name`, `Self`, or empty for a tuple.
  std::string path;
  bool has_names = false;
  bool is_unit = false;
  bool is_default = false;
  std::vector<FieldText> fields;
};

struct TypeText {
  bool is_enum = false;
  std::vector<VariantText> variants;
};

using FieldWriter = llvm::function_ref<std::string(const FieldText&)>;
using VariantWriter = llvm::function_ref<std::string(const VariantText&)>;

std::string each_field(const VariantText& variant, FieldWriter write) {
  std::string text;
  for (const FieldText& field : variant.fields) text += write(field);
  return text;
}

/// A pattern or a value of the variant.
std::string construct(const VariantText& variant, FieldWriter part) {
  if (variant.is_unit) return variant.path;
  const std::string parts = each_field(variant, [&](const FieldText& field) {
    return concat(variant.has_names ? field.name + ": " : "", part(field), ", ");
  });
  return variant.has_names ? concat(variant.path, " { ", parts, "}") : concat(variant.path, "(", parts, ")");
}

std::string on_self(const TypeText& type, VariantWriter arm) {
  if (!type.is_enum) return arm(type.variants[0]);
  std::string text = "match self { ";
  for (const VariantText& variant : type.variants) {
    text += concat(construct(variant, [](const FieldText& field) { return field.mine; }), " => { ",
                   arm(variant), " } ");
  }
  return text + "}";
}

/// `arm` compares the fields of one variant; `by_variant` serves all other pairs.
std::string on_both(const TypeText& type, VariantWriter arm, std::string_view by_variant) {
  if (!type.is_enum) return arm(type.variants[0]);
  std::string arms;
  for (const VariantText& variant : type.variants) {
    if (variant.fields.empty()) continue;
    arms += concat(construct(variant, [](const FieldText& field) { return field.mine; }), " => if let ",
                   construct(variant, [](const FieldText& field) { return field.theirs; }),
                   " = other { return { ", arm(variant), " }; }, ");
  }
  return concat(arms.empty() ? "" : concat("match self { ", arms, "_ => {} } "), by_variant);
}

std::string write_clone(const TypeText& type) {
  auto clone = [](const FieldText& field) {
    return concat("<", field.type, " as std::clone::Clone>::clone(", field.mine, ")");
  };
  return concat("fn clone(self) -> Self { ",
                on_self(type, [&](const VariantText& variant) { return construct(variant, clone); }), " }");
}

std::string write_default(const TypeText& type) {
  auto chosen = llvm::find_if(
      type.variants, [&](const VariantText& variant) { return !type.is_enum || variant.is_default; });
  if (chosen == type.variants.end()) return "";
  auto fresh = [](const FieldText& field) {
    return concat("<", field.type, " as std::default::Default>::default()");
  };
  return concat("fn default() -> Self { ", construct(*chosen, fresh), " }");
}

std::string write_debug(const TypeText& type) {
  auto arm = [](const VariantText& variant) {
    if (variant.fields.empty())
      return concat("out.write(\"", variant.path.empty() ? "()" : variant.name, "\");");
    const std::string fields = each_field(variant, [&](const FieldText& field) {
      return concat("parts.field(", variant.has_names ? concat("\"", field.label, "\", ") : "", field.mine,
                    "); ");
    });
    return concat("let mut parts = out.debug_", variant.has_names ? "struct" : "tuple", "(\"", variant.name,
                  "\"); ", fields, "parts.finish();");
  };
  return concat("fn fmt(self, inout out: std::fmt::Formatter) { ", on_self(type, arm), " }");
}

std::string write_hash(const TypeText& type) {
  auto arm = [](const VariantText& variant) {
    return each_field(variant, [](const FieldText& field) {
      return concat("<", field.type, " as std::hash::Hash>::hash(", field.mine, ", state); ");
    });
  };
  return concat("fn hash<DerivedHasher: std::hash::Hasher>(self, inout state: DerivedHasher) { ",
                type.is_enum ? "<i64 as std::hash::Hash>::hash(self as i64, state); " : "",
                on_self(type, arm), " }");
}

std::string write_eq(const TypeText& type) {
  auto arm = [](const VariantText& variant) {
    auto differs = [](const FieldText& field) {
      return concat("if !(", field.mine, " == ", field.theirs, ") { return false; } ");
    };
    return each_field(variant, differs) + "true";
  };
  return concat("fn eq(self, other: Self) -> bool { ", on_both(type, arm, "(self as i64) == (other as i64)"),
                " }");
}

std::string write_order(const TypeText& type, bool is_partial) {
  const std::string_view method = is_partial ? "partial_cmp" : "cmp";
  const std::string_view equal =
      is_partial ? "std::option::Option::Some(std::cmp::Ordering::Equal)" : "std::cmp::Ordering::Equal";
  auto compare = [&](std::string_view of, std::string_view mine, std::string_view theirs) {
    return concat("<", of, " as std::cmp::", is_partial ? concat("PartialOrd<", of, ">") : "Ord",
                  ">::", method, "(", mine, ", ", theirs, ")");
  };
  auto arm = [&](const VariantText& variant) {
    std::string text;
    for (const FieldText& field : variant.fields) {
      const std::string order = compare(field.type, field.mine, field.theirs);
      if (&field == &variant.fields.back()) return text + order;
      text += concat("match ", order, " { ", equal, " => {}, derived_order => return derived_order } ");
    }
    return concat(equal);
  };
  return concat("fn ", method, "(self, other: Self) -> ",
                is_partial ? "std::option::Option<std::cmp::Ordering>" : "std::cmp::Ordering", " { ",
                on_both(type, arm, compare("i64", "self as i64", "other as i64")), " }");
}

struct Derivable {
  std::string_view name;
  std::string_view path;
  std::string (*write)(const TypeText&);
};

constexpr std::array<Derivable, 9> kDerivables = {{
    {"Clone", "clone::Clone", write_clone},
    {"Copy", "marker::Copy", [](const TypeText&) { return std::string(); }},
    {"Debug", "fmt::Debug", write_debug},
    {"Default", "default::Default", write_default},
    {"PartialEq", "cmp::PartialEq", write_eq},
    {"Eq", "cmp::Eq", [](const TypeText&) { return std::string(); }},
    {"PartialOrd", "cmp::PartialOrd", [](const TypeText& type) { return write_order(type, true); }},
    {"Ord", "cmp::Ord", [](const TypeText& type) { return write_order(type, false); }},
    {"Hash", "hash::Hash", write_hash},
}};

const Derivable* find_derivable(Symbol name) {
  const auto* match = llvm::find_if(kDerivables, [&](const Derivable& each) { return name == each.name; });
  return match == kDerivables.end() ? nullptr : match;
}

TypeText text_of(const Sources& sources, const Adt& adt) {
  TypeText type{.is_enum = adt.is_enum};
  for (const Variant* variant : adt.variants) {
    const ast::VariantDecl& decl = *variant->decl;
    VariantText text{.name = concat(variant->name),
                     .path = adt.is_enum ? concat("Self::", sources.text(decl.name.span)) : "Self",
                     .has_names = decl.shape == ast::VariantShape::Named,
                     .is_unit = decl.shape == ast::VariantShape::Unit,
                     .is_default = find_attribute(decl.attributes, "default") != nullptr};
    for (const ast::FieldDecl& field : decl.fields) {
      const std::string name =
          text.has_names ? concat(sources.text(field.name.span)) : concat(field.name.symbol);
      const size_t index = text.fields.size();
      text.fields.push_back({name, concat(sources.text(field.type->span)),
                             adt.is_enum ? concat("derived_mine", index) : "self." + name,
                             adt.is_enum ? concat("derived_theirs", index) : "other." + name,
                             field.name.symbol});
    }
    type.variants.push_back(std::move(text));
  }
  return type;
}

std::string bounds_text(const Sources& sources, List<ast::Bound> bounds) {
  std::string text;
  for (const ast::Bound& bound : bounds) {
    text += concat(text.empty() ? "" : " + ", bound.is_optional ? "?" : "", sources.text(bound.trait.span));
  }
  return text;
}

/// Visits each associated type of a parameter, such as `T::Item`, that `type` is made of.
void for_each_projection(const ast::Type& type, const ast::Generics& generics,
                         llvm::function_ref<void(const ast::Type&)> visit) {
  const auto* named = type.try_as<ast::PathType>();
  const bool is_projection =
      named != nullptr &&
      (named->path.self_type != nullptr ||
       (named->path.segments.size() > 1 && llvm::any_of(generics.params, [&](const ast::GenericParam& param) {
          return param.name.symbol == named->path.segments[0].name.symbol;
        })));
  if (is_projection) return visit(type);
  List<const ast::Type*> parts;
  if (named != nullptr) parts = named->path.segments.back().arguments;
  if (const auto* tuple = type.try_as<ast::TupleType>()) parts = tuple->parts;
  if (const auto* array = type.try_as<ast::ArrayType>()) parts = array->element;
  if (const auto* view = type.try_as<ast::ViewType>()) parts = view->target;
  for (const ast::Type* part : parts) for_each_projection(*part, generics, visit);
}

/// `impl<T: Trait> Trait for Name<T> where …`
std::string header_text(const Sources& sources, const Adt& adt, std::string_view trait) {
  std::string params;
  std::string arguments;
  for (const ast::GenericParam& param : adt.syntax->generics.params) {
    const Symbol name = param.name.symbol;
    arguments += concat(name, ", ");
    params += param.const_type != nullptr
                  ? concat("const ", name, ": ", sources.text(param.const_type->span), ", ")
                  : concat(name, ": std::", trait, param.bounds.empty() ? "" : " + ",
                           bounds_text(sources, param.bounds), ", ");
  }
  std::string clauses;
  for (const ast::WhereClause& clause : adt.syntax->generics.clauses) {
    clauses += concat(clauses.empty() ? " where " : ", ", sources.text(clause.subject->span), ": ",
                      bounds_text(sources, clause.bounds));
  }
  for (const Variant* variant : params.empty() ? List<const Variant*>() : adt.variants) {
    for (const ast::FieldDecl& field : variant->decl->fields) {
      for_each_projection(*field.type, adt.syntax->generics, [&](const ast::Type& type) {
        clauses += concat(clauses.empty() ? " where " : ", ", sources.text(type.span), ": std::", trait);
      });
    }
  }
  if (params.empty()) return concat("impl std::", trait, " for ", adt.name, clauses);
  return concat("impl<", params, "> std::", trait, " for ", adt.name, "<", arguments, ">", clauses);
}

}  // namespace

std::string_view derivable_trait(Symbol name) {
  const Derivable* derivable = find_derivable(name);
  return derivable == nullptr ? std::string_view() : derivable->path;
}

void derive_traits(Context& context, const Adt& adt, Symbol only) {
  for (const ast::Attribute& attribute : adt.syntax->attributes) {
    if (attribute.name.symbol != "derive") continue;
    std::optional<TypeText> type;
    std::string impls;
    for (const ast::Attribute::Argument& argument : attribute.arguments) {
      if (!only.empty() && argument.key.symbol != only) continue;
      if (const Derivable* derivable = find_derivable(argument.key.symbol)) {
        if (!type) type = text_of(context.sources, adt);
        impls += concat(header_text(context.sources, adt, derivable->path), " { ", derivable->write(*type),
                        " }\n");
      } else {
        context.diagnostics
            .error("bad-attribute", argument.key.span,
                   concat("`", argument.key.symbol, "` cannot be derived"))
            .help("`derive` knows Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord and Hash");
      }
    }
    if (!impls.empty()) context.modules.declare_generated(*adt.module, std::move(impls), attribute.span);
  }
}

void derive_for_tuples(Context& context, const Trait& trait, size_t length) {
  const Derivable* derivable = trait.is_library ? find_derivable(trait.name) : nullptr;
  if (derivable == nullptr) return;
  VariantText variant;
  std::string params;
  for (size_t i = 0; i < length; ++i) {
    variant.fields.push_back({concat(i), concat("T", i), concat("self.", i), concat("other.", i)});
    params += concat("T", i, ": std::", derivable->path, ", ");
  }
  const std::string self = construct(variant, [](const FieldText& field) { return field.type; });
  context.modules.declare_generated(
      *trait.module,
      concat("#[fallback] impl", length == 0 ? "" : concat("<", params, ">"), " std::", derivable->path,
             " for ", self, " { ", derivable->write({.variants = {variant}}), " }"),
      trait.span);
}

}  // namespace tenure::sema
