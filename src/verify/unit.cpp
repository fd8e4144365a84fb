#include "verify/unit.h"

#include <set>

#include "verify/frame.h"

namespace tenure::verify {

Unit::Unit(const core::Program& program)
    : program(program), types(program), statics_type(types.open_record()) {
  out.functions.emplace_back();
}

uint32_t Unit::function(core::FunctionId callee, Span called_at) {
  const auto [found, is_new] = functions_.try_emplace(callee, out.functions.size());
  if (is_new) out.functions.push_back({.source = callee, .caller = current, .called_at = called_at});
  return found->second;
}

KernelType Unit::argument_of(core::FunctionId function) {
  Numbers fields;
  for (const core::Param param : program.functions[function].params)
    fields.push_back(index_of(types.of(param)));
  fields.push_back(index_of(types.view_of(statics_type, true)));
  return types.record(fields);
}

core::TypeId Unit::part_type(const core::Constant& whole, core::TypeId id, size_t part) const {
  const core::Type& type = program.types[id];
  if (type.variants.empty()) return type.element;
  return type.variants[type.kind == core::TypeKind::Enum ? static_cast<size_t>(whole.bits) : 0]
      .fields[part]
      .type;
}

std::string Unit::outline(core::ConstantId value, core::TypeId type) {
  const core::Constant& constant = program.constants[value];
  const KernelType kernel = types.of(type);
  if (kernel == KernelType::Scalar) return "";
  if (constant.kind == core::Constant::Kind::View)
    return concat('&', static_of(constant.parts[0], program.types[type].element));
  std::vector<std::string> parts;
  for (const auto [index, part] : llvm::enumerate(constant.parts))
    parts.push_back(outline(part, part_type(constant, type, index)));
  if (types[kernel].shape == Types::Shape::List) {
    const std::set<std::string> distinct(parts.begin(), parts.end());
    parts.assign(distinct.begin(), distinct.end());
  }
  std::string text =
      concat(static_cast<uint32_t>(constant.kind), ' ', static_cast<uint32_t>(constant.bits), '(');
  for (const std::string& part : parts) text += concat(part, ',');
  return text + ')';
}

uint32_t Unit::static_of(core::ConstantId value, core::TypeId type) {
  const auto [found, is_new] =
      fields_.try_emplace(concat(index_of(types.of(type)), ':', outline(value, type)));
  if (is_new) {
    found->second = types.add_field(statics_type, types.of(type));
    statics.push_back({type, value});
  }
  return found->second;
}

uint32_t Unit::static_of(core::GlobalId id) {
  const core::Global& global = program.globals[id];
  if (global.value != core::ConstantId::None) return static_of(global.value, global.type);
  const auto [found, is_new] = fields_.try_emplace(concat("global ", index_of(id)));
  if (is_new) {
    const KernelType cell = types.sum({index_of(KernelType::Scalar), index_of(types.of(global.type))});
    found->second = types.add_field(statics_type, cell);
    statics.push_back({global.type, core::ConstantId::None});
  }
  return found->second;
}

void Unit::trust(std::string what, Span span) {
  if (trusted_.insert(what).second) out.trusted.push_back({std::move(what), current, span});
}

void Unit::refuse(std::string what, Span span) {
  if (!out.unsupported) out.unsupported = {std::move(what), current, span};
}

Translation translate(const core::Program& program) {
  Unit unit(program);
  // The first function is written last, when all the statics are known.
  for (const core::GlobalId global : program.startup) {
    unit.static_of(global);
    unit.function(program.globals[global].initializer, program.globals[global].span);
  }
  unit.function(program.entry, {});
  std::string bodies;
  for (unit.current = 1; unit.current < unit.out.functions.size(); ++unit.current) {
    std::vector<Span> spans = write_function(unit, unit.out.functions[unit.current].source).print(bodies);
    unit.out.functions[unit.current].spans = std::move(spans);
  }
  unit.current = 0;
  unit.out.functions[0].spans = write_startup(unit).print(unit.out.text);
  unit.out.text += bodies;
  unit.types.print(unit.out.text);
  return std::move(unit.out);
}

}  // namespace tenure::verify
