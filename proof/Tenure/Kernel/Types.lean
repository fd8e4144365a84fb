import Tenure.Kernel.Syntax

/-! # The types of parts -/

namespace Tenure

def Shape.part : Shape → Key → Option TypeId
  | .record types, .part index | .sum types, .part index => types[index]?
  | .list element, .part _ => element
  | .array element length, .part index => if index < length then element else none
  | .handle .vault _, .part 0 => none
  | .handle _ content, .part 0 => content
  | _, _ => none

namespace Program

variable (program : Program)

def type (t : TypeId) : Ty := program.types.getD t { shape := .scalar }

def shape (t : TypeId) : Shape := (program.type t).shape

def partType (t : TypeId) : List Key → Option TypeId
  | [] => some t
  | key :: path => ((program.shape t).part key).bind (partType · path)

def rootType : Root → TypeId
  | .stack _ _ type | .vault _ type => type
  | .global index => program.globals.getD index 0

/-- The type of an address, whether or not anything is there. -/
def typeAt (address : Address) : Option TypeId :=
  program.partType (program.rootType address.root) address.path

/-- What views of a kind point to. -/
def targetOf (kind : Kind) : Target :=
  match program.shape kind.type with
  | .view target _ => target
  | _ => .shell

end Program

end Tenure
