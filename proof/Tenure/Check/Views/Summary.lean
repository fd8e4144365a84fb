import Tenure.Check.Levels
import Tenure.Check.Views.Slots

/-! # Names, what is known of views, and summaries -/

namespace Tenure

inductive Base
  | var (var : Var)
  /-- What the views in some slots of the caller's pointed to on entry. -/
  | entry (index : Nat)
  /-- No place: among a slot's loans it says that its views may have ended. -/
  | ended
  deriving DecidableEq, Hashable, Inhabited

/-- As a loan, a *home* where a view may point, or a *route* through which it was made. -/
structure Name where
  base : Base
  pattern : Pattern := .here
  deriving DecidableEq, Hashable, Inhabited

namespace Name

def ended : Name := { base := .ended }

def extend (name : Name) (more : Pattern) : Name := ⟨name.base, name.pattern ++ more⟩

def subset (name other : Name) : Bool := name.base = other.base && name.pattern.subset other.pattern

def encloses (name other : Name) : Bool :=
  name.base = other.base && name.pattern.encloses other.pattern

end Name

def Place.name (place : Place) : Name := ⟨.var place.var, .ofSteps place.steps⟩

structure Cell where
  base : Base
  slot : Slot
  deriving DecidableEq, Hashable, Inhabited

structure Loans where
  /-- Each slot with each of its loans. -/
  held : List (Cell × Name) := []
  /-- The slots of the caller's that surely hold nothing of what they held on entry. -/
  replaced : List Cell := []
  /-- The slots of the caller's that may have been emptied, or given a view with loans. In the
  others no view has gone from one place to another, however many places the slot stands for. -/
  assigned : List Cell := []
  deriving DecidableEq, Inhabited

/-- An effect, as the caller would write its place: a parameter and a pattern. -/
structure Touch where
  var : Var
  pattern : Pattern
  writes : Bool
  deriving DecidableEq, Inhabited

/-- What is known of the places that a parameter or an entry base stands for. -/
structure Origin where
  target : Target
  /-- The parameter from which they are reached, and how. -/
  var : Var
  pattern : Pattern
  /-- There is at most one. -/
  single : Bool
  /-- The last view on the way is exclusive. -/
  exclusive : Bool
  /-- All the views on the way from the parameter are exclusive. -/
  writable : Bool
  /-- It stands for what some marks watch, which is no place to be used. -/
  marks : Bool := false
  deriving Inhabited

structure Summary where
  entries : Array Origin := #[]
  /-- Which entry base each slot of the caller's holds on entry. One not listed has ended. -/
  initial : List (Cell × Nat) := []
  /-- The homes of the caller's that it may read or write. -/
  reads : List Name := []
  writes : List Name := []
  /-- The same effects, as written. -/
  touches : List Touch := []
  /-- The entry bases whose views it may follow. -/
  uses : List Nat := []
  /-- The entry bases whose views it may put in a vault or a global, to last for ever. -/
  shares : List Nat := []
  /-- What the slots that it may assign hold afterwards. Nothing if it cannot return. -/
  returns : Option Loans := none
  unwinds : Loans := {}
  deriving Inhabited

namespace Summary

variable (summary : Summary) (function : Function)

def origin : Base → Option Origin
  | .var var => function.parameters[var]?.map fun parameter =>
    ⟨parameter.target, var, .here, true, true, true, false⟩
  | .entry index => summary.entries[index]?
  | .ended => none

def covers (var : Var) (pattern : Pattern) (writes : Bool) : Bool :=
  summary.touches.any fun touch =>
    touch.var = var && (touch.writes || !writes) && touch.pattern.encloses pattern

def isTouched (var : Var) : Bool := summary.touches.any (·.var = var)

def follows : Base → Bool
  | .var _ => true
  | .entry index => summary.uses.contains index
  | .ended => false

def isMark (index : Nat) : Bool := summary.entries[index]?.any (·.marks)

/-- It uses the entry base, which only exclusive views lead to. -/
def controls (index : Nat) : Bool :=
  summary.uses.contains index && summary.entries[index]?.any (·.writable)

/-- The caller vouches that the views there have not ended. -/
def vouches : Base → Bool
  | .entry index =>
    summary.uses.contains index || summary.shares.contains index || summary.isMark index
  | base => summary.follows base

def isStatic (loan : Name) : Bool :=
  match loan.base with
  | .entry index => summary.shares.contains index
  | _ => false

def checkEffect (writes : Bool) (name : Name) : Bool :=
  summary.follows name.base && (summary.origin function name.base).any fun origin =>
    (origin.writable || !writes) &&
      summary.covers origin.var (origin.pattern ++ name.pattern) writes

/-- What is claimed of an entry base follows from the slot that holds it. -/
def checkInitial (program : Program) (cell : Cell) (index : Nat) : Bool :=
  (summary.origin function cell.base).any fun holder => summary.entries[index]?.any fun origin =>
    origin.target = program.targetOf cell.slot.kind && origin.var = holder.var &&
      origin.marks = cell.slot.kind.marks &&
      (holder.pattern ++ cell.slot.pattern ++ .one .target).subset origin.pattern &&
      (!origin.exclusive || cell.slot.kind.exclusive) &&
      (!origin.writable || cell.slot.kind.exclusive && holder.writable) &&
      (!origin.single || holder.single && cell.slot.pattern.isExact) &&
      summary.initial.all fun (other, rival) =>
        if index = rival then !origin.single || cell = other
        else !(cell.base = other.base && cell.slot.kind = other.slot.kind &&
          cell.slot.pattern.meets other.slot.pattern)

/-- The parts of the summary agree with one another. -/
def check (program : Program) : Bool :=
  summary.uses.all (!summary.isMark ·) &&
    summary.entries.all (fun entry => !entry.marks || !entry.single) &&
    summary.reads.all (summary.checkEffect function false) &&
    summary.writes.all (summary.checkEffect function true) &&
    summary.initial.all (fun (cell, index) => summary.checkInitial function program cell index) &&
    summary.touches.all fun touch =>
    function.parameters[touch.var]?.any fun parameter => !touch.writes || parameter.mode ≠ .lent

end Summary

/-- What the view check is given besides the program. It is sound whatever these are. -/
structure Claims where
  layout : Layout
  summaries : Array Summary
  /-- Whether a name is cut here, given what its base points to. -/
  saturated : Target → Pattern → Bool
  /-- Whether a function has no use for the exclusive views in a `sink` parameter. -/
  discards : Nat → Var → Bool
  /-- The slot of a thread's result whose loans a kind of mark holds until the thread is joined. -/
  promise : Kind → Option Slot
  /-- Whether the program may spawn a thread. -/
  threaded : Bool
  levels : Levels := {}

def Claims.summary (claims : Claims) (function : Nat) : Summary := claims.summaries.getD function {}

/-- The function being checked. -/
structure Scene where
  program : Program
  claims : Claims
  function : Function
  summary : Summary

def Claims.scene (claims : Claims) (program : Program) (index : Nat) : Scene :=
  ⟨program, claims, program.function index, claims.summary index⟩

namespace Scene

variable (scene : Scene)

def isParameter (var : Var) : Bool := var < scene.function.parameters.length

def isLocal : Base → Bool
  | .var var => !scene.isParameter var
  | _ => false

def target : Base → Target
  | .var var => match scene.function.parameters[var]? with
    | some parameter => parameter.target
    | none => .one (scene.function.locals.getD var 0)
  | .entry index => (scene.summary.entries[index]?.map (·.target)).getD .shell
  | .ended => .shell

def slots (base : Base) : List Slot := scene.claims.layout.slots (scene.target base)

def isSingle : Base → Bool
  | .var _ => true
  | .entry index => scene.summary.entries[index]?.any (·.single)
  | .ended => false

/-- An exclusive view may have been made from that. -/
def lendsExclusively : Base → Bool
  | .var var => !scene.isParameter var || scene.summary.touches.any fun touch =>
    touch.var = var && touch.writes
  | .entry index => scene.summary.entries[index]?.any (·.exclusive)
  | .ended => true

/-- No mark has ended, since its thread may be running, and no exclusive view comes from a shared
one. -/
def isTame (state : Loans) : Bool :=
  state.held.all fun (cell, loan) =>
    (!cell.slot.kind.marks || scene.summary.vouches loan.base) &&
      (!cell.slot.kind.exclusive || scene.lendsExclusively loan.base)

/-- Extends a name, and leaves it open where it would grow too long. -/
def grow (name : Name) : Pattern → Name
  | .step link rest =>
    if link ≠ .key .shell && scene.claims.saturated (scene.target name.base) name.pattern then
      name.extend (Pattern.deep ++ Pattern.step link rest)
    else grow (name.extend (.one link)) rest
  | tail => name.extend tail

/-- The summary has the effect, unless the name is a local's or a route. -/
def permits (writes : Bool) (name : Name) : Bool :=
  scene.isLocal name.base || name.pattern.isRoute || scene.summary.writes.any (·.encloses name) ||
    !writes && scene.summary.reads.any (·.encloses name)

end Scene

end Tenure
