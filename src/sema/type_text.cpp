#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "sema/context.h"

namespace tenure::sema {
namespace {

/// A type can be exponentially larger than the text that makes it.
constexpr size_t kLongestText = 400;

bool is_constant(Ty type) {
  return type->is(TypeKind::Const) || (type->is(TypeKind::Param) && type->param().is_const);
}

/// A map's usual hasher goes without saying.
Args shown_arguments(Ty adt) {
  Ty last = adt->args.empty() ? nullptr : adt->args.back();
  const bool is_usual = adt->args.size() > 1 && last->is(TypeKind::Adt) && last->item<Item>().is_library &&
                        last->item<Item>().name == "RandomState";
  return adt->args.drop_back(is_usual ? 1 : 0);
}

class TypeWriter {
 public:
  std::string text;

  void write(Ty type) {
    if (text.size() > kLongestText) {
      if (!text.ends_with("…")) text += "…";
      return;
    }
    switch (type->kind) {
      case TypeKind::Str: return put(type->owner == nullptr ? "str" : type->item<Item>().name.text());
      case TypeKind::Never: return put("!");
      case TypeKind::Error: return put("_");
      case TypeKind::Variable:
        return put(type->owner == nullptr ? "_" : static_cast<const char*>(type->owner));
      case TypeKind::Tuple:
        if (llvm::any_of(type->args, is_constant)) return list("[", type->args, "]");
        return list("(", type->args, type->args.size() == 1 ? ",)" : ")");
      case TypeKind::Array: return list("[", type->args, "]", "; ");
      case TypeKind::Slice: return list("[", type->args, "]");
      case TypeKind::View: return list(type->is_exclusive() ? "&mut " : "&", type->args, "");
      case TypeKind::Raw: return list(type->is_exclusive() ? "*mut " : "*const ", type->args, "");
      case TypeKind::Adt: return named(type->item<Item>().name, shown_arguments(type));
      case TypeKind::FnPointer:
        put("fn");
        params(type, type->args.drop_back());
        result(type->args.back());
        return put(type->contract() == nullptr ? "" : " from …");
      case TypeKind::Params: return params(type, type->args);
      case TypeKind::Closure: return put("{closure}");
      case TypeKind::Dyn: return list("dyn ", type->args, "", " + ");
      case TypeKind::Bound: return bound(type);
      case TypeKind::Binding: return list(concat(type->item<Item>().name, " = "), type->args, "");
      case TypeKind::Opaque: return put(concat("{result of ", type->item<Item>().name, "}"));
      case TypeKind::Projection: write(type->args[0]); return put(concat("::", type->item<Item>().name));
      case TypeKind::Param: return put(type->param().name.text());
      case TypeKind::Const: return put(std::to_string(static_cast<int64_t>(type->value)));
      default: return put(kPrimitiveNames[static_cast<size_t>(type->kind)]);
    }
  }

 private:
  void put(std::string_view part) { text += part; }

  void list(std::string_view open, Args types, std::string_view close, std::string_view separator = ", ") {
    put(open);
    for (size_t i = 0; i < types.size(); ++i) {
      if (i != 0) put(separator);
      write(types[i]);
    }
    put(close);
  }

  void named(Symbol name, Args args) {
    put(name.text());
    if (!args.empty()) list("<", args, ">");
  }

  void bound(Ty type) {
    if (type->args.empty() || !type->args[0]->is(TypeKind::Params))
      return named(type->item<Item>().name, type->args);
    put(type->item<Item>().name.text());
    write(type->args[0]);
    if (type->args.size() > 1) result(type->args[1]->args[0]);
  }

  void params(Ty owner, Args types) {
    static constexpr std::array<std::string_view, 3> kModes = {"", "inout ", "sink "};
    put("(");
    for (size_t i = 0; i < types.size(); ++i) {
      if (i != 0) put(", ");
      put(kModes[static_cast<size_t>(owner->mode(i))]);
      write(types[i]);
    }
    put(")");
  }

  void result(Ty type) {
    if (!type->is_unit()) list(" -> ", type, "");
  }
};

}  // namespace

std::string to_string(Ty type) {
  TypeWriter writer;
  writer.write(type);
  return std::move(writer.text);
}

}  // namespace tenure::sema
