import Tenure.Kernel.Types

/-! # Numbers that rise from the parts of types to the wholes -/

namespace Tenure

/-- The least table above `start` in which each type has what it `needs`, given the entry of any
one of its `parts`. The needs must be bounded. -/
@[specialize] def Program.least (program : Program) (start : Array Nat)
    (parts : Shape → Array TypeId) (needs : (whole : TypeId) → (part : Nat) → Nat) : Array Nat :=
  Id.run do
  let mut wholes : Array (List TypeId) := .replicate program.types.size []
  for t in [:program.types.size] do
    for part in parts (program.shape t) do wholes := wholes.modify part (t :: ·)
  let mut table := start
  let mut pending := List.range program.types.size
  repeat
    let part :: rest := pending | break
    pending := rest
    for t in wholes[part]! do
      let needed := needs t table[part]!
      if table[t]! < needed then
        table := table.set! t needed
        pending := t :: pending
  return table

end Tenure
