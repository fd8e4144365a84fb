#include "codegen/c_header.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include "base/text.h"
#include "codegen/plan/c_rules.h"
#include "core/describe.h"

namespace tenure::codegen {
namespace {

/// C's and C++'s keywords that Tenure allows as names.
constexpr llvm::StringLiteral kKeywords =
    " and asm auto bool case catch char class default delete do double explicit export float friend goto "
    "inline int "
    "long namespace new not operator or private protected public register restrict short signed sizeof "
    "switch "
    "template this throw try typedef typename union unsigned using virtual void volatile xor ";

std::string identifier(std::string_view text) {
  std::string name;
  for (const char letter : text) name += llvm::isAlnum(letter) ? letter : '_';
  if (llvm::isDigit(name[0])) name.insert(0, "_");
  return kKeywords.contains(concat(' ', name, ' ')) ? name + "_" : name;
}

std::string integer_name(unsigned bits, bool is_signed) {
  if (bits == 128) return is_signed ? "__int128" : "unsigned __int128";
  return concat(is_signed ? "int" : "uint", bits, "_t");
}

class Header {
 public:
  explicit Header(const Plan& plan) : plan_(plan), program_(plan.program) {}

  std::string write() {
    std::string functions;
    for (const FunctionId id : program_.functions.ids()) {
      const Function& function = program_.functions[id];
      if (!function.has_c_abi || function.kind != FunctionKind::Defined || !plan_.is_runnable(id)) continue;
      functions += declare(function.result,
                           concat(c_name(function).str(), parameters(function.params, function.body))) +
                   ";\n";
    }
    while (!pointed_to_.empty()) define(pointed_to_.pop_back_val());
    return concat(
        "// Written by the Tenure compiler. Link the library with -lm.\n#pragma once\n\n#include "
        "<stdbool.h>\n",
        "#include <stddef.h>\n#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
        typedefs_, definitions_, "\n", functions, "\n#ifdef __cplusplus\n}\n#endif\n");
  }

 private:
  std::string parameters(List<Param> params, const Body* body) {
    llvm::SmallVector<std::string, 4> list;
    for (const auto [index, param] : llvm::enumerate(params)) {
      const Symbol given = body != nullptr ? body->locals[Body::param(index)].name : Symbol();
      const std::string name = given.empty() ? concat("_", index) : identifier(given.text());
      const Type& type = program_.types[param.type];
      if (goes_to_c_by_value(program_, param)) {
        if (plan_.layout(param.type).size != 0) list.push_back(declare(param.type, name));
      } else if (type.is_unsized()) {
        list.push_back(pointer(type.element, name, param.mode == Mode::Lent));
        list.push_back(concat("size_t ", name, "_length"));
      } else {
        list.push_back(pointer(param.type, name, param.mode == Mode::Lent));
      }
    }
    return concat("(", list.empty() ? "void" : llvm::join(list, ", "), ")");
  }

  std::string pointer(TypeId target, const std::string& name, bool is_const) {
    const std::string declarator = concat(is_const ? "const *" : "*", name);
    if (target == TypeId::None || plan_.layout(target).size == 0) return "void " + declarator;
    const Type& type = program_.types[target];
    if (type.kind == TypeKind::Array) return pointer(type.element, name, is_const);
    if (has_c_name(target)) return declare(target, declarator);
    if (type.is_repr_c) pointed_to_.push_back(target);
    return concat(struct_name(target), ' ', declarator);
  }

  /// Whether C has a word for it, so that it needs no struct.
  [[nodiscard]] bool has_c_name(TypeId id) const {
    const Layout& layout = plan_.layout(id);
    return program_.types[id].kind != TypeKind::Struct && layout.parts.size() == 1 &&
           size_of(layout.parts[0].scalar) == layout.size;
  }

  /// C's declaration of `name` with the type.
  std::string declare(TypeId id, const std::string& name) {
    const Type& type = program_.types[id];
    if (plan_.layout(id).size == 0) return "void " + name;
    if (type.kind == TypeKind::Array) return declare(type.element, concat(name, '[', type.length, ']'));
    if (!has_c_name(id)) {
      define(id);
      return concat(struct_name(id), ' ', name);
    }
    if (type.kind == TypeKind::Bool) return "bool " + name;
    if (type.kind == TypeKind::Float) return (type.bits == 32 ? "float " : "double ") + name;
    if (type.kind == TypeKind::FnPointer) {
      return plan_.is_c_pointer(id)
                 ? declare(type.element, concat("(*", name, ')', parameters(type.params, nullptr)))
                 : "void *" + name;
    }
    if (type.element != TypeId::None)
      return pointer(type.element, name, type.kind != TypeKind::Box && !type.is_exclusive);
    const Layout& layout = plan_.layout(id);
    if (layout.tag.kind == Tag::Kind::Direct) {
      define(id);
    } else if (type.kind == TypeKind::Enum) {
      // As in `Option<&T>`, its other variants hide in its one field.
      const auto& fields = type.variants[layout.tag.untagged].fields;
      return declare(
          llvm::find_if(fields, [&](const Field& field) { return plan_.layout(field.type).size != 0; })->type,
          name);
    }
    return concat(integer_name(layout.size * 8, type.is_signed || layout.tag.is_signed), ' ', name);
  }

  const std::string& struct_name(TypeId id) {
    const auto [entry, is_new] = names_.try_emplace(id, identifier(describe_type(program_, id)));
    std::string& name = entry->second;
    if (!is_new) return name;
    while (!taken_.insert(name).second) name += '_';
    if (!has_c_name(id)) typedefs_ += concat("typedef struct ", name, ' ', name, ";\n");
    return name;
  }

  void define(TypeId id) {
    if (!defined_.insert(id).second) return;
    const std::string name = struct_name(id);
    const std::string text = has_c_name(id) ? concat("enum {\n", constants(id, name))
                                            : concat("struct ", name, " {\n", fields(id));
    definitions_ += concat('\n', text, "};\n");
  }

  std::string constants(TypeId id, const std::string& prefix) {
    std::string text;
    for (const Variant& variant : program_.types[id].variants)
      text += concat("  ", prefix, '_', variant.name, " = ", variant.discriminant, ",\n");
    return text;
  }

  /// Only a `repr(C)` struct shows its fields. Of any other type C learns just enough to pass it.
  std::string fields(TypeId id) {
    const Type& type = program_.types[id];
    const Layout& layout = plan_.layout(id);
    std::string text;
    if (type.kind == TypeKind::Struct && type.is_repr_c) {
      for (const auto [index, field] : llvm::enumerate(type.variants[0].fields)) {
        const std::string name = field.name.empty() ? concat("_", index) : identifier(field.name.text());
        if (plan_.layout(field.type).size != 0) text += concat("  ", declare(field.type, name), ";\n");
      }
      return text;
    }
    const uint64_t step = layout.size > 16 ? layout.size : std::max(layout.align, 8U);
    for (uint64_t at = 0; at < layout.size; at += step) {
      const bool is_float = layout.size <= 16 && !integer_words(plan_, id)[at / 8];
      const std::string piece = !is_float           ? integer_name(layout.align * 8, false)
                                : layout.align == 4 ? "float"
                                                    : "double";
      text +=
          concat("  ", piece, " private", at, '[', std::min(step, layout.size - at) / layout.align, "];\n");
    }
    return text;
  }

  const Plan& plan_;
  const Program& program_;
  std::string typedefs_;
  std::string definitions_;
  llvm::DenseMap<TypeId, std::string> names_;
  llvm::StringSet<> taken_;
  llvm::DenseSet<TypeId> defined_;
  llvm::SmallVector<TypeId, 8> pointed_to_;
};

}  // namespace

std::string c_header(const Plan& plan) { return Header(plan).write(); }

}  // namespace tenure::codegen
