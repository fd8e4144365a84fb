#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/SaveAndRestore.h>

#include <bit>
#include <cmath>

#include "base/text.h"
#include "core/text/tokens.h"
#include "n0/text.h"

namespace tenure::n0 {
namespace {

using core::text::TokenKind;

class Parser {
 public:
  Parser(const SourceFile& file, Program& program, Diagnostics& diagnostics)
      : in_(file, diagnostics, "n0-syntax"), program_(program) {}

  bool run() {
    if (in_.eat("schema")) {
      program_.schema.name = name();
      for (uint16_t& part : program_.schema.version) part = in_.count(UINT16_MAX);
    }
    in_.expect("profile");
    program_.profile = word<Profile>(kProfiles, "a profile from `P1V0` to `P1V5`");
    in_.expect("entry");
    program_.entry = function_id();
    while (!in_.at_end()) program_.functions.push_back(function());
    return !in_.has_failed();
  }

 private:
  template <typename Enum>
  Enum word(llvm::ArrayRef<std::string_view> words, std::string_view what) {
    const std::optional<Enum> found = in_.eat_one_of<Enum>(words);
    if (!found) in_.fail_expecting(what);
    return found.value_or(Enum{});
  }

  uint32_t id(llvm::StringRef prefix, std::string_view what) {
    llvm::StringRef text = in_.peek().text;
    uint32_t number = 0;
    if (!text.consume_front(prefix) || text.getAsInteger(10, number)) {
      in_.fail_expecting(concat(what, ", such as `", std::string_view(prefix), "0`"));
    }
    in_.next();
    return number;
  }
  uint32_t local() { return id("v", "a local"); }
  uint32_t region() { return id("r", "a region"); }
  uint32_t function_id() { return id("f", "a function"); }
  uint32_t index() { return in_.count(UINT32_MAX); }
  Mutability mutability() { return word<Mutability>(kMutabilities, "`Read`, `Unique` or `Shared`"); }

  std::string name() {
    const Span span = in_.peek().span;
    std::string text = in_.name();
    if (!llvm::json::isUTF8(text)) in_.fail(span, "this name is not UTF-8");
    return text;
  }

  template <typename Read>
  std::vector<std::invoke_result_t<Read>> list(std::string_view open, std::string_view close, Read read) {
    std::vector<std::invoke_result_t<Read>> items;
    in_.list(open, close, [&] { items.push_back(read()); });
    return items;
  }
  std::vector<TypeId> types() {
    return list("(", ")", [&] { return type(); });
  }
  std::vector<Operand> operands() {
    return list("(", ")", [&] { return operand(); });
  }
  std::vector<Binding> bindings() {
    return list("(", ")", [&] { return binding(); });
  }
  Row row() {
    return in_.eat("effects") ? list("[", "]", [&] { return effect(); }) : Row();
  }

  Binding binding() {
    const uint32_t bound = local();
    in_.expect(":");
    return {bound, type()};
  }

  TypeId result() {
    in_.expect("->");
    return type();
  }

  TypeId signature() {
    return program_.types.intern(
        {.tag = TypeTag::Signature, .id = id("op", "an operation"), .parts = types(), .result = result()});
  }

  Effect effect() {
    Effect effect{word<EffectTag>(kEffectWords, "an effect, such as `State r0` or `Error Overflow`")};
    const Span span = in_.peek().span;
    switch (effect.tag) {
      case EffectTag::State:
      case EffectTag::Alloc: effect.id = region(); break;
      case EffectTag::Error:
        effect.kind = word<ErrorKind>(kErrorKinds, "a kind of error, such as `Overflow` or `Bounds`");
        if (effect.kind == ErrorKind::User) effect.id = index();
        break;
      case EffectTag::Io: break;
      case EffectTag::Ffi:
      case EffectTag::UnsafeMemory:
        if (!llvm::tryGetFromHex(in_.bytes(), effect.digest) || effect.digest.size() != kDigestSize) {
          in_.fail(span, "expected 64 hexadecimal digits");
        }
        break;
      case EffectTag::Operation:
        effect.signature = signature();
        effect.id = program_.types[effect.signature].id;
        break;
    }
    return effect;
  }

  void check_level(uint32_t level) {
    if (level > kDeepestRead)
      in_.fail(in_.peek().span, concat("this is nested far above level ", kDeepestLevel));
  }

  TypeId type() {
    const llvm::SaveAndRestore nested(type_level_, type_level_ + 1);
    check_level(type_level_);
    Type read{word<TypeTag>(kTypeWords, "a type, such as `I64`")};
    if (read.tag == TypeTag::Tuple) read.parts = types();
    if (read.tag == TypeTag::Sum) {
      read.name = name();
      read.constructors =
          list("{", "}", [&] { return Constructor{name(), in_.at("(") ? types() : std::vector<TypeId>()}; });
    } else if (read.tag == TypeTag::Array || read.tag == TypeTag::Ref) {
      in_.expect("<");
      read.id = region();
      in_.expect(",");
      read.mutability = mutability();
      in_.expect(",");
      read.result = type();
      in_.expect(">");
    } else if (read.tag >= TypeTag::Function) {
      read = {.tag = read.tag, .parts = types(), .row = row(), .result = result()};
    }
    return program_.types.intern(std::move(read));
  }

  Operand number() {
    const llvm::StringRef text = in_.peek().text;
    int64_t integer = 0;
    double real = 0;
    const bool is_real = text.find_first_of(".e") != llvm::StringRef::npos;
    if (is_real ? text.getAsDouble(real) || !std::isfinite(real) : text.getAsInteger(10, integer)) {
      in_.fail_expecting(is_real ? "a number that fits F64" : "a decimal integer that fits I64");
    }
    in_.next();
    return is_real ? Operand{OperandTag::F64, std::bit_cast<uint64_t>(real)}
                   : Operand{OperandTag::I64, static_cast<uint64_t>(integer)};
  }

  Operand operand() {
    if (in_.peek().kind == TokenKind::Number) return number();
    if (in_.eat("unit")) return {};
    if (in_.at("true") || in_.at("false")) return {OperandTag::Bool, in_.next().text == "true"};
    if (in_.eat("nan")) return {OperandTag::F64, kNan};
    const bool is_negative = in_.at("inf", 1) && in_.eat("-");
    if (in_.eat("inf")) return {OperandTag::F64, std::bit_cast<uint64_t>(is_negative ? -HUGE_VAL : HUGE_VAL)};
    return {OperandTag::Local, id("v", "a literal or a local")};
  }

  /// Reads what stands between an rvalue's word and its operands.
  void rvalue_details(Rvalue& value) {
    if (value.tag == RvalueTag::Project) value.id = index();
    if (value.tag == RvalueTag::Call || value.tag == RvalueTag::Pack) value.id = function_id();
    if (value.tag == RvalueTag::New) {
      value.id = region();
      value.mutability = mutability();
    } else if (value.tag == RvalueTag::Construct) {
      value.id = index();
      in_.expect("of");
      if (!in_.at("Sum")) in_.fail_expecting("a `Sum`");
      value.type = type();
      in_.expect("with");
    } else if (value.tag == RvalueTag::Perform) {
      value.type = signature();
      in_.expect("with");
    } else if (value.tag == RvalueTag::Primitive && value.primitive <= Primitive::Mul) {
      if (!in_.eat(".")) in_.fail_expecting("`.checked`, `.wrapping` or `.saturating`");
      value.arithmetic = word<Arithmetic>(kArithmetics, "`checked`, `wrapping` or `saturating`");
    }
  }

  Rvalue rvalue() {
    const size_t start = in_.position();
    Rvalue value;
    if (const auto primitive = in_.eat_one_of<Primitive>(kPrimitives)) {
      value = {RvalueTag::Primitive, *primitive};
    } else if (const auto tag = in_.eat_one_of<RvalueTag>(kRvalueWords)) {
      value = {*tag};
    } else {
      if (in_.at("(", 1)) in_.fail_expecting("an operation, such as `call` or `add.checked`");
      return {.operands = {operand()}};
    }
    rvalue_details(value);
    value.operands = operands();
    const size_t count = value.operands.size();
    const bool takes_one =
        value.tag == RvalueTag::Project || value.tag == RvalueTag::New || value.tag == RvalueTag::Load;
    if (takes_one && count != 1) in_.fail(in_.span_from(start), "this takes one operand");
    if (value.tag == RvalueTag::Store && count != 2)
      in_.fail(in_.span_from(start), "this takes a reference and a value");
    if (value.tag == RvalueTag::Apply && count == 0)
      in_.fail(in_.span_from(start), "this takes a closure first");
    return value;
  }

  TermId block(std::string_view after = "") {
    if (!after.empty()) in_.expect(after);
    in_.expect("{");
    const TermId body = term();
    in_.expect("}");
    return body;
  }

  std::vector<Arm> arms(TermTag tag) {
    std::vector<Arm> all;
    for (in_.expect("{"); !in_.at("}") && !in_.at_end();) {
      Arm arm = tag == TermTag::Case ? Arm{.constructor = index()} : Arm{.signature = signature()};
      if (in_.eat("with")) arm.locals = list("(", ")", [&] { return local(); });
      arm.body = block();
      all.push_back(std::move(arm));
    }
    in_.expect("}");
    return all;
  }

  TermId term() {
    const llvm::SaveAndRestore nested(term_level_, term_level_ + 1);
    check_level(term_level_);
    const auto tag = word<TermTag>(kTermWords, "`let`, `if`, `case`, `tail`, `return`, `region` or `handle`");
    return in_.has_failed() ? TermId::None : program_.terms.add(term_with(tag));
  }

  Term term_with(TermTag tag) {
    switch (tag) {
      case TermTag::Let:
        return {.tag = tag, .bindings = {binding()}, .value = (in_.expect("="), rvalue()), .next = term()};
      case TermTag::If:
        return {.tag = tag, .operands = {operand()}, .next = block(), .otherwise = block("else")};
      case TermTag::Case: return {.tag = tag, .operands = {operand()}, .arms = arms(tag)};
      case TermTag::Tail: return {.tag = tag, .id = function_id(), .operands = operands()};
      case TermTag::Return: break;
      case TermTag::Region: return {.tag = tag, .id = region(), .next = block()};
      case TermTag::Handle:
        return {.tag = tag,
                .operands = operands(),
                .bindings = (in_.expect("as"), bindings()),
                .arms = arms(tag),
                .next = block("in")};
    }
    return {.tag = tag, .operands = {operand()}};
  }

  Function function() {
    in_.expect("fn");
    Function read{.id = function_id(), .params = bindings()};
    if (in_.eat("regions")) read.regions = list("[", "]", [&] { return region(); });
    read.row = row();
    read.result = result();
    read.body = block();
    return read;
  }

  core::text::Tokens in_;
  Program& program_;
  uint32_t term_level_ = 0;
  uint32_t type_level_ = 0;
};

}  // namespace

bool parse(const SourceFile& file, Program& program, Diagnostics& diagnostics) {
  return Parser(file, program, diagnostics).run();
}

}  // namespace tenure::n0
