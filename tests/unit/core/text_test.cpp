#include <gtest/gtest.h>

#include "core/well_formed.h"
#include "parsed.h"

namespace tenure::core {
namespace {

constexpr const char* kEverything = R"(type Text = text u8
type `Pair<i64>` = struct { name: Text, i64, `self.a`: &mut [u8] } closure
type Shape = enum { Dot, Line { from: f32 } = -7 } tag(i8) copy repr_c
type Any = dyn [i64, Shape as u8] glue(drop_any)
type Boxed = arc Any
type Row = array Shape 2 copy
type Node = inline Text 11
type Callback = pointer(i64, inout Shape) -> () [step] copy
global ORIGIN: Row const = {{}, #1{4609434218613702656}}
global SEED: i32 init(main)
link "m"
startup [SEED]
entry main

fn drop_any(sink _1: Any) -> () glue dispatch [forget_it, forget_it#2]

fn forget_it(sink _1: i64) -> () unknown

fn forget_it#2(sink _1: Shape) -> () library cold host

fn step(_1: i64, inout _2: Shape) -> () foreign

fn pick(pair: `Pair<i64>`, sink at: u64) -> &[u8] inline from(pair.`self.a`.*, *pair) unsafe {
  let mut len: u64
  let len#2: f64
b0:
  len = len(lent pair.name.inner[at..at]) panic b2
  len#2 = add(f64 -1.5e-07, f64 0x7FF0000000000000)
  switch_value(copy pair.1) [-1: b1, 2: b2, b1]
b1:
  _0 = use(&[u8] &"a\22\5c\00")
  return
b2:
  unwind
}

fn main() -> i32 {
  let _1: Callback
  let _2: Shape
  let _3: &Shape
  let _4: &Any
  let _5: &Row
  let _6: u64
b0:
  _1 = fn_pointer step()
  _1 = use(Callback @step)
  _2 = make Line(f32 2.0)
  _3 = view(lent _2)
  _4 = unsize as u8(copy _3)
  _5 = view_global ORIGIN()
  _6 = size_of ()()
  switch_variant(lent _5.*.1) [b1, b1]
b1:
  _0 = cast(copy _2.Line.from)
  branch(bool true) [b2, b0]
b2:
  if_variant 1(lent _2) [b3, b0]
b3:
  trap
}
)";

std::string faults_of(const std::string& text) {
  Parsed parsed(text);
  if (parsed.is_read) check_well_formed(parsed.program, parsed.diagnostics);
  return parsed.errors();
}

TEST(CoreText, PrintsWhatItRead) {
  EXPECT_EQ(faults_of(kEverything), "");
  EXPECT_EQ(print_program(Parsed(kEverything).program), kEverything);
}

TEST(CoreText, NamesTheCauseOfAnError) {
  EXPECT_EQ(faults_of("fn f() {\nb0: goto b1 }"), "2: core-syntax: there is no block `b1`\n");
  EXPECT_EQ(faults_of("fn f(a: Missing) host"), "1: core-syntax: there is no type `Missing`\n");
  EXPECT_EQ(faults_of("fn f() host\nfn f() host"), "2: core-syntax: `f` is declared twice\n");
  EXPECT_EQ(faults_of("fn f(a: i64) { b0: _0 = use(copy a.0) return }"),
            "1: core-syntax: this step does not fit the type before it\n");
  EXPECT_EQ(faults_of("global G: " + std::string(100'000, '&') + "i64"),
            "1: core-syntax: this is nested more than 512 deep\n");
}

TEST(CoreText, RefusesOrReadsEveryTruncation) {
  const std::string whole = kEverything;
  for (size_t length = 0; length < whole.size(); ++length) {
    const Parsed parsed(whole.substr(0, length));
    EXPECT_EQ(parsed.diagnostics.error_count(), parsed.is_read ? 0U : 1U) << length;
  }
}

TEST(WellFormed, RefusesEachKindOfFault) {
  const std::pair<const char*, const char*> cases[] = {
      {"n = add(copy n, i64 1) return", "`add`: it may panic, but has no panic block"},
      {"n = add(copy n, i32 1) panic b0 return", "`add`: it does not take (i64, i32) to i64"},
      {"b = use(copy b) return", "`use`: it copies what is not Copy"},
      {"call take(lent b) panic b0 return", "`call`: it does not take (lent Boxed) to no result"},
      {"n = use(copy s[n]) panic b0 return", "`use`: a step does not fit `[i64]`"},
      {"forget(move s) return", "`forget`: it moves an unsized value"},
      {"drop(move g) panic b0 return", "`drop`: `Guard` has no glue that takes it"},
      {"n = use(i64 \"x\") return", "`use`: a literal is no `i64`"},
      {"branch(copy n) [b0, b0]", "the exit's subject or targets do not fit it"},
  };
  for (const auto& [code, fault] : cases) {
    EXPECT_EQ(faults_of(concat(
                  "type Boxed = box i64 type Guard = struct {} destructor fn take(sink b: Boxed) unknown "
                  "fn f(sink n: i64, sink b: Boxed, sink g: Guard, s: [i64]) { b0: ",
                  code, " }")),
              concat("1: ill-formed: in `f`, block 0: ", fault, "\n"));
  }
}

}  // namespace
}  // namespace tenure::core
