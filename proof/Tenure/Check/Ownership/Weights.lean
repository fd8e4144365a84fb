import Tenure.Check.Types

/-! # What the values of each type may be like -/

namespace Tenure.Ownership

abbrev Path := List Key

/-- A value without its parts. -/
inductive Head
  | hole
  | scalar
  | view (kind : Kind)
  | node (duty : Duty) (size : Nat)
  | variant (duty : Duty) (tag : Nat)
  deriving DecidableEq

def _root_.Tenure.Value.head : Value → Head
  | .hole => .hole
  | .scalar _ => .scalar
  | .view view => .view view.kind
  | .node duty parts => .node duty parts.size
  | .variant duty tag _ => .variant duty tag

/-- A hole has every type. -/
def Head.fits (program : Program) (t : TypeId) (head : Head) : Bool :=
  match head, program.shape t with
  | .hole, _ | .scalar, .scalar => true
  | .view kind, .view _ exclusive => kind = ⟨t, exclusive⟩
  | .node duty size, .record fields => duty = (program.type t).duty ∧ size = fields.size
  | .node duty size, .array _ length => duty = (program.type t).duty ∧ size = length
  | .node duty _, .list _ | .variant duty _, .sum _ => duty = (program.type t).duty
  | _, _ => false

/-- Every part of the value, with the path to it. -/
def _root_.Tenure.Value.heads (value : Value) : List (Path × Head) :=
  let under (index : Nat) (heads : List (Path × Head)) :=
    heads.map fun (path, head) => (.part index :: path, head)
  ([], value.head) :: match value with
    | .node _ parts =>
      (List.finRange parts.size).flatMap fun index : Fin _ => under index parts[index].heads
    | .variant _ tag payload => under tag payload.heads
    | _ => []

/-- How much care a value needs: none if it may be copied, some if it may only be moved, and more
for each duty. -/
abbrev Weight := Nat

abbrev Weight.copyable : Weight := 0

/-- The greatest weight of a value in which no duty is heavier than this. -/
abbrev Weight.within (duty : Duty) : Weight := duty + 1

def ownWeight (type : Ty) : Weight :=
  if type.duty ≠ .nothing then .within type.duty
  else if type.shape matches .view _ true then .within .nothing
  else .copyable

def partTypes : Shape → Array TypeId
  | .record types | .sum types => types
  | .list element | .array element (_ + 1) => #[element]
  | _ => #[]

/-- For each type, what its values are claimed to weigh at most. -/
structure Weights where
  table : Array Weight

def Weights.of (weights : Weights) (t : TypeId) : Weight := weights.table.getD t .copyable

def Weights.check (weights : Weights) (program : Program) : Bool :=
  (List.range program.types.size).all fun t =>
    ownWeight (program.type t) ≤ weights.of t &&
      (partTypes (program.shape t)).all (weights.of · ≤ weights.of t)

end Tenure.Ownership
