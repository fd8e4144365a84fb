import Tenure.Core.Operands

/-!
# Instructions that give a number

Each is one `compute`. The theorems hold whatever a primitive gives; `Tenure.Run` has the answers.
-/

namespace Tenure.Expand

/-- Calls a host function. -/
def host (function : Core.FunctionId) : Primitive := ⟨3, [function]⟩

/-- Gives what the last host function left in a parameter, at the index that it is shown. -/
def output (parameter : Nat) : Primitive := ⟨4, [parameter]⟩

/-- A cell changes under shared views, so its state is the primitives' to keep. This gives the name
of a new one that starts as the scalar shown. -/
def newCell : Primitive := ⟨5, []⟩

def firstInstruction : Nat := 7

def Input.scalar? (input : Input) : Option Nat :=
  if let some (.scalar bits) := input.literal then bits else none

/-- The arithmetic of an instruction, which fails if the instruction faults. Its numbers are the
type of its result, and for each operand its type and then 0 if it is shown, or 1 more than its
bits. -/
def arithmetic (op : Core.Op) (type : TypeId) (inputs : List Input) : Primitive :=
  ⟨firstInstruction + op.ctorIdx,
    type :: inputs.flatMap fun input => [input.type, input.scalar?.elim 0 (· + 1)]⟩

def calculate (to : Option Place) (type : TypeId) (op : Core.Op) (inputs : List Input)
    (failed := impossible) : Emit Unit := do
  let shown ← (inputs.filter (·.scalar?.isNone)).mapM fun input => do
    if input.literal.isSome then return (← input.take)
    -- The counts are those of the thin handle.
    return if (← program).isWide input.type then input.place.then [.content] else input.place
  emit (.compute to (arithmetic op type inputs) shown) failed

/-- An instruction that does nothing but give a scalar. -/
def measure (op : Core.Op) (inputs : List Input) (result : Option Found) : Emit Unit := do
  let type := result.elim (← program).number (·.type)
  let moved := inputs.filter (·.use = .move)
  if moved.isEmpty then return ← calculate (result.map (·.place)) type op inputs (← panicked)
  checkAll inputs result
  let answer ← temporary type
  calculate (some answer) type op inputs (← panicked)
  for input in moved do discard input.take
  give result answer

def nameCell (content : Var) : Emit Unit := emit (.compute (some content) newCell [content])

/-! ## Counting -/

def shown (place : Place) (type : TypeId) : Input := { place, type, use := .lent }

def counter (var : Var) : Emit Input := return shown var (← program).number

def fixed (bits : Nat) : Emit Input := do
  let type := (← program).number
  return { place := default, type, use := .copy, literal := some (.scalar bits) }

def count (op : Core.Op) (inputs : List Input) : Emit Var := do
  let answer ← temporary (← program).number
  calculate (some answer) (← program).number op inputs
  return answer

def increase (var : Var) : Emit Unit := do
  calculate (some var) (← program).number .wrappingAdd [← counter var, ← fixed 1]

def decrease (var : Var) : Emit Unit := do
  calculate (some var) (← program).number .wrappingSub [← counter var, ← fixed 1]

/-- Goes on if the comparison holds, and otherwise to the label. -/
def provided (op : Core.Op) (left right : Var) (otherwise : Label) : Emit Unit := do
  let holds ← count op [← counter left, ← counter right]
  let next ← newLabel
  finish (.switch holds [(0, otherwise)] next none)
  enter next

@[inline] def whileBelow (low high : Var) (body : Emit Unit) : Emit Unit := loop fun done => do
  provided .lt low high done
  body

@[inline] def forBelow (limit : Var) (body : Var → Emit Unit) : Emit Unit := do
  let index ← literal (← program).number (.scalar 0)
  whileBelow index limit do
    body index
    increase index

end Tenure.Expand
