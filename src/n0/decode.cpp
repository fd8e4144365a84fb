#include <llvm/Support/JSON.h>
#include <llvm/Support/SaveAndRestore.h>

#include <bit>
#include <cmath>

#include "base/text.h"
#include "n0/codec.h"

namespace tenure::n0 {
namespace {

/// After a refusal every read gives zeros and every list ends, so only recursion needs to look for it.
class Decoder {
 public:
  Decoder(std::string_view bytes, Program& program) : bytes_(bytes), program_(program) {}

  std::optional<Refusal> run() {
    if (!bytes_.starts_with(kPrefix))
      refuse("Malformed", "this is not the start of a Core-N0 program, encoding v1");
    take(kPrefix.size());
    program_.schema.name = string();
    for (uint16_t& part : program_.schema.version) part = number(2);
    program_.profile = tag(Profile::P1V5, "profile");
    program_.entry = id();
    program_.functions = list([&] { return function(); });
    start_ = position_;
    if (position_ != bytes_.size()) refuse("Malformed", "there are bytes after the last function");
    return refusal_;
  }

 private:
  void refuse(std::string_view code, std::string message) {
    if (!refusal_) refusal_ = {code, concat("byte ", start_), std::move(message)};
  }

  std::string_view take(size_t count) {
    start_ = position_;
    if (count > bytes_.size() - position_) refuse("Malformed", "the file ends too early");
    if (refusal_) return {};
    position_ += count;
    return bytes_.substr(start_, count);
  }

  uint64_t number(size_t size) {
    uint64_t value = 0;
    for (const char byte : take(size)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }
  uint32_t id() { return number(4); }

  template <typename Tag>
  Tag tag(Tag last, std::string_view what) {
    const uint64_t byte = number(1);
    if (byte > index_of(last)) refuse("Malformed", concat(byte, " is no ", what));
    return static_cast<Tag>(refusal_ ? 0 : byte);
  }

  std::string string() {
    const std::string_view text = take(id());
    if (!llvm::json::isUTF8(text)) refuse("Malformed", "this name is not UTF-8");
    return std::string(text);
  }

  template <typename Read>
  std::vector<std::invoke_result_t<Read>> list(Read read) {
    std::vector<std::invoke_result_t<Read>> items;
    for (uint32_t count = id(); count != 0 && !refusal_; --count) items.push_back(read());
    return items;
  }
  std::vector<uint32_t> ids() {
    return list([&] { return id(); });
  }
  std::vector<TypeId> types() {
    return list([&] { return type(); });
  }
  std::vector<Operand> operands() {
    return list([&] { return operand(); });
  }
  std::vector<Binding> bindings() {
    return list([&] { return Binding{id(), type()}; });
  }
  Row row() {
    return list([&] { return effect(); });
  }
  Mutability mutability() { return tag(Mutability::Shared, "mutability"); }

  Effect effect() {
    Effect effect{tag(EffectTag::Operation, "effect")};
    switch (effect.tag) {
      case EffectTag::State:
      case EffectTag::Alloc: effect.id = id(); break;
      case EffectTag::Error:
        effect.kind = tag(ErrorKind::User, "kind of error");
        if (effect.kind == ErrorKind::User) effect.id = id();
        break;
      case EffectTag::Io: break;
      case EffectTag::Ffi:
      case EffectTag::UnsafeMemory: effect.digest = take(kDigestSize); break;
      case EffectTag::Operation:
        effect.signature = type_with(TypeTag::Signature);
        effect.id = program_.types[effect.signature].id;
        break;
    }
    return effect;
  }

  TypeId type() {
    const llvm::SaveAndRestore nested(type_level_, type_level_ + 1);
    if (type_level_ > kDeepestRead)
      refuse("StructuralLimit", concat("a type is above level ", kDeepestLevel));
    return type_with(tag(TypeTag::Closure, "type"));
  }

  TypeId type_with(TypeTag tag) {
    switch (tag) {
      case TypeTag::Unit:
      case TypeTag::Bool:
      case TypeTag::I64:
      case TypeTag::F64:
      case TypeTag::Text:
      case TypeTag::Bytes: break;
      case TypeTag::Tuple: return program_.types.intern({.tag = tag, .parts = types()});
      case TypeTag::Sum:
        return program_.types.intern({.tag = tag, .name = string(), .constructors = list([&] {
                                                                      return Constructor{string(), types()};
                                                                    })});
      case TypeTag::Array:
      case TypeTag::Ref:
        return program_.types.intern({.tag = tag, .id = id(), .mutability = mutability(), .result = type()});
      case TypeTag::Function:
      case TypeTag::Closure:
        return program_.types.intern({.tag = tag, .parts = types(), .row = row(), .result = type()});
      case TypeTag::Signature:
        return program_.types.intern({.tag = tag, .id = id(), .parts = types(), .result = type()});
    }
    return program_.types.simple(tag);
  }

  Operand operand() {
    const OperandTag kind = tag(OperandTag::Local, "operand");
    const uint64_t bits = number(kOperandSizes[index_of(kind)]);
    if (kind == OperandTag::Bool && bits > 1) refuse("Malformed", "a Bool is 0 or 1");
    if (kind == OperandTag::F64 && std::isnan(std::bit_cast<double>(bits)) && bits != kNan) {
      refuse("Malformed", "the only NaN is 0x7ff8000000000000");
    }
    return {kind, bits};
  }

  Rvalue rvalue() {
    const RvalueTag kind = tag(RvalueTag::Perform, "rvalue");
    Rvalue value{kind};
    switch (kind) {
      case RvalueTag::Use:
      case RvalueTag::Load: return {.tag = kind, .operands = {operand()}};
      case RvalueTag::Tuple: return {.tag = kind, .operands = operands()};
      case RvalueTag::Project:
        value.operands = {operand()};
        value.id = id();
        break;
      case RvalueTag::Construct:
        value.type = type_with(TypeTag::Sum);
        value.id = id();
        value.operands = operands();
        break;
      case RvalueTag::Primitive:
        value.primitive = tag(Primitive::Get, "primitive");
        if (value.primitive <= Primitive::Mul) value.arithmetic = tag(Arithmetic::Saturating, "mode");
        value.operands = operands();
        break;
      case RvalueTag::Call:
      case RvalueTag::Pack: return {.tag = kind, .id = id(), .operands = operands()};
      case RvalueTag::New:
        value.id = id();
        value.mutability = mutability();
        value.operands = {operand()};
        break;
      case RvalueTag::Store: return {.tag = kind, .operands = {operand(), operand()}};
      case RvalueTag::Apply:
        value.operands = {operand()};
        llvm::append_range(value.operands, operands());
        break;
      case RvalueTag::Perform:
        return {.tag = kind, .type = type_with(TypeTag::Signature), .operands = operands()};
    }
    return value;
  }

  TermId term() {
    const llvm::SaveAndRestore nested(term_level_, term_level_ + 1);
    if (term_level_ > kDeepestRead)
      refuse("StructuralLimit", concat("a term is above level ", kDeepestLevel));
    if (++term_count_ > kMostTerms)
      refuse("StructuralLimit", concat("there are over ", kMostTerms, " terms"));
    return refusal_ ? TermId::None : program_.terms.add(term_with(tag(TermTag::Handle, "term")));
  }

  Term term_with(TermTag tag) {
    switch (tag) {
      case TermTag::Let: return {.tag = tag, .bindings = {{id(), type()}}, .value = rvalue(), .next = term()};
      case TermTag::If: return {.tag = tag, .operands = {operand()}, .next = term(), .otherwise = term()};
      case TermTag::Case:
        return {.tag = tag, .operands = {operand()}, .arms = list([&] {
                                                       return Arm{id(), TypeId::None, ids(), term()};
                                                     })};
      case TermTag::Tail: return {.tag = tag, .id = id(), .operands = operands()};
      case TermTag::Return: break;
      case TermTag::Region: return {.tag = tag, .id = id(), .next = term()};
      case TermTag::Handle:
        return {.tag = tag,
                .operands = operands(),
                .bindings = bindings(),
                .arms = list([&] { return Arm{0, type_with(TypeTag::Signature), ids(), term()}; }),
                .next = term()};
    }
    return {.tag = tag, .operands = {operand()}};
  }

  Function function() { return {id(), ids(), bindings(), row(), type(), term()}; }

  std::string_view bytes_;
  Program& program_;
  /// Where the last read began, and where the next will.
  size_t start_ = 0;
  size_t position_ = 0;
  uint32_t term_count_ = 0;
  uint32_t term_level_ = 0;
  uint32_t type_level_ = 0;
  std::optional<Refusal> refusal_;
};

}  // namespace

std::optional<Refusal> decode(std::string_view bytes, Program& program) {
  return Decoder(bytes, program).run();
}

}  // namespace tenure::n0
