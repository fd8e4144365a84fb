import Tenure.Check.Ownership
import Tenure.Infer.Flow
import Tenure.Infer.Least
import Tenure.Kernel.Threads

/-! # Finding the claims for the ownership check -/

namespace Tenure.Ownership

/-- Notes what each thread that the code spawns or joins is to give. -/
def noteResults (program : Program) (locals results : Array TypeId) : Code → Array TypeId
  | .spawn _ callee _ (mark :: _) next =>
    let result := (program.function callee).parameterType 0
    noteResults program locals (results.set! mark.type result) next
  | .join to handle next =>
    let mark := (partTypes (program.shape locals[handle]!)).getD 0 results.size
    noteResults program locals (results.setIfInBounds mark locals[to]!) next
  | .op _ _ next | .call _ _ _ next | .spawn _ _ _ [] next =>
    noteResults program locals results next
  | _ => results

def inferResults (program : Program) : Array TypeId :=
  if program.types.all (!·.shape matches .view .mark _) then #[] else
  program.functions.foldl (init := .replicate program.types.size 0) fun results function =>
    function.blocks.foldl (noteResults program function.locals) results

/-- The least weights that will do: each type's own, passed on to the types that contain it. -/
def inferWeights (program : Program) : Weights :=
  ⟨program.least (program.types.map ownWeight) partTypes fun _ part => part, inferResults program⟩

/-- The variants that neither of two gaps in one enum rules out. -/
def Gap.join : Gap → Gap → Option Gap
  | .except path left, .except other right =>
    if path = other then some (.except path (right.filter (· ∉ left) ++ left)) else none
  | _, _ => none

/-- It is quickest if `new` is the shorter. -/
def Facts.join (old new : Facts) : Facts :=
  let added :=
    new.gaps.filter old.hasGap ++ new.gaps.flatMap fun gap => old.gaps.filterMap (·.join gap)
  { holes := new.holes.filter (· ∉ old.holes) ++ old.holes
    gaps := added.foldl (init := old.gaps.filter new.hasGap) fun kept gap =>
      if kept.any (·.includes gap) then kept else gap :: kept.filter (!gap.includes ·) }

/-- Nothing if `old` allows for `new` already. -/
def Presence.join (old new : Presence) : Option Presence := do
  let widened := new.detailed.foldl (init := []) fun vars var facts =>
    if facts.implies (old.facts var) then vars else var :: vars
  let widened := old.detailed.foldl (init := widened) fun vars var facts =>
    if var ∈ new.detailed || (new.plain var).implies facts then vars else var :: vars
  guard !(widened.isEmpty && new.possible.subset old.possible && old.certain.subset new.certain)
  let plain := { old with
    possible := ⟨old.possible.number ||| new.possible.number⟩
    certain := ⟨old.certain.number &&& new.certain.number⟩ }
  return widened.foldl (init := plain) fun state var =>
    state.set var ((old.facts var).join (new.facts var))

def inferHeads (program : Program) (weights : Weights) (index : Nat) : Heads :=
  let c : Context := ⟨program, weights, program.function index⟩
  solve c.function.blocks c.initial (fun code state => c.edges state [] code) Presence.join

end Tenure.Ownership
