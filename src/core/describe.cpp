#include "core/describe.h"

#include "base/text.h"

namespace tenure::core {
namespace {

constexpr size_t kLongestType = 120;

class TypeWriter {
 public:
  explicit TypeWriter(const Program& program) : program_(program) {}

  std::string describe(TypeId type) {
    write(type);
    return std::move(out_);
  }

 private:
  void write(TypeId id) {
    const Type& type = program_.types[id];
    if (out_.size() > kLongestType) {
      out_ += "..";
    } else if (type.name.empty()) {
      write_shape(type);
    } else {
      out_ += type.name.text();
      if (!type.arguments.empty()) write_list("<", type.arguments, ">");
    }
  }

  void write_list(std::string_view open, List<TypeId> types, std::string_view close) {
    out_ += open;
    for (size_t i = 0; i < types.size(); ++i) {
      if (i != 0) out_ += ", ";
      const bool is_last = out_.size() > kLongestType;
      write(types[i]);
      if (is_last) break;
    }
    out_ += close;
  }

  void write_shape(const Type& type) {
    llvm::SmallVector<TypeId> parts;
    switch (type.kind) {
      case TypeKind::Bool: out_ += "bool"; break;
      case TypeKind::Char: out_ += "char"; break;
      case TypeKind::Int: out_ += concat(type.is_signed ? "i" : "u", unsigned{type.bits}); break;
      case TypeKind::Float: out_ += concat("f", unsigned{type.bits}); break;
      case TypeKind::Struct:
        for (const Field& field : type.variants[0].fields) parts.push_back(field.type);
        if (type.is_closure) return write_list("closure", {}, "");
        return write_list("(", parts, parts.size() == 1 ? ",)" : ")");
      case TypeKind::Enum: out_ += type.variants.empty() ? "!" : "enum"; break;
      case TypeKind::Array: return write_list("[", type.element, concat("; ", type.length, "]"));
      case TypeKind::Slice: return write_list("[", type.element, "]");
      case TypeKind::Box: return write_list("Box<", type.element, ">");
      case TypeKind::Buffer: return write_list("Vec<", type.element, ">");
      case TypeKind::View: return write_list(type.is_exclusive ? "&mut " : "&", type.element, "");
      case TypeKind::Raw: return write_list(type.is_exclusive ? "*mut " : "*const ", type.element, "");
      case TypeKind::Dyn: out_ += "dyn"; break;
      case TypeKind::FnPointer:
        for (const Param& param : type.params) parts.push_back(param.type);
        write_list("fn(", parts, ") -> ");
        return write(type.element);
      case TypeKind::Opaque: out_ += "_"; break;
    }
  }

  const Program& program_;
  std::string out_;
};

std::string field_text(const Field& field, uint32_t index) {
  return field.name.empty() ? concat(".", index) : concat(".", field.name);
}

}  // namespace

std::string describe_type(const Program& program, TypeId type) { return TypeWriter(program).describe(type); }

std::string describe_place(const Program& program, const Function& function, LocalId local,
                           List<Step> steps) {
  const Local& root = function.body->locals[local];
  TypeId type = function.types[root.type];
  std::string text(root.name.text());
  // The user writes a `*` only where no field or index follows it, and none for what a closure captured.
  size_t stars = 0;
  bool is_capture = false;
  auto extend = [&](const std::string& suffix) {
    if (!text.empty()) text += suffix;
    stars = 0;
  };
  for (const Step& step : steps) {
    const Type& base = program.types[type];
    switch (step.kind) {
      case StepKind::Field:
        if (base.kind == TypeKind::Array) {
          extend(concat("[", step.first, "]"));
        } else if (base.is_closure) {
          text = base.variants[0].fields[step.first].name.text();
          stars = 0;
        } else if (base.variants[0].fields[step.first].name != "*") {
          extend(field_text(base.variants[0].fields[step.first], step.first));
        }
        break;
      case StepKind::Payload:
        extend(field_text(base.variants[step.second].fields[step.first], step.first));
        break;
      case StepKind::Inner: stars += base.kind == TypeKind::Box ? 1 : 0; break;
      case StepKind::Target: stars += is_capture ? 0 : 1; break;
      case StepKind::Element:
      case StepKind::Range: extend("[..]"); break;
    }
    is_capture = base.is_closure;
    type = program.step_type(type, step);
  }
  return text.empty() ? text : std::string(stars, '*') + text;
}

std::string describe_place(const Program& program, const Function& function, PlaceId place) {
  return describe_place(program, function, function.body->places[place].local,
                        function.body->steps_of(place));
}

std::string quote_place(const Program& program, const Function& function, LocalId local, List<Step> steps) {
  const std::string text = describe_place(program, function, local, steps);
  return text.empty() ? "this value" : concat("`", text, "`");
}

std::string quote_place(const Program& program, const Function& function, PlaceId place) {
  return quote_place(program, function, function.body->places[place].local, function.body->steps_of(place));
}

}  // namespace tenure::core
