import Tenure.Kernel.Types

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
  | handle (share : Nat) (tie : Tie)
  deriving DecidableEq

def _root_.Tenure.Value.head : Value → Head
  | .hole => .hole
  | .scalar _ => .scalar
  | .view view => .view view.kind
  | .node duty parts => .node duty parts.size
  | .variant duty tag _ => .variant duty tag
  | .handle share tie _ => .handle share tie

/-- A hole has every type. -/
def Head.fits (program : Program) (t : TypeId) (head : Head) : Bool :=
  match head, program.shape t with
  | .hole, _ | .scalar, .scalar => true
  | .view kind, .view target exclusive => kind = ⟨t, exclusive, target = .mark⟩
  | .node duty size, .record fields => duty = (program.type t).duty ∧ size = fields.size
  | .node duty size, .array _ length => duty = (program.type t).duty ∧ size = length
  | .node duty _, .list _ => duty = (program.type t).duty
  | .variant duty tag, .sum variants => duty = (program.type t).duty ∧ tag < variants.size
  | .handle _ tie, .handle declared _ => tie = declared
  | _, _ => false

/-- Every part of the value, with the path to it. -/
def _root_.Tenure.Value.heads (value : Value) : List (Path × Head) :=
  let under (index : Nat) (heads : List (Path × Head)) :=
    heads.map fun (path, head) => (.part index :: path, head)
  ([], value.head) :: match value with
    | .node _ parts =>
      (List.finRange parts.size).flatMap fun index : Fin _ => under index parts[index].heads
    | .variant _ tag payload => under tag payload.heads
    | .handle _ _ payload => under 0 payload.heads
    | _ => []

/-- How much care a value needs: none if it may be copied, some if it may only be moved, and more
for each duty. -/
abbrev Weight := Nat

abbrev Weight.copyable : Weight := 0

/-- The greatest weight of a value in which no duty is heavier than this. -/
abbrev Weight.within (duty : Duty) : Weight := duty + 1

/-- The weight of a mark, which must stay on a stack, where it cannot be forgotten. -/
abbrev Weight.marked : Weight := Weight.within .account + 1

def ownWeight (type : Ty) : Weight :=
  match type.shape with
  | .view .mark _ => .marked
  | .view _ exclusive => if exclusive then .within .nothing else .copyable
  | .handle .. => .within .account
  | _ => if type.duty = .nothing then .copyable else .within type.duty

def partTypes : Shape → Array TypeId
  | .record types | .sum types => types
  | .list element | .array element (_ + 1) | .handle _ element => #[element]
  | _ => #[]

/-- What is claimed of each type. -/
structure Weights where
  /-- What its values weigh at most. -/
  table : Array Weight
  /-- What a thread gives, if its first mark is of this type. -/
  results : Array TypeId

def Weights.of (weights : Weights) (t : TypeId) : Weight := weights.table.getD t .copyable

def Weights.isUnmarked (weights : Weights) (t : TypeId) : Bool := weights.of t < Weight.marked

def Weights.check (weights : Weights) (program : Program) : Bool :=
  (List.range program.types.size).all fun t =>
    ownWeight (program.type t) ≤ weights.of t &&
      (partTypes (program.shape t)).all (weights.of · ≤ weights.of t)

end Tenure.Ownership
