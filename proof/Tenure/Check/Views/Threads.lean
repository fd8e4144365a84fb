import Tenure.Check.Views.Calls
import Tenure.Check.Views.Operations
import Tenure.Kernel.Races

/-!
# Threads

The spawner is a caller that goes on running. The marks in the thread's handle hold the loans of all
the views that it uses, and a state in which a mark has ended is refused.
-/

namespace Tenure

namespace Scene

variable (scene : Scene) (state : Loans)

/-- The function uses each exclusive view there that may lead to a plain share. The crossing check
counts on all those handles being the thread's alone. -/
def takesWhole (base : Base) : Bool :=
  (scene.slots base).all fun slot =>
    !slot.kind.exclusive || scene.claims.levels.of slot.kind.type = .free ||
      (scene.summary.initial.lookup ⟨base, slot⟩).any scene.summary.controls &&
        (scene.summary.reads ++ scene.summary.writes).any
          (·.encloses ⟨base, slot.pattern ++ .one (.key .shell)⟩)

/-- The thread's function takes a job and fills a result, changes no view that it has borrowed, and
is given no handle. -/
def mayStart : Bool :=
  (.var 1 :: (scene.summary.uses.filter scene.summary.controls).map .entry).all scene.takesWhole &&
    scene.function.parameters.length = 2 &&
    scene.function.parameters.all (·.target matches .one _) &&
    scene.summary.entries.all (!·.marks) &&
    [0, 1].all (fun var => (scene.slots (.var var)).all (!·.kind.marks)) &&
    scene.summary.writes.contains (wholeOf 0) && scene.summary.writes.contains (wholeOf 1) &&
    scene.summary.writes.all fun effect => effect.base matches .var _ ||
      (scene.slots effect.base).all (!effect.pattern.overlaps ·.pattern)

/-- All that lies in or behind the views that the callee uses, or only the exclusive ones. -/
def pinned (callee : Summary) (binding : Binding) (exclusive : Bool) : List Name :=
  callee.initial.flatMap fun (cell, index) =>
    if callee.uses.contains index && (cell.slot.kind.exclusive || !exclusive) then
      (binding.names (.entry index)).flatMap fun name => [name.extend .deep, name.extend .beyond]
    else []

/-- What the result holds, slot by slot. -/
def results (callee : Summary) : List (Slot × Name) :=
  (callee.returns.toList.flatMap (·.held)).filterMap fun (cell, loan) =>
    if cell.base = .var 0 then (cell.slot, loan) else none

/-- A result views only places that the thread uses, and a mark stands for its slot. -/
def mayYield (callee : Summary) (marks : List Kind) (slot : Slot) (loan : Name) : Bool :=
  callee.isStatic loan || !loan.pattern.isRoute &&
    (loan.base matches .entry _) && callee.follows loan.base &&
    marks.any fun mark => scene.claims.promise mark = slot && mark.exclusive = slot.kind.exclusive

def markLoans (callee : Summary) (binding : Binding) (mark : Kind) : List Name :=
  match scene.claims.promise mark with
  | none => pinned callee binding mark.exclusive
  | some slot => (results callee).flatMap fun (other, loan) =>
    if slot = other && !callee.isStatic loan then scene.rename binding loan else []

def spawn (to : Var) (index : Nat) (job : Var) (marks : List Kind) : Option Loans := do
  let inner := scene.claims.scene scene.program index
  let callee := inner.summary
  guard (scene.claims.levels.of (scene.function.locals.getD job 0) ≤ .whole)
  guard
    (scene.claims.threaded && index < scene.program.functions.size && inner.mayStart && to ≠ job)
  guard (marks.all (·.marks) && [false, true].all fun exclusive =>
    marks.any fun mark => scene.claims.promise mark = none && mark.exclusive = exclusive)
  guard ((results callee).all fun (slot, loan) => scene.mayYield callee marks slot loan)
  let state ← scene.claim (← scene.claim state to) job
  let (state, binding) ← scene.enter state callee [{ var := to }, { var := job }]
  scene.fill (← scene.fill state job fun _ => []) to fun slot =>
    scene.markLoans callee binding slot.kind

def join (to handle : Var) : Option Loans := do
  guard (to ≠ handle)
  let state ← scene.claim (← scene.claim state to) handle
  guard (scene.isTame state)
  scene.fill (← scene.fill state handle fun _ => []) to fun slot =>
    state.held.filterMap fun (cell, loan) =>
      if cell.base = .var handle && (scene.claims.promise cell.slot.kind).any fun promised =>
        promised.kind = slot.kind && promised.pattern.meets slot.pattern
      then loan else none

/-- No running thread minds the use, which is of the place and not of what its views lead to. -/
def mayUse : Use → Bool
  | (place, writes) =>
    (scene.reach state place (if writes then .discard else .read)).any (scene.isTame ·.1)

end Scene

end Tenure
