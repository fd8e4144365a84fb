import Tenure.Check.Views.Threads

/-!
# The view check

These are the rules of `docs/views.md`. Each function is checked alone, against its own summary and
those of its callees, given what is claimed to hold at the head of each block.
-/

namespace Tenure.Scene

variable (scene : Scene)

abbrev Edges := List (Label × Loans)

def onFailure (failed : Option Label) (state : Loans) : Edges := (failed.map (·, state)).toList

/-- An enum in a variable of the function's own has no views in its other variants. -/
def learn (state : Loans) (place : Place) (tag : Nat) : Loans :=
  let written := place.name.pattern
  let isOwn := scene.function.parameters[place.var]?.all (·.mode = .sink)
  if isOwn && written.isExact && !written.isRoute then
    state.keep fun cell _ => !(cell.base = .var place.var &&
      (written ++ .one .any).encloses cell.slot.pattern &&
      !(written ++ .one (.key (.part tag))).overlaps cell.slot.pattern)
  else state

/-- An absent place holds no thread, whatever it held on the paths that met before the test. -/
def unmark (state : Loans) (var : Var) (path : List Nat) : Loans :=
  state.keep fun cell _ => !(cell.slot.kind.marks && cell.base = .var var &&
    (Pattern.ofParts path).encloses cell.slot.pattern)

/-- Only a new view counts: a block that many panics lead to has the temporaries of them all. -/
def isTooMuch (state : Loans) (code : Code) : Bool :=
  code matches .op (.borrow ..) .. && state.isCrowded

/-- Where the code may go, and with what loans. Nothing if it is refused. -/
def edges (state : Loans) (code : Code) : Option Edges :=
  if isTooMuch state code || !scene.isTame state ||
    scene.claims.threaded && !code.uses.all (scene.mayUse state)
  then none else
  match code with
  | .op op failed next => do
    return onFailure failed state ++ (← edges (← scene.transfer state op) next)
  | .call index arguments panicked next => do
    let callee := scene.claims.summary index
    let (state, binding) ← scene.enter state callee arguments
    let rest ← match callee.returns with
      | some exit => edges (scene.resume state binding exit) next
      | none => some []
    return (panicked, scene.resume state binding callee.unwinds) :: rest
  | .spawn to callee job marks next => do edges (← scene.spawn state to callee job marks) next
  | .join to handle next => do edges (← scene.join state to handle) next
  | .goto label => return [(label, state)]
  | .switch place cases other failed => do
    let (read, _) ← scene.reach state place .read
    return onFailure failed state ++
      (other, read) :: cases.map fun (tag, label) => (label, scene.learn read place tag)
  | .test var path present absent => do
    let state ← scene.access state var (.ofParts path ++ .one (.key .shell)) .read
    return [(present, state), (absent, unmark state var path)]
  | .ret => do
    guard (scene.summary.returns.any (scene.leaves state))
    return []
  | .unwind => do
    guard (scene.leaves state scene.summary.unwinds)
    return []
  | .halt => return []

/-- What is claimed at the head of each block; nothing for one that is never reached. -/
abbrev Heads := Array (Option Loans)

def bearsOut (heads : Heads) (edge : Label × Loans) : Bool :=
  (scene.function.blocks[edge.1]? matches some .halt) || (heads.getD edge.1 none).any edge.2.implies

/-- The code is allowed in this state, and bears out what is claimed where it goes. -/
def accepts (heads : Heads) (state : Loans) (code : Code) : Bool :=
  (scene.edges state code).any (·.all (scene.bearsOut heads))

def check (heads : Heads) : Bool :=
  scene.summary.check scene.function scene.program && scene.accepts heads scene.initial (.goto 0) &&
    (List.range heads.size).all fun label => (heads.getD label none).all fun state =>
      scene.function.blocks[label]?.all (scene.accepts heads state)

end Tenure.Scene
