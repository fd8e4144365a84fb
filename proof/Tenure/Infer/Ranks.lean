import Tenure.Check.Cycles

/-! # Finding the ranks of types -/

namespace Tenure.Cycles

/-- The least ranks that will do, if any will. None need exceed the number of vault types. -/
def inferRanks (program : Program) : Array Nat := Id.run do
  let limit := (program.types.map (margin ·.shape)).sum
  let mut ranks := Array.replicate program.types.size 0
  if limit = 0 then return ranks
  let mut owners : Array (List TypeId) := .replicate program.types.size []
  for t in [:program.types.size] do
    for part in owned (program.shape t) do owners := owners.modify part (t :: ·)
  let mut pending := List.range program.types.size
  repeat
    let part :: rest := pending | break
    pending := rest
    for t in owners[part]! do
      let rank := min limit (ranks[part]! + margin (program.shape t))
      if ranks[t]! < rank then
        ranks := ranks.set! t rank
        pending := t :: pending
  return ranks

end Tenure.Cycles
