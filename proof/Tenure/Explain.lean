import Tenure.Verify

/-! # Finding the instruction that a verdict is about -/

namespace Tenure

/-- The first lines of the code. -/
def Code.take : Nat → Code → Code
  | 0, _ => .halt
  | count + 1, .op first failed next => .op first failed (next.take count)
  | count + 1, .call callee arguments panicked next => .call callee arguments panicked (next.take count)
  | count + 1, .spawn to callee job marks next => .spawn to callee job marks (next.take count)
  | count + 1, .join to handle next => .join to handle (next.take count)
  | _, exit => exit

def Code.length : Code → Nat
  | .op _ _ next | .call _ _ _ next | .spawn _ _ _ _ next | .join _ _ next => next.length + 1
  | _ => 1

def Scene.findRefusal (scene : Scene) : Option (Label × Nat) :=
  let heads := scene.inferHeads
  (blockOrder scene.function.blocks).findSome? fun label => do
    let state ← heads[label]!
    let code := scene.function.blocks[label]!
    guard (scene.edges state code).isNone
    (label, ·) <$> (List.range code.length).find? fun line => (scene.edges state (code.take (line + 1))).isNone

/-- The block and the position in Core, unless it is the function as a whole that is refused. -/
def locateRefusal (core : Core.Program) (summaries : Core.Summaries) (check : Check) (index : Nat) :
    Option (Label × Nat) := do
  let program ← (expand core).toOption
  let (_, marks) ← (Expand.function core index).toOption
  let (label, line) ← match check with
    | .ownership =>
      let weights := Ownership.inferWeights program
      Ownership.findRefusal program weights index (Ownership.inferHeads program weights index)
    | .variants | .cycles => none
    | .views => ((claimsOf core summaries program).scene program index).findRefusal
  guard (Expand.unwinding < label)
  let mark ← marks.findRev? fun mark => mark.label = label && mark.line ≤ line
  return (mark.block, mark.position)

/-- As `src/verify/checker.cpp` reads it. -/
def Verdict.describe (core : Core.Program) (summaries : Core.Summaries) : Verdict → String
  | .proved => "proved"
  | .outside refusal => s!"outside {refusal.function} {refusal.block + 1} {refusal.position} {refusal.what}"
  | .refused .cycles _ => "outside 0 0 0 a type that owns itself through a lock"
  | .refused check index =>
    let word := match check with
      | .ownership => "ownership" | .variants => "variants" | _ => "views"
    match locateRefusal core summaries check index with
    | some (block, position) => s!"{word} {index} {block + 1} {position}"
    | none => s!"{word} {index} 0 0"

end Tenure
