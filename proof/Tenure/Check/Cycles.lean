import Tenure.Kernel.Types

/-!
# The check that shares form no cycle

A frozen value can own only shares that are older than it. So a cycle would have to pass through a
vault, and it is enough that no type owns itself through one.
-/

namespace Tenure.Cycles

/-- The types that a value of this shape owns. -/
def owned : Shape → Array TypeId
  | .record types | .sum types => types
  | .list element | .array element (_ + 1) => #[element]
  | .handle .strong content | .handle .vault content => #[content]
  | _ => #[]

/-- By how much a type of this shape must outrank what it owns. -/
def margin (shape : Shape) : Nat := if shape matches .handle .vault _ then 1 else 0

/-- Nothing is assumed of the ranks. -/
def check (program : Program) (ranks : Array Nat) : Bool :=
  (List.range program.types.size).all fun t =>
    (owned (program.shape t)).all fun part =>
      ranks.getD part 0 + margin (program.shape t) ≤ ranks.getD t 0

end Tenure.Cycles
