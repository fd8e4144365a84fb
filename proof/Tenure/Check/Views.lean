import Tenure.Check.Calls

/-!
# The check that no view is followed after it has ended

It tracks where each view may point. It needs no types, and does not ask that exclusive views be
unique: a write ends whatever may point into the storage that it replaces.
-/

namespace Tenure

/-- What is claimed of a function under one summary. -/
structure Annotation where
  summary : Summary
  /-- What holds before each instruction; nothing for one that is never reached. -/
  states : Array (Option Loans) := #[]
  /-- For each call, which annotation is the callee's, and what its regions are. -/
  calls : Array (Nat × Binding) := #[]
  deriving Inhabited

/-- Annotation 0 is the entry's. -/
abbrev Certificate := Array Annotation

/-- The views that an operation follows. -/
def Op.follows : Op → List Place
  | .project _ view .. | .select _ view _ | .load _ view | .push view _ | .pop _ view => [view]
  | .swap left right => [left, right]
  | _ => []

namespace Loans

variable (state : Loans) (entry : Entry)

/-- A write through the view in a place. -/
def through (view : Place) (contents : Contents) : List Write :=
  (state.aims view).map fun aim =>
    { name := aim.name, contents, spared := state.over view
      strong := entry.exact aim.name && (state.aims view).all (·.name = aim.name) }

/-- Stores a view of a part of what `view` points to. -/
def derive (to view : Place) (part : Pattern) (exclusive : Option Bool) : Loans :=
  let aims := (state.aims view).map fun aim => ⟨aim.name.extend part, exclusive.getD aim.exclusive⟩
  state.put to (.ofAims aims) (state.over view)

/-- The state in which an operation follows views. -/
def prepare : Op → Loans
  | .push _ source => state.put source []
  | _ => state

/-- What an operation writes through views when it succeeds. -/
def writesOf : Op → List Write
  | .swap left right =>
    let fade (contents : Contents) :=
      (contents.fade (state.endangers left)).fade (state.endangers right)
    state.through entry left (fade (state.behind right)) ++
      state.through entry right (fade (state.behind left))
  | .push view source =>
    let element := (state.taken source).nest (.step none .here)
    let state := state.put source []
    state.through entry view (Contents.fade (element ++ state.behind view) (state.endangers view))
  | .pop _ view => state.through entry view ((state.behind view).fade (state.endangers view))
  | _ => []

def succeed (op : Op) : Loans :=
  match op with
  | .make to .. | .clear to | .drop to | .release to | .vacate to => state.put to []
  | .wrap to _ variant source =>
    (state.put source []).put to ((state.taken source).nest (.only [variant]))
  | .move to source => (state.put source []).put to (state.taken source) (state.over source)
  | .inspect _ | .choose => state
  | .test place => state.fade fun aim => aim.exclusive && aim.name.mayEnclose place.name
  | .borrow to source exclusive => state.put to (.ofAims [⟨source.name, exclusive⟩])
  | .project to view path exclusive => state.derive to view (.only path) exclusive
  | .select to view variant => state.derive to view (.step variant .here) none
  | .load to view => state.put to (state.behind view)
  | .swap .. | .push .. => (state.prepare op).write (state.writesOf entry op)
  | .pop to view =>
    let element := ((state.behind view).part (.step none .here)).fade (state.endangers view)
    (state.write (state.writesOf entry op)).put to element

/-- The state after an operation fails, if it can. -/
def fail (op : Op) : Option Loans :=
  match op with
  | .test _ => state.succeed entry op
  | .vacate _ | .select .. | .pop .. | .choose => state
  | _ => none

def allows (op : Op) : Bool :=
  op.follows.all (state.prepare op).alive && match op with
    | .swap left right => left = right ||
      (state.aims left).all (!state.endangers right ·) &&
        (state.aims right).all (!state.endangers left ·)
    | _ => true

/-- The state in which a call begins. -/
def calling (argument : Place) : Loans := state.fade (touches argument)

/-- The state that a call leaves for its caller: its locals are gone. -/
def leaving : Loans := state.fade (·.name.base.isVar)

def afterCall (callee : Summary) (binding : Binding) (exit : Loans) : Loans :=
  state.write (binding.writes callee exit state)

/-- The successors of an instruction, with what holds at each. -/
def successors (callee : Summary) (binding : Binding) : Instruction → List (Nat × Loans)
  | .op op next failed =>
    (next, state.succeed entry op) :: ((state.fail entry op).map (failed, ·)).toList
  | .call to _ argument next panicked =>
    let after := (state.calling argument).afterCall callee binding
    (callee.returns.map fun exit =>
      (next, (after exit).put to (binding.rename (exit.read resultPlace.name)))).toList ++
      (callee.unwinds.map fun exit => (panicked, after exit)).toList
  | .ret | .unwind | .halt => []

end Loans

def Entry.initial (entry : Entry) : Loans := entry.assumed.put argumentPlace entry.argument

namespace Annotation

variable (self : Annotation) (program : Program) (certificate : Certificate)

def bearsOut (index : Nat) (state : Loans) : Bool := (self.states.getD index none).any state.implies

def allows (state : Loans) (callee : Option Annotation) (binding : Binding) : Instruction → Bool
  | .op op .. => state.allows op && self.summary.permits (state.writesOf self.summary.toEntry op)
  | .call _ function argument .. => callee.any fun { summary, .. } =>
    let state := state.calling argument
    summary.function = function &&
      binding.meets self.summary.toEntry summary.toEntry state argument &&
      (summary.returns.toList ++ summary.unwinds.toList).all fun exit =>
        self.summary.permits (binding.writes summary exit state)
  | .ret => self.summary.returns.any state.leaving.implies
  | .unwind => self.summary.unwinds.any state.leaving.implies
  | .halt => true

def checkInstruction (index : Nat) : Bool :=
  (self.states.getD index none).all fun state =>
    (program.function self.summary.function).code[index]?.all fun instruction =>
      let call := self.calls.getD index default
      let callee := certificate[call.1]?
      self.allows state callee call.2 instruction &&
        (state.successors self.summary.toEntry (callee.getD default).summary call.2 instruction).all
          fun (next, state) => self.bearsOut next state

def check : Bool :=
  self.bearsOut 0 self.summary.initial &&
    (List.range self.states.size).all (self.checkInstruction program certificate)

end Annotation

def checkViews (program : Program) (certificate : Certificate) : Bool :=
  certificate[0]?.any (·.summary.function = 0) && certificate.all (·.check program certificate)

end Tenure
