import Tenure.Verify

/-! # Finding the instruction that a verdict is about -/

namespace Tenure

/-- The first lines of the code. -/
def Code.take : Nat → Code → Code
  | 0, _ => .halt
  | count + 1, .op first failed next => .op first failed (next.take count)
  | count + 1, .call callee arguments panicked next =>
    .call callee arguments panicked (next.take count)
  | count + 1, .spawn to callee job marks next => .spawn to callee job marks (next.take count)
  | count + 1, .join to handle next => .join to handle (next.take count)
  | _, exit => exit

def Code.length : Code → Nat
  | .op _ _ next | .call _ _ _ next | .spawn _ _ _ _ next | .join _ _ next => next.length + 1
  | _ => 1

/-- The line at which a check gives up on the code, found by halving. The exit is the last. -/
def Code.refusedLine (code : Code) (passes : Code → Bool) : Nat := Id.run do
  let mut (low, high) := (0, code.length - 1)
  while low < high do
    let middle := (low + high) / 2
    if passes (code.take (middle + 1)) then low := middle + 1 else high := middle
  return low

def Ownership.findRefusal (program : Program) (index : Nat) : Option (Label × Nat) := do
  let c : Context := ⟨program, inferWeights program, program.function index⟩
  let heads := inferHeads program c.weights index
  let label ← (blockOrder c.function.blocks).find? (!c.checkBlock heads ·)
  let state ← heads[label]!
  return (label, c.function.blocks[label]!.refusedLine fun code => (c.edges state [] code).isSome)

def Scene.findRefusal (scene : Scene) : Option (Label × Nat) :=
  let heads := scene.inferHeads
  (blockOrder scene.function.blocks).findSome? fun label => do
    let state ← heads[label]!
    let passes (code : Code) := (scene.edges state code).isSome
    let code := scene.function.blocks[label]!
    guard !(passes code)
    return (label, code.refusedLine passes)

/-- The compiler allows more of a thread than the theorem does. -/
def Scene.oddThread (scene : Scene) : Code → Option String
  | .spawn _ index job marks next =>
    let inner := scene.claims.scene scene.program index
    if .whole < scene.claims.levels.of (scene.function.locals.getD job 0) then
      "a thread that could share an `Rc` with its spawner"
    else if !inner.mayStart then
      "a thread that may change the views in what it has borrowed"
    else if !(results inner.summary).all fun (slot, loan) =>
      scene.mayYield inner.summary marks slot loan then
      "a thread whose result is made through an exclusive view"
    else scene.oddThread next
  | .op _ _ next | .call _ _ _ next | .join _ _ next => scene.oddThread next
  | _ => none

/-- The views in a thread's result are marks until it is joined, and a summary cannot name what the
caller's marks will lead to. -/
def Scene.followsResult (scene : Scene) : Bool :=
  (scene.summary.reads ++ scene.summary.writes).any (fun
    | ⟨.entry index, _⟩ => scene.summary.isMark index
    | _ => false) && scene.findRefusal.isSome

/-- An exclusive view that comes out of a share counts as ended. The compiler knows that there is
none but of an empty slice. -/
def Scene.opensExclusive (scene : Scene) : Code → Bool
  | .op (.clone to ..) _ next | .op (.take to _) _ next | .op (.peek to _) _ next =>
    (scene.slots (.var to)).any (·.kind.exclusive) || scene.opensExclusive next
  | .op _ _ next | .call _ _ _ next | .spawn _ _ _ _ next | .join _ _ next =>
    scene.opensExclusive next
  | _ => false

/-- The function, and the block and the position in Core. Blocks count from 1, and 0 is none. -/
def placeOf (core : Core.Program) (index : Nat) (refusal : Option (Label × Nat)) : String :=
  let mark : Option Expand.Mark := do
    let (label, line) ← refusal
    guard (Expand.unwinding < label)
    let (_, marks) ← (Expand.function core index).toOption
    marks.findRev? fun mark => mark.label = label && mark.line ≤ line
  mark.elim s!"{index} 0 0" fun mark => s!"{index} {mark.block + 1} {mark.position}"

/-- Tells what lies outside the theorem from a difference between the two checkers. -/
def describeViews (core : Core.Program) (program : Program) (claims : Claims) (index : Nat) :
    String :=
  let scenes := (List.range program.functions.size).map (claims.scene program)
  let place (index : Nat) := placeOf core index (claims.scene program index).findRefusal
  -- An odd thread may get other code refused first, such as the callers of its spawner.
  let odd := scenes.zipIdx.findSome? fun (scene, index) =>
    scene.function.blocks.zipIdx.findSome? fun (code, label) => do
      let what ← scene.oddThread code
      let line := code.refusedLine (scene.oddThread · |>.isNone)
      return s!"{placeOf core index (label, line)} {what}"
  if let some odd := odd then s!"outside {odd}"
  else if let some joiner := scenes.findIdx? (·.followsResult) then
    s!"outside {place joiner} a view in the result of a thread that the caller has started"
  else if claims.layout.table.any fun slots =>
    2 < slots.countP fun slot => slot.kind.marks && slot.pattern = .deep then
    s!"outside {place index} a recursive type or `dyn` with unlike threads, or ones that give views"
  else if scenes.any fun scene => scene.function.blocks.any scene.opensExclusive then
    s!"outside {place index} a share whose type has room for an exclusive view"
  else s!"views {place index}"

def describeOwnership (core : Core.Program) (program : Program) (index : Nat) : String :=
  let weights := Ownership.inferWeights program
  let place := placeOf core index (Ownership.findRefusal program index)
  let sharesThread := program.types.any fun
    | { shape := .handle _ content, .. } => !weights.isUnmarked content
    | _ => false
  if sharesThread then s!"outside {place} a thread's handle in a share" else s!"ownership {place}"

/-- As `src/verify/checker.cpp` reads it. -/
def Verdict.describe (core : Core.Program) (summaries : Core.Summaries) : Verdict → String
  | .proved => "proved"
  | .outside refusal =>
    s!"outside {refusal.function} {refusal.block + 1} {refusal.position} {refusal.what}"
  | .refused .cycles _ => "outside 0 0 0 a type that owns itself through a lock"
  | .refused .levels _ => "outside 0 0 0 a global through which threads could share an `Rc`"
  | .refused .variants index => s!"variants {placeOf core index none}"
  | .refused check index =>
    let program := (expand core).toOption.getD ⟨#[], #[], #[]⟩
    if check = .views then describeViews core program (claimsOf core summaries program) index
    else describeOwnership core program index

end Tenure
