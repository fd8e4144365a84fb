#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <bit>
#include <cmath>

#include "base/arena.h"
#include "base/text.h"
#include "core/text/tokens.h"
#include "n0/text.h"

namespace tenure::n0 {
namespace {

using core::text::quote_name;

std::string float_text(uint64_t bits) {
  const auto number = std::bit_cast<double>(bits);
  if (std::isfinite(number)) return core::text::finite_float_text(number);
  return std::isnan(number) ? "nan" : number < 0 ? "-inf" : "inf";
}

class Printer {
 public:
  explicit Printer(const Types& types, const Store<TermId, Term>* terms = nullptr)
      : types_(types), terms_(terms) {}

  template <typename... Items>
  Printer& put(const Items&... items) {
    (write(items), ...);
    return *this;
  }
  std::string finish() { return std::move(out_); }

 private:
  template <typename Item>
  void list(std::string_view open, List<Item> items, std::string_view close, std::string_view prefix = "") {
    put(open);
    llvm::interleave(items, [&](const Item& item) { put(prefix, item); }, [&] { put(", "); });
    put(close);
  }

  void write(std::string_view text) { out_ += text; }
  void write(uint32_t number) { append(out_, number); }
  void write(Mutability mutability) { put(kMutabilities[index_of(mutability)]); }
  void write(const Binding& binding) { put("v", binding.local, ": ", binding.type); }
  template <typename Item>
  void write(const std::vector<Item>& items) {
    list<Item>("(", items, ")");
  }
  void write(const Row& row) {
    if (!row.empty()) list<Effect>(" effects [", row, "]");
  }
  void write(const Constructor& constructor) {
    put(quote_name(constructor.name));
    if (!constructor.fields.empty()) put(constructor.fields);
  }

  void write(const Effect& effect) {
    put(kEffectWords[index_of(effect.tag)]);
    switch (effect.tag) {
      case EffectTag::State:
      case EffectTag::Alloc: put(" r", effect.id); break;
      case EffectTag::Error:
        put(" ", kErrorKinds[index_of(effect.kind)]);
        if (effect.kind == ErrorKind::User) put(" ", effect.id);
        break;
      case EffectTag::Io: break;
      case EffectTag::Ffi:
      case EffectTag::UnsafeMemory: put(" \"", llvm::toHex(effect.digest, /*LowerCase=*/true), "\""); break;
      case EffectTag::Operation: put(" ", effect.signature); break;
    }
  }

  void write(TypeId id) {
    const Type& type = types_[id];
    if (type.tag != TypeTag::Signature) put(kTypeWords[index_of(type.tag)]);
    switch (type.tag) {
      case TypeTag::Unit:
      case TypeTag::Bool:
      case TypeTag::I64:
      case TypeTag::F64:
      case TypeTag::Text:
      case TypeTag::Bytes: break;
      case TypeTag::Tuple: put(type.parts); break;
      case TypeTag::Sum:
        put(" ", quote_name(type.name)).list<Constructor>(" { ", type.constructors, " }");
        break;
      case TypeTag::Array:
      case TypeTag::Ref: put("<r", type.id, ", ", type.mutability, ", ", type.result, ">"); break;
      case TypeTag::Function:
      case TypeTag::Closure: put(type.parts, type.row, " -> ", type.result); break;
      case TypeTag::Signature: put("op", type.id, type.parts, " -> ", type.result); break;
    }
  }

  void write(const Operand& operand) {
    switch (operand.tag) {
      case OperandTag::Unit: put("unit"); break;
      case OperandTag::Bool: put(operand.bits != 0 ? "true" : "false"); break;
      case OperandTag::I64: append(out_, static_cast<int64_t>(operand.bits)); break;
      case OperandTag::F64: put(float_text(operand.bits)); break;
      case OperandTag::Local: put("v", static_cast<uint32_t>(operand.bits)); break;
    }
  }

  void write(const Rvalue& value) {
    put(kRvalueWords[index_of(value.tag)]);
    switch (value.tag) {
      case RvalueTag::Use: put(value.operands[0]); return;
      case RvalueTag::Tuple:
      case RvalueTag::Load:
      case RvalueTag::Store:
      case RvalueTag::Apply: break;
      case RvalueTag::Project: put(" ", value.id, " "); break;
      case RvalueTag::Construct: put(" ", value.id, " of ", value.type, " with "); break;
      case RvalueTag::Primitive:
        put(kPrimitives[index_of(value.primitive)]);
        if (value.primitive <= Primitive::Mul) put(".", kArithmetics[index_of(value.arithmetic)]);
        break;
      case RvalueTag::Call:
      case RvalueTag::Pack: put(" f", value.id); break;
      case RvalueTag::New: put(" r", value.id, " ", value.mutability); break;
      case RvalueTag::Perform: put(" ", value.type, " with "); break;
    }
    put(value.operands);
  }

  void new_line() { out_.append("\n").append(2 * size_t{indent_}, ' '); }

  template <typename Inside>
  void braces(Inside inside) {
    put(" {");
    ++indent_;
    inside();
    --indent_;
    new_line();
    put("}");
  }
  void block(TermId body) {
    braces([&] { put(body); });
  }

  void arms(const Term& term) {
    braces([&] {
      for (const Arm& arm : term.arms) {
        new_line();
        term.tag == TermTag::Case ? put(arm.constructor) : put(arm.signature);
        if (!arm.locals.empty()) list<uint32_t>(" with (", arm.locals, ")", "v");
        block(arm.body);
      }
    });
  }

  void write(TermId id) {
    const Term& term = (*terms_)[id];
    new_line();
    put(kTermWords[index_of(term.tag)], " ");
    switch (term.tag) {
      case TermTag::Let: put(term.bindings[0], " = ", term.value, term.next); break;
      case TermTag::If:
        put(term.operands[0]).block(term.next);
        put(" else").block(term.otherwise);
        break;
      case TermTag::Case: put(term.operands[0]).arms(term); break;
      case TermTag::Tail: put("f", term.id, term.operands); break;
      case TermTag::Return: put(term.operands[0]); break;
      case TermTag::Region: put("r", term.id).block(term.next); break;
      case TermTag::Handle:
        put(term.operands, " as ", term.bindings).arms(term);
        put(" in").block(term.next);
        break;
    }
  }

  void write(const Function& function) {
    put("\nfn f", function.id, function.params);
    if (!function.regions.empty()) list<uint32_t>(" regions [", function.regions, "]", "r");
    put(function.row, " -> ", function.result).block(function.body);
    put("\n");
  }

  const Types& types_;
  const Store<TermId, Term>* terms_;
  uint32_t indent_ = 0;
  std::string out_;
};

}  // namespace

std::string print(const Program& program) {
  Printer printer(program.types, &program.terms);
  if (program.schema != Schema{}) {
    const auto [major, minor, patch] = program.schema.version;
    printer.put(concat("schema ", quote_name(program.schema.name), " ", major, " ", minor, " ", patch, "\n"));
  }
  printer.put("profile ", kProfiles[index_of(program.profile)], "\nentry f", program.entry, "\n");
  for (const Function& function : program.functions) printer.put(function);
  return printer.finish();
}

std::string describe(const Types& types, TypeId type) { return Printer(types).put(type).finish(); }
std::string describe(const Types& types, const Effect& effect) { return Printer(types).put(effect).finish(); }

}  // namespace tenure::n0
