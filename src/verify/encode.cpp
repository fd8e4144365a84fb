// The program, its types, its functions and its constants.

#include <llvm/ADT/STLExtras.h>

#include "base/diagnostic.h"
#include "base/text.h"
#include "ownership/call_graph.h"
#include "verify/encoder.h"

namespace tenure::verify {

using core::FunctionId;
using core::FunctionKind;
using core::TypeId;
using core::TypeKind;

Encoder::Encoder(const core::Program& program, const ownership::Summaries& summaries)
    : program_(program),
      summaries_(summaries),
      layouts_(program),
      type_numbers_(program.types.size(), kNoId),
      function_numbers_(program.functions.size(), kNoId) {}

Encoding Encoder::run(List<FunctionId> also) {
  const uint32_t entry = reach(program_.entry, {});
  for (const FunctionId function : also) reach(function, {});
  for (const core::GlobalId id : program_.startup) {
    const core::Global& made = program_.globals[id];
    Bytes out;
    out.put(number(made.type), false, reach(made.initializer, made.span));
    startup_numbers_[id] = globals_.add(out);
  }
  Table functions;
  for (current_ = 0; current_ < result_.functions.size(); ++current_) {
    Bytes out;
    put_function(out, result_.functions[current_].function);
    functions.add(out);
  }
  if (spawns_ && uses_cells_) trust("that the library's locks make each operation on a cell atomic");
  if (spawns_ && clones_rc_)
    trust("that the library makes the crossing check before an `Rc` goes to a thread or a lock");
  Table types;
  for (size_t next = 0; next < types_.size(); ++next) {
    Bytes out;
    put_type(out, types_[next]);
    put_folding(out, types_[next]);
    types.add(out);
  }
  Bytes start;
  start.put(entry);
  result_.bytes = start.text();
  for (const Table* table : {&types, &globals_, &bodies_, &distinct_summaries_, &functions})
    table->append_to(result_.bytes);
  return std::move(result_);
}

uint32_t Encoder::number(TypeId type) {
  if (type_numbers_[type] == kNoId) {
    type_numbers_[type] = types_.size();
    types_.push_back(type);
  }
  return type_numbers_[type];
}

uint32_t Encoder::reach(FunctionId function, Span at) {
  if (function_numbers_[function] == kNoId) {
    function_numbers_[function] = result_.functions.size();
    result_.functions.push_back({function, current_, at});
  }
  return function_numbers_[function];
}

FunctionId Encoder::number_if_reached(FunctionId function) const {
  return function == FunctionId::None ? function : FunctionId{function_numbers_[function]};
}

uint32_t Encoder::global(core::GlobalId id) {
  const core::Global& named = program_.globals[id];
  return named.value == core::ConstantId::None ? startup_numbers_.at(id) : global(named.value, named.type);
}

/// It comes after the constants that it views.
uint32_t Encoder::global(core::ConstantId value, TypeId type) {
  if (const auto known = constant_numbers_.find({value, type}); known != constant_numbers_.end())
    return known->second;
  Bytes out;
  out.put(number(type), true);
  put_constant(out, value, type);
  return constant_numbers_[{value, type}] = globals_.intern(out);
}

void Encoder::trust(std::string what) {
  if (!llvm::is_contained(result_.trusted, what)) result_.trusted.push_back(std::move(what));
}

void Encoder::put_type(Bytes& out, TypeId id) {
  const core::Type& type = program_.types[id];
  put_kind(out, id);
  out.put(type.is_copy, type.is_cell, type.is_plain ? 1U : type.is_sealed ? 2U : 0U, type.has_destructor);
  out.put_optional(number_if_reached(type.glue));
  out.put(layouts_.of(id).size, layouts_.of(id).align);
  List<ownership::Slot> promised;
  if (type.is_thread()) promised = summaries_.shapes[type.element].slots;
  out.put_each(promised, [&](const ownership::Slot& slot) { out.put(slot.kind.is_exclusive()); });
}

void Encoder::put_kind(Bytes& out, TypeId id) {
  const core::Type& type = program_.types[id];
  auto put_fields = [&](const core::Variant& variant) {
    out.put_each(variant.fields, [&](const core::Field& field) { out.put(number(field.type)); });
  };
  out.put(type.kind);
  if (type.element != TypeId::None && type.kind != TypeKind::FnPointer) out.put(number(type.element));
  if (type.kind == TypeKind::Array || type.kind == TypeKind::Buffer)
    out.put(number(program_.step_type(id, {core::StepKind::Range})));
  switch (type.kind) {
    case TypeKind::Bool:
    case TypeKind::Char:
    case TypeKind::Slice:
    case TypeKind::Raw: return;
    case TypeKind::Int: return out.put(type.bits, type.is_signed);
    case TypeKind::Float: return out.put(type.bits);
    case TypeKind::Struct: return put_fields(type.variants[0]);
    case TypeKind::Enum:
      return out.put_each(type.variants, [&](const core::Variant& variant) {
        put_fields(variant);
        out.put(static_cast<uint64_t>(variant.discriminant));
      });
    case TypeKind::Array: return out.put(type.length);
    case TypeKind::Box: return out.put(type.box_kind);
    case TypeKind::Buffer: return out.put(type.layout, type.length);
    case TypeKind::View: return out.put(type.is_exclusive);
    case TypeKind::Dyn:
      return out.put_each(type.members, [&](const core::Member& member) {
        out.put(number(member.type));
        out.put_optional(member.tag == TypeId::None ? kNoId : number(member.tag));
      });
    case TypeKind::FnPointer:
      return out.put_each(type.members, [&](const core::Member& member) {
        out.put_optional(number_if_reached(member.function));
      });
    case TypeKind::Opaque: internal_error("a type parameter in code that runs");
  }
}

void Encoder::put_function(Bytes& out, FunctionId id) {
  const core::Function& function = program_.functions[id];
  at_ = function.span;
  out.put_text(function.name.text());
  out.put(function.kind);
  switch (function.kind) {
    case FunctionKind::Defined: out.put(body(function)); break;
    case FunctionKind::Dispatch:
      out.put_each(ownership::dispatch_targets(program_, function),
                   [&](FunctionId target) { out.put(reach(target, at_)); });
      break;
    case FunctionKind::Host: break;
    case FunctionKind::Foreign: trust(concat("the C function `", function.name, '`')); break;
    case FunctionKind::Unknown: internal_error("a call through a bound in code that runs");
  }
  out.put_each(function.params, [&](core::Param param) { out.put(param.mode, number(param.type)); });
  out.put(number(function.result));
  out.put_each(function.types, [&](TypeId type) { out.put(number(type)); });
  out.put_each(function.callees, [&](FunctionId callee) { out.put_optional(number_if_reached(callee)); });
  out.put(function.is_glue, summary(id));
}

Uint128 Encoder::cut(Uint128 bits, TypeId id) const {
  const core::Type& type = program_.types[id];
  return type.kind == TypeKind::Int ? bits & ~Uint128{0} >> (128 - type.bits) : bits;
}

void Encoder::put_constant(Bytes& out, core::ConstantId id, TypeId type) {
  using Kind = core::Constant::Kind;
  const core::Constant& constant = program_.constants[id];
  const core::Type& whole = program_.types[type];
  switch (constant.kind) {
    case Kind::Scalar: return out.put(Kind::Scalar, cut(constant.bits, type));
    case Kind::Function:
      return out.put(Kind::Scalar, reach(FunctionId{static_cast<uint32_t>(constant.bits)}, at_));
    case Kind::View: return out.put(Kind::View, global(constant.parts[0], whole.element));
    case Kind::Bytes: out.put(Kind::Bytes); return out.put_text(constant.bytes);
    case Kind::Aggregate: {
      const auto variant = static_cast<size_t>(whole.kind == TypeKind::Enum ? constant.bits : 0);
      out.put(Kind::Aggregate, variant, constant.parts.size());
      for (const auto [index, part] : llvm::enumerate(constant.parts))
        put_constant(out, part,
                     whole.variants.empty() ? whole.element : whole.variants[variant].fields[index].type);
    }
  }
}

Encoding encode(const core::Program& program, const ownership::Summaries& summaries, List<FunctionId> also) {
  return Encoder(program, summaries).run(also);
}

}  // namespace tenure::verify
