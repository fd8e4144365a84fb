// Random bodies run twice on a model machine: as lowered, where a drop destroys whatever is present, and as
// placed, where it needs a whole value. Both must destroy the same values in the same order.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "../core/parsed.h"
#include "core/well_formed.h"
#include "moves/moves.h"

namespace tenure::core {
namespace {

constexpr const char* kDeclarations = R"(
type L = struct {} destructor
type P = struct { a: L, n: i64, b: L }
type B = box P
type E = enum { N, One { L }, Two { B, L } }
type A = array L 2
type V = struct { view: &mut i64, a: L, p: P }
type W = struct { e: E, v: V, r: A }
fn coin() -> bool unknown
)";

struct Spot {
  std::string path;
  char type;
};

/// The parts of each type, by the type's letter. Those of `E` follow a switch.
std::vector<Spot> parts_of(char type) {
  switch (type) {
    case 'P': return {{".a", 'L'}, {".b", 'L'}};
    case 'B': return {{".inner", 'P'}};
    case 'A': return {{".0", 'L'}, {".1", 'L'}};
    case 'V': return {{".a", 'L'}, {".p", 'P'}};
    case 'W': return {{".e", 'E'}, {".v", 'V'}, {".r", 'A'}};
    default: return {};
  }
}

class BodyWriter {
 public:
  explicit BodyWriter(uint32_t seed) : random_(seed) {}

  std::string write() {
    // Enough of these make the rows of cells trees rather than single words.
    for (size_t i = below(3) * 70; i != 0; --i) locals_ += concat("let spare", i, ": L\n");
    scope({}, "unwinding", 3);
    std::string text = kDeclarations;
    for (const char type : std::string_view("LPBEAVW")) {
      text += concat("fn make", type, "() -> ", type, " unknown fn eat", type, "(sink x: ", type,
                     ") unknown fn renew", type, "(inout x: ", type, ") unknown\n");
    }
    return concat(text, "fn f() generic { let mut c: bool\n", locals_, "b0:\n", code_,
                  "return\nunwinding: unwind\n", cleanups_, "}");
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  std::string fresh() { return concat("k", ++names_); }

  void scope(std::vector<Spot> spots, const std::string& on_panic, int depth) {
    const Spot local{fresh(), "LPBEAVWEW"[below(9)]};
    const std::string cleanup = fresh();
    locals_ += concat("let mut ", local.path, ": ", local.type, "\n");
    cleanups_ += concat(cleanup, ": drop(move ", local.path, ") panic ", on_panic, " goto ", on_panic, "\n");
    spots.push_back(local);
    if (below(4) != 0) code_ += concat(local.path, " = call make", local.type, "() panic ", cleanup, "\n");
    for (size_t i = below(4) + 1; i != 0; --i) statement(spots, cleanup, depth);
    code_ += concat("drop(move ", local.path, ") panic ", on_panic, " end(inout ", local.path, ")\n");
  }

  void statement(const std::vector<Spot>& spots, const std::string& on_panic, int depth) {
    Spot spot = spots[spots.size() - 1 - std::min(below(spots.size()), below(spots.size()))];
    while (!parts_of(spot.type).empty() && below(3) != 0) {
      const Spot part = parts_of(spot.type)[below(parts_of(spot.type).size())];
      spot = {spot.path + part.path, part.type};
    }
    const size_t choice = below(depth == 0 ? 4 : 10);
    if (spot.type == 'E' && depth != 0 && choice % 3 != 0) return match(spots, spot, on_panic, depth - 1);
    if (choice < 2) {
      code_ += concat("call eat", spot.type, "(move ", spot.path, ") panic ", on_panic, "\n");
    } else if (choice < 4) {
      assign(spot, on_panic);
    } else if (choice == 4) {
      code_ += concat("call renew", spot.type, "(inout ", spot.path, ") panic ", on_panic, "\n");
    } else if (choice == 5) {
      scope(spots, on_panic, depth - 1);
    } else {
      const std::string head = fresh(), body = fresh(), after = fresh();
      code_ += concat("goto ", head, " ", head, ": c = call coin() panic ", on_panic, " branch(copy c) [",
                      body, ", ", after, "] ", body, ":\n");
      choice == 6 ? scope(spots, on_panic, depth - 1) : statement(spots, on_panic, depth - 1);
      code_ += concat("goto ", choice < 8 ? head : after, " ", after, ":\n");
    }
  }

  void assign(const Spot& spot, const std::string& on_panic) {
    const std::string value = fresh(), stored_anyway = fresh();
    const std::string store = concat(spot.path, " = use(move ", value, ")");
    locals_ += concat("let mut ", value, ": ", spot.type, "\n");
    code_ += concat(value, " = call make", spot.type, "() panic ", on_panic, " drop(move ", spot.path,
                    ") panic ", stored_anyway, " ", store, "\n");
    cleanups_ += concat(stored_anyway, ": ", store, " goto ", on_panic, "\n");
  }

  void match(const std::vector<Spot>& spots, const Spot& spot, const std::string& on_panic, int depth) {
    const std::string one = fresh(), two = fresh(), after = fresh();
    code_ += concat("switch_variant(lent ", spot.path, ") [", after, ", ", one, ", ", two, "] ", one, ":\n");
    statement(below(4) == 0 ? spots : std::vector<Spot>{{spot.path + ".One.0", 'L'}}, on_panic, depth);
    code_ += concat("goto ", after, " ", two, ":\n");
    statement({{spot.path + ".Two.1", 'L'}, {spot.path + ".Two.0", 'B'}}, on_panic, depth);
    code_ += concat("goto ", after, " ", after, ":\n");
  }

  std::mt19937 random_;
  uint32_t names_ = 0;
  std::string locals_, code_, cleanups_;
};

struct Value {
  bool is_present = false;
  /// Of a value with a destructor or a box; 0 for the rest.
  uint32_t serial = 0;
  bool has_destructor = false;
  uint32_t variant = 0;
  std::vector<Value> parts;
};

class Machine {
 public:
  Machine(const Program& program, const Function& function, bool is_placed, uint32_t seed)
      : program_(program),
        function_(function),
        body_(*function.body),
        is_placed_(is_placed),
        random_(seed),
        locals_(body_.locals.size()) {}

  /// The serial numbers of what was destroyed, in order.
  std::vector<uint32_t> run() {
    for (BlockId block = BlockId::Entry; block != BlockId::None;) block = run(body_.blocks[block]);
    EXPECT_EQ(destroyed_.size(), made_);
    return destroyed_;
  }

 private:
  BlockId run(const Block& block) {
    for (const Instruction& instruction : block.instructions) {
      if (!completes(instruction)) return instruction.on_panic;
    }
    const Exit& exit = block.exit;
    if (exit.targets.empty()) return BlockId::None;
    if (exit.kind == ExitKind::Goto) return exit.targets[0];
    if (exit.kind == ExitKind::Branch) return exit.targets[random_() % 2];
    const Value& subject = find(exit.subject.place());
    if (exit.kind == ExitKind::IfPresent) return exit.targets[subject.is_present ? 0 : 1];
    EXPECT_TRUE(subject.is_present);
    return exit.targets[subject.variant];
  }

  bool completes(const Instruction& instruction) {
    is_panicking_ = false;
    for (const Operand& operand : body_.operands_of(instruction)) {
      Value& value = find(operand.place());
      if (instruction.op == Op::End) continue;
      if (instruction.op != Op::BoxFree && (is_placed_ || instruction.op != Op::Drop))
        EXPECT_TRUE(is_whole(value));
      if (instruction.op == Op::Use) {
        find(instruction.result) = std::exchange(value, {});
        return true;
      }
      destroy(std::exchange(value, {}));
      if (instruction.op == Op::Call && operand.kind == OperandKind::Inout)
        value = make(program_.operand_type(function_, operand));
    }
    if (instruction.op == Op::Call && random_() % 16 == 0) return false;
    if (instruction.result != PlaceId::None)
      find(instruction.result) = make(program_.place_type(function_, instruction.result));
    return !is_panicking_;
  }

  Value& find(PlaceId place) {
    Value* value = &locals_[body_.places[place].local];
    for (const Step& step : body_.steps_of(place)) {
      if (!value->is_present) break;
      if (step.kind == StepKind::Payload) EXPECT_EQ(value->variant, step.second);
      value = &value->parts.at(step.first);
    }
    return *value;
  }

  Value make(TypeId id) {
    const Type& type = program_.types[id];
    Value value{true, type.has_destructor || type.kind == TypeKind::Box ? ++made_ : 0, type.has_destructor};
    if (type.kind == TypeKind::Enum) value.variant = random_() % type.variants.size();
    if (!type.variants.empty()) {
      for (const Field& field : type.variants[value.variant].fields) value.parts.push_back(make(field.type));
    }
    for (uint64_t i = type.kind == TypeKind::Box ? 1 : type.length; i != 0; --i)
      value.parts.push_back(make(type.element));
    return value;
  }

  static bool is_whole(const Value& value) {
    return value.is_present && std::ranges::all_of(value.parts, is_whole);
  }

  void destroy(const Value& value) {
    for (const Value& part : value.parts) destroy(part);
    if (value.serial != 0) destroyed_.push_back(value.serial);
    is_panicking_ |= value.has_destructor && random_() % 16 == 0;
  }

  const Program& program_;
  const Function& function_;
  const Body& body_;
  bool is_placed_;
  std::mt19937 random_;
  Store<LocalId, Value> locals_;
  std::vector<uint32_t> destroyed_;
  uint32_t made_ = 0;
  bool is_panicking_ = false;
};

const Function& last_function(const Program& program) { return *std::prev(program.functions.end()); }

TEST(Placement, DestroysWhatTheLoweredBodyMeans) {
  constexpr uint32_t kBodies = 1500;
  uint32_t accepted = 0;
  for (uint32_t seed = 0; seed < kBodies && !HasFailure(); ++seed) {
    const std::string text = BodyWriter(seed).write();
    Parsed parsed(text);
    ASSERT_TRUE(parsed.is_read) << parsed.errors() << text;
    const Program& program = parsed.program;
    const Function& placed = last_function(program);
    const Body lowered_body = *placed.body;
    Function lowered = placed;
    lowered.body = &lowered_body;
    if (!moves::check_and_place(program, placed, parsed.program.bodies.back(), parsed.diagnostics)) continue;
    ++accepted;
    check_well_formed(program, parsed.diagnostics);
    moves::check_placed(program, placed, parsed.diagnostics);
    EXPECT_EQ(parsed.errors(), "");
    for (uint32_t run = 0; run < 12; ++run) {
      EXPECT_EQ(Machine(program, placed, true, run).run(), Machine(program, lowered, false, run).run());
    }
    if (HasFailure()) ADD_FAILURE() << "seed " << seed << "\n" << text << "\n" << print_program(program);
  }
  EXPECT_GT(accepted, kBodies / 5);
}

std::string strict_errors(std::string_view code) {
  Parsed parsed(concat(kDeclarations,
                       "fn eat(sink x: L) unknown fn renew(inout e: E) unknown fn f(sink c: bool, sink p: P, "
                       "inout out: L, shown: L) generic { let e: E let b: B let r: A let i: u64 b0: ",
                       code, " }"));
  if (parsed.is_read) moves::check_placed(parsed.program, last_function(parsed.program), parsed.diagnostics);
  return parsed.diagnostics.has_errors() ? std::string(parsed.diagnostics.all()[0].code) : "";
}

TEST(PlacedCheck, KeepsEachRule) {
  const std::pair<const char*, const char*> cases[] = {
      {"drop(move p) return", ""},
      {"return", "leak"},
      {"drop(move p.a) unwind", "leak"},
      {"end(inout p) trap", "leak"},
      {"p.a = make() trap", "leak"},
      {"out = make() trap", "leak"},
      {"b = box_new(move p) box_free(inout b) trap", "leak"},
      {"b = box_new(move p) drop(move b.inner) box_free(inout b) return", ""},
      {"drop(move p.a) drop(move p) trap", "use-after-move"},
      {"drop(move p) p.n = use(i64 1) trap", "use-after-move"},
      {"call eat(move p.a) panic b1 trap b1: drop(move p) trap", "use-after-move"},
      {"drop(move e) trap", "uninitialized"},
      {"r = make(move p.a, move p.b) drop(move r.1) i = use(u64 0) swap(inout r[i], inout out) trap",
       "use-after-move"},
      {"drop(move shown) trap", "move-from-lent"},
      {"swap(inout out, inout shown) trap", "not-mutable"},
      {"branch(copy c) [b1, b2] b1: drop(move p) goto b2 b2: return", "leak"},
      {"branch(copy c) [b1, b2] b1: drop(move p) goto b2 b2: if_present(lent p) [b3, b4] b3: drop(move p) "
       "goto b4 b4: return",
       ""},
      {"drop(move p) e = make N() switch_variant(lent e) [b1, b2, b2] b1: return b2: trap", ""},
      {"drop(move p) e = make N() switch_variant(lent e) [b1, b2, b2] b1: call renew(inout e) return b2: "
       "trap",
       "leak"},
  };
  for (const auto& [code, error] : cases) EXPECT_EQ(strict_errors(code), error) << code;
}

}  // namespace
}  // namespace tenure::core
