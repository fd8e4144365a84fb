import Tenure.Kernel.Threads

/-!
# Races

Counts, vaults and what primitives work on are no places here. Most are atomic, and `Crossing.lean`
deals with the others.
-/

namespace Tenure

/-- A place, and whether it is written. -/
abbrev Use := Place × Bool

def Use.reads (var : Var) : Use := ({ var }, false)

def Use.writes (var : Var) : Use := ({ var }, true)

/-- The use itself, and a read of each view and index on the way. -/
def Use.of (place : Place) (writes : Bool) : List Use :=
  (place, writes) :: place.steps.zipIdx.flatMap fun
    | (.target _, taken) => [(⟨place.var, place.steps.take taken ++ [.shell]⟩, false)]
    | (.index index, _) => [.reads index]
    | (.range low high, _) => [.reads low, .reads high]
    | _ => []

def Op.uses : Op → List Use
  | .discard place _ => Use.of place true
  | .compute to _ operands => operands.flatMap (Use.of · false) ++ to.toList.flatMap (Use.of · true)
  | .literal to _ | .global to .. | .empty to _ | .build to .. => [.writes to]
  | .copy to source | .clone to source _ | .take to source | .peek to source | .put source to =>
    .writes to :: Use.of source false
  | .borrow to source kind => .writes to :: Use.of source kind.exclusive
  | .split left right source middle kind =>
    [.writes left, .writes right, .reads middle] ++ Use.of source kind.exclusive
  | .move var place _ | .store place var | .exchange place var => .writes var :: Use.of place true
  | .swap first second => Use.of first true ++ Use.of second true
  | .convert to source _ | .freeze to source .. | .unshare to source _ =>
    [.writes to, .writes source]
  | .insert list index var | .remove var list index => [.writes list, .reads index, .writes var]
  | .define _ source => [.writes source]

/-- What the next step uses. A call only passes its arguments' places on. -/
def Code.uses : Code → List Use
  | .op operation .. => operation.uses
  | .spawn to _ var .. | .join to var _ => [.writes to, .writes var]
  | .switch place .. => Use.of place false
  | .call .. | .goto _ | .test .. | .ret | .unwind | .halt => []

/-- The thread's next step uses the address. It writes nothing by a pointer that may not write. -/
def Thread.Uses (thread : Thread) (m : Memory) (address : Address) (writes : Bool) : Prop :=
  ∃ frame code callers place pointer, thread.running = some (frame, code, callers) ∧
    (place, writes) ∈ code.uses ∧ m.locate frame place = .ok (some pointer) ∧
    pointer.covers address ∧ (writes → pointer.writable)

/-- The next steps of two threads use one address, and one of them writes it. -/
def System.Races (system : System) : Prop :=
  ∃ writer ∈ system.threads, ∃ other ∈ system.threads, writer.id ≠ other.id ∧ ∃ address writes,
    writer.Uses system.memory address true ∧ other.Uses system.memory address writes

end Tenure
