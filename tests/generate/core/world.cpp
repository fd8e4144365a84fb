#include "world.h"

#include <string>

#include "base/text.h"
#include "core/text.h"

namespace tenure::generate {
namespace {

using core::TypeId;
using core::TypeKind;

constexpr std::string_view kPrelude = R"(
type Boxed = box i64
type Pair = struct { a: i64, b: Boxed }
type Refs = struct { r: &i64, s: &i64 } copy
type Holder = struct { own: Boxed, r: &i64, m: &mut i64 }
type Nest = struct { inner: &mut Holder, outer: &Refs, cell: &mut &i64, deep: &mut &mut i64 }
type Maybe = enum { None, Some { &mut i64 } }
type Either = enum { Left { &i64, i64 }, Right { Pair }, Both { &i64, &mut Pair } }
type Numbers = buffer i64
type Shareds = buffer &i64
type Muts = buffer &mut i64
type Pairs = buffer Pair
type Holders = buffer Holder
type Cells = buffer &mut Refs
type Grid = buffer Shareds
type Two = array &mut i64 2
type Lender = struct { out: &mut Shareds, all: &Pairs, own: Numbers }
type BoxRef = box Holder
type List = struct { next: Link, v: i64, r: &i64 }
type Link = enum { End, Next { BoxList } }
type BoxList = box List
type Scope = struct { up: Up, r: &i64, v: i64 }
type Up = enum { Top, In { &mut Scope }, Beside { &Scope } }
type Cursor = struct { rest: &mut [i64], seen: &[&i64] }
type NumberHalves = struct { &mut [i64], &mut [i64] }
type SharedHalves = struct { &mut [&i64], &mut [&i64] }
type MutHalves = struct { &mut [&mut i64], &mut [&mut i64] }
type Noisy = struct { m: &mut i64, r: &i64 } destructor glue(drop_noisy)
type Any = dyn [Refs, Holder, Lender] glue(drop_any)
type BoxAny = box Any glue(drop_box_any)
type BoxRefs = box Refs
type BoxLender = box Lender

fn drop_noisy(sink self: Noisy) -> () glue { b0: self.m.* = use(copy self.r.*) return }
fn drop_any(sink self: Any) -> () glue dispatch [drop_refs, drop_holder, drop_lender]
fn drop_refs(sink self: Refs) -> () glue { b0: return }
fn drop_holder(sink self: Holder) -> () glue { b0: drop(move self) return }
fn drop_lender(sink self: Lender) -> () glue { b0: drop(move self) return }
fn drop_box_any(sink self: BoxAny) -> () glue {
b0: drop(move self.inner) panic b1 box_free(inout self) return
b1: box_free(inout self) unwind
}
)";

template <typename Test>
TypeId find_type(const core::Program& program, Test test) {
  for (const TypeId id : program.types.ids()) {
    if (test(program.types[id])) return id;
  }
  return TypeId::None;
}

}  // namespace

World::World() {
  Diagnostics diagnostics;
  if (!core::parse_program(sources.add("prelude.core", std::string(kPrelude)), program, diagnostics)) {
    internal_error(concat("the prelude does not parse: ", diagnostics.all().front().message));
  }
  unit = program.functions[core::FunctionId{0}].result;
  boolean = program.scalar_type(TypeKind::Bool);
  number = program.scalar_type(TypeKind::Int, 64, true);
  index = program.scalar_type(TypeKind::Int, 64);
  status = program.scalar_type(TypeKind::Int, 32, true);
}

TypeId World::type(std::string_view name) const {
  return find_type(program, [&](const core::Type& type) { return type.name == name; });
}

TypeId World::box_of(TypeId content) const {
  return find_type(
      program, [&](const core::Type& type) { return type.kind == TypeKind::Box && type.element == content; });
}

TypeId World::halves_of(TypeId slice) const {
  return find_type(program, [&](const core::Type& type) {
    return type.name.text().ends_with("Halves") &&
           program.types[type.variants[0].fields[0].type].element == slice;
  });
}

}  // namespace tenure::generate
