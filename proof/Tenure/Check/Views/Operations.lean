import Tenure.Check.Views.Places

/-! # What each operation does to the loans -/

namespace Tenure.Scene

variable (scene : Scene) (state : Loans)

def elementsOf (list : Var) : Name := ⟨.var list, .one .any⟩

def wholeOf (var : Var) : Name := { base := .var var }

/-- Gives each slot of a local what `contents` says. -/
def fill (var : Var) (contents : Slot → List Name) : Option Loans := do
  guard (!scene.isParameter var)
  let filled := (scene.slots (.var var)).flatMap fun slot =>
    (contents slot).map (⟨.var var, slot⟩, ·)
  return { state with held := filled ++ state.held.filter (·.1.base ≠ .var var) }

/-- Writes a local, so that its views can be moved. -/
def claim (var : Var) : Option Loans := do
  guard (!scene.isParameter var)
  scene.access state var .here .write

/-- Leaves no view in a place. -/
def erase (place : Place) : Option Loans := do
  let (state, names) ← scene.reach state place .discard
  return scene.deleteRoutes (scene.clear state (scene.inside names)) place names

/-- What the slots at `to` gain if the value at `source` is moved there. -/
def carry (source to : List Name) : List (Cell × Name) :=
  state.held.flatMap fun (cell, loan) =>
    (source.filter fun home => home.base = cell.base && !home.pattern.isRoute).flatMap fun home =>
      (home.pattern.towards cell.slot.pattern).toList.flatMap fun part =>
        (scene.cells to ⟨part, cell.slot.kind⟩).map (·, loan)

/-- With `discard`, the exclusive views that leave the place end, and those made through them do
not. Nothing comes from a local that is `vacant`. -/
def exchange (place : Place) (var : Var) (how : Access) (vacant := false) : Option Loans := do
  let state ← scene.claim state var
  let (state, names) ← scene.reach state place how
  guard (names.all (·.base ≠ .var var))
  let incoming := if vacant then [] else scene.carry state [wholeOf var] names
  let cleared := scene.clear state (scene.inside names)
  let after ← scene.fill (scene.add cleared incoming) var fun slot =>
    if how = .discard && slot.kind.exclusive then [.ended] else state.contents names slot
  return if how = .discard then scene.deleteRoutes after place names else after

def swap (first second : Place) : Option Loans := do
  let state ← scene.access state first.var first.name.pattern .write
  let (state, right) ← scene.reach state second .write
  let left ← scene.find state first
  guard (left.all (scene.permits true))
  return scene.add (scene.clear state (scene.inside left ++ scene.inside right))
    (scene.carry state left right ++ scene.carry state right left)

def readAll (state : Loans) : List Place → Option Loans
  | [] => state
  | place :: places => do readAll (← scene.reach state place .read).1 places

/-- Puts a value that has no loans in a local. -/
def create (to : Var) : Option Loans := do scene.fill (← scene.claim state to) to fun _ => []

/-- Moves the one part of a local, a list's or a handle's, to that of another. -/
def rewrap (to source : Var) : Option Loans := do
  guard (to ≠ source)
  let state ← scene.claim (← scene.claim state to) source
  let wrapped ← scene.fill state to fun slot =>
    state.contents [elementsOf source] ⟨slot.pattern.tail, slot.kind⟩
  scene.fill wrapped source fun _ => []

/-- Empties a local into a global or a vault, where its views must last for ever. -/
def publish (source : Var) : Option Loans := do
  let state ← scene.claim state source
  guard ((scene.slots (.var source)).all (!·.kind.marks))
  guard (state.held.all fun (cell, loan) => cell.base ≠ .var source || scene.summary.isStatic loan)
  scene.fill state source fun _ => []

/-- An exclusive view is of no use to one of several who have it. -/
def shared (contents : Slot → List Name) (slot : Slot) : List Name :=
  if slot.kind.exclusive then [.ended] else contents slot

/-- The loans after the operation is done. If it fails they stay as they were. -/
def transfer : Op → Option Loans
  | .discard place _ => scene.erase state place
  | .compute none _ operands => scene.readAll state operands
  | .compute (some to) _ operands => do scene.erase (← scene.readAll state operands) to
  | .literal to _ | .global to .. | .empty to _ | .build to .. => scene.create state to
  | .copy to source => do
    let (state, names) ← scene.reach (← scene.claim state to) source .read
    scene.fill state to (state.contents names)
  | .clone to source _ => do
    let (state, names) ← scene.reach (← scene.claim state to) source .read
    scene.fill state to (shared (state.contents names))
  | .borrow to source kind => do
    let (state, names) ← scene.reach (← scene.claim state to) source (.of kind.exclusive)
    scene.fill state to fun _ => names
  | .split left right source _ kind => do
    let state ← scene.claim (← scene.claim state left) right
    let (state, names) ← scene.reach state source (.of kind.exclusive)
    scene.fill (← scene.fill state left fun _ => names) right fun _ => names
  | .move to source argument =>
    let discards := argument.any fun (callee, var) => scene.claims.discards callee var
    scene.exchange state source to (if discards then .discard else .write) (vacant := true)
  | .convert to source _ => do
    guard (!scene.isParameter source)
    scene.exchange state { var := source } to .write (vacant := true)
  | .store place source => do
    scene.erase (← scene.exchange state place source .discard) { var := source }
  | .exchange place other => scene.exchange state place other .write
  | .swap first second => scene.swap state first second
  | .insert list _ source => do
    guard (list ≠ source)
    let state ← scene.claim (← scene.claim state source) list
    let longer ← scene.fill state list fun slot =>
      state.contents [elementsOf list, wholeOf source] ⟨slot.pattern.tail, slot.kind⟩
    scene.fill longer source fun _ => []
  | .remove to list _ => do
    guard (list ≠ to)
    let state ← scene.claim (← scene.claim state to) list
    let shorter ← scene.fill state list fun slot =>
      state.contents [elementsOf list] ⟨slot.pattern.tail, slot.kind⟩
    scene.fill shorter to (state.contents [elementsOf list])
  | .define _ source => scene.publish state source
  | .freeze to source .. | .unshare to source _ => scene.rewrap state to source
  | .put vault source => do scene.publish (← scene.reach state vault .read).1 source
  | .take to vault | .peek to vault => do
    let (state, _) ← scene.reach (← scene.claim state to) vault .read
    scene.fill state to (shared fun _ => [])

end Tenure.Scene
