import Tenure.Check.Types
import Tenure.Check.Views

/-! # Keeping names short and sets small, so that inference ends -/

namespace Tenure

/-- A set of more names than this has them all shortened. -/
def maxNames := 48

/-- Keeps the members that no other subsumes. -/
def maximal {α : Type} (subsumed : α → α → Bool) (items : List α) : List α :=
  items.foldr (init := []) fun item kept =>
    if kept.any (subsumed item) then kept else item :: kept.filter (!subsumed · item)

namespace Pattern

def length : Pattern → Nat
  | step _ rest => rest.length + 1
  | _ => 0

def truncate : Pattern → Nat → Pattern
  | step key rest, limit + 1 => step key (rest.truncate limit)
  | step .., 0 => anywhere
  | last, _ => last

def drop : Pattern → Nat → Pattern
  | step _ rest, count + 1 => rest.drop count
  | last, _ => last

/-- The part that is closed. -/
def stem : Pattern → Pattern
  | step key rest => step key rest.stem
  | _ => here

/-- A closed pattern that has a prefix of each path of both. -/
def common : Pattern → Pattern → Pattern
  | step key rest, step other more => step (if key = other then key else none) (rest.common more)
  | _, _ => here

def path? : Pattern → Option Path
  | here => some []
  | step (some key) rest => rest.path?.map (key :: ·)
  | _ => none

end Pattern

/-- Shortens the patterns of a set until it is small enough. -/
def shrink {α : Type} (subsumed : α → α → Bool) (truncate : α → Nat → α) (items : List α) : List α :=
  [24, 16, 12, 8, 6, 4, 3, 2, 1, 0].foldl (init := maximal subsumed items) fun items limit =>
    if items.length ≤ maxNames then items else maximal subsumed (items.map (truncate · limit))

def Contents.subsumed (entry other : Pattern × Option Aim) : Bool := Contents.implies [entry] [other]

def Contents.simplify (contents : Contents) : Contents :=
  if contents.length ≤ 1 then contents else maximal Contents.subsumed contents

deriving instance Hashable, Inhabited for Target

def Program.partOf (program : Program) : Target → Option Nat → Option TypeId
  | .one t, key => (program.shape t).part (key.getD 0)
  | .many element, _ => element

/-- The type of what lies at the closed part of a pattern. -/
def Program.targetAt (program : Program) (target : Target) : Pattern → Option Target
  | .step key rest => do program.targetAt (.one (← program.partOf target key)) rest
  | _ => match target with
    | .one t => if let .list element := program.shape t then some (.many element) else target
    | _ => target

/-- Leaves a pattern open where it enters a type for the second time. -/
def Program.cut (program : Program) (target : Target) (seen : List Target := []) : Pattern → Pattern
  | .step key rest =>
    match program.partOf target key with
    | some part =>
      if seen.contains target then .anywhere else .step key (program.cut (.one part) (target :: seen) rest)
    | none => .anywhere
  | last => last

/-- The types of a call's bases. -/
structure Typing where
  program : Program
  function : Nat
  regions : List Target

namespace Typing

variable (typing : Typing)

def ofBase : Base → Target
  | .var index => .one (typing.program.localType typing.function index)
  | .region index => typing.regions.getD index (.one 0)

def ofName (name : Name) : Option Target := typing.program.targetAt (typing.ofBase name.base) name.pattern

def cut (name : Name) : Name := ⟨name.base, typing.program.cut (typing.ofBase name.base) [] name.pattern⟩

def widenContents (base : Base) (contents : Contents) : Contents :=
  let rename (change : Name → Name) := fun ((slot, aim) : Pattern × Option Aim) =>
    ((change ⟨base, slot⟩).pattern, aim.map fun aim => { aim with name := change aim.name })
  shrink Contents.subsumed
    (fun entry limit => rename (fun name => ⟨name.base, name.pattern.truncate limit⟩) entry)
    (contents.map (rename typing.cut))

def widen (state : Loans) : Loans :=
  { state with
    contents := state.contents.map fun (base, contents) => (base, typing.widenContents base contents) }

def widenWrites (writes : List (Nat × Pattern)) : List (Nat × Pattern) :=
  shrink (fun (i, part) (j, whole) => Name.contains ⟨.region j, whole⟩ ⟨.region i, part⟩)
    (fun (index, pattern) limit => (index, (pattern.truncate limit).stem))
    (writes.map fun (index, pattern) => (index, (typing.cut ⟨.region index, pattern⟩).pattern))

end Typing

def Loans.join (left right : Loans) : Loans where
  contents := left.contents.filterMap fun (base, contents) =>
    (right.contents.lookup base).map fun more => (base, Contents.simplify (contents ++ more))
  above := left.above.filter right.above.contains

end Tenure
