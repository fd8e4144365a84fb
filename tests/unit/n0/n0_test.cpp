#include <gtest/gtest.h>

#include "base/text.h"
#include "n0/codec.h"
#include "n0/text.h"
#include "n0/values.h"
#include "n0/verify.h"

namespace tenure::n0 {
namespace {

/// Spells out `OWNER`, `SHARED` and `IN_R0`, which most programs here need.
std::string expand(std::string text) {
  for (const auto& [word, meaning] :
       {std::pair<std::string_view, std::string_view>("OWNER", "Ref<r0, Unique, I64>"),
        {"SHARED", "Ref<r0, Shared, I64>"},
        {"IN_R0", "regions [r0] effects [State r0, Alloc r0]"}}) {
    for (size_t at = 0; (at = text.find(word)) != std::string::npos;) text.replace(at, word.size(), meaning);
  }
  return text;
}

std::string pack(std::string_view profile, std::string_view functions) {
  Sources sources;
  Diagnostics diagnostics;
  Program program;
  if (parse(sources.add("test", expand(concat("profile ", profile, " entry f0 ", functions))), program,
            diagnostics))
    return encode(program);
  const Diagnostic& error = diagnostics.all()[0];
  return concat("at `", sources.text(error.labels[0].span), "`: ", error.message);
}

/// The first refusal's code, or how the run ended and after how many steps.
std::string answer(const std::string& bytes, Budget budget = {1000, 8}, std::string_view json = "[]",
                   Engine engine = Engine::Interpreter) {
  Program program;
  if (const auto refusals = load(bytes, std::nullopt, program); !refusals.empty())
    return std::string(refusals[0].code);
  llvm::Expected<Values> arguments = read_arguments(program, json);
  if (!arguments) return llvm::toString(arguments.takeError());
  const Outcome outcome = llvm::cantFail(run(program, *arguments, budget, engine));
  constexpr std::array kEndings = {"",         "Overflow", "Bounds", "unhandled", "out of steps",
                                   "too deep", "reopened", "closed"};
  List<uint64_t> words = outcome.words;
  const TypeId result = program.find(program.entry)->result;
  return concat(outcome.ending == Ending::Return ? json_of(program.types, result, words, arguments->elements)
                                                 : kEndings[index_of(outcome.ending)],
                " in ", outcome.steps);
}

void expect_everywhere(const std::string& bytes, std::string_view wanted, Budget budget = {1000, 8},
                       std::string_view json = "[]") {
  for (const Engine engine : {Engine::Interpreter, Engine::Debug, Engine::Release})
    EXPECT_EQ(answer(bytes, budget, json, engine), wanted);
}

struct Vector {
  const char* profile;
  const char* functions;
  const char* hash;
};

constexpr Vector kLocked[] = {
    {"P1V5",
     "fn f0() IN_R0 -> I64 { region r0 { let v0: OWNER = new r0 Unique(1) let v1: OWNER = call f1(v0) "
     "let v2: OWNER = v1 let v3: I64 = load(v2) return v3 } } "
     "fn f1(v0: OWNER) regions [r0] effects [State r0] -> OWNER { let v1: Unit = store(v0, 41) return v0 }",
     "09006d69756a52fd1fe1dfc36cd198d1a40122a5201fbcfe73ccd6d538a9290a"},
    {"P1V4",
     "fn f0() IN_R0 -> I64 { region r0 { let v0: OWNER = new r0 Unique(1) let v1: I64 = load(v0) "
     "let v2: Unit = store(v0, 9) let v3: I64 = load(v0) return v3 } }",
     "f314f6e72535bf12b6b42aa962a4a34c70845a7eefa709e7242b190b95fa27a9"},
    {"P1V3",
     "fn f0() -> I64 { handle (40) as (v10: I64) { op7(I64) -> I64 with (v11) { let v12: I64 = "
     "add.wrapping(v10, v11) "
     "return v12 } } in { let v0: I64 = perform op7(I64) -> I64 with (2) let v1: I64 = add.wrapping(v0, 1) "
     "return v1 } }",
     "20f4ae704987e1b61795085575c622111fb290dd72655899dcb770fa8a6723b4"},
    {"P1V2",
     "fn f0() -> I64 { let v0: Closure(I64) -> I64 = pack f1(40) let v1: I64 = apply(v0, 2) return v1 } "
     "fn f1(v0: Tuple(I64), v1: I64) -> I64 { let v2: I64 = project 0 (v0) let v3: I64 = add.wrapping(v2, "
     "v1) return v3 } "
     "fn f2() -> I64 { let v0: Tuple(I64) = tuple(40) let v1: I64 = call f1(v0, 2) return v1 }",
     "ba1613399e67b828b1e629ace2236d492ae86b01d7a2c8ecd7304d27ae763e75"},
    {"P1V1",
     "fn f0() IN_R0 -> I64 { region r0 { let v0: SHARED = new r0 Shared(1) let v1: SHARED = v0 "
     "let v2: Unit = store(v1, 9) let v3: I64 = load(v0) return v3 } }",
     "ac526f04cef5428c41b002f978ff52f7eab3752bbee98d564e67f84b5edde5a6"},
    {"P1V0", "fn f0() -> F64 { return 42.0 }",
     "4d7afe3c5d1127e7b8ce1441c21edb8322d99480ff7efbb5051e6a73d3930bcf"},
    {"P1V0", "fn f0(v0: F64, v1: F64) -> F64 { let v2: F64 = fadd(v0, v1) let v3: F64 = v2 return v3 }",
     "52ee627ea5c1685d00d88b6bcbc0947a4c44ff539ad6685349135f67b4d0b468"},
    {"P1V0",
     "fn f0(v0: F64) -> F64 { let v1: F64 = call f1(v0) let v2: F64 = v1 return v2 } fn f1(v0: F64) -> F64 { "
     "return v0 }",
     "63b41e503505c86ce409c0c61ea57dfb1d2afe91d672e0061992fd4b8c2b5209"},
};

TEST(N0, TextGivesTheLockedHashes) {
  for (const Vector& vector : kLocked)
    EXPECT_EQ(hash_of(pack(vector.profile, vector.functions)), vector.hash);
}

TEST(N0, ChangedBytesAreRefusedOrAnotherProgram) {
  for (const Vector& vector : kLocked) {
    const std::string bytes = pack(vector.profile, vector.functions);
    for (size_t at = 0; at < bytes.size(); ++at) {
      EXPECT_EQ(answer(bytes.substr(0, at)), "Malformed");
      for (const int flip : {1, 2, 4, 0xff}) {
        std::string changed = bytes;
        changed[at] = static_cast<char>(changed[at] ^ flip);
        Program claimed, program;
        EXPECT_FALSE(load(changed, vector.hash, claimed).empty());
        if (decode(changed, program)) continue;
        EXPECT_EQ(encode(program), changed);
        // Whatever it has become, it is refused or runs within its budget.
        const std::string ended = answer(changed, {3, 0});
        EXPECT_TRUE(!llvm::StringRef(ended).contains(" in ") ||
                    std::stoul(ended.substr(ended.rfind(' '))) <= 3)
            << ended;
      }
    }
  }
}

TEST(N0, ParseErrorsNameTheCause) {
  EXPECT_EQ(pack("P1V9", ""), "at `P1V9`: expected a profile from `P1V0` to `P1V5`");
  EXPECT_EQ(pack("P1V0", "fn f0() -> I64 { let v0: I64 = add(1, 2) return v0 }"),
            "at `(`: expected `.checked`, `.wrapping` or `.saturating`");
  EXPECT_EQ(pack("P1V0", "fn f0() -> I64 { return 9223372036854775808 }"),
            "at `9223372036854775808`: expected a decimal integer that fits I64");
  EXPECT_EQ(pack("P1V1", "fn f0() -> I64 { let v0: I64 = load(v1, v2) return v0 }"),
            "at `load(v1, v2)`: this takes one operand");
}

/// `f1` gets an owner of 1 from the entry, which returns what the returned owner holds.
std::string with_caller(std::string_view rest) {
  return pack(
      "P1V5",
      concat(
          "fn f0() IN_R0 -> I64 { region r0 { let v0: OWNER = new r0 Unique(1) let v1: OWNER = call f1(v0) "
          "let v2: I64 = load(v1) return v2 } } fn f1(v0: OWNER) IN_R0 -> OWNER ",
          rest));
}

TEST(N0, OwnersComeBack) {
  expect_everywhere(with_caller("{ let v1: OWNER = v0 return v1 }"), "1 in 11");
  expect_everywhere(with_caller("{ let v1: OWNER = new r0 Unique(5) return v1 }"), "5 in 11");
  expect_everywhere(
      with_caller("{ tail f2(3, v0) } fn f2(v0: I64, v1: OWNER) IN_R0 -> OWNER { let v2: Bool = lt(v0, 1) "
                  "if v2 { return v1 } else { let v3: OWNER = new r0 Unique(v0) let v4: I64 = "
                  "sub.wrapping(v0, 2) tail f2(v4, v3) } }"),
      "1 in 29", {29, 1});
}

TEST(N0, OwnershipFailsClosed) {
  EXPECT_EQ(answer(with_caller("{ let v1: OWNER = v0 return v0 }")), "OwnershipViolation");
  EXPECT_EQ(
      answer(with_caller("{ let v1: Unit = call f2(v0, v0) let v2: OWNER = new r0 Unique(1) return v2 } "
                         "fn f2(v0: OWNER, v1: OWNER) regions [r0] -> Unit { return unit }")),
      "OwnershipViolation");
  EXPECT_EQ(
      answer(with_caller("{ return v0 } fn f2(v0: OWNER, v1: OWNER) regions [r0] -> OWNER { return v0 }")),
      "UnsupportedProfileFeature");
  EXPECT_EQ(answer(with_caller("{ return v0 } fn f2(v0: Ref<r0, Unique, F64>) IN_R0 -> OWNER { let v1: OWNER "
                               "= new r0 Unique(1) return v1 }")),
            "UnsupportedProfileFeature");
  EXPECT_EQ(answer(with_caller("{ let v1: Ref<r0, Shared, OWNER> = new r0 Shared(v0) return v0 }")),
            "UnsupportedProfileFeature");
  EXPECT_EQ(answer(with_caller(
                "{ return v0 } fn f2(v0: OWNER) regions [r0, r1] effects [Alloc r1] -> OWNER { region r1 { "
                "let v1: Ref<r1, Unique, I64> = new r1 Unique(1) return v1 } }")),
            "TypeMismatch");
  EXPECT_EQ(answer(pack("P1V3",
                        "fn f0() -> I64 { return 0 } fn f1(v0: OWNER) regions [r0] -> OWNER { return v0 }")),
            "UnsupportedProfileFeature");
}

TEST(N0, RefusesWithEachCode) {
  const std::pair<const char*, const char*> cases[] = {
      {"fn f1() -> Unit { return unit }", "MissingEntry"},
      {"fn f0() -> Unit { return unit } fn f0() -> Unit { return unit }", "NonCanonicalOrder"},
      {"fn f0(v0: I64, v0: I64) -> Unit { return unit }", "DuplicateId"},
      {"fn f0() -> I64 { let v0: I64 = add.checked(1, 2) return v0 }", "MissingEffect"},
      {"fn f0() IN_R0 -> Unit { let v0: SHARED = new r0 Shared(1) return unit }", "InvalidType"},
      {"fn f0(v0: Sum S { A, A }) -> Unit { return unit }", "InvalidType"},
      {"fn f0() effects [Operation op1() -> I64] -> Unit { return unit } fn f1() effects [Operation op1() -> "
       "F64] -> Unit { return unit }",
       "InvalidType"},
      {"fn f0(v0: Sum S { A(I64) }) -> Unit { case v0 { 0 { return unit } } }", "InvalidCase"},
      {"fn f0() -> Unit { handle () as () {} in { return unit } }", "InvalidCall"},
      {"fn f0() -> Unit { handle (1) as (v0: I64) { op1() -> Unit { return unit } } in { let v1: I64 = v0 "
       "return unit } }",
       "UnboundLocal"},
      {"fn f0() -> Unit { handle () as () { op1() -> Unit { let v0: Unit = perform op1() -> Unit with () "
       "return v0 } } in { return unit } }",
       "MissingEffect"},
      {"fn f0() -> Unit { return unit } fn f1(v0: SHARED) regions [r0] -> Unit { tail f1(v0) }",
       "UnsupportedProfileFeature"},
  };
  for (const auto& [functions, code] : cases) EXPECT_EQ(answer(pack("P1V5", functions)), code) << functions;
  auto nested = [](size_t levels) {
    std::string type = "Unit";
    while (levels-- != 0) type = concat("Tuple(", type, ")");
    return pack("P1V0",
                concat("fn f0() -> Unit { return unit } fn f1(v0: ", type, ") -> Unit { return unit }"));
  };
  EXPECT_EQ(answer(nested(256)), "null in 1");
  EXPECT_EQ(answer(nested(257)), "StructuralLimit");
}

TEST(N0, StoresFollowTheValuesPassed) {
  auto program = [](std::string_view argument, std::string_view callee) {
    constexpr std::string_view kMaybe = "Sum Maybe { None, Some(SHARED) }";
    return pack(
        "P1V2",
        concat("fn f0() IN_R0 -> I64 { region r0 { let v0: SHARED = new r0 Shared(1) let v1: ", kMaybe,
               " = construct ", argument == "None" ? "0" : "1", " of ", kMaybe,
               argument == "None" ? " with ()" : " with (v0)",
               " let v2: I64 = call f1(v1) return v2 } } fn f1(v0: ", kMaybe, ") IN_R0 -> I64 ", callee));
  };
  const char* allocates = "{ let v1: SHARED = new r0 Shared(2) return 7 }";
  const char* reopens = "{ tail f2() } fn f2() regions [r0] -> I64 { region r0 { return 8 } }";
  expect_everywhere(program("Some", allocates), "7 in 11");
  expect_everywhere(program("None", allocates), "closed in 9");
  expect_everywhere(program("Some", reopens), "reopened in 9");
  expect_everywhere(program("None", reopens), "8 in 11");
}

TEST(N0, AClauseSeesOnlyOuterHandlers) {
  const std::string bytes =
      pack("P1V3",
           "fn f0() -> I64 { handle (1) as (v0: I64) { op1() -> I64 { return v0 } } in { "
           "handle (20) as (v1: I64) { op1() -> I64 { let v2: I64 = perform op1() -> I64 with () let v3: I64 "
           "= add.wrapping(v1, v2) return v3 } "
           "op2() -> I64 { return 0 } } in { tail f1() } } } "
           "fn f1() effects [Operation op1() -> I64] -> I64 { let v0: I64 = perform op1() -> I64 with () "
           "return v0 }");
  expect_everywhere(bytes, "21 in 12");
  for (uint64_t steps = 0; steps < 12; ++steps)
    EXPECT_EQ(answer(bytes, {steps, 1}), concat("out of steps in ", steps));
}

TEST(N0, ValuesPassThroughUnchanged) {
  const std::string type = "Tuple(Array<r0, Read, F64>, Sum S { A, B(Unit, Bool, I64, F64) })";
  const std::string bytes =
      pack("P1V0", concat("fn f0(v0: ", type, ") regions [r0] -> ", type, " { return v0 }"));
  const std::string value =
      R"([[-0.0, "nan", 1e+300], {"constructor": "B", "fields": [null, true, -9223372036854775808, "-inf"]}])";
  expect_everywhere(bytes, value + " in 1", {1, 0}, "[" + value + "]");
  const std::string integer = pack("P1V0", "fn f0(v0: I64) -> I64 { return v0 }");
  for (const char* wrong : {"[-9223372036854775809]", "[9223372036854775808]", "[1.5]", "[true]"}) {
    EXPECT_EQ(answer(integer, {1, 0}, wrong), "argument 0 is no I64");
  }
}

}  // namespace
}  // namespace tenure::n0
