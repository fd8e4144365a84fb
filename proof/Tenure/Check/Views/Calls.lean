import Tenure.Check.Views.Places

/-! # Calls, checked against the callee's summary -/

namespace Tenure

/-- The callee's bases in the caller's names. -/
structure Binding where
  parameters : List (List Name)
  entries : Array (List Name)

def Binding.names (binding : Binding) : Base → List Name
  | .var var => binding.parameters.getD var []
  | .entry index => binding.entries.getD index []
  | .ended => [.ended]

namespace Binding

variable (binding : Binding) (state : Loans) (callee : Summary)

/-- Each entry base has all that its slots hold. -/
def isClosed : Bool :=
  callee.initial.all fun (cell, index) =>
    (state.contents (binding.names cell.base) cell.slot).all (binding.names (.entry index)).contains

def widen : Binding :=
  callee.initial.foldl (init := binding) fun binding (cell, index) =>
    let found := state.contents (binding.names cell.base) cell.slot
    { binding with entries := binding.entries.modify index fun old => (old ++ found).eraseDups }

def close (binding : Binding) : (rounds : Nat) → Option Binding
  | 0 => none
  | rounds + 1 =>
    let binding := binding.widen state callee
    if binding.isClosed state callee then binding else close binding rounds

end Binding

/-- The callee's effect as the caller would write it. -/
def Touch.inCaller (arguments : List Place) (touch : Touch) : Touch :=
  let place := arguments.getD touch.var default
  ⟨place.var, place.name.pattern ++ touch.pattern, touch.writes⟩

def Step.isExclusive : Step → Bool
  | .target kind => kind.exclusive
  | .frozen => false
  | _ => true

def Touch.conflicts (a b : Touch) : Bool :=
  a.var = b.var && (a.writes || b.writes) && a.pattern.overlaps b.pattern

namespace Scene

variable (scene : Scene)

def accessAll (state : Loans) : List Touch → Option Loans
  | [] => state
  | touch :: touches => do
    accessAll (← scene.access state touch.var touch.pattern (.of touch.writes)) touches

/-- No write through one argument overlaps an effect through another. -/
def areApart (arguments : List Place) (callee : Summary) : Bool :=
  let touches := callee.touches.map fun touch => (touch.var, touch.inCaller arguments)
  touches.all fun (var, touch) => touches.all fun (other, rival) =>
    var = other || !touch.conflicts rival

/-- The names of each argument from parameter `var` on. One that the callee ignores has none. -/
def findAll (state : Loans) (callee : Summary) (var : Var) : List Place → Option (List (List Name))
  | [] => some []
  | place :: places => do
    let names ← if callee.isTouched var then scene.find state place else some []
    return names :: (← findAll state callee (var + 1) places)

/-- The callee may count on what its summary says of its bases. -/
def meets (callee : Summary) (binding : Binding) : Bool :=
  let each (base : Base) (test : Base → Bool) := (binding.names base).all (test ·.base)
  callee.uses.all (fun index => each (.entry index) scene.summary.follows) &&
    callee.shares.all (fun index => (binding.names (.entry index)).all scene.summary.isStatic) &&
    callee.touches.all (fun touch => each (.var touch.var) fun base =>
      scene.summary.follows base && (!touch.writes || scene.lendsExclusively base)) &&
    callee.entries.toList.zipIdx.all fun (entry, index) => each (.entry index) fun base =>
      (!entry.marks || scene.summary.vouches base) &&
        (!entry.exclusive || scene.lendsExclusively base)

/-- Does the callee's effects, and gives the state in which the caller waits. -/
def enter (state : Loans) (callee : Summary) (arguments : List Place) :
    Option (Loans × Binding) := do
  guard (areApart arguments callee)
  guard (callee.touches.all fun touch => arguments[touch.var]?.any fun place =>
    place.var < scene.function.locals.size && (!touch.writes || place.steps.all Step.isExclusive))
  let state ← scene.accessAll state (callee.touches.map (·.inCaller arguments))
  let parameters ← scene.findAll state callee 0 arguments
  let binding ← Binding.close state callee ⟨parameters, .replicate callee.entries.size []⟩
    (callee.entries.size * state.held.length + 1)
  guard (scene.isTame state && scene.meets callee binding)
  let permitted (writes : Bool) (effect : Name) :=
    (binding.names effect.base).all fun name => scene.permits writes (name.extend effect.pattern)
  guard (callee.reads.all (permitted false) && callee.writes.all (permitted true))
  return (state, binding)

def rename (binding : Binding) (loan : Name) : List Name :=
  (binding.names loan.base).map fun name =>
    if name.base = .ended then name else scene.grow name loan.pattern

/-- The caller's slots that are wholly a slot of the callee's. -/
def within (binding : Binding) (cell : Cell) : List Cell :=
  (scene.exactHome (binding.names cell.base)).toList.flatMap fun home =>
    ((scene.slots home.base).filter
      (·.subset ⟨home.pattern ++ cell.slot.pattern, cell.slot.kind⟩)).map (⟨home.base, ·⟩)

/-- What the caller's slots gain by an exit. -/
def outputs (binding : Binding) (exit : Loans) : List (Cell × Name) :=
  exit.held.flatMap fun (cell, loan) =>
    (scene.cells (binding.names cell.base) cell.slot).flatMap fun cell =>
      (scene.rename binding loan).map (cell, ·)

/-- The state after the callee has left by an exit. -/
def resume (state : Loans) (binding : Binding) (exit : Loans) : Loans :=
  scene.add (scene.clear state (exit.replaced.flatMap (scene.within binding)))
    (scene.outputs binding exit)

/-- The slots of the caller's that the function may touch, with what they hold on entry. -/
def initial : Loans :=
  let effects := scene.summary.reads ++ scene.summary.writes
  { held := (effects.map (·.base)).eraseDups.flatMap fun base =>
      (scene.slots base).filterMap fun slot =>
        if effects.any fun effect => effect.base = base && effect.pattern.overlaps slot.pattern then
          some (⟨base, slot⟩, ((scene.summary.initial.lookup ⟨base, slot⟩).map
            fun index => { base := .entry index }).getD .ended)
        else none }

/-- The slot's views are where they were on entry, and the caller goes on counting on that. -/
def isLeftAlone (state exit : Loans) (cell : Cell) : Bool :=
  !state.assigned.contains cell && exit.replaced.all (!·.isAt cell.slot { base := cell.base })

/-- The summary's exit allows what the caller's slots hold once the locals have gone. -/
def leaves (state exit : Loans) : Bool :=
  exit.replaced.all state.replaced.contains && state.held.all fun (cell, loan) =>
    !scene.summary.writes.any (fun effect =>
        effect.base = cell.base && effect.pattern.overlaps cell.slot.pattern) ||
      isLeftAlone state exit cell ||
      if scene.isLocal loan.base then loan.pattern.isRoute || exit.allows cell .ended
      else exit.allows cell loan

end Scene

end Tenure
