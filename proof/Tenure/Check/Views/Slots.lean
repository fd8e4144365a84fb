import Tenure.Kernel.Types
import Tenure.Check.Views.Patterns

/-! # Slots: the parts of a type where views are kept -/

namespace Tenure

structure Slot where
  pattern : Pattern
  kind : Kind
  deriving DecidableEq, Hashable, Inhabited

def Slot.under (link : Link) (slot : Slot) : Slot :=
  { slot with pattern := .step link slot.pattern }

def Slot.subset (slot other : Slot) : Bool :=
  slot.kind = other.kind && slot.pattern.subset other.pattern

/-- The slots of each type. How a recursive type is folded into a few is not prescribed. -/
structure Layout where
  table : Array (List Slot)
  deriving Inhabited

namespace Layout

variable (layout : Layout)

def ofType (t : TypeId) : List Slot := layout.table.getD t []

def slots : Target → List Slot
  | .one t => layout.ofType t
  | .slice element => (layout.ofType element).map (·.under .any)
  | .member sum => ((layout.ofType sum).map fun slot => ⟨.deep, slot.kind⟩).eraseDups
  | .shell | .mark => []

/-- The slots that a type needs, given those of its parts. -/
def needed (t : TypeId) : Shape → List Slot
  | .scalar => []
  | .record parts | .sum parts => parts.toList.zipIdx.flatMap fun (part, index) =>
    (layout.ofType part).map (·.under (.key (.part index)))
  | .list element | .array element _ => (layout.ofType element).map (·.under .any)
  | .view target exclusive => [⟨.here, t, exclusive, target = .mark⟩]
  | .handle .vault _ => []
  | .handle _ content => (layout.ofType content).map (·.under (.key (.part 0)))

/-- Every view in a value is in some slot of its type. -/
def check (program : Program) : Bool :=
  (List.range program.types.size).all fun t =>
    let needed := layout.needed t (program.shape t)
    needed = layout.ofType t || needed.all fun slot => (layout.ofType t).any slot.subset

end Layout

end Tenure
