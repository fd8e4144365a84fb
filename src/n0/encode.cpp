#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SHA256.h>

#include "n0/codec.h"

namespace tenure::n0 {
namespace {

class Encoder {
 public:
  explicit Encoder(const Program& program) : program_(program) {}

  std::string run() {
    out_ = kPrefix;
    put(program_.schema.name);
    for (const uint16_t part : program_.schema.version) number(part, 2);
    put(program_.profile, program_.entry, program_.functions);
    return std::move(out_);
  }

 private:
  template <typename... Items>
  void put(const Items&... items) {
    (write(items), ...);
  }

  void number(uint64_t value, size_t size) {
    while (size-- != 0) out_ += static_cast<char>(value >> 8 * size);
  }

  template <typename Tag>
    requires(std::is_enum_v<Tag> && sizeof(Tag) == 1)
  void write(Tag tag) {
    number(index_of(tag), 1);
  }
  template <typename Item>
  void write(const std::vector<Item>& items) {
    number(items.size(), 4);
    for (const Item& item : items) write(item);
  }
  void write(uint32_t id) { number(id, 4); }
  void write(const std::string& text) {
    number(text.size(), 4);
    out_ += text;
  }
  void write(const Binding& binding) { put(binding.local, binding.type); }
  void write(const Constructor& constructor) { put(constructor.name, constructor.fields); }
  void write(const Function& function) {
    put(function.id, function.regions, function.params, function.row, function.result, function.body);
  }
  void write(const Operand& operand) {
    put(operand.tag);
    number(operand.bits, kOperandSizes[index_of(operand.tag)]);
  }
  void write(const Arm& arm) {
    arm.signature == TypeId::None ? put(arm.constructor) : put(program_.types[arm.signature]);
    put(arm.locals, arm.body);
  }

  void write(const Effect& effect) {
    put(effect.tag);
    switch (effect.tag) {
      case EffectTag::State:
      case EffectTag::Alloc: return put(effect.id);
      case EffectTag::Error:
        return effect.kind == ErrorKind::User ? put(effect.kind, effect.id) : put(effect.kind);
      case EffectTag::Io:
      case EffectTag::Ffi:
      case EffectTag::UnsafeMemory: out_ += effect.digest; return;
      case EffectTag::Operation: return put(program_.types[effect.signature]);
    }
  }

  void write(TypeId id) { put(program_.types[id].tag, program_.types[id]); }

  /// What follows the tag.
  void write(const Type& type) {
    switch (type.tag) {
      case TypeTag::Unit:
      case TypeTag::Bool:
      case TypeTag::I64:
      case TypeTag::F64:
      case TypeTag::Text:
      case TypeTag::Bytes: return;
      case TypeTag::Tuple: return put(type.parts);
      case TypeTag::Sum: return put(type.name, type.constructors);
      case TypeTag::Array:
      case TypeTag::Ref: return put(type.id, type.mutability, type.result);
      case TypeTag::Function:
      case TypeTag::Closure: return put(type.parts, type.row, type.result);
      case TypeTag::Signature: return put(type.id, type.parts, type.result);
    }
  }

  void write(const Rvalue& value) {
    const std::vector<Operand>& operands = value.operands;
    put(value.tag);
    switch (value.tag) {
      case RvalueTag::Use:
      case RvalueTag::Load: return put(operands[0]);
      case RvalueTag::Tuple: return put(operands);
      case RvalueTag::Project: return put(operands[0], value.id);
      case RvalueTag::Construct: return put(program_.types[value.type], value.id, operands);
      case RvalueTag::Primitive:
        return value.primitive <= Primitive::Mul ? put(value.primitive, value.arithmetic, operands)
                                                 : put(value.primitive, operands);
      case RvalueTag::Call:
      case RvalueTag::Pack: return put(value.id, operands);
      case RvalueTag::New: return put(value.id, value.mutability, operands[0]);
      case RvalueTag::Store: return put(operands[0], operands[1]);
      case RvalueTag::Apply: return put(operands[0], std::vector(operands.begin() + 1, operands.end()));
      case RvalueTag::Perform: return put(program_.types[value.type], operands);
    }
  }

  void write(TermId id) {
    const Term& term = program_.terms[id];
    put(term.tag);
    switch (term.tag) {
      case TermTag::Let: return put(term.bindings[0], term.value, term.next);
      case TermTag::If: return put(term.operands[0], term.next, term.otherwise);
      case TermTag::Case: return put(term.operands[0], term.arms);
      case TermTag::Tail: return put(term.id, term.operands);
      case TermTag::Return: return put(term.operands[0]);
      case TermTag::Region: return put(term.id, term.next);
      case TermTag::Handle: return put(term.operands, term.bindings, term.arms, term.next);
    }
  }

  const Program& program_;
  std::string out_;
};

}  // namespace

std::string encode(const Program& program) { return Encoder(program).run(); }

std::string hash_of(std::string_view bytes) {
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(bytes)), /*LowerCase=*/true);
}

}  // namespace tenure::n0
