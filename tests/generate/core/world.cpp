#include "world.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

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

/// `Task` stands for the type that a thread is given. The grower writes the body of `work`.
constexpr std::string_view kExtraPrelude = R"(
type Job = box Task glue(drop_job)
type Outcome = box Maybe
type Running = thread Maybe
type Handle = struct { Running } destructor glue(drop_handle)
type Crew = enum { Idle, Busy { Handle, &i64 }, Both { Handle, Handle } } glue(drop_crew)
type Handles = buffer Handle glue(drop_handles)
type Kept = struct { r: &i64, own: Boxed }
type Frozen = arc Kept
type Weak = weak_arc Kept
type Revived = enum { None, Some { Frozen } }
type Unwrapped = enum { Ok { Kept }, Err { Frozen } }
type BoxKept = box Kept
type Stored = enum { None, Some { BoxKept } }
type Cell = struct { Stored } cell
type Giver = struct { out: &mut Pair, own: Pair } destructor glue(drop_giver)

fn work(sink task: Task, sink choices: u64) -> Maybe { b0: trap }
fn run(sink job: Job) -> Outcome library {
  let result: Maybe
b0: result = call work(move job.inner, u64 3222) panic b1 goto b2
b1: result = make None() goto b2
b2: _0 = box_new(move result) box_free(inout job) return
}
fn finish(sink self: Handle, sink choices: u64) -> Maybe library glue {
  let outcome: Outcome
b0: outcome = join(move self.0) _0 = use(move outcome.inner) box_free(inout outcome) return
}
fn share(self: Frozen, sink choices: u64) -> Frozen library { b0: _0 = share_clone(lent self) return }
fn weaken(self: Frozen, sink choices: u64) -> Weak library { b0: _0 = share_clone(lent self) return }
fn revive(self: Weak, sink choices: u64) -> Revived library { b0: _0 = share_upgrade(lent self) return }
fn unwrap(sink self: Frozen, sink choices: u64) -> Unwrapped library { b0: _0 = share_unwrap(move self) return }
fn forever(sink choices: u64) -> &i64 library { b0: _0 = use(&i64 &7) return }
fn exchange(self: Cell, sink new: Stored, sink choices: u64) -> Stored library {
b0: _0 = cell_swap(lent self, move new) return
}

fn drop_job(sink self: Job) -> () library glue {
b0: drop(move self.inner) panic b1 box_free(inout self) return
b1: box_free(inout self) unwind
}
fn drop_handle(sink self: Handle) -> () library glue {
  let outcome: Outcome
b0: outcome = join(move self.0) drop(move outcome) return
}
fn drop_crew(sink self: Crew) -> () library glue {
b0: switch_variant(lent self) [b1, b2, b3]
b1: return
b2: drop(move self.Busy.0) panic b4 return
b3: drop(move self.Both.0) panic b4 drop(move self.Both.1) panic b4 return
b4: trap
}
fn drop_handles(sink self: Handles) -> () library glue {
  let count: u64 let is_empty: bool let last: Handle
b0: goto b1
b1: count = len(lent self.inner) is_empty = eq(copy count, u64 0) branch(copy is_empty) [b3, b2]
b2: last = buffer_pop(inout self) panic b4 drop(move last) panic b4 goto b1
b3: box_free(inout self) return
b4: trap
}
fn drop_giver(sink self: Giver) -> () library glue {
b0: swap(inout self.out.*, inout self.own) drop(move self.own) return
}
)";

std::string prelude_for(std::string_view job) {
  if (job.empty()) return std::string(kPrelude);
  return concat(kPrelude, llvm::join(llvm::split(kExtraPrelude, "Task"), job));
}

template <typename Test>
TypeId find_type(const core::Program& program, Test test) {
  for (const TypeId id : program.types.ids()) {
    if (test(program.types[id])) return id;
  }
  return TypeId::None;
}

}  // namespace

World::World(std::string_view job) {
  Diagnostics diagnostics;
  if (!core::parse_program(sources.add("prelude.core", prelude_for(job)), program, diagnostics)) {
    internal_error(concat("the prelude does not parse: ", diagnostics.all().front().message));
  }
  unit = program.functions[core::FunctionId{0}].result;
  boolean = program.scalar_type(TypeKind::Bool);
  number = program.scalar_type(TypeKind::Int, 64, true);
  index = program.scalar_type(TypeKind::Int, 64);
  status = program.scalar_type(TypeKind::Int, 32, true);
  handle = type("Handle");
  fixed_bodies = program.bodies.size();
}

core::FunctionId World::function(std::string_view name) const {
  return *llvm::find_if(program.functions.ids(),
                        [&](core::FunctionId id) { return program.functions[id].name == name; });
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
