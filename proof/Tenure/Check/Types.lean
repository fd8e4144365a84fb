import Tenure.Machine.Syntax

/-! # What the checker asks of types -/

namespace Tenure

def Shape.part : Shape → Nat → Option TypeId
  | .record types, i | .sum types, i => types[i]?
  | .list element, _ => some element
  | .view .., _ => none

def Shape.parts : Shape → List TypeId
  | .record types | .sum types => types
  | .list element => [element]
  | .view .. => []

/-- Whether a value of this shape may have just these parts. -/
def Shape.admits : Shape → List Nat → Bool
  | .record fields, keys => keys = List.range fields.length
  | .sum variants, keys => keys.length = 1 && keys.all (· < variants.length)
  | .list _, _ => true
  | .view .., _ => false

def Shape.isRecord : Shape → Bool
  | .record _ => true
  | _ => false

def Shape.asView : Shape → Option (Target × Bool)
  | .view target exclusive => some (target, exclusive)
  | _ => none

namespace Program

def type (program : Program) (t : TypeId) : Ty := program.types.getD t { shape := .record [] }

def shape (program : Program) (t : TypeId) : Shape := (program.type t).shape

def localType (program : Program) (function var : Nat) : TypeId :=
  (program.function function).locals.getD var 0

def partType (program : Program) (t : TypeId) : Path → Option TypeId
  | [] => some t
  | i :: path => ((program.shape t).part i).bind (program.partType · path)

/-- Whether a view of `target` may point to a value of type `t`. -/
def accepts (program : Program) : Target → TypeId → Bool
  | .one type, t => type = t
  | .many element, t => (program.shape t).parts.all (· = element)

/-- Each type's burden is at least its own duty and the burdens of its parts. -/
def burdensHold (program : Program) : Bool :=
  program.types.all fun type =>
    type.duty ≤ type.burden && type.shape.parts.all fun t => (program.type t).burden ≤ type.burden

end Program

end Tenure
