#include <llvm/ADT/APInt.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <bit>
#include <cmath>

#include "base/text.h"
#include "core/describe.h"
#include "core/text.h"
#include "core/text/tokens.h"
#include "core/text/words.h"

namespace tenure::core {
namespace {

using namespace text;

/// Tells apart things of one name by numbering all but the first: `push`, `push#2`.
class Labels {
 public:
  Labels() {
    for (const std::string_view word : kReserved) uses_[word] = 1;
  }
  std::string take(std::string_view name) {
    const uint32_t count = ++uses_[name];
    return quote_name(count == 1 && name.find('#') == std::string_view::npos ? std::string(name)
                                                                             : concat(name, "#", count));
  }

 private:
  llvm::StringMap<uint32_t> uses_;
};

std::string integer_text(Uint128 bits, unsigned width, bool is_signed) {
  const llvm::APInt wide(128, {static_cast<uint64_t>(bits), static_cast<uint64_t>(bits >> 64)});
  return llvm::toString(wide.zextOrTrunc(width), 10, is_signed);
}

std::string scalar_text(Uint128 bits, const Type& type) {
  if (type.kind == TypeKind::Bool) return bits != 0 ? "true" : "false";
  if (type.kind == TypeKind::Int) return integer_text(bits, type.bits, type.is_signed);
  if (type.kind != TypeKind::Float) return integer_text(bits, 128, false);
  const auto number = std::bit_cast<double>(static_cast<uint64_t>(bits));
  return std::isfinite(number) ? finite_float_text(number)
                               : "0x" + llvm::utohexstr(static_cast<uint64_t>(bits));
}

std::string name_or_index(Symbol name, uint64_t index) {
  return name.empty() ? concat(index) : quote_name(name.text());
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {
    Labels types, functions, globals;
    for (const TypeId id : program.types.ids()) type_labels_.add(type_label(id, types));
    for (const Function& function : program.functions)
      function_labels_.add(functions.take(function.name.text()));
    for (const Global& global : program.globals) global_labels_.add(globals.take(global.name.text()));
  }

  void declarations() {
    for (const TypeId id : program_.types.ids()) {
      if (!type_labels_[id].empty() && id != unit_ && id != never_) type_declaration(id);
    }
    for (const GlobalId id : program_.globals.ids()) global(id);
    for (const std::string& library : program_.libraries) put("link ", quote_bytes(library), "\n");
    if (!program_.startup.empty()) {
      list("startup [", program_.startup, "]\n", [&](GlobalId id) { put(global_labels_[id]); });
    }
    if (program_.entry != FunctionId::None) put("entry ", program_.entry, "\n");
  }

  void function(FunctionId id) {
    function_ = &program_.functions[id];
    label_locals();
    put(out_.empty() ? "" : "\n", "fn ", id);
    uint32_t index = 0;
    list("(", function_->params, ")",
         [&](Param param) { put(param.mode, Body::param(index++), ": ", param.type); });
    put(" -> ", function_->result);
    flags(*function_, kFunctionFlags);
    for (const Contract* contract : function_->contracts) {
      list(" from(", contract->sources, ")", [&](const ContractSource& source) {
        put(source.only_held ? "*" : "");
        place(Body::param(source.param), function_->params[source.param].type, source.steps);
      });
    }
    if (function_->body != nullptr) return body(*function_->body);
    put(" ", kFunctionKinds[index_of(function_->kind)]);
    if (function_->kind == FunctionKind::Dispatch) {
      list(" [", function_->targets, "]", [&](FunctionId target) { put(target); });
    }
    put("\n");
  }

  std::string finish() { return std::move(out_); }

 private:
  template <typename... Parts>
  void put(const Parts&... parts) {
    (write(parts), ...);
  }
  template <typename Items, typename Each>
  void list(std::string_view open, const Items& items, std::string_view close, Each each) {
    put(open);
    llvm::interleave(items, each, [&] { put(", "); });
    put(close);
  }
  template <typename Owner, typename Flags>
  void flags(const Owner& owner, const Flags& table) {
    for (const Flag<Owner>& flag : table) {
      if (owner.*flag.field) put(" ", flag.word);
    }
  }

  void write(std::string_view text) { out_ += text; }
  void write(uint64_t number) { append(out_, number); }
  void write(FunctionId id) { put(id == FunctionId::None ? "?" : std::string_view(function_labels_[id])); }
  void write(LocalId id) { put(local_labels_[id]); }
  void write(BlockId id) { put("b", index_of(id)); }
  void write(Mode mode) {
    if (mode != Mode::Lent) put(kModes[index_of(mode)], " ");
  }
  void write(PlaceId id) {
    const Body& body = *function_->body;
    const LocalId local = body.places[id].local;
    place(local, function_->types[body.locals[local].type], body.steps_of(id));
  }
  void write(TypeId id) {
    const Type& type = program_.types[id];
    if (!type_labels_[id].empty()) return put(type_labels_[id]);
    if (type.kind == TypeKind::Slice) return put("[", type.element, "]");
    if (type.kind == TypeKind::View) return put(type.is_exclusive ? "&mut " : "&", type.element);
    if (type.kind == TypeKind::Raw) return put(type.is_exclusive ? "*mut " : "*const ", type.element);
    put(describe_type(program_, id));
  }
  void write(ConstantId id) {
    const Constant& constant = program_.constants[id];
    switch (constant.kind) {
      case Constant::Kind::Scalar: return put(integer_text(constant.bits, 128, true));
      case Constant::Kind::Aggregate:
        if (constant.bits != 0) put("#", static_cast<uint64_t>(constant.bits));
        return list("{", constant.parts, "}", [&](ConstantId part) { put(part); });
      case Constant::Kind::Bytes: return put(quote_bytes(constant.bytes));
      case Constant::Kind::View: return put("&", constant.parts[0]);
      case Constant::Kind::Function: return put("@", static_cast<FunctionId>(constant.bits));
    }
  }
  void write(LiteralId id) {
    const Literal& literal = function_->body->literals[id];
    if (literal.constant != ConstantId::None) return put(literal.constant);
    put(scalar_text(literal.bits, program_.types[function_->types[literal.type]]));
  }
  void write(const Operand& operand) {
    if (operand.is_place()) return put(kOperandKinds[index_of(operand.kind)], " ", operand.place());
    put(program_.operand_type(*function_, operand), " ", operand.literal());
  }

  /// Empty for a type that is spelled out wherever it is used.
  std::string type_label(TypeId id, Labels& labels) {
    const Type& type = program_.types[id];
    if (type.is_scalar() || type.kind == TypeKind::Slice || type.kind == TypeKind::View ||
        type.kind == TypeKind::Raw) {
      return {};
    }
    std::string name = describe_type(program_, id);
    TypeId* builtin = name == "()" ? &unit_ : name == "!" ? &never_ : nullptr;
    if (builtin == nullptr || *builtin != TypeId::None || !type.name.empty()) return labels.take(name);
    *builtin = id;
    return name;
  }

  void fields(const Variant& variant) {
    if (variant.fields.empty()) return put(" {}");
    list(" { ", variant.fields, " }", [&](const Field& field) {
      if (!field.name.empty()) put(quote_name(field.name.text()), ": ");
      put(field.type);
    });
  }

  void variants(const Type& type) {
    int64_t position = 0;
    list(" { ", type.variants, " }", [&](const Variant& variant) {
      put(quote_name(variant.name.text()));
      if (!variant.fields.empty()) fields(variant);
      if (variant.discriminant != position++) put(" = ", concat(variant.discriminant));
    });
    if (type.bits != 0) put(" tag(", type.is_signed ? "i" : "u", type.bits, ")");
  }

  void type_declaration(TypeId id) {
    const Type& type = program_.types[id];
    put("type ", id, " = ");
    switch (type.kind) {
      case TypeKind::Struct: put("struct"), fields(type.variants[0]); break;
      case TypeKind::Enum: put("enum"), variants(type); break;
      case TypeKind::Array: put("array ", type.element, " ", type.length); break;
      case TypeKind::Box: put(kBoxKinds[index_of(type.box_kind)], " ", type.element); break;
      case TypeKind::Buffer:
        put(kBufferLayouts[index_of(type.layout)], " ", type.element);
        if (type.layout == BufferLayout::Inline) put(" ", type.length);
        break;
      case TypeKind::Dyn:
        list("dyn [", type.members, "]", [&](const Member& member) {
          put(member.type);
          if (member.tag != TypeId::None) put(" as ", member.tag);
        });
        break;
      case TypeKind::FnPointer:
        list("pointer(", type.params, ") -> ", [&](Param param) { put(param.mode, param.type); });
        put(type.element);
        list(" [", type.members, "]", [&](const Member& member) { put(member.function); });
        break;
      case TypeKind::Opaque: put("opaque"); break;
      case TypeKind::Bool:
      case TypeKind::Char:
      case TypeKind::Int:
      case TypeKind::Float:
      case TypeKind::Slice:
      case TypeKind::View:
      case TypeKind::Raw: break;
    }
    flags(type, kTypeFlags);
    if (type.glue != FunctionId::None) put(" glue(", type.glue, ")");
    put("\n");
  }

  void global(GlobalId id) {
    const Global& global = program_.globals[id];
    put("global ", global_labels_[id], ": ", global.type, global.is_const ? " const" : "");
    if (global.initializer != FunctionId::None) put(" init(", global.initializer, ")");
    if (global.value != ConstantId::None) put(" = ", global.value);
    put("\n");
  }

  void label_locals() {
    const Body* body = function_->body;
    Labels labels;
    local_labels_.clear();
    for (uint32_t i = 0; i < (body != nullptr ? body->locals.size() : function_->params.size() + 1); ++i) {
      const std::string_view name = body != nullptr && i != 0 ? body->locals[LocalId{i}].name.text() : "";
      local_labels_.add(name.empty() || is_temporary_label(name) ? concat("_", i) : labels.take(name));
    }
  }

  void place(LocalId local, TypeId type, List<Step> steps) {
    put(local);
    for (const Step& step : steps) {
      const Type& base = program_.types[type];
      auto field = [&](const Variant& variant) {
        return name_or_index(variant.fields[step.first].name, step.first);
      };
      switch (step.kind) {
        case StepKind::Field:
          put(".", base.kind == TypeKind::Array ? concat(step.first) : field(base.variants[0]));
          break;
        case StepKind::Payload:
          put(".", name_or_index(base.variants[step.second].name, step.second), ".",
              field(base.variants[step.second]));
          break;
        case StepKind::Inner: put(".inner"); break;
        case StepKind::Target: put(".*"); break;
        case StepKind::Element: put("[", LocalId{step.first}, "]"); break;
        case StepKind::Range: put("[", LocalId{step.first}, "..", LocalId{step.second}, "]"); break;
      }
      type = program_.step_type(type, step);
    }
  }

  void body(const Body& body) {
    put(body.is_unsafe ? " unsafe" : "", " {\n");
    for (const LocalId id : llvm::drop_begin(body.locals.ids(), body.param_count + 1)) {
      const Local& local = body.locals[id];
      const bool shows_mut = local.is_mutable && !is_temporary_label(local_labels_[id]);
      put("  let ", shows_mut ? "mut " : "", id, ": ", function_->types[local.type], "\n");
    }
    for (const BlockId id : body.blocks.ids()) {
      put(id, ":\n");
      for (const Instruction& each : body.blocks[id].instructions) instruction(each);
      exit(body.blocks[id].exit);
    }
    put("}\n");
  }

  void instruction(const Instruction& instruction) {
    put("  ");
    if (instruction.result != PlaceId::None) put(instruction.result, " = ");
    put(op_text(instruction.op));
    index(instruction);
    list("(", function_->body->operands_of(instruction), ")", [&](const Operand& operand) { put(operand); });
    end_line(instruction.on_panic);
  }

  void index(const Instruction& instruction) {
    const uint32_t index = instruction.index;
    switch (index_kind(instruction.op)) {
      case IndexKind::Unused: break;
      case IndexKind::Variant: {
        if (instruction.result == PlaceId::None) break;
        const Type& made = program_.types[program_.place_type(*function_, instruction.result)];
        if (made.kind == TypeKind::Enum) put(" ", name_or_index(made.variants[index].name, index));
        break;
      }
      case IndexKind::Callee:
        return put(" ", index < function_->callees.size() ? function_->callees[CalleeSlot{index}]
                                                          : FunctionId::None);
      case IndexKind::Type: return put(" ", function_->types[TypeSlot{index}]);
      case IndexKind::Tag: {
        const Type& made = program_.types[program_.place_type(*function_, instruction.result)];
        auto has_tag = [](const Member& member) { return member.tag != TypeId::None; };
        if (llvm::any_of(program_.types[made.element].members, has_tag)) {
          put(" as ", function_->types[TypeSlot{index}]);
        }
        break;
      }
      case IndexKind::Global: return put(" ", global_labels_[GlobalId{index}]);
    }
  }

  void exit(const Exit& exit) {
    put("  ", kExitKinds[index_of(exit.kind)]);
    if (exit.kind == ExitKind::Goto) put(" ", exit.targets[0]);
    if (exit.kind == ExitKind::IfVariant) put(" ", concat(exit.variant));
    if (has_subject(exit.kind)) {
      size_t position = 0;
      put("(", exit.subject, ")");
      list(" [", exit.targets, "]", [&](BlockId target) {
        if (position < exit.values.size()) put(exit.values[position++], ": ");
        put(target);
      });
    }
    end_line(exit.on_panic);
  }

  void end_line(BlockId on_panic) {
    if (on_panic != BlockId::None) put(" panic ", on_panic);
    put("\n");
  }

  const Program& program_;
  Store<TypeId, std::string> type_labels_;
  Store<FunctionId, std::string> function_labels_;
  Store<GlobalId, std::string> global_labels_;
  TypeId unit_ = TypeId::None;
  TypeId never_ = TypeId::None;
  const Function* function_ = nullptr;
  Store<LocalId, std::string> local_labels_;
  std::string out_;
};

}  // namespace

std::string print_program(const Program& program) {
  Printer printer(program);
  printer.declarations();
  for (const FunctionId id : program.functions.ids()) printer.function(id);
  return printer.finish();
}

std::string print_functions(const Program& program, llvm::function_ref<bool(FunctionId)> is_chosen) {
  Printer printer(program);
  for (const FunctionId id : program.functions.ids()) {
    if (is_chosen(id)) printer.function(id);
  }
  return printer.finish();
}

}  // namespace tenure::core
