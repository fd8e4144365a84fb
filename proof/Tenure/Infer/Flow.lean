import Tenure.Kernel.Syntax

/-!
# Dataflow

Nothing under `Infer` is proved, or need be: the checks take what it finds as mere claims.
-/

namespace Tenure

/-- Adds the labels that the code mentions. -/
def Code.labels (found : List Label) : Code → List Label
  | .op _ none next | .spawn _ _ _ _ next | .join _ _ next => next.labels found
  | .op _ (some label) next | .call _ _ label next =>
    next.labels (if found.head? = label then found else label :: found)
  | .goto label => label :: found
  | .switch _ cases other failed => other :: cases.map (·.2) ++ failed.toList ++ found
  | .test _ _ present absent => absent :: present :: found
  | .ret | .unwind | .halt => found

/-- The blocks that can be reached, in reverse postorder: only a loop's edge leads backwards. -/
def blockOrder (blocks : Array Code) : Array Label := Id.run do
  let mut seen := Array.replicate blocks.size false
  let mut finished := #[]
  -- The blocks on the way here, each with the successors that it has yet to visit.
  let mut trail : List (Option Label × List Label) := [(none, [0])]
  repeat
    match trail with
    | (none, []) :: _ | [] => break
    | (some label, []) :: rest =>
      finished := finished.push label
      trail := rest
    | (label, next :: others) :: rest =>
      trail := (label, others) :: rest
      unless seen.getD next true do
        seen := seen.set! next true
        trail := (some next, blocks[next]!.labels []) :: trail
  return finished.reverse

/-- Finds a state for the head of each block that is reached. `edges` gives nothing for code that
it refuses, and `join old new` gives nothing if `old` allows for `new` already. -/
@[specialize] def solve {σ : Type} (blocks : Array Code) (entry : σ)
    (edges : Code → σ → Option (List (Label × σ))) (join : σ → σ → Option σ) :
    Array (Option σ) := Id.run do
  let order := blockOrder blocks
  let mut heads := (Array.replicate blocks.size none).set! 0 (some entry)
  let mut pending := (Array.replicate blocks.size false).set! 0 true
  while pending.contains true do
    for label in order do
      let (true, some head) := (pending[label]!, heads[label]!) | continue
      pending := pending.set! label false
      for (next, state) in (edges blocks[label]! head).getD [] do
        if let some joined := (heads.getD next none).elim (some state) (join · state) then
          heads := heads.set! next joined
          pending := pending.set! next true
  return heads

end Tenure
