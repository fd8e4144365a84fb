#include "core/text/reader.h"

#include <llvm/Support/SaveAndRestore.h>

#include <bit>

#include "core/describe.h"

namespace tenure::core::text {
namespace {

constexpr uint32_t kDeepestNesting = 512;

}  // namespace

Symbol name_of_label(std::string_view label) {
  const std::string_view name = label.substr(0, label.rfind('#'));
  return name.empty() ? Symbol() : Symbol(name);
}

bool Reader::check_depth() {
  if (depth_ > kDeepestNesting)
    fail(peek().span, concat("this is nested more than ", kDeepestNesting, " deep"));
  return !has_failed();
}

TypeId Reader::unit() {
  if (unit_ == TypeId::None) unit_ = program.types.add({.is_copy = true, .variants = {Variant{}}});
  return unit_;
}

TypeId Reader::type() {
  const llvm::SaveAndRestore nested(depth_, depth_ + 1);
  const TypeId id = check_depth() ? unnested_type() : TypeId::None;
  return id == TypeId::None ? unit() : id;
}

TypeId Reader::unnested_type() {
  if (eat("&")) {
    const bool is_exclusive = eat("mut");
    return program.pointer_type(TypeKind::View, type(), is_exclusive);
  }
  if (eat("*")) {
    const bool is_exclusive = eat("mut");
    if (!is_exclusive) expect("const");
    return program.pointer_type(TypeKind::Raw, type(), is_exclusive);
  }
  if (eat("[")) {
    const TypeId element = type();
    expect("]");
    return program.slice_type(element);
  }
  if (eat("(")) {
    expect(")");
    return unit();
  }
  if (eat("!")) {
    if (never_ == TypeId::None) never_ = program.types.add({.kind = TypeKind::Enum, .is_copy = true});
    return never_;
  }
  if (!at_name()) fail_expecting("a type");
  const TypeId scalar = scalar_type();
  return scalar != TypeId::None ? scalar : label(types, "type");
}

TypeId Reader::scalar_type() {
  if (eat("bool")) return program.scalar_type(TypeKind::Bool);
  if (eat("char")) return program.scalar_type(TypeKind::Char);
  for (const uint8_t bits : {8, 16, 32, 64, 128}) {
    if (eat(concat("i", bits))) return program.scalar_type(TypeKind::Int, bits, true);
    if (eat(concat("u", bits))) return program.scalar_type(TypeKind::Int, bits, false);
    if ((bits == 32 || bits == 64) && eat(concat("f", bits)))
      return program.scalar_type(TypeKind::Float, bits);
  }
  return TypeId::None;
}

Uint128 Reader::scalar(bool wants_float) {
  if (eat("true")) return 1;
  if (eat("false")) return 0;
  const llvm::StringRef text = peek().text;
  if (text.contains('x') || (!wants_float && text.find_first_of(".e") == llvm::StringRef::npos))
    return integer();
  double number = 0;
  if (peek().kind != TokenKind::Number || text.getAsDouble(number)) fail_expecting("a number");
  next();
  return std::bit_cast<uint64_t>(number);
}

ConstantId Reader::constant() {
  const llvm::SaveAndRestore nested(depth_, depth_ + 1);
  return program.constants.add(check_depth() ? unnested_constant() : Constant{});
}

Constant Reader::unnested_constant() {
  if (at_scalar()) return {.bits = scalar(false)};
  if (peek().kind == TokenKind::Bytes) return {.kind = Constant::Kind::Bytes, .bytes = bytes()};
  if (eat("&")) return {.kind = Constant::Kind::View, .parts = {constant()}};
  if (eat("@")) return {.kind = Constant::Kind::Function, .bits = index_of(function())};
  Constant aggregate{.kind = Constant::Kind::Aggregate, .bits = eat("#") ? count(kNoId) : 0};
  if (!at("{")) fail_expecting("a value");
  list("{", "}", [&] { aggregate.parts.push_back(constant()); });
  return aggregate;
}

template <typename Items>
uint32_t Reader::member(const Items& items, std::string_view kind) {
  const Token token = peek();
  size_t index = 0;
  if (token.kind == TokenKind::Number) {
    index = count(kNoId);
  } else {
    const std::string wanted = name();
    while (index < items.size() && items[index].name != wanted) ++index;
  }
  if (index >= items.size()) fail(token.span, concat("there is no such ", kind));
  return index;
}

uint32_t Reader::variant(const Type& type) { return member(type.variants, "variant"); }

Step Reader::dotted_step(const Type& base) {
  if (base.kind == TypeKind::Struct) return {StepKind::Field, member(base.variants[0].fields, "field")};
  if (base.kind == TypeKind::Array) return {StepKind::Field, static_cast<uint32_t>(count(kNoId))};
  if (base.kind == TypeKind::Enum) {
    const uint32_t which = variant(base);
    expect(".");
    return {StepKind::Payload, has_failed() ? 0 : member(base.variants[which].fields, "field"), which};
  }
  if ((base.kind == TypeKind::Box || base.kind == TypeKind::Buffer) && eat("inner")) return {StepKind::Inner};
  if ((base.kind != TypeKind::View && base.kind != TypeKind::Raw) || !eat("*")) {
    fail(peek().span, "this step does not fit the type before it");
  }
  return {StepKind::Target};
}

TypeId Reader::steps(TypeId base, llvm::SmallVectorImpl<Step>& steps,
                     llvm::function_ref<LocalId()> index_local) {
  while (at(".") || at("[")) {
    const Token mark = next();
    Step step{StepKind::Element};
    if (mark.text == ".") {
      step = dotted_step(program.types[base]);
    } else {
      step.first = index_of(index_local());
      if (eat("..")) step = {StepKind::Range, step.first, index_of(index_local())};
      expect("]");
      if (program.types[base].kind != TypeKind::Slice && program.types[base].kind != TypeKind::Array) {
        fail(mark.span, concat("`", describe_type(program, base), "` cannot be indexed"));
      }
    }
    if (has_failed()) break;
    steps.push_back(step);
    base = program.step_type(base, step);
  }
  return base;
}

}  // namespace tenure::core::text
