import Std.Data.HashSet
import Tenure.Check.Views.Summary

/-! # Conflicts go by the place as written, and contents by where views point -/

namespace Tenure

inductive Access
  | read
  | write
  /-- A write that throws the place's views away, so that those made through them live on. -/
  | discard
  deriving DecidableEq

def Access.writes (how : Access) : Bool := how ≠ .read

def Access.of (writes : Bool) : Access := if writes then .write else .read

/-- Whether the cell may be the slot of a value at that home. -/
def Cell.isAt (cell : Cell) (slot : Slot) (home : Name) : Bool :=
  home.base = cell.base && slot.kind = cell.slot.kind &&
    (home.pattern ++ slot.pattern).meets cell.slot.pattern

namespace Loans

variable (state : Loans)

/-- What a slot holds of a value that lies at any of the names. -/
def contents (names : List Name) (slot : Slot) : List Name :=
  (state.held.filterMap fun (cell, loan) =>
    if names.any (cell.isAt slot) then loan else none).eraseDups

def allows (cell : Cell) (loan : Name) : Bool :=
  state.held.any fun (other, wider) => cell = other && (wider.base = .ended || loan.subset wider)

/-- The loans that `other` does not allow for. The tests before the last only save time. -/
def excess (other : Loans) : List (Cell × Name) :=
  if state.held.isSublist other.held then [] else
  let same := Std.HashSet.ofList (if state.held.length < 32 then [] else other.held)
  state.held.filter fun (cell, loan) => !same.contains (cell, loan) && !other.allows cell loan

def implies (other : Loans) : Bool :=
  (state.excess other).isEmpty &&
    other.replaced.all state.replaced.contains && state.assigned.all other.assigned.contains

/-- Past the limits of `docs/limits.md`. Each step takes time and memory for each loan. -/
def isCrowded : Bool :=
  500 < state.held.length && (20000 < state.held.length ||
    500 < (Std.HashSet.ofList (state.held.flatMap fun (cell, loan) => [cell.base, loan.base])).size)

def keep (test : Cell → Name → Bool) : Loans :=
  { state with held := state.held.filter fun (cell, loan) => test cell loan }

end Loans

namespace Scene

variable (scene : Scene)

/-- A loan that the summary does not account for may stand for anything of the caller's. The
compiler's summaries account for all. -/
def isStray (exclusive : Bool) (loan : Name) : Bool :=
  match loan.base with
  | .var var => scene.isParameter var && !scene.summary.covers var loan.pattern exclusive
  | .entry index => exclusive && !scene.summary.entries[index]?.any (·.exclusive)
  | .ended => false

def ends (var : Var) (pattern : Pattern) (how : Access) (exclusive : Bool) (loan : Name) : Bool :=
  (how.writes || exclusive) &&
    (loan.base = .var var && loan.pattern.overlaps pattern &&
        !(how = .discard && loan.pattern.passes pattern) ||
      scene.isParameter var && scene.isStray exclusive loan)

/-- Ends the views that conflict with an access to a place as written. -/
def access (state : Loans) (var : Var) (pattern : Pattern) (how : Access) : Option Loans := do
  guard (!scene.isParameter var || scene.summary.covers var pattern how.writes)
  let hit := fun ((cell, loan) : Cell × Name) =>
    scene.ends var pattern how cell.slot.kind.exclusive loan
  return { state with
    held := state.held.map fun pair => if hit pair then (pair.1, .ended) else pair }

/-- The place as written is never cut. -/
def descend (written : Name) (names : List Name) (more : Pattern) : List Name :=
  names.map fun name => if name = written then name.extend more else scene.grow name more

/-- The names of a place after one more step. -/
def advance (state : Loans) (written : Name) (names : List Name) : Step → Option (List Name)
  | .target kind => do
    guard (names.all fun name => scene.permits false (name.extend (.one (.key .shell))))
    let loans := state.contents names ⟨.here, kind⟩
    guard (loans.all fun loan =>
      scene.summary.follows loan.base && (!kind.exclusive || scene.lendsExclusively loan.base))
    return if kind.exclusive then (scene.descend written names (.one .target) ++ loans).eraseDups
      else loans
  | .witness var => do
    guard (!scene.isParameter var)
    guard (state.held.all fun (cell, loan) =>
      cell.base ≠ .var var || scene.summary.follows loan.base)
    return names
  | step => return scene.descend written names step.pattern

def walk (state : Loans) (written : Name) (names : List Name) : List Step → Option (List Name)
  | [] => names
  | step :: steps => do
    walk state (written.extend step.pattern) (← scene.advance state written names step) steps

/-- The homes of a place and the routes to it. Nothing if a view on the way may have ended. -/
def find (state : Loans) (place : Place) : Option (List Name) :=
  scene.walk state { base := .var place.var } [{ base := .var place.var }] place.steps

/-- Accesses a place, and gives its names. -/
def reach (state : Loans) (place : Place) (how : Access) : Option (Loans × List Name) := do
  let state ← scene.access state place.var place.name.pattern how
  let names ← scene.find state place
  guard (names.all (scene.permits how.writes))
  return (state, names)

def isExact (name : Name) : Bool := scene.isSingle name.base && name.pattern.isExact

/-- The only home among the names, if it stands for one place. -/
def exactHome (names : List Name) : Option Name :=
  match names.filter (!·.pattern.isRoute) with
  | home :: rest => if scene.isExact home && rest.all (· = home) then home else none
  | [] => none

/-- The slots that may be the given one of a value at any of the names. -/
def cells (names : List Name) (slot : Slot) : List Cell :=
  names.flatMap fun home => ((scene.slots home.base).map (⟨home.base, ·⟩)).filter (·.isAt slot home)

/-- Adds those of the slots that are the caller's to a list. -/
def note (cells known : List Cell) : List Cell :=
  cells.foldr (init := known) fun cell known =>
    if scene.isLocal cell.base then known else known.insert cell

def add (state : Loans) (gained : List (Cell × Name)) : Loans :=
  { state with
    held := gained.eraseDups.filter (!state.held.contains ·) ++ state.held
    assigned := scene.note (gained.map (·.1)) state.assigned }

/-- Empties slots that have surely been overwritten. -/
def clear (state : Loans) (cells : List Cell) : Loans :=
  if cells.isEmpty then state else
  { state.keep fun cell _ => !cells.contains cell with
    replaced := scene.note cells state.replaced
    assigned := scene.note cells state.assigned }

/-- The slots that lie wholly inside a place, if it has one home. -/
def inside (names : List Name) : List Cell :=
  (scene.exactHome names).toList.flatMap fun home =>
    ((scene.slots home.base).filter (·.pattern.subset (home.pattern ++ .deep))).map (⟨home.base, ·⟩)

/-- Forgets the routes through the views that a place held, as written and by its home. -/
def deleteRoutes (state : Loans) (place : Place) (names : List Name) : Loans :=
  let gone := (place.name :: (scene.exactHome names).toList).filter scene.isExact
  state.keep fun _ loan => !gone.any fun name =>
    loan.base = name.base && loan.pattern.passes name.pattern

end Scene

end Tenure
