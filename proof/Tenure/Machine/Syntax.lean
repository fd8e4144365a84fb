/-!
# The kernel of Core

Core with the values of its scalars forgotten, and each instruction spelled out in a few
primitives. Types, functions, locals and instructions are named by their index.
-/

namespace Tenure

abbrev TypeId := Nat

/-- The way to a part of a value. Each step is a field, a variant or an element. -/
abbrev Path := List Nat

/-- What must be done before a value may be forgotten. A greater duty is a heavier one. -/
abbrev Duty := Nat

abbrev Duty.nothing : Duty := 0
abbrev Duty.free : Duty := 1
abbrev Duty.destroy : Duty := 2

/-- What a view points to. -/
inductive Target
  | one (type : TypeId)
  /-- A slice: any value whose parts all have this type. -/
  | many (element : TypeId)
  deriving DecidableEq

/-- A scalar is a record without fields, a box is a record with a duty, and a buffer is a box of
a list. -/
inductive Shape
  | record (fields : List TypeId)
  | sum (variants : List TypeId)
  | list (element : TypeId)
  | view (target : Target) (exclusive : Bool)
  deriving DecidableEq

structure Ty where
  shape : Shape
  /-- The duty of the value itself. -/
  duty : Duty := .nothing
  /-- The heaviest duty of the value and its parts. -/
  burden : Duty := .nothing

/-- A part of a local. What lies behind a view is reached by making another view. -/
structure Place where
  var : Nat
  path : Path := []
  deriving DecidableEq

/-- An operation succeeds unless its description says that it may *fail*. -/
inductive Op
  /-- Makes a value whose parts are yet to be filled. -/
  | make (to : Place) (duty : Duty) (parts : List Nat)
  /-- Makes a value whose only part is moved from `source`. -/
  | wrap (to : Place) (duty : Duty) (variant : Nat) (source : Place)
  | move (to source : Place)
  /-- Frees a whole value, running no code. -/
  | drop (place : Place)
  /-- Discharges the duty of a value whose parts have none left. -/
  | release (place : Place)
  /-- Discharges the duty of a value that has no parts. Fails if it has any. -/
  | vacate (place : Place)
  /-- Ends a place's storage. -/
  | clear (place : Place)
  /-- Reads a scalar or a tag. -/
  | inspect (place : Place)
  /-- Fails if the place holds nothing, or lies in a variant that is not the present one. -/
  | test (place : Place)
  | borrow (to source : Place) (exclusive : Bool)
  /-- Views a part of what `view` points to, without looking whether it is there. -/
  | project (to view : Place) (path : Path) (exclusive : Bool)
  /-- Views the given variant, or any element, of what `view` points to. Fails if it is not
  there. -/
  | select (to view : Place) (variant : Option Nat)
  /-- Copies what `view` points to. -/
  | load (to view : Place)
  /-- Exchanges what two exclusive views point to. -/
  | swap (left right : Place)
  /-- Adds to the list that `view` points to. -/
  | push (view source : Place)
  /-- Takes any element from the list that `view` points to. Fails if it is not there. -/
  | pop (to view : Place)
  /-- May fail: a branch on a scalar, or a check that may panic. -/
  | choose

inductive Instruction
  | op (op : Op) (next failed : Nat)
  | call (to : Place) (callee : Nat) (argument : Place) (next panicked : Nat)
  | ret
  | unwind
  /-- Ends the process on the spot. -/
  | halt

/-- Local 0 is the result and local 1 the argument. The code starts at instruction 0. -/
structure Function where
  locals : Array TypeId
  code : Array Instruction

/-- Function 0 is the entry, which gets no argument. -/
structure Program where
  types : Array Ty
  functions : Array Function

def Program.function (program : Program) (index : Nat) : Function :=
  program.functions.getD index ⟨#[], #[]⟩

def resultPlace : Place := ⟨0, []⟩
def argumentPlace : Place := ⟨1, []⟩

end Tenure
