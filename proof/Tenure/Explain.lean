import Tenure.Verify

/-! # Finding the instruction that a verdict is about -/

namespace Tenure

/-- Each line alone. All but the exit go on to block 0, where no panic leads. -/
def Code.lines : Code → List Code
  | .op first failed next => .op first failed (.goto 0) :: next.lines
  | .call callee arguments panicked next => .call callee arguments panicked (.goto 0) :: next.lines
  | .spawn to callee job marks next => .spawn to callee job marks (.goto 0) :: next.lines
  | .join to handle next => .join to handle (.goto 0) :: next.lines
  | exit => [exit]

/-- The line at which a check gives up on the code, if it does, and the state before it. -/
def Code.refusedLine {σ} (code : Code) (edges : σ → Code → Option (List (Label × σ))) (head : σ) :
    Option (Nat × σ) := Id.run do
  let mut state := head
  for (line, index) in code.lines.zipIdx do
    let some found := edges state line | return (index, state)
    let some next := found.lookup 0 | break
    state := next
  return none

def Ownership.findRefusal (program : Program) (index : Nat) : Option (Label × Nat) := do
  let c : Context := ⟨program, inferWeights program, program.function index⟩
  let heads := inferHeads program c.weights index
  let label ← (blockOrder c.function.blocks).find? (!c.checkBlock heads ·)
  return (label, (← c.function.blocks[label]!.refusedLine (c.edges · []) (← heads[label]!)).1)

def Scene.findRefusal (scene : Scene) : Option ((Label × Nat) × Loans) :=
  let heads := scene.inferHeads
  (blockOrder scene.function.blocks).findSome? fun label => do
    let (line, state) ← scene.function.blocks[label]!.refusedLine scene.edges (← heads[label]!)
    return ((label, line), state)

/-- The compiler allows more of a thread than the theorem does. -/
def Scene.oddThread (scene : Scene) : Code → Option String
  | .spawn _ index job marks _ =>
    let inner := scene.claims.scene scene.program index
    if .whole < scene.claims.levels.of (scene.function.locals.getD job 0) then
      "a thread that could share an `Rc` with its spawner"
    else if !inner.mayStart then
      "a thread that may change the views in what it has borrowed"
    else if !(results inner.summary).all fun (slot, loan) =>
      scene.mayYield inner.summary marks slot loan then
      "a thread whose result is made through an exclusive view"
    else none
  | _ => none

/-- The views in a thread's result are marks until it is joined, and a summary cannot name what the
caller's marks will lead to. So neither the function nor a new thread may follow them. -/
def Scene.followsResult (scene : Scene) : Bool :=
  let isPromised : Name → Bool
    | ⟨.entry index, _⟩ => scene.summary.isMark index
    | _ => false
  scene.summary.entries.any (·.marks) && scene.findRefusal.any fun ((label, line), state) =>
    (scene.summary.reads ++ scene.summary.writes).any isPromised ||
    match scene.function.blocks[label]!.lines[line]? with
    | some (.spawn _ _ job _ _) =>
      state.held.any fun (cell, loan) => cell.base = .var job && isPromised loan
    | _ => false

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
  let refusal := (claims.scene program index).findRefusal
  let place := placeOf core index (refusal.map (·.1))
  -- An odd thread may get other code refused first, such as the callers of its spawner.
  let odd := scenes.zipIdx.findSome? fun (scene, index) =>
    scene.function.blocks.zipIdx.findSome? fun (code, label) =>
      code.lines.zipIdx.findSome? fun (code, line) =>
        (scene.oddThread code).map (s!"{placeOf core index (label, line)} {·}")
  if let some odd := odd then s!"outside {odd}"
  else if refusal.any (·.2.isCrowded) then
    s!"outside {place} a function with so many views in use at once"
  else if let some joiner := scenes.findIdx? (·.followsResult) then
    let place := placeOf core joiner ((claims.scene program joiner).findRefusal.map (·.1))
    s!"outside {place} a view in the result of a thread that the caller has started"
  else if claims.layout.table.any fun slots =>
    2 < slots.countP fun slot => slot.kind.marks && slot.pattern = .deep then
    s!"outside {place} a recursive type or `dyn` with unlike threads, or ones that give views"
  else if scenes.any fun scene => scene.function.blocks.any scene.opensExclusive then
    s!"outside {place} a share whose type has room for an exclusive view"
  else s!"views {place}"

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
